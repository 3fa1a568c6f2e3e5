import { statSync } from "node:fs";
import { basename } from "node:path";
import { isStopName, readGate } from "../../gates/read_gates.ts";
import { type Files, MILESTONES, type Unreadable } from "../../plan/files.ts";
import type { Sides } from "../../plan/merge_milestone.ts";
import { withLineEndsOf, withLineFeeds } from "../../text/lines.ts";
import type { Side } from "../../text/merge_keyed.ts";
import { type DiskFiles, diskPath } from "../disk_files.ts";
import { isCarriedStop, newOwnStay, wasPulledSince } from "./checkout_history.ts";
import { baseFinder, type Origin } from "./find_base.ts";
import { readSynced, type Synced, syncedAs } from "./last_synced.ts";
import { mergeFile } from "./merge_file.ts";
import { textAt } from "./past_versions.ts";
import { isSharedPath, type RemoteFiles, SHARED_FOLDERS } from "./remote_files.ts";
import type { SharedBranch } from "./shared_branch.ts";

type Content = string | Unreadable | undefined;

/** How a file stands to the shared branch. `mergeable` has changes on both sides that don't conflict. */
export type SyncState = "up-to-date" | "remote-newer" | "local-only" | "mergeable" | "diverged";

/** One shared file: this clone's copy, the branch's, and what they come to together. */
export interface SharedFile {
  local: Content;
  remote: Content;
  /** With this clone's hand edits. When they conflict it is the branch's, which is the truth. */
  merged: Content;
  state: SyncState;
  conflicts: string[];
  /** What each side has at the conflicts. */
  sides: Sides[];
  /** Whether its edits came with the checkout's HEAD, which may be anybody's branch. */
  isCommitted: boolean;
  /** Whether nothing tells if it is an old copy or undoes something on purpose. `isMeant` is a person's word for the latter. */
  isInDoubt?: boolean;
  isMeant?: boolean;
  /** Whether it lacks a published state, which stays since it may be an old copy. */
  keepsStates?: boolean;
}

/** The plan as this clone sees it: the branch, under its unpublished hand edits. */
export interface Overlay extends Files {
  disk: DiskFiles;
  shared: Map<string, SharedFile>;
}

/** Bases that took git to find. One holds while the file, the branch and its record stay the same. */
export type KnownBases = Map<string, Origin & { key: string }>;

export async function overlay(
  branch: SharedBranch,
  { disk, remote, bases }: { disk: DiskFiles; remote: RemoteFiles; bases: KnownBases },
  prefer?: { side: Side; paths: (path: string) => boolean },
): Promise<Overlay> {
  const onDisk = Object.keys(SHARED_FOLDERS).flatMap((folder) =>
    (disk.list(folder) ?? []).map((name) => `${folder}/${name}`)
  );
  const synced = readSynced(branch);
  const findBase = remote.commit ? baseFinder(branch, remote.commit) : undefined;
  const shared = new Map<string, SharedFile>();

  await Promise.all([...new Set([...onDisk.filter(isSharedPath), ...remote.files.keys()])].map(async (path) => {
    const [local, theirs] = [disk.read(path), remote.files.get(path)?.text];
    const found: Pick<SharedFile, "isCommitted" | "isInDoubt" | "isMeant" | "keepsStates"> = { isCommitted: false };
    const settle = (state: SyncState, merged: Content, conflicts: string[] = [], sides: Sides[] = []): void =>
      void shared.set(path, { local, remote: theirs, merged, state, conflicts, sides, ...found });
    // A missing file is never an edit: a gate is opened by editing it, and a plan by cancelling it.
    if (local === undefined) return settle("remote-newer", theirs);
    if (typeof local !== "string" || !findBase) return settle("local-only", local);
    if (typeof theirs === "object") return settle("diverged", theirs, [theirs.message]);
    const [mine, other] = [withLineFeeds(local), theirs && withLineFeeds(theirs)];
    if (mine === other) return settle("up-to-date", theirs);

    const record = syncedAs(synced[path], mine);
    if (record?.base === mine) {
      const written = statSync(diskPath(branch.location, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
      if (written <= record.at + 1) return settle("remote-newer", theirs);
      if (isStopName(basename(path)) && !readGate(path, mine).isResolved) {
        const isNew = await isStoppedAgain(branch, path, record) &&
          !await isCarriedStop(branch, { path, local: mine, synced: record }, other);
        return isNew ? settle("local-only", local) : settle("remote-newer", theirs);
      }
      // Once git has brought another version, going back to the synced one is an edit like any other.
      if (!await wasPulledSince(branch, path, { synced: record, tip: remote.commit })) {
        return settle("remote-newer", theirs);
      }
    }
    const key = `${remote.commit} ${record?.at} ${mine}`;
    const known = bases.get(path);
    const origin = known?.key === key ? known : await findBase({ path, local: mine, synced: record });
    bases.set(path, { ...origin, key });
    found.isCommitted = origin.isCommitted;
    if (other === undefined) {
      return origin.bases.includes(mine) ? settle("remote-newer", theirs) : settle("local-only", local);
    }
    const side = prefer?.paths(path) ? prefer.side : undefined;
    const { text, conflicts, sides, isInDoubt, keepsStates } = mergeFile(
      path,
      { ...origin, mine, theirs: other },
      side,
    );
    Object.assign(found, { isInDoubt, keepsStates, isMeant: isInDoubt && side === "mine" });
    // In doubt, a gate that may have been closed by hand halts this clone.
    const isClosed = !path.startsWith(MILESTONES) && !origin.isCommitted && !readGate(path, mine).isResolved;
    if (text === undefined) return settle("diverged", isClosed ? local : theirs, conflicts, sides);
    const state = text === other
      ? "remote-newer"
      : origin.bases[0] === other && !isInDoubt && !keepsStates
      ? "local-only"
      : "mergeable";
    settle(state, withLineEndsOf(theirs, text), conflicts);
  }));

  return {
    disk,
    shared,
    gateFolders: disk.gateFolders,
    shown: disk.shown,
    read: (path) => shared.has(path) ? shared.get(path)?.merged : disk.read(path),
    list(folder) {
      const local = disk.list(folder);
      if (!remote.folders.has(folder) && !local) return undefined;
      const inFolder = [...shared].filter(([path]) =>
        path.startsWith(folder) && path.lastIndexOf("/") === folder.length
      );
      const names = new Set(local);
      for (const [path, file] of inFolder) {
        if (file.merged !== undefined) names.add(path.slice(folder.length + 1));
        else if (file.local !== undefined) names.delete(path.slice(folder.length + 1));
      }
      return [...names].sort();
    },
  };
}

/** Whether a person has written the stop file again, with the very text that was synced before. */
async function isStoppedAgain(branch: SharedBranch, path: string, synced: Synced): Promise<boolean> {
  if (await textAt(branch, "HEAD", branch.checkoutPathOf(path)) !== synced.base) return true;
  // A pull or a rebase writes it again too, so HEAD's last move must be its commit.
  return (await newOwnStay(branch, path, synced))?.commits.length === 1;
}
