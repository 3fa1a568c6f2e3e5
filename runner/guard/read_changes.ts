import type { Git } from "../../src/system/git.ts";

/** What a change does to one path, which is relative to the repository's top. */
export interface FileChange {
  path: string;
  status: "added" | "changed" | "deleted";
  added: number;
  removed: number;
  /** The lines that it adds, each still behind its `+`. */
  patch: string;
}

/** The changes from one commit or tree to another, from one git process. */
export async function readChanges(git: Git, from: string, to: string): Promise<FileChange[]> {
  const flags = ["-r", "-z", "--raw", "--numstat", "-p", "-U0", "--no-renames", "--ignore-submodules=none"];
  const output = await git.run(["diff-tree", ...flags, from, to]);
  const [listing = "", ...rest] = output.split("\0\0");
  const fields = listing.split("\0");
  const count = Math.floor(fields.length / 3);
  const patches = rest.join("").split(/^diff --git /m).slice(1);
  return Array.from({ length: count }, (_, index) => {
    const letter = fields[2 * index]?.at(-1);
    const [added = "", removed = ""] = fields[2 * count + index]?.split("\t") ?? [];
    // A file that becomes a link is shown as two patches: its removal, then the link.
    const patch = patches.splice(0, letter === "T" ? 2 : 1).join("");
    return {
      path: fields[2 * index + 1] ?? "",
      status: letter === "A" ? "added" : letter === "D" ? "deleted" : "changed",
      added: Number(added) || 0,
      removed: Number(removed) || 0,
      patch: patch.slice(patch.indexOf("\n@@") + 1 || patch.length).replace(/^[^+].*\n?/gm, ""),
    };
  });
}
