import { BLOCKED } from "../../src/gates/gate.ts";
import { workIn } from "../../src/history/work_in.ts";
import { recordLanding } from "../../src/journal/landings.ts";
import { claimRecords } from "../../src/journal/runs.ts";
import type { TaskRecord } from "../../src/journal/tasks.ts";
import { landingSplices } from "../../src/line/evidence.ts";
import { findClaimed } from "../../src/plan/find_milestone.ts";
import { fullId } from "../../src/plan/milestone.ts";
import { changePlan } from "../../src/project/change_plan.ts";
import { removeIfExists } from "../../src/system/files.ts";
import { restated } from "../../src/text/errors.ts";
import { oneLine, plural } from "../../src/text/plain.ts";
import { claimCopyIn } from "../../src/workspace/workspace.ts";
import { LineBranch } from "../queue/line_branch.ts";
import { releaseClaim } from "./claim.ts";
import type { Job, JobResult, JournaledJob } from "./job.ts";
import { forgetTask, keepWork, leaveWorkspace } from "./keep.ts";
import { replaceWithParts } from "./split.ts";

/** Ends a job, however it went: the work is landed or kept, and the claim is gone. Throws what stops the line. */
export async function settle(job: Job, result: JobResult): Promise<void> {
  const { claim, record, workspace, host: { project } } = job;
  if (result.kind === "landed") return forgetJob(job);

  // The error may have come after the line moved.
  if (result.kind === "error" && claim.current.landing) {
    const hasLanded = await finishLanding(job).catch(() => {
      throw restated(result.error, "", { "work is in": workspace.tree, "to go on": "run this again" });
    });
    if (hasLanded) throw result.error;
  }

  const ref = await keepWork(job, workspace).catch((error) => {
    throw restated(error, `cannot save the work on ${fullId(job.subtask)}: `, {
      "work is in": workspace.tree,
      "to go on": `fix that, then run: ops autobuild ${job.line.name}`,
    });
  });
  leaveWorkspace(job);

  const parts = result.kind === "split" && await replaceWithParts(job, result.texts, ref);
  if (parts) return job.emit({ type: "released", why: `Its agent split it into ${parts.join(", ")}`, ref, parts });
  const { why, quote } = explain(record.current, result);
  const needsPerson = result.kind === "blocked" || result.kind === "exhausted";
  if (needsPerson) {
    record.update({ gaveUp: result.kind === "blocked" ? { question: result.question || "(no reason given)" } : {} });
  }
  const request = needsPerson ? { why, quote, keptRef: ref } : undefined;
  const file = await releaseClaim(project, claim.current, request).catch((error) => {
    throw restated(result.kind === "error" ? result.error : error, "", { "work kept at": ref });
  });
  job.emit({ type: "released", why, ref, file });
  if (result.kind === "error") throw restated(result.error, "", { "work kept at": ref });
}

/** If the claim's commit did reach the line, writes what is missing of its record. Says whether it did. */
export async function finishLanding(job: JournaledJob): Promise<boolean> {
  const { host, claim: { current: claim } } = job;
  const { landing } = claim;
  const tip = landing && await new LineBranch(host, claim.line, job.isPushed).tip();
  if (!landing || !tip || (await workIn(host.project.git, [landing.commit], [tip])).size === 0) return false;
  recordLanding(host.project, landing);
  await changePlan(host.project, (draft) => {
    const { milestone, subtask } = findClaimed(draft, claim) ?? {};
    if (milestone && subtask) draft.edit(milestone, landingSplices(milestone, { subtask, landing }, draft.now));
  }, { summary: `land ${claim.hito} ${claim.id}` });
  await forgetJob(job);
  return true;
}

async function forgetJob(job: JournaledJob): Promise<void> {
  const { workspace } = job.claim.current;
  if (workspace) removeIfExists(claimCopyIn(workspace.folder));
  await forgetTask(job);
  claimRecords(job.host.project).remove(job.claim.current.token);
}

function explain(
  { failure, failedAttempts }: TaskRecord,
  result: Exclude<JobResult, { kind: "landed" }>,
): { why: string; quote: string } {
  switch (result.kind) {
    case "blocked":
      return {
        why: BLOCKED + oneLine(result.question, 300),
        quote: oneLine(result.question, 300) === result.question.trim() ? "" : result.question,
      };
    case "exhausted":
      return {
        why: `Not landed in ${plural(failedAttempts, "attempt")}: ${failure?.why}`,
        quote: failure?.output ?? "",
      };
    case "split":
    case "claim-lost":
      return {
        why: ("why" in result && result.why) || "It was cancelled or released while it was being built",
        quote: "",
      };
    case "over-budget":
      return { why: "The budget is spent", quote: "" };
    case "interrupted":
      return { why: "It was interrupted", quote: "" };
    case "error":
      return { why: "The run can't go on", quote: "" };
  }
}
