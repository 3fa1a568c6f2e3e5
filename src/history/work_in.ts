import { type Git, resolveCommits } from "../git/git.ts";
import { equalPatches } from "./equal_patches.ts";
import { readLog } from "./log.ts";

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
    const sources = await readLog(git, [...missing, ...notTips], [
      "--glob=refs/heads/line/*",
      "--glob=refs/remotes/*/line/*",
    ]);
    const fork = await git.attempt(["merge-base", "--octopus", ...oldest(missing, sources)]);
    const targets = await readLog(git, [...tips, ...fork.code === 0 ? [`^${fork.stdout.trim()}`] : []]);
    const claims = new Set([...targets.values()].flatMap((target) => target.claims));
    for (const commit of missing) {
      const own = sources.get(commit)?.claims.at(-1);
      if (own && claims.has(own)) missing.delete(commit);
    }
    if (missing.size > 0) {
      for (const commit of await equalPatches(git, { missing, sources, targets })) missing.delete(commit);
    }
  }
  return new Set(commits.filter((_, index) => resolved[index] && !missing.has(resolved[index])));
}

/** Leaves out commits whose parent is there too, which keeps the command line short. */
function oldest(commits: ReadonlySet<string>, log: Awaited<ReturnType<typeof readLog>>): string[] {
  return [...commits].filter((commit) => !commits.has(log.get(commit)?.parents[0] ?? ""));
}
