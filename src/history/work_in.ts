import { type Git, outputLines, resolveCommits } from "../git/git.ts";
import { type CommitWithFiles, equalPatches } from "./equal_patches.ts";
import { LINE_GLOBS } from "./line_refs.ts";
import { claimTokens, type Commit, readLog } from "./log.ts";

/**
 * Those of `commits` whose work is in one of `tips`: by ancestry, by their `Claim:` trailer in a message there, or by
 * an equal patch, so that squash and rebase merges are recognised.
 */
export async function workIn(git: Git, commits: readonly string[], tips: readonly string[]): Promise<Set<string>> {
  const resolved = await resolveCommits(git, commits);
  const wanted = resolved.filter((commit) => commit !== undefined);
  if (wanted.length === 0 || tips.length === 0) return new Set();
  const notTips = tips.map((tip) => `^${tip}`);
  const outside = new Set(
    (await git.run(["rev-list", "--stdin"], { input: [...wanted, ...notTips, ""].join("\n") })).split("\n"),
  );
  const missing = new Set(wanted.filter((commit) => outside.has(commit)));

  if (missing.size > 0) {
    // The lines' later commits are read too, since a squash may hold a missing commit together with them.
    const sources = await readTouched(git, [...missing, ...notTips], LINE_GLOBS.map((glob) => `--glob=${glob}`));
    const fork = await git.attempt(["merge-base", "--octopus", ...oldest(missing, sources)]);
    const targets = await readTouched(git, [...tips, ...fork.code === 0 ? [`^${fork.stdout.trim()}`] : []]);
    const claims = new Set([...targets.values()].flatMap(claimTokens));
    for (const commit of missing) {
      const own = claimTokens(sources.get(commit) ?? { message: "" }).at(-1);
      if (own && claims.has(own)) missing.delete(commit);
    }
    if (missing.size > 0) {
      for (const commit of await equalPatches(git, { missing, sources, targets })) missing.delete(commit);
    }
  }
  // One tip may hold a part of what another holds squashed, and the rest alone is then equal to nothing.
  for (const tip of new Set(tips).size > 1 ? new Set(tips) : []) {
    for (const commit of await workIn(git, [...missing], [tip])) missing.delete(commit);
  }
  return new Set(commits.filter((_, index) => resolved[index] && !missing.has(resolved[index])));
}

/** Leaves out commits whose parent is there too, which keeps the command line short. */
function oldest(commits: ReadonlySet<string>, log: ReadonlyMap<string, Commit>): string[] {
  return [...commits].filter((commit) => !commits.has(log.get(commit)?.parents[0] ?? ""));
}

async function readTouched(git: Git, revisions: string[], flags: string[] = []): Promise<Map<string, CommitWithFiles>> {
  const log = await readLog(git, revisions, { flags: ["--name-only", ...flags] });
  return new Map(log.map((commit) => [commit.id, { ...commit, files: outputLines(commit.changes) }]));
}
