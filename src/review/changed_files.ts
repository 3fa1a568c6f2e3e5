import { type Git, mergeTrees, outputLines } from "../git/git.ts";
import { trialCommitter } from "../history/commit_rules.ts";
import { altersChecks, decidesChecks, isSensitive } from "../workspace/path_kinds.ts";

/** What a commit did to one file. */
export interface ChangedFile {
  /** From the top of the repository. */
  path: string;
  /** The path that a renamed file had. */
  from?: string;
  /** A file that was moved and edited is `renamed`. */
  status: "added" | "changed" | "deleted" | "renamed";
  /** Lines added; 0 for a binary file. */
  added: number;
  /** Lines removed; 0 for a binary file. */
  removed: number;
  /** Whether it was a test before the change, or has a say in how the checks run. */
  isAlteredTest: boolean;
  /** Whether it steers an agent, a workflow or a hook. */
  isSensitive: boolean;
  /** Its hunks, when they were asked for. */
  patch?: string;
}

const DIFF = ["diff-tree", "--stdin", "--always", "--root", "-r", "-M", "--ignore-submodules=none"];
const STATUSES: Record<string, ChangedFile["status"]> = { A: "added", D: "deleted", R: "renamed" };
// deno-lint-ignore no-control-regex
const INVISIBLE = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** What each commit changed, by its full id, with altered tests first. For a merge, that is all that git wouldn't have done itself. */
export async function changedFiles(
  git: Git,
  commits: readonly string[],
  options: { withPatches?: boolean } = {},
): Promise<Map<string, ChangedFile[]>> {
  if (commits.length === 0) return new Map();
  const rows = new Map(commits.map((commit) => [commit, commit]));
  const merges = await git.run(["rev-list", "--no-walk", "--merges", "--parents", "--stdin"], {
    input: `${commits.join("\n")}\n`,
  });
  for (const [merge = "", ours = "", theirs = "", more] of outputLines(merges).map((row) => row.split(" "))) {
    // Git won't merge three at once here, or two with no history in common.
    const unaided = more ? undefined : await mergeTrees(git, ours, theirs).catch(() => undefined);
    rows.set(
      merge,
      `${merge} ${unaided ? await trialCommitter(git)(unaided.tree, { parents: [], wording: "" }) : ours}`,
    );
  }
  const input = `${[...rows.values()].join("\n")}\n`;
  const [listing, diffs] = await Promise.all([
    git.run([...DIFF, "-z", "--raw", "--numstat"], { input }),
    options.withPatches ? git.run([...DIFF, "-p"], { input }) : undefined,
  ]);
  const byCommit = parseListing(listing.split("\0"));
  const [, ...parts] = diffs?.split(/(?<=^|\n)([0-9a-f]{40,64})(?:\n|$)/) ?? [];
  for (let index = 0; index < parts.length; index += 2) {
    addPatches(byCommit.get(parts[index] ?? "") ?? [], parts[index + 1] ?? "");
  }
  for (const files of byCommit.values()) files.sort((a, b) => Number(b.isAlteredTest) - Number(a.isAlteredTest));
  return byCommit;
}

/** A commit's id is followed by a raw record for each file, then by a count for each. */
function parseListing(fields: readonly string[]): Map<string, ChangedFile[]> {
  const byCommit = new Map<string, ChangedFile[]>();
  let files: ChangedFile[] = [];
  let counted = 0;
  for (let index = 0; index < fields.length;) {
    const field = fields[index++] ?? "";
    if (field.startsWith(":")) {
      const status = STATUSES[field.split(" ")[4]?.[0] ?? ""] ?? "changed";
      const from = status === "renamed" ? fields[index++] : undefined;
      const path = fields[index++] ?? "";
      const isAlteredTest = altersChecks(from ?? path, status) || decidesChecks(path);
      files.push({
        path,
        from,
        status,
        added: 0,
        removed: 0,
        isAlteredTest,
        isSensitive: [path, from ?? path].some(isSensitive),
      });
    } else if (field.includes("\t")) {
      const [added, removed] = field.split("\t", 2).map((count) => Number(count) || 0);
      const file = Object.assign(files[counted++] as ChangedFile, { added, removed });
      if (file.from) index += 2;
    } else if (field) {
      byCommit.set(field, files = []);
      counted = 0;
    }
  }
  return byCommit;
}

function addPatches(files: readonly ChangedFile[], diff: string): void {
  let [index, previous] = [-1, ""];
  for (const patch of diff.split(/(?<=^|\n)diff --git /).slice(1)) {
    // A file that becomes a link is two patches under the same names.
    const names = patch.slice(0, patch.indexOf("\n"));
    const file = files[names === previous ? index : ++index];
    previous = names;
    const body = patch.slice(names.length + 1);
    const hunks = body.search(/(?<=^|\n)@@ /);
    const notes = (hunks < 0 ? body : body.slice(0, hunks)).match(/^(old mode|new mode|Binary files) .*\n?/gm) ?? [];
    if (file) file.patch = (file.patch ?? "") + visible(notes.join("") + (hunks < 0 ? "" : body.slice(hunks)));
  }
}

/** Spells out what would drive a terminal or reorder the text: a reviewer must see that it is there. */
function visible(patch: string): string {
  return patch.replace(/\r(?=\n|$)/g, "")
    .replace(INVISIBLE, (char) => `<U+${char.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}>`);
}
