import { isStopName } from "../../gates/read_gates.ts";
import { readTree } from "../../git/object_reader.ts";
import {
  CHECKPOINTS,
  decode,
  isDataFile,
  MILESTONES,
  PLANNING,
  PLANS,
  sizeLimit,
  tooLarge,
  type Unreadable,
} from "../../plan/files.ts";
import type { SharedBranch } from "./shared_branch.ts";

/** The folders that are shared, each with the names in it that are. Settings travel with the code instead. */
export const SHARED_FOLDERS: Record<string, (name: string) => boolean> = {
  [MILESTONES]: isDataFile,
  [PLANS]: isDataFile,
  [CHECKPOINTS]: isDataFile,
  [PLANNING]: isStopName,
  [`${PLANNING}/checkpoints`]: isDataFile,
  [`${PLANNING}/human`]: isDataFile,
};

export function isSharedPath(path: string): boolean {
  const slash = path.lastIndexOf("/");
  return SHARED_FOLDERS[path.slice(0, slash)]?.(path.slice(slash + 1)) ?? false;
}

export function isMilestonePath(path: string): boolean {
  return path.startsWith(MILESTONES) && !path.startsWith(`${PLANS}/`);
}

/** The shared files at one commit, by their paths in the store. */
export interface RemoteFiles {
  commit: string | undefined;
  folders: Set<string>;
  files: Map<string, { id: string; text: string | Unreadable }>;
}

export const NO_REMOTE_FILES: RemoteFiles = { commit: undefined, folders: new Set(), files: new Map() };

/** Reads the shared files of a commit. Those that `earlier` has under the same id aren't read again. */
export async function readRemoteFiles(
  branch: SharedBranch,
  commit: string,
  earlier = NO_REMOTE_FILES,
): Promise<RemoteFiles> {
  if (earlier.commit === commit) return earlier;
  const { objects } = branch;
  const remote: RemoteFiles = { commit, folders: new Set(), files: new Map() };

  async function readText(path: string, { id, mode }: { id: string; mode: string }): Promise<string | Unreadable> {
    const known = earlier.files.get(path);
    if (known?.id === id) return known.text;
    const blob = mode.startsWith("100") ? await objects.read(id) : undefined;
    if (blob && blob.size > sizeLimit(path)) return tooLarge(path);
    return blob
      ? decode(blob.bytes)
      : { message: "it isn't a plain file on the shared branch", fix: "make it one there" };
  }

  await Promise.all(
    Object.entries(SHARED_FOLDERS).map(async ([folder, isShared]) => {
      const entries = await readTree(objects, `${commit}:${branch.pathOf(folder)}`);
      if (entries) remote.folders.add(folder);
      await Promise.all(
        (entries ?? []).filter(({ name }) => isShared(name)).map(async (entry) => {
          const path = `${folder}/${entry.name}`;
          remote.files.set(path, { id: entry.id, text: await readText(path, entry) });
        }),
      );
    }),
  );
  return remote;
}
