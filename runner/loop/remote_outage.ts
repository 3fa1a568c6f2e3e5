import { stopHalts } from "../../src/gates/halts.ts";
import { readStops } from "../../src/gates/read_gates.ts";
import { isRemoteDown } from "../../src/git/contact.ts";
import type { EventBody } from "../../src/logs/events.ts";
import type { Project } from "../../src/project/project.ts";
import { diskFiles } from "../../src/store/disk_files.ts";
import { stopwatch } from "../../src/system/clock.ts";
import { backoffMs, Bell } from "../../src/system/sleep.ts";
import { type OpsError, restated } from "../../src/text/errors.ts";
import { PATIENCE_MS } from "../queue/baseline.ts";

const LONGEST_BACKOFF_MS = 32_000;
const STOP_POLL_MS = 500;

/**
 * Makes a run's `outlast`, which waits for a remote that is down: for an hour, or under `--watch` for as long as it
 * takes. An interruption ends the wait, and so does a stop unless the run watches.
 */
export function remoteWaiter(
  project: Project,
  { watch, emit }: { watch?: boolean; emit(event: EventBody): void },
): NonNullable<Project["outlast"]> {
  const over = new Bell();
  let [waiting, hasGivenUp] = [0, false];
  const mustEnd = (): boolean => hasGivenUp || Boolean(project.signal?.aborted) || (!watch && isStoppedHere(project));

  async function retry<T>(action: () => Promise<T>, error: OpsError): Promise<T> {
    for (let tries = 0, waitedMs = 0; !mustEnd(); tries++) {
      const waitMs = backoffMs(tries, LONGEST_BACKOFF_MS);
      await over.wait(waitMs, project.signal);
      if (mustEnd()) break;
      const elapsed = stopwatch();
      try {
        return await action();
      } catch (next) {
        if (!isRemoteDown(next)) throw next;
        error = next as OpsError;
      }
      waitedMs += waitMs + elapsed();
      hasGivenUp ||= !watch && waitedMs >= PATIENCE_MS;
    }
    throw lastWord(error);
  }

  function lastWord(error: OpsError): OpsError {
    const advice = { "to go on": "run this again; with --watch, a run waits for as long as it takes" };
    return hasGivenUp ? restated(error, "for an hour, ", advice) : error;
  }

  return (action) =>
    action().catch(async (error) => {
      if (!isRemoteDown(error)) throw error;
      if (mustEnd()) throw lastWord(error);
      if (waiting++ === 0) emit({ type: "remote", state: "down", why: `${error.summary}: ${error.details.cause}` });
      const watcher = setInterval(() => mustEnd() && over.ring(), STOP_POLL_MS);
      const result = await retry(action, error).finally(() => {
        clearInterval(watcher);
        waiting--;
      });
      over.ring();
      if (waiting === 0) emit({ type: "remote", state: "back" });
      return result;
    });
}

/** By this clone's own files, which is all that can be known while the remote is away. */
export function isStoppedHere(project: Project): boolean {
  return stopHalts(readStops(diskFiles(project))).length > 0;
}
