import { type Git, gitFailure } from "../git/git.ts";
import type { Commit } from "./log.ts";

export type CommitWithFiles = Commit & { files: string[] };

interface Histories {
  missing: ReadonlySet<string>;
  /** The commits that aren't in the branch, and those that are. */
  sources: ReadonlyMap<string, CommitWithFiles>;
  targets: ReadonlyMap<string, CommitWithFiles>;
}

/** The change from `from` to `to`, which holds the work of `to` and its first parents down to `oldest`. */
interface Stretch {
  from: string;
  to: string;
  oldest?: string;
}

/** The source commits that, alone or in a run with their neighbours, make the same change as a target. */
export async function equalPatches(git: Git, histories: Histories): Promise<string[]> {
  const { sources } = histories;
  const touched = new Set([...sources.values()].flatMap((source) => source.files));
  const targets = [...histories.targets.values()]
    .filter(({ files, parents }) =>
      parents.length === 1 && files.length > 0 && files.every((file) => touched.has(file))
    );
  if (targets.length === 0) return [];

  const runs = [...sources.values()].flatMap((last) => runsEndingAt(last, targets, histories));
  const pairs = [
    ...targets.map(({ id, parents }) => `${id} ${parents[0]}`),
    ...runs.map(({ from, to }) => `${to} ${from}`),
  ];
  const patches = await readPatches(git, pairs);
  const known = new Set(patches.slice(0, targets.length));
  return runs.filter((_, index) => known.has(patches[targets.length + index] ?? "")).flatMap((run) => {
    const commits = [...firstParents(run.to, sources)].map(({ id }) => id);
    return run.oldest ? commits.slice(0, commits.indexOf(run.oldest) + 1) : commits;
  });
}

/** Only runs that touch a target's files are worth a diff. */
function runsEndingAt(
  last: CommitWithFiles,
  targets: readonly CommitWithFiles[],
  { missing, sources }: Histories,
): Stretch[] {
  const runs: Stretch[] = [];
  const merged: string[] = [];
  const files = new Set<string>();
  let holdsMissing = false;
  const covered = (): CommitWithFiles[] => targets.filter((target) => target.files.every((file) => files.has(file)));
  for (const commit of firstParents(last.id, sources)) {
    const [parent, base] = commit.parents;
    for (const file of commit.files) files.add(file);
    holdsMissing ||= missing.has(commit.id);
    if (base) merged.push(base);
    if (!parent || !holdsMissing || merged.length > 0) continue;
    // A whole stretch of the line may have added a file and removed it again, so it needs no exact match.
    const startsStretch = sources.get(parent)?.parents.length !== 1;
    if (covered().some((target) => startsStretch || target.files.length === files.size)) {
      runs.push({ from: parent, to: last.id, oldest: commit.id });
    }
  }
  // Once the base is merged in, the line's pull request is its difference from that base.
  if (holdsMissing && merged[0] && covered().length > 0) runs.push({ from: merged[0], to: last.id });
  return runs;
}

function* firstParents(id: string, log: ReadonlyMap<string, CommitWithFiles>): Generator<CommitWithFiles> {
  for (let commit = log.get(id); commit; commit = log.get(commit.parents[0] ?? "")) yield commit;
}

/** Each `<commit> <parent>` as its changed lines, without their positions. Unlike `git patch-id`, whitespace counts. */
async function readPatches(git: Git, pairs: readonly string[]): Promise<string[]> {
  const flags = ["--stdin", "--always", "-r", "-p", "-U0", "--no-renames", "--full-index"];
  const result = await git.attempt(["diff-tree", ...flags], { input: `${pairs.join("\n")}\n` });
  if (result.code !== 0) throw gitFailure("diff-tree", result);
  const patches = result.bytes.toString("latin1").split(/(?<=^|\n)[0-9a-f]{40,64}\n/).slice(1);
  return patches.map((patch) => patch.replace(/\n(?:@@ [^\n]*|index [^\n]*(?!\nBinary)(?=\n))/g, "\n"));
}
