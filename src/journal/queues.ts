import * as z from "zod/mini";
import { type Records, records, type StateHome } from "./records.ts";
import { liveRuns } from "./runs.ts";

const STATES = ["waiting", "checking", "green", "red", "holding", "paused"] as const;

/** One of those that wait to land on a line. */
export interface Queued {
  /** The subtask's full id; absent for a turn that is taken for the line itself. */
  task?: string;
  /** `green` and `red` are the outcome of its checks. */
  state: "waiting" | "checking" | "green" | "red" | "holding" | "paused";
  /** Whose it is, when it is on another machine. */
  by?: string;
}

const commitId = () => z.string().check(z.regex(/^[0-9a-f]+$/));

const entrySchema = () =>
  z.object({
    token: z.string(),
    /** The subtask's full id. A turn that is taken for the line itself has none. */
    task: z.optional(z.string()),
    run: z.string(),
    process: z.string(),
    state: z.enum(STATES),
    /** In a queue that machines share: its owner's lease, name and `checkJobs`. */
    machine: z.optional(z.object({ lease: z.string(), by: z.string(), checkJobs: z.number() })),
    /** Its candidate, and the commit that this is on top of. */
    stack: z.optional(z.object({ on: commitId(), commit: commitId() })),
  });

export const queueSchema = z.lazy(() =>
  z.object({
    /** Where the first entry found the line. */
    tip: z.optional(commitId()),
    /** How many may be in check at once, while that is less than `checkJobs`. */
    window: z.optional(z.number()),
    entries: z.array(entrySchema()),
  })
);

/** What waits to land on one line, in order. */
export type Queue = z.infer<typeof queueSchema>;
export type QueueEntry = Queue["entries"][number];

/** A queue that is lost costs only its order: the line moves by compare-and-swap. */
export function loadQueue(home: StateHome, line: string): Queue {
  return queueRecords(home).read(line) ?? { entries: [] };
}

/** Call it under the queue's lock. */
export function storeQueue(home: StateHome, line: string, queue: Queue): void {
  queueRecords(home).amend(line, queue);
}

function queueRecords(home: StateHome): Records<Queue> {
  return records(home, "queues", queueSchema, { isReadOften: true });
}

export function isPaused({ entries }: Queue): boolean {
  return entries[0]?.state === "paused";
}

/** What to tell a person who asks about a line that a live run has paused. */
export function pauseNotice(home: StateHome, line: string): string | undefined {
  const queue = loadQueue(home, line);
  const isLive = isPaused(queue) && liveRuns(home).some(({ id }) => id === queue.entries[0]?.run);
  return isLive ? `line ${line} is paused, since its checks fail with no change; to see how: ops logs -f` : undefined;
}
