import { stopHalts } from "../../src/gates/halts.ts";
import { readStops } from "../../src/gates/read_gates.ts";
import { shortCommit } from "../../src/git/git.ts";
import { type CheckResult, type Landing, recordLanding } from "../../src/journal/landings.ts";
import { writeDueCheckpoints } from "../../src/line/checkpoint.ts";
import { landingSplices } from "../../src/line/evidence.ts";
import { summarise } from "../../src/line/line_report.ts";
import { details } from "../../src/plan/details.ts";
import { isClosed } from "../../src/plan/milestone.ts";
import { changePlan } from "../../src/project/change_plan.ts";
import { RefMoved } from "../../src/store/store.ts";
import { findClaimed } from "../job/claim.ts";
import type { Guarded } from "../job/guard.ts";
import { attemptOf, saveClaim } from "../job/job.ts";
import type { Job, JobResult } from "../loop/run.ts";

const FILES_NAMED = 12;

/** Moves the line and writes the record, if the claim is still ours and nobody has said stop. */
export async function land(job: Job, tip: string, landing: Landing): Promise<JobResult> {
  const { run: { project }, branch, name } = job.line;
  const isOnePush = branch.isPushed && project.store.carriesCode;
  let hasLanded = false;
  job.claim.landing = landing;
  saveClaim(job);

  async function moveLine(outcome: JobResult): Promise<void> {
    if (outcome.kind !== "landed" || hasLanded) return;
    const isUnchanged = landing.isSatisfied && !branch.isPushed;
    if (!isUnchanged && !await branch.move(tip, landing.commit)) throw new RefMoved();
    hasLanded = true;
    recordLanding(project, landing);
  }

  const outcome = await changePlan<JobResult>(project, (draft) => {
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

export function describeLanding(
  job: Job,
  { changes, alteredTests }: Guarded,
  commit: string,
  checks: CheckResult[],
): Landing {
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
