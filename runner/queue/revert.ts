import { shortCommit } from "../../src/git/git.ts";
import { undoneIn } from "../../src/history/undo.ts";
import { revertsLine, type Stray } from "../../src/review/strays.ts";
import { randomToken } from "../../src/system/token.ts";
import { OpsError } from "../../src/text/errors.ts";
import { type Failure, failure, lastLines } from "../../src/text/failure.ts";
import { shortList } from "../../src/text/plain.ts";
import { hasFailedIn, verifyCommit } from "../../src/workspace/verify.ts";
import { baselineOf, verifyOnLine, withChecker } from "./checker.ts";
import { commitOnLine, type Line } from "./line.ts";

/** Lands one checked commit that takes the strays back, and gives it, or why there can't be one. Call it in the line's turn. */
export async function landRevert(
  line: Line,
  { strays, title, further, signal }: {
    strays: readonly Stray[];
    title: string;
    further: string[];
    signal: AbortSignal;
  },
): Promise<string | Failure> {
  const { branch, host: { project: { git } }, settings: { verify = [] } } = line;
  const commits = strays.map(({ commit }) => commit);
  const squash = commits.find(({ claims }) => claims.length > 1);
  if (squash) return failure(`${shortCommit(squash.id)} holds other subtasks' work too`);
  for (;;) {
    const tip = await branch.existingTip();
    let tree = `${tip}^{tree}`;
    for (const { id } of commits.toReversed()) {
      const undone = await undoneIn(git, tree, id);
      if (undone.conflicts.length > 0) {
        return failure(`reverting ${shortCommit(id)} conflicts with later work, in ${shortList(undone.conflicts, 10)}`);
      }
      tree = undone.tree;
    }
    const body = commits.map(({ id }) => `This reverts commit ${id}.`).join("\n");
    const commit = await commitOnLine(line, tree, {
      parents: [tip],
      wording: {
        title,
        body, // Its own claim shows whether a squash has taken it into the base.
        trailers: [...strays.map(revertsLine), `Claim: ${randomToken()}`],
      },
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
