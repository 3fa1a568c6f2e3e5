import { mergeTrees, shortCommit } from "../../src/git/git.ts";
import { trialCommitter } from "../../src/history/commit_rules.ts";
import type { LineCommit } from "../../src/review/line_commits.ts";
import { revertsLine } from "../../src/review/strays.ts";
import { OpsError } from "../../src/text/errors.ts";
import { type Failure, failure, lastLines } from "../../src/text/failure.ts";
import { shortList } from "../../src/text/plain.ts";
import { hasFailedIn, verifyCommit } from "../../src/workspace/verify.ts";
import { baselineOf, verifyOnLine, withChecker } from "./checker.ts";
import { commitOnLine, type Line } from "./line.ts";

/** Lands one checked commit that takes `commits` back, and gives it, or why there can't be one. Call it in the line's turn. */
export async function landRevert(
  line: Line,
  { commits, title, further, signal }: {
    commits: readonly LineCommit[];
    title: string;
    further: string[];
    signal: AbortSignal;
  },
): Promise<string | Failure> {
  const { branch, host: { project: { git } }, settings: { verify = [] } } = line;
  const trial = trialCommitter(git);
  for (;;) {
    const tip = await branch.existingTip();
    let tree = `${tip}^{tree}`;
    for (const { id } of commits.toReversed()) {
      const onIt = (tree: string): Promise<string> => trial(tree, { parents: [id], wording: "" });
      const undone = await mergeTrees(git, await onIt(tree), await onIt(`${id}^^{tree}`));
      if (undone.conflicts.length > 0) {
        return failure(`reverting ${shortCommit(id)} conflicts with later work, in ${shortList(undone.conflicts, 10)}`);
      }
      tree = undone.tree;
    }
    const body = commits.map(({ id }) => `This reverts commit ${id}.`).join("\n");
    const commit = await commitOnLine(line, tree, {
      parents: [tip],
      wording: { title, body, trailers: commits.map(revertsLine) },
    });
    const red = await withChecker(line, { signal }, async (context) => {
      const checked = await verifyOnLine(line, context, { commit, checks: verify, further, before: tip });
      const ofTip = hasFailedIn(checked, verify) && (await verifyCommit(context, baselineOf(line, tip))).failure;
      if (!ofTip) return checked.failure;
      throw new OpsError(`${branch.name} is red even with no revert: ${ofTip.why}`, {
        output: lastLines(ofTip.output),
      });
    });
    if (red) return failure(`with a plain revert, ${red.why}`, red.output);
    signal.throwIfAborted();
    if (await branch.move(tip, commit)) return commit;
  }
}
