import { changePlan } from "../src/change_plan.ts";
import { stopHalts } from "../src/gates/halts.ts";
import { readStops } from "../src/gates/read_gates.ts";
import { type CheckResult, type Landing, recordLanding } from "../src/journal/landings.ts";
import { details } from "../src/plan/details.ts";
import { fullId, isClosed, type Subtask } from "../src/plan/milestone.ts";
import { writeDueCheckpoints } from "../src/status/checkpoint.ts";
import { landingSplices } from "../src/status/evidence.ts";
import { summarise } from "../src/status/line_report.ts";
import { RefMoved } from "../src/store/store.ts";
import { commitTree, shortCommit } from "../src/system/git.ts";
import { oneLine } from "../src/text/plain.ts";
import { findClaimed } from "./claim.ts";
import type { Guarded } from "./guard/guard.ts";
import { moveWorktree } from "./hand_over.ts";
import { attemptOf, checksOf, enterPhase, saveClaim, siteOf } from "./job.ts";
import { type Failure, failure, type Job, type Outcome } from "./run.ts";
import { verifyCommit } from "./verify.ts";

const SUBJECT_LIMIT = 200;
const FILES_NAMED = 12;

/** The change on top of the line's tip. With no change, `commit` is the tip itself. */
interface Candidate {
  tip: string;
  tree: string;
  conflicts: string[];
  commit: string;
}

/** Waits for the line's turn, checks exactly the tree that will land, and lands it. */
export async function verifyAndLand(job: Job, work: Guarded): Promise<Outcome | Failure> {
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

async function tryCandidate(job: Job, work: Guarded, candidate: Candidate): Promise<Outcome | Failure | "line-moved"> {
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
    const why = `the change conflicts with work that landed on ${branch.name} meanwhile, in ${
      candidate.conflicts.join(", ")
    }`;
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

/** Moves the line and writes the record, if the claim is still ours and nobody has said stop. */
async function land(job: Job, tip: string, landing: Landing): Promise<Outcome> {
  const { run: { project }, branch, name } = job.line;
  const isOnePush = branch.isPushed && project.store.carriesCode;
  let hasLanded = false;
  job.claim.landing = landing;
  saveClaim(job);

  async function moveLine(outcome: Outcome): Promise<void> {
    if (outcome.kind !== "landed" || hasLanded) return;
    const isUnchanged = landing.isSatisfied && !branch.isPushed;
    if (!isUnchanged && !await branch.move(tip, landing.commit)) throw new RefMoved();
    hasLanded = true;
    recordLanding(project, landing);
  }

  const outcome = await changePlan<Outcome>(project, (draft) => {
    const claimed = findClaimed(draft, job.claim);
    // Once the line has moved there is no way back; a plan that lost the claim just then is restored from the journal.
    if (!claimed) return hasLanded ? { kind: "landed", checkpoints: [] } : { kind: "claim-lost" };
    if (!hasLanded && stopHalts(readStops(draft)).length > 0) return { kind: "interrupted" };
    const { milestone, subtask } = claimed;
    Object.assign(landing, { id: subtask.id, text: details(subtask).text });
    const edited = draft.edit(milestone, landingSplices(milestone, { subtask, landing }, draft.now));
    return { kind: "landed", checkpoints: isClosed(edited) ? writeDueCheckpoints(draft, project.settings, name) : [] };
  }, {
    summary: `land ${landing.hito} ${landing.id}`,
    ...isOnePush ? { alsoPush: [`${landing.commit}:${branch.ref}`] } : { beforeSaving: moveLine },
  });
  if (outcome.kind !== "landed") {
    job.claim.landing = undefined;
    return outcome;
  }
  if (isOnePush) {
    recordLanding(project, landing);
    await branch.moved(tip, landing.commit);
  }
  branch.remember([shortCommit(landing.commit)]);
  const { commit, isSatisfied, attempts, cost } = landing;
  const summary = summarise(job.subtask);
  job.line.result.landed.push({ ...summary, commit });
  job.emit({ type: "landed", title: summary.title, commit, isSatisfied, attempts, cost });
  return outcome;
}

export function commitSubject(subtask: Subtask): string {
  return oneLine(details(subtask).title, SUBJECT_LIMIT) || `Build ${fullId(subtask)}`;
}

function commitOn(job: Job, tree: string, parent: string): Promise<string> {
  const message = `${commitSubject(job.subtask)}\n\nTask: ${
    oneLine(`${job.claim.hito}/${job.claim.id}`)
  }\nClaim: ${job.claim.token}\n`;
  return commitTree(job.line.run.project.git, tree, { parents: [parent], message });
}

function describeLanding(job: Job, { changes, alteredTests }: Guarded, commit: string, checks: CheckResult[]): Landing {
  const { token, line, hito, id, text } = job.claim;
  const sum = (key: "added" | "removed"): number => changes.reduce((total, change) => total + change[key], 0);
  return {
    ...{ token, line, hito, id, text, commit, alteredTests, checks },
    handle: job.line.run.identity.handle,
    isSatisfied: changes.length === 0,
    diffstat: { files: changes.length, added: sum("added"), removed: sum("removed") },
    files: changes.slice(0, FILES_NAMED).map(({ path }) => path),
    attempts: attemptOf(job),
    cost: job.record.cost,
  };
}
