import { join } from "node:path";
import { claimRecords } from "../../src/journal/runs.ts";
import { taskRecords } from "../../src/journal/tasks.ts";
import type { JobStep } from "../../src/logs/events.ts";
import { details } from "../../src/plan/details.ts";
import { fullId } from "../../src/plan/milestone.ts";
import type { Site } from "../../src/workspace/execute.ts";
import type { Job } from "../loop/run.ts";

export function attemptOf(job: Job): number {
  return job.record.failedAttempts + 1;
}

export function enterPhase(job: Job, phase: JobStep): void {
  job.emit({ type: "phase", phase, attempt: attemptOf(job) });
}

/** The line's checks, then the subtask's own. */
export function checksOf(job: Job): string[] {
  return [...job.line.settings.verify ?? [], ...details(job.subtask).checks];
}

export function siteOf(job: Job): Site {
  const { run, settings, name } = job.line;
  return {
    host: run,
    settings,
    workspace: job.workspace,
    logFile: join(run.logFolder, `${job.claim.token}.log`),
    env: { OPS_TASK: fullId(job.subtask), OPS_LINE: name, OPS_ATTEMPT: String(attemptOf(job)) },
    signal: job.signal,
  };
}

export function saveClaim(job: Job): void {
  claimRecords(job.line.run.project).write(job.claim.token, job.claim);
}

export function saveRecord(job: Job): void {
  taskRecords(job.line.run.project).write(job.record.key, job.record);
}
