import { type Git, gitFailure } from "./git.ts";

/** What a change does to one path, which is relative to the repository's top. */
export interface FileChange {
  path: string;
  status: "added" | "changed" | "deleted";
  added: number;
  removed: number;
  isSubmodule: boolean;
  /** Each is still behind its `+`. */
  addedLines(): string;
}

/** The changes from one commit or tree to another, from one git process. */
export async function readChanges(git: Git, from: string, to: string): Promise<FileChange[]> {
  const flags = ["-r", "-z", "--raw", "--numstat", "-p", "-U0", "--no-renames", "--ignore-submodules=none"];
  const result = await git.attempt(["diff-tree", ...flags, from, to]);
  if (result.code !== 0) throw gitFailure("diff-tree", result);
  // The whole may be more than one string can hold, so it is cut up as bytes.
  const { bytes } = result;
  const listingEnd = Math.max(0, bytes.indexOf("\0\0"));
  const fields = bytes.toString("utf8", 0, listingEnd).split("\0");
  const count = Math.floor(fields.length / 3);
  let patchStart = listingEnd;
  return Array.from({ length: count }, (_, index) => {
    const letter = fields[2 * index]?.at(-1);
    const [added = "", removed = ""] = fields[2 * count + index]?.split("\t") ?? [];
    // A file that becomes a link is shown as two patches: its removal, then the link.
    const start = patchStart;
    for (let patches = letter === "T" ? 2 : 1; patches > 0; patches--) {
      patchStart = bytes.indexOf("\ndiff --git ", patchStart + 1) + 1 || bytes.length;
    }
    const patch = bytes.subarray(start, patchStart);
    return {
      path: fields[2 * index + 1] ?? "",
      status: letter === "A" ? "added" : letter === "D" ? "deleted" : "changed",
      added: Number(added) || 0,
      removed: Number(removed) || 0,
      isSubmodule: fields[2 * index]?.split(" ")[1] === "160000",
      addedLines: () => patch.toString("utf8", patch.indexOf("\n@@") + 1 || patch.length).replace(/^[^+].*\n?/gm, ""),
    };
  });
}
