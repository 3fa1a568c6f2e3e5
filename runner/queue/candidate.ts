import { commitTree } from "../../src/git/git.ts";
import type { CheckResult } from "../../src/journal/landings.ts";
import { details } from "../../src/plan/details.ts";
import { fullId, type Subtask } from "../../src/plan/milestone.ts";
import { RefMoved } from "../../src/store/store.ts";
import { oneLine } from "../../src/text/plain.ts";
import { verifyCommit } from "../../src/workspace/verify.ts";
import { findClaimed } from "../job/claim.ts";
import type { Guarded } from "../job/guard.ts";
import { moveWorktree } from "../job/hand_over.ts";
import { attemptOf, checksOf, enterPhase, siteOf } from "../job/job.ts";
import { type Failure, failure, type Job, type JobResult } from "../loop/run.ts";
import { describeLanding, land } from "./land.ts";

const SUBJECT_LIMIT = 200;

/** The change on top of the line's tip. With no change, `commit` is the tip itself. */
interface Candidate {
  tip: string;
  tree: string;
  conflicts: string[];
  commit: string;
}

/** Waits for the line's turn, checks exactly the tree that will land, and lands it. */
export async function verifyAndLand(job: Job, work: Guarded): Promise<JobResult | Failure> {
  const { branch, run } = job.line;
  enterPhase(job, "queue");
  // A person may have cancelled it or given it another number, which its commit must carry.
  const claimed = findClaimed((await run.project.store.read()).files, job.claim);
  if (!claimed) return { kind: "claim-lost" };
  job.claim.id = claimed.subtask.id;
  const own = work.changes.length > 0 ? await commitOn(job, work.tree, job.parent) : undefined;
  const { outcome, candidate } = await branch.inTurn(async () => {
    for (;;) {
      const candidate = await putOnTip(job, work, own);
      const outcome = await tryCandidate(job, work, candidate);
      if (outcome !== "line-moved") return { outcome, candidate };
    }
  }, job.signal);
  const willRetry = outcome.kind === "failed" && attemptOf(job) < job.line.settings.attempts;
  if (willRetry && candidate.tip !== job.parent) await moveWorktree(job, candidate.tip, candidate);
  return outcome;
}

async function putOnTip(job: Job, work: Guarded, own: string | undefined): Promise<Candidate> {
  const tip = await job.line.branch.existingTip();
  if (!own) return { tip, tree: tip, conflicts: [], commit: tip };
  if (tip === job.parent) return { tip, tree: work.tree, conflicts: [], commit: own };
  const { tree, conflicts } = await job.line.branch.replay({ commit: own, parent: job.parent }, tip);
  const isEmpty = tree === await job.line.run.objects.resolve(`${tip}^{tree}`);
  return { tip, tree, conflicts, commit: isEmpty ? tip : await commitOn(job, tree, tip) };
}

async function tryCandidate(
  job: Job,
  work: Guarded,
  candidate: Candidate,
): Promise<JobResult | Failure | "line-moved"> {
  const { run, name, branch } = job.line;
  if (candidate.conflicts.length > 0) {
    const theirs = await run.project.git.run([
      "diff-tree",
      "-r",
      "-p",
      job.parent,
      candidate.tip,
      "--",
      ...candidate.conflicts.slice(0, 50),
    ]);
    const files = candidate.conflicts.join(", ");
    const why = `the change conflicts with work that landed on ${branch.name} meanwhile, in ${files}`;
    return failure(why, run.secrets.mask(`What landed:\n${theirs}`).slice(0, 8000));
  }
  if (candidate.commit === candidate.tip && work.changes.length > 0) {
    return failure(`the very same change landed on ${branch.name} meanwhile, so nothing is left of this one`);
  }
  const checks = checksOf(job);
  let results: CheckResult[] = [];
  if (checks.length > 0) {
    enterPhase(job, "verify");
    const site = { ...siteOf(job), workspace: run.pool.checking(name) };
    const verdict = await verifyCommit(
      site,
      { commit: candidate.commit, checks },
      (result) => job.emit({ type: "check-finished", ...result }),
    );
    if (verdict.failure) return verdict.failure;
    results = verdict.results;
  }
  job.signal.throwIfAborted();
  enterPhase(job, "land");
  try {
    return await land(job, candidate.tip, describeLanding(job, work, candidate.commit, results));
  } catch (error) {
    if (!(error instanceof RefMoved)) throw error;
    job.claim.landing = undefined;
    return "line-moved";
  }
}

export function commitSubject(subtask: Subtask): string {
  return oneLine(details(subtask).title, SUBJECT_LIMIT) || `Build ${fullId(subtask)}`;
}

function commitOn(job: Job, tree: string, parent: string): Promise<string> {
  const task = oneLine(`${job.claim.hito}/${job.claim.id}`);
  const message = `${commitSubject(job.subtask)}\n\nTask: ${task}\nClaim: ${job.claim.token}\n`;
  return commitTree(job.line.run.project.git, tree, { parents: [parent], message });
}
