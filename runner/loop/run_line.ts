import { loadQueue } from "../../src/journal/queues.ts";
import { waitingToBeAccepted } from "../../src/line/checkpoint.ts";
import { closingOf, shortfallOf } from "../../src/line/closing.ts";
import { lookAtLine } from "../../src/line/current_situation.ts";
import type { Decision } from "../../src/line/decide.ts";
import { reportLine } from "../../src/line/line_report.ts";
import { readSituation } from "../../src/line/situation.ts";
import type { LineEnding, LineResult } from "../../src/logs/events.ts";
import { PlanFaults } from "../../src/text/fault.ts";
import { maskedError } from "../../src/workspace/secrets.ts";
import { Worker } from "../job/workers.ts";
import { RedBase } from "../queue/baseline.ts";
import { type Pause, Picker } from "./picker.ts";
import type { Run } from "./run.ts";
import { RunningJobs } from "./running_jobs.ts";

/** How often a line with a free worker looks for a change that a person or another runner made. */
const POLL_MS = 500;

export const EXIT_CODES: Record<LineEnding, number> = {
  finished: 0,
  checkpoint: 0,
  max: 0,
  "dry-run": 0,
  failed: 1,
  halted: 3,
  stuck: 4,
  budget: 4,
  interrupted: 130,
};

/** Works one line until it ends. An error ends this line alone, and is part of the result. */
export async function runLine(run: Run, line: string): Promise<LineResult> {
  const jobs = new RunningJobs(run, line);
  const pause = await schedule(run, jobs);
  await jobs.finish();

  const ending = endingOf(jobs, pause);
  const isAtRest = pause?.kind === "halted" || pause?.kind === "finished";
  const decision = isAtRest ? pause.decision : ending === "failed" ? undefined : await lastLook(run, line);
  const exitCode = ending === "max" && jobs.gaveUp ? EXIT_CODES.stuck : EXIT_CODES[ending];
  const error = jobs.error ? maskedError(jobs.error, run.host.secrets) : undefined;
  const hasLanded = new Set(jobs.landed.map(({ id }) => id));
  const kept = jobs.kept.filter(({ task }) => !hasLanded.has(task));
  const closed = ending === "checkpoint" ? decision?.situation.plan.find(jobs.landed.at(-1)?.hito ?? "") : undefined;
  const closing = closed && closingOf(closed);
  const closingFailure = closing && shortfallOf(closing);
  return {
    line,
    ending,
    exitCode,
    landed: jobs.landed,
    kept,
    closingFailure,
    toAccept: decision && (ending === "finished" || ending === "checkpoint")
      ? waitingToBeAccepted(decision.situation, line)
      : undefined,
    report: decision && reportLine(decision),
    ...error,
  };
}

/** The loop: starts a subtask whenever a worker is free and one is ready. There are no batches. */
async function schedule(run: Run, jobs: RunningJobs): Promise<Pause | undefined> {
  const [picker, watcher] = [new Picker(run, jobs), watcherOf(run, jobs.line)];
  const onError = (error: unknown): undefined =>
    void (jobs.isStopped || watcher.tolerates(error) || jobs.fail(error, { letsJobsFinish: error instanceof RedBase }));
  for (let isIdle = false; !jobs.isStopped;) {
    if (jobs.isFull) {
      await jobs.wait(POLL_MS);
      continue;
    }
    const worker = new Worker(jobs.seats, run.workers, () => loadQueue(run.project, jobs.line));
    await worker.take();
    const wasBusy = jobs.busy;
    const next = jobs.isStopped ? undefined : await picker.next(worker, isIdle).catch(onError);
    isIdle = false;
    if (next?.kind === "claimed") {
      jobs.start(next.line, next.claimed, worker);
      watcher.forget();
      continue;
    }
    worker.free();
    // A job that ended during the look may have made something ready.
    if (jobs.isStopped || jobs.busy < wasBusy) continue;
    if (next && wasBusy === 0 && !watcher.waitsAt(next) && !("mayLapse" in next && next.mayLapse)) return next;
    isIdle = !await jobs.wait(POLL_MS);
  }
  return undefined;
}

function endingOf(jobs: RunningJobs, pause: Pause | undefined): LineEnding {
  if (jobs.error) return "failed";
  if (!pause) return "interrupted";
  // Its own checkpoint is the end that was asked for. Any other gate is a halt.
  const isOwnGate = pause.kind === "halted" &&
    pause.decision.halts.every(({ file }) => jobs.checkpoints.includes(file));
  return isOwnGate ? "checkpoint" : pause.kind;
}

async function lastLook({ project, options }: Run, line: string): Promise<Decision> {
  const { files } = await project.store.read({ maxAgeMs: Infinity });
  return lookAtLine(project, readSituation(files, project.settings), line, options.milestone);
}

/** What `--watch` adds to a line. Without it, nothing is waited at or tolerated. */
interface Watcher {
  /** Whether to wait at this pause rather than end. Each new reason to wait is announced once. */
  waitsAt(pause: Pause): boolean;
  /** A watcher outlives the edits that it waits for, and one of them may be half done. */
  tolerates(error: unknown): boolean;
  /** Call when work starts, so that the next wait is announced even if it is like the last. */
  forget(): void;
}

function watcherOf(run: Run, line: string): Watcher {
  let hasWaited = false;
  let announced = "";
  return {
    waitsAt(pause) {
      const isDone = !("decision" in pause) || (pause.kind === "finished" && run.options.milestone !== undefined);
      if (!run.options.watch || isDone) return false;
      const report = reportLine(pause.decision);
      if (JSON.stringify(report) !== announced) run.emit({ type: "watching", line, report });
      announced = JSON.stringify(report);
      return hasWaited = true;
    },
    tolerates(error) {
      const isBroken = hasWaited && error instanceof PlanFaults;
      if (!isBroken && !(run.options.watch && error instanceof RedBase)) return false;
      run.project.warn(`line ${line} waits until its ${isBroken ? "plan" : "base"} is mended: ${error.message}`);
      return true;
    },
    forget: () => void (announced = ""),
  };
}
