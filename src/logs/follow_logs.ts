import { liveRuns } from "../journal/runs.ts";
import type { Location } from "../store/locate.ts";
import { sleep } from "../system/sleep.ts";
import type { RunEvent } from "./events.ts";
import { isTask, type LogOptions } from "./read_logs.ts";
import { claimFile, eventsFile, parseEvents } from "./run_log.ts";
import { followFile } from "./tail.ts";

const POLL_MS = 200;

/** What an agent or a check printed, in whole lines. */
export interface Output {
  /** Tells it from a run's events. */
  type: "output";
  /** The subtask's full id. */
  task: string;
  /** What was printed since the last one. */
  text: string;
}

/**
 * Gives the events of the live runs from their start, and then as they come, until none is live. With a `task`, it
 * gives that subtask's alone, with its output.
 */
export async function* followLogs(
  location: Location,
  { task, run: named = "", signal }: LogOptions & { signal?: AbortSignal } = {},
): AsyncGenerator<RunEvent | Output> {
  const runs = new Map<string, () => string>();
  const outputs = new Map<string, { task: string; read(): string }>();
  function* newOutput(token: string): Generator<Output> {
    const output = outputs.get(token);
    const text = output?.read();
    if (output && text) yield { type: "output", task: output.task, text };
  }

  while (!signal?.aborted) {
    // Asked before reading, so that a run's last events are read after it has gone.
    const live = liveRuns(location).filter(({ id }) => id.startsWith(named));
    for (const { id } of live) if (!runs.has(id)) runs.set(id, followFile(eventsFile(location, id)));
    for (const [run, read] of runs) {
      for (const event of parseEvents(read())) {
        if (task !== undefined && !("task" in event && event.task && isTask(event.task, task))) continue;
        if (task !== undefined && event.type === "claimed") {
          outputs.set(event.token, {
            task: event.task,
            read: followFile(claimFile(location, { run, ...event }, "log")),
          });
        }
        if (event.type === "landed" || event.type === "released") {
          yield* newOutput(event.token);
          outputs.delete(event.token);
        }
        yield event;
      }
    }
    for (const token of outputs.keys()) yield* newOutput(token);
    if (live.length === 0) return;
    await sleep(POLL_MS, signal);
  }
}
