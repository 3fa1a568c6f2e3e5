import { type Git, mergeTrees, outputLines } from "../git/git.ts";
import { trialCommitter } from "../history/commit_rules.ts";
import { spelledOut } from "../text/plain.ts";
import { altersChecks, decidesChecks, isSensitive } from "../workspace/path_kinds.ts";

/** What a commit did to one file. */
export interface ChangedFile {
  /** From the top of the repository. */
  path: string;
  /** The path that a renamed file had. */
  from?: string;
  /** A file that was moved and edited is `renamed`. */
  status: "added" | "changed" | "deleted" | "renamed";
  /** Absent for an ordinary file. Such a one's patch has only where it points. */
  kind?: "symbolic link" | "submodule";
  /** Lines added; 0 for a binary file. */
  added: number;
  /** Lines removed; 0 for a binary file. */
  removed: number;
  /** Its content before and after, as git's ids. A side is null where the file doesn't exist. */
  blobs: [before: string | null, after: string | null];
  /** Only a binary file has these: its bytes before and after. */
  sizes?: [before: number | null, after: number | null];
  /** Whether it was a test before the change, or has a say in how the checks run. */
  isAlteredTest: boolean;
  /** Whether it steers an agent, a workflow or a hook. */
  isSensitive: boolean;
  /** Its hunks, when they were asked for. */
  patch?: string;
}

const DIFF = ["diff-tree", "--stdin", "--always", "--root", "-r", "-M", "--ignore-submodules=none"];
const STATUSES: Record<string, ChangedFile["status"]> = { A: "added", D: "deleted", R: "renamed" };
const KINDS: Record<string, ChangedFile["kind"]> = { "120000": "symbolic link", "160000": "submodule" };
/** These show as nothing, yet end a comment, make a name or instruct an agent. Joiners stay, as scripts need them. */
const UNSEEN = /[\u115f\u1160\u200b\u2028\u2029\u2060-\u2064\u3164\ufeff\uffa0\u{e0000}-\u{e007f}]/gu;

export interface Comparing {
  withPatches?: boolean;
  /** The commit to compare with, in place of each one's parent. */
  since?: string;
  /** Only these files, from the repository's top. */
  paths?: readonly string[];
  /** How many unchanged lines a patch has around a change. */
  context?: number;
  /** Gives a binary file a patch too. */
  asText?: boolean;
}

/** What each commit changed, by its full id, with altered tests first. For a merge, that is all that git wouldn't have done itself. */
export async function changedFiles(
  git: Git,
  commits: readonly string[],
  { withPatches, since, paths = [], context = 3, asText }: Comparing = {},
): Promise<Map<string, ChangedFile[]>> {
  if (commits.length === 0) return new Map();
  const rows = new Map(commits.map((commit) => [commit, since ? `${commit} ${since}` : commit]));
  const merges = since ? "" : await git.run(["rev-list", "--no-walk", "--merges", "--parents", "--stdin"], {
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
  const diff = (...flags: string[]): Promise<string> =>
    git.run([...DIFF, ...flags, "--", ...paths.map((path) => `:(top,literal)${path}`)], { input });
  const [listing, diffs] = await Promise.all([
    diff("-z", "--raw", "--numstat"),
    withPatches ? diff("-p", `-U${context}`, ...asText ? ["--text"] : []) : undefined,
  ]);
  const byCommit = parseListing(listing.split("\0"));
  await addSizes(git, [...byCommit.values()].flat().filter(({ sizes }) => sizes));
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
      const [, mode = "", before = "", after = "", letter = ""] = field.split(" ");
      const status = STATUSES[letter.charAt(0)] ?? "changed";
      const from = status === "renamed" ? fields[index++] : undefined;
      const path = fields[index++] ?? "";
      const isAlteredTest = altersChecks(from ?? path, status) || decidesChecks(path);
      files.push({
        path,
        from,
        status,
        kind: KINDS[mode],
        added: 0,
        removed: 0,
        blobs: [status === "added" ? null : before, status === "deleted" ? null : after],
        isAlteredTest,
        isSensitive: [path, from ?? path].some(isSensitive),
      });
    } else if (field.includes("\t")) {
      const [added, removed] = field.split("\t", 2).map((count) => Number(count) || 0);
      const file = Object.assign(files[counted++] as ChangedFile, { added, removed });
      if (field.startsWith("-")) file.sizes = [null, null];
      if (file.from) index += 2;
    } else if (field) {
      byCommit.set(field, files = []);
      counted = 0;
    }
  }
  return byCommit;
}

async function addSizes(git: Git, files: readonly ChangedFile[]): Promise<void> {
  if (files.length === 0) return;
  const ids = files.flatMap(({ blobs }) => blobs).filter(Boolean);
  const sizes = outputLines(
    await git.run(["cat-file", "--batch-check=%(objectsize)"], { input: `${ids.join("\n")}\n` }),
  );
  const sizeOf = new Map(ids.map((id, index) => [id, Number(sizes[index])]));
  for (const file of files) file.sizes = [sizeOf.get(file.blobs[0]) ?? null, sizeOf.get(file.blobs[1]) ?? null];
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
    const text = notes.join("") + (hunks < 0 ? "" : body.slice(hunks));
    if (file) file.patch = (file.patch ?? "") + visible(text);
  }
}

function visible(patch: string): string {
  return spelledOut(patch.replace(/\r(?=\n|$)/g, ""))
    .replace(UNSEEN, (char) => `<U+${char.codePointAt(0)?.toString(16).toUpperCase()}>`);
}
