import { existsSync } from "node:fs";
import { join } from "node:path";
import { commitTree, firstOutput } from "../../src/git/git.ts";
import { SUBMODULE } from "../../src/git/read_changes.ts";
import type { CheckResult } from "../../src/journal/landings.ts";
import { details } from "../../src/plan/details.ts";
import { findClaimed } from "../../src/plan/find_milestone.ts";
import { fullId, type Subtask } from "../../src/plan/milestone.ts";
import { checksOf } from "../../src/settings/line_settings.ts";
import { type Failure, failure } from "../../src/text/failure.ts";
import { oneLine, shortList } from "../../src/text/plain.ts";
import { verifyCommit } from "../../src/workspace/verify.ts";
import { type Green, type GuardedChange, land, type LandingResult, type Submission } from "./land.ts";
import type { Line } from "./line.ts";
import { type BrokenChecks, retest } from "./retest.ts";

const SUBJECT_LIMIT = 200;

/** The change on top of the line's tip. With no change, `commit` is the tip itself. */
export interface Candidate {
  tip: string;
  tree: string;
  conflicts: string[];
  commit: string;
}

export type Verdict =
  | LandingResult
  /** A failure comes with the candidate that failed, which is where the next attempt goes on from. */
  | Failure & { candidate: Candidate }
  /** It is green, but only with its own edits to the tests or the checks. */
  | { kind: "needs-audit"; candidate: Candidate; green: Green; broken: BrokenChecks };

/** Waits for the line's turn, checks exactly the tree that will land, and lands it. */
export async function submit(line: Line, submission: Submission): Promise<Verdict> {
  const { claim, audited, context } = submission;
  submission.enter("queue");
  // A person may have cancelled it or given it another number, which its commit must carry.
  const claimed = findClaimed((await line.host.project.store.read()).files, claim.current);
  if (!claimed) return { kind: "claim-lost" };
  if (claimed.subtask.id !== claim.current.id) claim.update({ id: claimed.subtask.id });

  const { milestone } = claimed;
  return line.branch.inTurn(async (): Promise<Verdict> => {
    for (;;) {
      const candidate = await putOnTip(line, submission);
      const isChecked = audited?.candidate.tip === candidate.tip;
      const green = isChecked ? audited.green : await check(line, submission, candidate);
      if ("why" in green) return { ...green, candidate };
      const broken = audited ? undefined : await retest(line, { ...submission, milestone }, candidate);
      if (broken) return { kind: "needs-audit", candidate, green, broken };
      context.signal?.throwIfAborted();
      const result = await land(line, submission, { ...candidate, ...green });
      if (result !== "line-moved") return result;
    }
  }, context.signal);
}

/** A hidden file may be why a change is red or empty, and its agent can't see that. */
export function namingHidden({ why, output }: Failure, hidden: readonly string[]): Failure {
  const note = `An ignore rule keeps these new files out of the change: ${
    shortList(hidden, 10)
  }. If they are part of it, add an exception to .gitignore.`;
  return failure(why, hidden.length > 0 ? `${output}\n\n${note}`.trim() : output);
}

export function commitSubject(subtask: Subtask): string {
  return oneLine(details(subtask).title, SUBJECT_LIMIT) || `Build ${fullId(subtask)}`;
}

async function putOnTip(line: Line, submission: Submission): Promise<Candidate> {
  const { change } = submission;
  const tip = await line.branch.existingTip();
  if (change.files.length === 0) return { tip, tree: tip, conflicts: [], commit: tip };
  const own = await commitOn(line, submission, change);
  if (tip === change.parent) return { tip, tree: change.tree, conflicts: [], commit: own };
  const { tree, conflicts } = await line.branch.replay({ commit: own, parent: change.parent }, tip);
  const isEmpty = tree === await line.host.objects.resolve(`${tip}^{tree}`);
  return { tip, tree, conflicts, commit: isEmpty ? tip : await commitOn(line, submission, { tree, parent: tip }) };
}

async function check(
  { host, branch, settings }: Line,
  submission: Submission,
  candidate: Candidate,
): Promise<Green | Failure> {
  const { change, subtask, context, emit } = submission;
  const { tip, commit, conflicts } = candidate;
  if (conflicts.length > 0) {
    const paths = conflicts.slice(0, 50);
    const theirs = await firstOutput(
      host.project.git,
      ["diff-tree", "-r", "-p", change.parent, tip, "--", ...paths],
      16_000,
    );
    const why = `the change conflicts with work that landed on ${branch.name} meanwhile, in ${conflicts.join(", ")}`;
    return failure(why, host.secrets.mask(`What landed:\n${theirs}`).slice(0, 8000));
  }
  if (commit === tip && change.files.length > 0) {
    return failure(`the very same change landed on ${branch.name} meanwhile, so nothing is left of this one`);
  }
  const checks = checksOf(settings, subtask);
  const movesSubmodule = change.files.some(({ after }) => after.mode === SUBMODULE);
  if (checks.length + settings.setup.length === 0 && !movesSubmodule) return { checks: [], hidden: change.hidden };
  submission.enter("verify");
  const onFinished = (result: CheckResult & { durationMs: number }): void =>
    emit({ type: "check-finished", ...result });
  const checked = await verifyCommit(context, { commit, checks, before: tip, onFinished });
  const hidden = change.hidden.filter((path) => !existsSync(join(context.workspace.tree, path)));
  return checked.failure ? namingHidden(checked.failure, hidden) : { checks: checked.results, hidden };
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
