import { type Git, outputLines } from "../git/git.ts";
import { claimTokens, type Commit, readLog, trailersOf } from "../history/log.ts";
import type { Tips } from "../history/tips.ts";
import { workIn } from "../history/work_in.ts";
import type { Plan } from "../plan/read_plan.ts";

/** A commit of a line that the base doesn't descend from. */
export interface LineCommit extends Commit {
  /** The milestone and the number in its `Task:` trailer, and the tokens in its `Claim:`s, of which a squash has several. */
  hito?: string;
  number?: string;
  claims: string[];
  /** Whether the base holds its work all the same, as after a squash. */
  isInBase: boolean;
  /** The later commit that takes it back, unless that was taken back too. */
  revertedBy?: LineCommit;
}

/** Oldest first. The commits that a merge brings in come right before it. */
export async function readLineCommits(
  git: Git,
  { line, target, under = target }: Tips,
  plan: Plan,
): Promise<LineCommit[]> {
  if (!line) return [];
  const logged = await readLog(git, [line, `^${target}`, `^${under}`], { flags: ["--topo-order", "--reverse"] });

  const ids = new Set(logged.map(({ id }) => id));
  const baseMerges = logged.filter(({ parents: [, merged] }) => merged && !ids.has(merged));
  const input = baseMerges.map(({ parents }) => `${parents[1]}^{tree}\n`).join("");
  const [inBase, baseTrees] = await Promise.all([
    workIn(git, logged.filter(({ parents }) => parents.length < 2).map(({ id }) => id), [target, under]),
    input ? git.run(["cat-file", "--batch-check=%(objectname)"], { input }).then(outputLines) : [],
  ]);
  // A merge that took the base's tree as it was adds nothing to the base, unless it threw work away.
  const firstNew = logged.find(({ id, parents }) => parents.length < 2 && !inBase.has(id));
  const isEarly = (merge: Commit): boolean => !firstNew || logged.indexOf(merge) < logged.indexOf(firstNew);
  for (const [index, merge] of baseMerges.entries()) {
    if (merge.tree === baseTrees[index] && isEarly(merge)) inBase.add(merge.id);
  }
  const commits = logged.map((commit): LineCommit => {
    return lineCommitOf(commit, inBase.has(commit.id));
  });
  for (const commit of commits.filter(({ hito }) => hito && !plan.find(hito))) {
    // A milestone that was renamed still has the record of the claim.
    commit.hito = plan.milestones.find(({ text }) =>
      commit.claims.some((token) => text.includes(` via ops ${token}`))
    )?.slug ?? commit.hito;
  }
  for (const revert of commits.toReversed().filter(({ hito }) => !hito)) {
    const names = [...trailersOf(revert, "Reverts"), ...revert.message.match(/(?<=This reverts commit )\w{7,}/g) ?? []];
    for (const name of revert.revertedBy ? [] : names) {
      for (const commit of commits.filter(({ id, claims }) => claims.join() === name || id.startsWith(name))) {
        commit.revertedBy = revert;
      }
    }
  }
  return commits;
}

export function lineCommitOf(commit: Commit, isInBase: boolean): LineCommit {
  const [, hito, number] = /^(.+)\/(\d+\.\d+)$/.exec(trailersOf(commit, "Task").at(-1) ?? "") ?? [];
  return { ...commit, hito, number, claims: claimTokens(commit), isInBase };
}
