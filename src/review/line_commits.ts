import { type Git, outputLines } from "../git/git.ts";
import type { Tips } from "../history/tips.ts";
import { workIn } from "../history/work_in.ts";

/** A commit of a line that the base doesn't descend from. */
export interface LineCommit {
  id: string;
  parents: string[];
  subject: string;
  /** The milestone in its `Task:` trailer, and the token in its `Claim:`. A person's commit has neither. */
  hito?: string;
  claim?: string;
  /** Whether the base holds its work all the same, as after a squash. */
  isInBase: boolean;
}

/** Oldest first. The commits that a merge brings in come right before it. */
export async function readLineCommits(git: Git, { line, target }: Tips): Promise<LineCommit[]> {
  if (!line) return [];
  const flags = ["-z", "--topo-order", "--reverse", "--no-show-signature", "--format=%H %T %P%n%B"];
  const records = (await git.run(["log", ...flags, line, `^${target}`, "--"])).split("\0").filter(Boolean);
  const logged = records.map((record) => {
    const [header = "", subject = ""] = record.split("\n", 2);
    const [id = "", tree = "", ...parents] = header.trim().split(" ");
    const hito = /^Task: (.+)\/\d+\.\d+$/m.exec(record)?.[1];
    return { id, tree, parents, subject, hito, claim: /^Claim: (\w+)$/m.exec(record)?.[1] };
  });

  const ids = new Set(logged.map(({ id }) => id));
  const baseMerges = logged.filter(({ parents: [, merged] }) => merged && !ids.has(merged));
  const input = baseMerges.map(({ parents }) => `${parents[1]}^{tree}\n`).join("");
  const [inBase, baseTrees] = await Promise.all([
    workIn(git, logged.filter(({ parents }) => parents.length < 2).map(({ id }) => id), [target]),
    input ? git.run(["cat-file", "--batch-check=%(objectname)"], { input }).then(outputLines) : [],
  ]);
  // A merge that took the base's tree as it was adds nothing to the base.
  for (const [index, { id, tree }] of baseMerges.entries()) if (tree === baseTrees[index]) inBase.add(id);
  return logged.map(({ tree: _, ...commit }) => ({ ...commit, isInBase: inBase.has(commit.id) }));
}
