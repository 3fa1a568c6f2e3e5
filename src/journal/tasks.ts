import * as z from "zod/mini";
import { details } from "../plan/details.ts";
import type { Milestone, Subtask } from "../plan/milestone.ts";
import { digest } from "../system/digest.ts";
import { NO_COST } from "../text/format.ts";
import { costSchema } from "./landings.ts";
import { type Records, records, type StateHome, track, type Tracked } from "./records.ts";

export const KEPT_REFS = "refs/ops/kept";

const taskSchema = z.object({
  key: z.string(),
  failedAttempts: z.number(),
  /** Why each failed, and how many answers a person had given by then. An answer doesn't reset it. */
  failures: z.optional(z.array(z.object({ why: z.string(), answers: z.number() }))),
  cost: costSchema,
  failure: z.optional(z.object({ kind: z.literal("failed"), why: z.string(), output: z.string() })),
  keptRef: z.optional(z.string()),
  /** The kept ref holds work that no later attempt built on, so landing mustn't delete it. */
  holdsAbandonedWork: z.optional(z.boolean()),
  /** What it was split into. */
  parts: z.optional(z.array(z.string())),
  /** Set when a human action was written, until that is resolved. */
  gaveUp: z.optional(z.object({ question: z.optional(z.string()) })),
});

/** What outlasts a claim of one subtask: attempts are counted across restarts. */
export type TaskRecord = z.infer<typeof taskSchema>;

export function taskRecords(home: StateHome): Records<TaskRecord> {
  return records(home, "tasks", taskSchema);
}

export function trackTask(home: StateHome, key: string): Tracked<TaskRecord> {
  const tasks = taskRecords(home);
  return track(tasks, key, tasks.read(key) ?? { key, failedAttempts: 0, cost: NO_COST });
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
