import { commitTree } from "../../src/git/git.ts";
import { details } from "../../src/plan/details.ts";
import { findClaimed } from "../../src/plan/find_milestone.ts";
import { fullId, type Subtask } from "../../src/plan/milestone.ts";
import { checksOf } from "../../src/settings/line_settings.ts";
import { type Failure, failure } from "../../src/text/failure.ts";
import { oneLine } from "../../src/text/plain.ts";
import type { Checked } from "../../src/workspace/execute.ts";
import { verifyCommit } from "../../src/workspace/verify.ts";
import { type GuardedChange, land, type LandingResult, type Submission } from "./land.ts";
import type { Line } from "./line.ts";

const SUBJECT_LIMIT = 200;

/** The change on top of the line's tip. With no change, `commit` is the tip itself. */
export interface Candidate {
  tip: string;
  tree: string;
  conflicts: string[];
  commit: string;
}

/** A failure comes with the candidate that failed, which is where the next attempt goes on from. */
export type Verdict = LandingResult | Failure & { candidate: Candidate };

/** Waits for the line's turn, checks exactly the tree that will land, and lands it. */
export async function submit(line: Line, submission: Submission): Promise<Verdict> {
  const { claim, change, context } = submission;
  submission.enter("queue");
  // A person may have cancelled it or given it another number, which its commit must carry.
  const claimed = findClaimed((await line.host.project.store.read()).files, claim.current);
  if (!claimed) return { kind: "claim-lost" };
  if (claimed.subtask.id !== claim.current.id) claim.update({ id: claimed.subtask.id });

  const own = change.files.length > 0 ? await commitOn(line, submission, change) : undefined;
  return line.branch.inTurn(async () => {
    for (;;) {
      const candidate = await putOnTip(line, submission, own);
      const { results, failure } = await check(line, submission, candidate);
      if (failure) return { ...failure, candidate };
      context.signal?.throwIfAborted();
      const result = await land(line, submission, { ...candidate, checks: results });
      if (result !== "line-moved") return result;
    }
  }, context.signal);
}

export function commitSubject(subtask: Subtask): string {
  return oneLine(details(subtask).title, SUBJECT_LIMIT) || `Build ${fullId(subtask)}`;
}

async function putOnTip(line: Line, submission: Submission, own: string | undefined): Promise<Candidate> {
  const { change } = submission;
  const tip = await line.branch.existingTip();
  if (!own) return { tip, tree: tip, conflicts: [], commit: tip };
  if (tip === change.parent) return { tip, tree: change.tree, conflicts: [], commit: own };
  const { tree, conflicts } = await line.branch.replay({ commit: own, parent: change.parent }, tip);
  const isEmpty = tree === await line.host.objects.resolve(`${tip}^{tree}`);
  return { tip, tree, conflicts, commit: isEmpty ? tip : await commitOn(line, submission, { tree, parent: tip }) };
}

async function check({ host, branch, settings }: Line, submission: Submission, candidate: Candidate): Promise<Checked> {
  const { change, subtask, context, emit } = submission;
  const { tip, commit, conflicts } = candidate;
  if (conflicts.length > 0) {
    const paths = conflicts.slice(0, 50);
    const theirs = await host.project.git.run(["diff-tree", "-r", "-p", change.parent, tip, "--", ...paths]);
    const why = `the change conflicts with work that landed on ${branch.name} meanwhile, in ${conflicts.join(", ")}`;
    return { results: [], failure: failure(why, host.secrets.mask(`What landed:\n${theirs}`).slice(0, 8000)) };
  }
  if (commit === tip && change.files.length > 0) {
    const why = `the very same change landed on ${branch.name} meanwhile, so nothing is left of this one`;
    return { results: [], failure: failure(why) };
  }
  const checks = checksOf(settings, subtask);
  if (checks.length === 0) return { results: [] };
  submission.enter("verify");
  return verifyCommit(context, { commit, checks }, (result) => emit({ type: "check-finished", ...result }));
}

function commitOn(
  { host }: Line,
  { subtask, claim }: Submission,
  { tree, parent }: Pick<GuardedChange, "tree" | "parent">,
): Promise<string> {
  const { hito, id, token } = claim.current;
  const message = `${commitSubject(subtask)}\n\nTask: ${oneLine(`${hito}/${id}`)}\nClaim: ${token}\n`;
  return commitTree(host.project.git, tree, { parents: [parent], message });
}
