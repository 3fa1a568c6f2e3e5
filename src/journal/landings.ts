import { appendFileSync } from "node:fs";
import { join } from "node:path";
import type { Location } from "../store/locate.ts";
import { inFolder, listIfExists, readIfExists } from "../system/files.ts";
import type { Cost } from "../text/format.ts";
import { journalFolder, parseRecord } from "./records.ts";

export interface CheckResult {
  command: string;
  code: number;
}

/** All that the plan says of a landed subtask, kept so that it can be said again. */
export interface Landing {
  token: string;
  handle: string;
  line: string;
  hito: string;
  id: string;
  text: string;
  commit: string;
  /** The work already existed, so `commit` is the tip that was checked and not its own. */
  isSatisfied: boolean;
  diffstat: { files: number; added: number; removed: number };
  /** The first few changed files. */
  files: string[];
  /** Existing tests and check scripts that it changed or deleted. */
  alteredTests: { path: string; isDeleted: boolean }[];
  checks: CheckResult[];
  /** 0 when only the commit is known, and nothing of how it was made. */
  attempts: number;
  cost: Cost;
}

export function recordLanding(location: Location, landing: Landing): void {
  const path = landingsFile(location, landing.hito);
  // The line feed comes first, to end a line that a crash cut short.
  inFolder(path, () => appendFileSync(path, `\n${JSON.stringify(landing)}`));
}

export function milestonesWithLandings(location: Location): Set<string> {
  return new Set(listIfExists(journalFolder(location, "landed")).map((name) => name.slice(0, -".jsonl".length)));
}

/** The file that was read last. A run asks again after each landing, which only added a line to it. */
let last = { text: "", byToken: new Map<string, Landing>() };

/** A milestone's landings on this machine, oldest first. */
export function landingsOf(location: Location, hito: string): Landing[] {
  const text = readIfExists(landingsFile(location, hito)) ?? "";
  if (text.slice(0, last.text.length) !== last.text) last = { text: "", byToken: new Map() };
  // Its last line may have been half written then.
  for (const line of text.slice(last.text.lastIndexOf("\n") + 1).split("\n")) {
    const landing = parseRecord<Landing>(line);
    if (landing) last.byToken.set(landing.token, landing);
  }
  last.text = text;
  return [...last.byToken.values()];
}

function landingsFile(location: Location, hito: string): string {
  return join(journalFolder(location, "landed"), `${hito}.jsonl`);
}
