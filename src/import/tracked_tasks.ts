import { OpsError } from "../text/errors.ts";
import { oneLine, shortList } from "../text/plain.ts";
import type { SourceTask } from "./source_plan.ts";
import { readStatus, type SourceStatus } from "./statuses.ts";

/** A task of a tool that keeps ids, states and dependencies as data. */
export interface TrackedTask {
  id?: string;
  title: string;
  /** As its source spells it. */
  status: string;
  notes: string;
  /** Ids. Absent where the source goes by its order. */
  waitsFor?: readonly string[];
}

const TITLE_LIMIT = 400;
const BOXES = { open: " ", started: " ", blocked: " ", done: "x", dropped: "-", deferred: "-" } as const;
export const DEFERRED_NOTE = "- Put off in its source, so it is skipped. To build it, change its box to [ ].";

/** What a task's agent is told of the larger task that holds it. */
export function partOfNote(title: string, details: string): string {
  return `- Part of: ${title}\n${details.replace(/^(?=.)/gm, "  ")}`.trim();
}

/** A status that can't be read refuses the file, since either guess would be wrong for someone. */
export function statusOf(where: string, written: string): SourceStatus {
  const status = readStatus(written);
  if (status) return status;
  throw new OpsError(
    `${where} has the status ${JSON.stringify(oneLine(written, 60))}, which says neither open nor done`,
    {
      fix: "write one such as pending, in progress, blocked, done, deferred or cancelled",
    },
  );
}

/** Gives each task its box and its dependencies, in the same order. What it can't carry is added to `leftOut`. */
export function linkTracked(file: string, tracked: readonly TrackedTask[], leftOut: string[]): SourceTask[] {
  const entries = tracked.map((source) => {
    const label = source.id ?? JSON.stringify(oneLine(source.title, 40));
    const status = statusOf(`${file}: the task ${label}`, source.status);
    const text = oneLine(source.title.trim().split("\n", 1)[0] ?? "", TITLE_LIMIT);
    const notes = [
      text !== oneLine(source.title) && source.title,
      status === "started" && `- Its source says "${oneLine(source.status, 60)}", so part of it may be there already.`,
      source.notes,
    ];
    const task: SourceTask = { label, text, state: BOXES[status], notes: notes.filter(Boolean).join("\n") };
    return { source, status, task };
  });
  const byId = new Map<string, typeof entries[number]>();
  for (const entry of entries) {
    const id = entry.source.id?.toLowerCase();
    if (id !== undefined && byId.has(id)) {
      throw new OpsError(`${file}: two tasks have the id ${oneLine(id, 60)}`, { fix: "give each its own" });
    }
    if (id !== undefined) byId.set(id, entry);
  }
  const hold = (task: SourceTask, why: string): void => {
    Object.assign(task, { state: " ", isManual: true });
    task.notes = `- ${why}. Remove its manual mark to have it built.\n${task.notes}`;
    leftOut.push(`${task.label} is (manual): ${why.replace(/^./, (letter) => letter.toLowerCase())}`);
  };
  for (const { source, status, task } of entries) {
    if (BOXES[status] !== " ") continue;
    const others = source.waitsFor?.flatMap((id) => {
      if (!byId.has(id.toLowerCase())) {
        leftOut.push(`that ${task.label} waits for ${oneLine(id, 60)}, which is no task`);
      }
      return byId.get(id.toLowerCase()) ?? [];
    });
    task.needs = others?.map((other) => other.task);
    // A skipped subtask counts as met, which would start those that wait for it.
    for (const other of others ?? []) {
      if (other.status === "deferred" && !other.task.isManual) {
        hold(other.task, `Its source puts it off, and ${task.label} waits for it`);
      }
    }
    if (status === "blocked" && !others?.some((other) => other.task.state === " ")) {
      hold(task, "Its source says that it is blocked, and by no other task");
    }
  }
  const deferred = entries.filter(({ status, task }) => status === "deferred" && !task.isManual).map(({ task }) =>
    task
  );
  for (const task of deferred) task.notes = `${DEFERRED_NOTE}\n${task.notes}`;
  if (deferred.length > 0) leftOut.push(`put off, so skipped: ${shortList(deferred.map(({ label }) => label), 8)}`);
  return entries.map(({ task }) => task);
}
