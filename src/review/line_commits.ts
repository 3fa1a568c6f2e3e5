import { type Git, outputLines } from "../git/git.ts";
import { claimTokens, type Commit, readLog, trailersOf } from "../history/log.ts";
import type { Tips } from "../history/tips.ts";
import { workIn } from "../history/work_in.ts";

/** A commit of a line that the base doesn't descend from. */
export interface LineCommit extends Commit {
  /** The milestone in its `Task:` trailer, and the token in its `Claim:`. A person's commit has neither. */
  hito?: string;
  claim?: string;
  /** Whether the base holds its work all the same, as after a squash. */
  isInBase: boolean;
}

/** Oldest first. The commits that a merge brings in come right before it. */
export async function readLineCommits(git: Git, { line, target }: Tips): Promise<LineCommit[]> {
  if (!line) return [];
  const logged = await readLog(git, [line, `^${target}`], { flags: ["--topo-order", "--reverse"] });

  const ids = new Set(logged.map(({ id }) => id));
  const baseMerges = logged.filter(({ parents: [, merged] }) => merged && !ids.has(merged));
  const input = baseMerges.map(({ parents }) => `${parents[1]}^{tree}\n`).join("");
  const [inBase, baseTrees] = await Promise.all([
    workIn(git, logged.filter(({ parents }) => parents.length < 2).map(({ id }) => id), [target]),
    input ? git.run(["cat-file", "--batch-check=%(objectname)"], { input }).then(outputLines) : [],
  ]);
  // A merge that took the base's tree as it was adds nothing to the base.
  for (const [index, { id, tree }] of baseMerges.entries()) if (tree === baseTrees[index]) inBase.add(id);
  return logged.map((commit) => {
    const hito = /^(.+)\/\d+\.\d+$/.exec(trailersOf(commit, "Task").at(-1) ?? "")?.[1];
    return { ...commit, hito, claim: claimTokens(commit).at(-1), isInBase: inBase.has(commit.id) };
  });
}
