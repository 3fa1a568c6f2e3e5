import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { parseRecord } from "../journal/records.ts";
import { liveRuns } from "../journal/runs.ts";
import type { Location } from "../store/locate.ts";
import { appendToLog, listIfExists, readIfExists } from "../system/files.ts";
import type { RunEvent } from "./events.ts";

// A run's folder holds `events.jsonl`. For each claim, `<token>.log` has all that was printed, and `<token>.activity`
// what the agent was doing, in words.
const EVENTS = "events.jsonl";
const RUNS_KEPT = 30;
const BYTES_KEPT = 200 * 2 ** 20;
const eventSchema = z.looseObject({ type: z.string(), time: z.string() });

export function logFolder(location: Location, run: string): string {
  return join(location.stateFolder, "logs", run);
}

/** The runs that have a log, oldest first. */
export function loggedRuns(location: Location): string[] {
  return listIfExists(join(location.stateFolder, "logs")).filter((name) => /^\d{8}-/.test(name)).sort();
}

export function eventsFile(location: Location, run: string): string {
  return join(logFolder(location, run), EVENTS);
}

export function claimFile(location: Location, claim: { run: string; token: string }, kind: "log" | "activity"): string {
  return join(logFolder(location, claim.run), `${claim.token}.${kind}`);
}

export function readEvents(location: Location, run: string): RunEvent[] {
  return parseEvents(readIfExists(eventsFile(location, run)) ?? "");
}

export function parseEvents(lines: string): RunEvent[] {
  return lines.split("\n").flatMap((line) => parseRecord(line, eventSchema) as RunEvent | undefined ?? []);
}

export function appendEvent(location: Location, run: string, event: RunEvent): void {
  const [file, line] = event.type === "activity"
    ? [claimFile(location, { run, token: event.token }, "activity"), event.text]
    : [eventsFile(location, run), JSON.stringify(event)];
  appendToLog(file, `${line}\n`);
}

/** Deletes the logs of the oldest runs that have ended. The newest is always kept. */
export function pruneLogs(location: Location): void {
  const live = new Set(liveRuns(location).map(({ id }) => id));
  let bytes = 0;
  for (const [age, run] of loggedRuns(location).filter((run) => !live.has(run)).reverse().entries()) {
    const folder = logFolder(location, run);
    for (const name of listIfExists(folder)) {
      bytes += statSync(join(folder, name), { throwIfNoEntry: false })?.size ?? 0;
    }
    if (age > 0 && (age >= RUNS_KEPT || bytes > BYTES_KEPT)) rmSync(folder, { recursive: true, force: true });
  }
}
