import type { Location } from "../store/locate.ts";
import { isAlive, type ProcessId } from "../system/process_identity.ts";
import type { Landing } from "./landings.ts";
import { type Records, records } from "./records.ts";

/** A run, from its start until it ends or is recovered. */
export interface RunRecord {
  id: string;
  process: ProcessId;
  lines: string[];
  started: string;
}

/** A runner's claim. It is written before the plan says `[>]`, and removed after the plan says what became of it. */
export interface ClaimRecord {
  token: string;
  run: string;
  process: ProcessId;
  line: string;
  hito: string;
  id: string;
  text: string;
  /** Names the subtask's attempts and kept work. */
  taskKey: string;
  started: string;
  /** Where an agent may have written, and the commit that it started from. */
  workspace?: { folder: string; parent: string };
  /** Set just before the line is moved. */
  landing?: Landing;
}

export function runRecords(location: Location): Records<RunRecord> {
  return records(location, "runs");
}

export function claimRecords(location: Location): Records<ClaimRecord> {
  return records(location, "claims");
}

/** Claims that the plan no longer showed when they ended. `git stash pop` may yet bring one back. */
export function lostClaimRecords(location: Location): Records<ClaimRecord> {
  return records(location, "lost-claims");
}

export function liveRuns(location: Location): RunRecord[] {
  const runs = runRecords(location);
  return runs.all().filter((run) => isAlive(run.process, runs.path(run.id)));
}

/** The claims on this machine, by whether their run still goes on. */
export function journaledClaims(location: Location): { live: ClaimRecord[]; dead: ClaimRecord[] } {
  // Claims are read first: a run is recorded before any of its claims.
  const claims = claimRecords(location).all();
  const running = new Set(claims.length > 0 ? liveRuns(location).map((run) => run.id) : []);
  return { live: claims.filter(({ run }) => running.has(run)), dead: claims.filter(({ run }) => !running.has(run)) };
}
