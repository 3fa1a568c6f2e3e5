import { readSituation } from "../../src/line/situation.ts";
import type { LineEnding, LineResult } from "../../src/logs/events.ts";
import { lineReport } from "../../src/status/context.ts";
import { errorMessage } from "../../src/text/errors.ts";
import { type Pause, type Pick, Picker } from "./picker.ts";
import type { Run } from "./run.ts";
import { Crew } from "./running_jobs.ts";
import { watcherOf } from "./watcher.ts";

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
  const crew = new Crew(run, line, jobs);
  const pause = await schedule(run, crew);
  await crew.finish();

  const ending = endingOf(crew, pause);
  const isAtRest = pause?.kind === "halted" || pause?.kind === "finished";
  const report = isAtRest ? pause.report() : ending === "failed" ? undefined : await lastReport(run, line);
  const exitCode = ending === "max" && crew.gaveUp ? EXIT_CODES.stuck : EXIT_CODES[ending];
  const error = crew.error ? run.secrets.mask(errorMessage(crew.error)) : undefined;
  const { landed, kept } = crew.result;
  const hasLanded = new Set(landed.map(({ id }) => id));
  return { line, ending, exitCode, landed, kept: kept.filter(({ task }) => !hasLanded.has(task)), report, error };
}

/** Starts a subtask whenever a worker is free and one is ready; there are no batches. */
async function schedule(run: Run, crew: Crew): Promise<Pause | undefined> {
  const [picker, watcher] = [new Picker(run, crew), watcherOf(run, crew.name)];
  const isOver = (): boolean => Boolean(run.options.signal?.aborted || crew.error);
  const onError = (error: unknown): undefined => void (isOver() || watcher.tolerates(error) || crew.fail(error));
  for (let isIdle = false; !isOver();) {
    if (crew.busy >= crew.size) {
      await crew.wait(POLL_MS);
      continue;
    }
    const worker = await run.pool.take();
    const wasBusy = crew.busy;
    const pick: Pick | undefined = isOver() ? undefined : await picker.next(isIdle).catch(onError);
    isIdle = false;
    if (pick?.kind === "claimed") {
      crew.start(pick.line, pick.claimed, worker);
      watcher.forget();
      continue;
    }
    worker.free();
    // A job that ended during the look may have made something ready.
    if (isOver() || crew.busy < wasBusy) continue;
    if (pick && wasBusy === 0 && !watcher.waitsAt(pick)) return pick;
    isIdle = !await crew.wait(POLL_MS);
  }
  return undefined;
}

function endingOf(crew: Crew, pause: Pause | undefined): LineEnding {
  if (crew.error) return "failed";
  if (!pause) return "interrupted";
  // Its own checkpoint is the end that was asked for. Any other gate is a halt.
  const isOwnGate = pause.kind === "halted" &&
    pause.report().checkpoints.every((file) => crew.checkpoints.includes(file));
  return isOwnGate ? "checkpoint" : pause.kind;
}

async function lastReport({ project, options: { milestone } }: Run, line: string): Promise<LineResult["report"]> {
  const { files } = await project.store.read({ maxAgeMs: Infinity });
  return lineReport(project, readSituation(files, project.settings), { line, milestone, toleratesFaults: true });
}
