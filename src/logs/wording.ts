import type { JobStep, LineEnding } from "./events.ts";

// How the terminal and the board speak of a run.

export const ENDINGS: Record<LineEnding, string> = {
  finished: "is finished",
  checkpoint: "reached its checkpoint",
  max: "reached --max",
  "dry-run": "was only looked at",
  halted: "is halted by a gate",
  stuck: "has work left that it can't start",
  budget: "has spent its budget",
  failed: "failed",
  interrupted: "was interrupted",
};

export const PHASE_WORDS: Record<JobStep, string> = {
  prepare: "preparing",
  plan: "planning",
  build: "building",
  review: "reviewing",
  audit: "auditing",
  validate: "trying the criteria",
  fix: "formatting",
  retest: "checking with the earlier tests",
  queue: "queued to land",
  verify: "checking",
  control: "checking without its change",
  pause: "paused",
  land: "landing",
};

export function runState({ isLive, exitCode }: { isLive: boolean; exitCode?: number }): string {
  return isLive ? "running" : exitCode === undefined ? "killed" : `exit ${exitCode}`;
}
