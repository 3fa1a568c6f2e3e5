import { statSync } from "node:fs";
import { join } from "node:path";
import { journalFolder, type StateHome } from "../journal/records.ts";
import { appendToLog, listIfExists, readIfExists } from "../system/files.ts";
import type { RunEvent } from "./events.ts";
import { parseEvents } from "./run_log.ts";

// What `ops report` needs of each run's events. Unlike the logs it is never pruned, so it holds no output.
const KEPT = /^(claimed|validating|validated|agent-finished|attempt-failed|conflict|flake|outage|landed|released)$/;

export function addToLedger(home: StateHome, run: string, event: RunEvent): void {
  if (!KEPT.test(event.type) || (event.type === "outage" && event.state === "lasts")) return;
  appendToLog(
    join(journalFolder(home, "ledger"), `${run}.jsonl`),
    `${JSON.stringify({ ...event, output: undefined })}\n`,
  );
}

/** The events of each run that went on at or after `since`, oldest first. */
export function* readLedger(home: StateHome, since: number): Generator<RunEvent[]> {
  const folder = journalFolder(home, "ledger");
  for (const path of listIfExists(folder).sort().map((name) => join(folder, name))) {
    if (statSync(path).mtimeMs >= since) yield parseEvents(readIfExists(path) ?? "");
  }
}
