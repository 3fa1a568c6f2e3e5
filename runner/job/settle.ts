import { claimRecords } from "../../src/journal/runs.ts";
import { fullId } from "../../src/plan/milestone.ts";
import { errorMessage, OpsError } from "../../src/text/errors.ts";
import { oneLine, plural } from "../../src/text/plain.ts";
import { finishLanding } from "../loop/recover.ts";
import type { Job, JobResult } from "../loop/run.ts";
import { releaseClaim } from "./claim.ts";
import { keeperOf } from "./hand_over.ts";
import { saveClaim, saveRecord } from "./job.ts";
import { forgetTask, keepWork } from "./keep.ts";

/** Ends a job, however it went: the work is landed or kept, and the claim is gone. Throws what stops the line. */
export async function settle(job: Job, outcome: JobResult): Promise<void> {
  const { project } = job.line.run;
  const task = fullId(job.subtask);
  if (outcome.kind === "landed") {
    await forgetTask(keeperOf(job));
    return claimRecords(project).remove(job.claim.token);
  }
  // The error may have come after the line moved.
  if (outcome.kind === "error" && job.claim.landing) {
    const hasLanded = await finishLanding(keeperOf(job)).catch(() => undefined);
    if (hasLanded) throw outcome.error;
    if (hasLanded === undefined) {
      throw withDetails(outcome.error, { "work is in": job.workspace.tree, "to go on": "run this again" });
    }
    job.claim.landing = undefined;
  }

  const ref = await keepWork(keeperOf(job), job.workspace, { isAbandoned: outcome.kind === "exhausted" }).catch(
    (error) => {
      throw new OpsError(`cannot save the work on ${task}: ${errorMessage(error)}`, {
        "work is in": job.workspace.tree,
        "to go on": `fix that, then run: ops autobuild ${job.line.name}`,
      }, { cause: error });
    },
  );
  job.claim.workspace = undefined;
  saveClaim(job);
  if (ref) job.line.result.kept.push({ task, ref });

  const { why, quote } = explain(job, outcome);
  const needsPerson = outcome.kind === "blocked" || outcome.kind === "exhausted";
  if (needsPerson) {
    job.record.gaveUp = outcome.kind === "blocked" ? { question: outcome.question || "(no reason given)" } : {};
    saveRecord(job);
  }
  const file = await releaseClaim(project, job.claim, needsPerson ? { why, quote, keptRef: ref } : undefined).catch(
    (error) => {
      throw withDetails(outcome.kind === "error" ? outcome.error : error, { "work kept at": ref });
    },
  );
  job.emit({ type: "released", why, ref, file });
  if (outcome.kind === "error") throw withDetails(outcome.error, { "work kept at": ref });
}

function explain(job: Job, outcome: Exclude<JobResult, { kind: "landed" }>): { why: string; quote: string } {
  const { failure, failedAttempts } = job.record;
  switch (outcome.kind) {
    case "blocked":
      return {
        why: `The agent needs a person: ${oneLine(outcome.question, 300)}`,
        quote: oneLine(outcome.question, 300) === outcome.question.trim() ? "" : outcome.question,
      };
    case "exhausted":
      return {
        why: `Not landed in ${plural(failedAttempts, "attempt")}: ${failure?.why}`,
        quote: failure?.output ?? "",
      };
    case "claim-lost":
      return { why: "It was cancelled or released while it was being built", quote: "" };
    case "over-budget":
      return { why: "The budget is spent", quote: "" };
    case "interrupted":
      return { why: "It was interrupted", quote: "" };
    case "error":
      return { why: "The run can't go on", quote: "" };
  }
}

function withDetails(error: unknown, details: Record<string, string | undefined>): OpsError {
  return new OpsError(errorMessage(error), details, { cause: error });
}
