import { createHash } from "node:crypto";
import type { Failure } from "../../runner/loop/run.ts";
import { details } from "../plan/details.ts";
import type { Milestone, Subtask } from "../plan/milestone.ts";
import type { Location } from "../store/locate.ts";
import { type Cost, NO_COST } from "../text/format.ts";
import { type Records, records } from "./records.ts";

/** What outlasts a claim of one subtask: attempts are counted across restarts. */
export interface TaskRecord {
  key: string;
  failedAttempts: number;
  cost: Cost;
  failure?: Failure;
  keptRef?: string;
  /** The kept ref holds work that no later attempt built on, so landing mustn't delete it. */
  holdsAbandonedWork?: boolean;
  /** Set when a human action was written, until that is resolved. */
  gaveUp?: { question?: string };
}

export function taskRecords(location: Location): Records<TaskRecord> {
  return records(location, "tasks");
}

export function readTaskRecord(location: Location, key: string): TaskRecord {
  return taskRecords(location).read(key) ?? { key, failedAttempts: 0, cost: NO_COST };
}

/** Names a subtask by its text, since numbers change. Twins are told apart by their order. */
export function taskKey(milestone: Milestone, subtask: Subtask): string {
  const { text } = details(subtask);
  const words = text.split(/[\s*]/, 20);
  const isTwin = (other: Subtask): boolean =>
    words.every((word) => other.body.includes(word)) && details(other).text === text;
  const twins = milestone.subtasks.filter(isTwin);
  return digest([milestone.slug, text, twins.indexOf(subtask)].join("\n"));
}

export function digest(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 16);
}
