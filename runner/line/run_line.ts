import { errorMessage } from "../../src/errors.ts";
import { PlanFaults } from "../../src/fault.ts";
import { lineReport } from "../../src/status/context.ts";
import { readSituation } from "../../src/status/situation.ts";
import { sleep } from "../../src/system/sleep.ts";
import type { LineEnding, LineResult } from "../events.ts";
import type { Run } from "../run.ts";
import { type Pause, Scheduler } from "./scheduler.ts";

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
export async function runLine(run: Run, line: string, jobs: number): Promise<LineResult> {
  const scheduler = new Scheduler(run, line, jobs > 1);
  const pause = await schedule(run, { line, jobs, scheduler }).catch((error) => {
    if (!run.options.signal?.aborted) scheduler.error ??= error;
    run.interruptions.interrupt(line);
  });
  await Promise.all(scheduler.jobs);

  const ending = endingOf(scheduler, pause ?? undefined);
  const isAtRest = pause?.kind === "halted" || pause?.kind === "finished";
  const report = isAtRest ? pause.report() : ending === "failed" ? undefined : await lastReport(run, line);
  const exitCode = ending === "max" && scheduler.gaveUp ? EXIT_CODES.stuck : EXIT_CODES[ending];
  const error = scheduler.error ? run.secrets.mask(errorMessage(scheduler.error)) : undefined;
  const landed = new Set(scheduler.result.landed.map(({ id }) => id));
  const kept = scheduler.result.kept.filter(({ task }) => !landed.has(task));
  return { line, ending, exitCode, landed: scheduler.result.landed, kept, report, error };
}

/** Starts a subtask whenever a worker is free and one is ready; there are no batches. */
async function schedule(
  run: Run,
  { line, jobs, scheduler }: { line: string; jobs: number; scheduler: Scheduler },
): Promise<Pause | undefined> {
  const { signal, watch } = run.options;
  let isIdle = false;
  let hasWatched = false;
  let announced = "";
  while (!signal?.aborted && !scheduler.error) {
    if (scheduler.jobs.size >= jobs) {
      await new Promise<void>((resolve) => scheduler.onJobEnd = resolve);
      continue;
    }
    const worker = await run.pool.take();
    const before = [...scheduler.jobs];
    let pause: Pause | "started" | "being-edited" | undefined;
    try {
      pause = signal?.aborted || scheduler.error ? undefined : await scheduler.startNext(worker, isIdle);
    } catch (error) {
      // A watcher outlives the edits that it waits for, and one of them may be half done.
      if (!hasWatched || !(error instanceof PlanFaults)) throw error;
      run.warn(`line ${line} waits until its plan is mended: ${error.message}`);
      pause = "being-edited";
    } finally {
      if (pause !== "started") worker.free();
    }
    isIdle = false;
    if (pause === "started") announced = "";
    if (pause === "started" || pause === undefined) continue;
    // A job that ended during the look may have made something ready.
    if (before.length > scheduler.jobs.size) continue;
    if (before.length === 0 && pause !== "being-edited") {
      if (!watch || !("report" in pause) || (pause.kind === "finished" && run.options.milestone)) return pause;
      const report = pause.report();
      if (JSON.stringify(report) !== announced) run.emit({ type: "watching", line, report });
      announced = JSON.stringify(report);
      hasWatched = true;
    }
    const woken = new AbortController();
    const wake = (): void => woken.abort();
    signal?.addEventListener("abort", wake);
    scheduler.onJobEnd = wake;
    await sleep(POLL_MS, woken.signal);
    signal?.removeEventListener("abort", wake);
    isIdle = !woken.signal.aborted;
  }
  return undefined;
}

function endingOf(scheduler: Scheduler, pause: Pause | undefined): LineEnding {
  if (scheduler.error) return "failed";
  if (!pause) return "interrupted";
  // Its own checkpoint is the end that was asked for. Any other gate is a halt.
  const isOwnGate = pause.kind === "halted" &&
    pause.report().checkpoints.every((file) => scheduler.checkpoints.includes(file));
  return isOwnGate ? "checkpoint" : pause.kind;
}

async function lastReport({ project, options: { milestone } }: Run, line: string): Promise<LineResult["report"]> {
  const { files } = await project.store.read({ maxAgeMs: Infinity });
  return lineReport(project, readSituation(files, project.settings), { line, milestone, toleratesFaults: true });
}
