import { type Git, nulSeparated } from "./git.ts";

const ABSENT = "000000";
export const SYMLINK = "120000";
export const SUBMODULE = "160000";

/** A path's entry in a tree. Its mode is `ABSENT` when it has none. */
export interface TreeEntry {
  mode: string;
  id: string;
}

/** What a change does to one path, which is relative to the repository's top. */
export interface FileChange {
  path: string;
  status: "added" | "changed" | "deleted";
  added: number;
  removed: number;
  before: TreeEntry;
  after: TreeEntry;
}

/** The changes from one commit or tree to another, without their contents. */
export async function readChanges(git: Git, from: string, to: string): Promise<FileChange[]> {
  const flags = ["-r", "-z", "--raw", "--numstat", "--no-renames", "--ignore-submodules=none"];
  // A raw record and a path for each file, and then a count for each.
  const fields = nulSeparated(await git.run(["diff-tree", ...flags, from, to]));
  const count = fields.length / 3;
  return Array.from({ length: count }, (_, index) => {
    const [oldMode = "", mode = "", oldId = "", id = ""] = fields[2 * index]?.slice(1).split(" ") ?? [];
    const [added, removed] = fields[2 * count + index]?.split("\t") ?? [];
    return {
      path: fields[2 * index + 1] ?? "",
      status: oldMode === ABSENT ? "added" : mode === ABSENT ? "deleted" : "changed",
      added: Number(added) || 0,
      removed: Number(removed) || 0,
      before: { mode: oldMode, id: oldId },
      after: { mode, id },
    };
  });
}

export function isFile({ mode }: TreeEntry): boolean {
  return mode.startsWith("100");
}

/** The edits that take `changes` back. */
export function reverting(changes: readonly FileChange[]): Map<string, TreeEntry> {
  return new Map(changes.map(({ path, before }) => [path, before]));
}
