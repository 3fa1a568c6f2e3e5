import * as z from "zod/mini";
import { type Records, records, type StateHome } from "./records.ts";

const STATES = ["waiting", "checking", "green", "red", "holding", "paused"] as const;

/** What is shown of an entry. */
export interface Queued {
  task?: string;
  state: (typeof STATES)[number];
}

const entrySchema = () =>
  z.object({
    token: z.string(),
    /** The subtask's full id. A turn that is taken for the line itself has none. */
    task: z.optional(z.string()),
    run: z.string(),
    process: z.string(),
    state: z.enum(STATES),
    /** Its candidate, and the commit that this is on top of. */
    stack: z.optional(z.object({ on: z.string(), commit: z.string() })),
  });

const queueSchema = z.lazy(() =>
  z.object({
    /** Where the first entry found the line. */
    tip: z.optional(z.string()),
    /** How many may be in check at once, while that is less than `checkJobs`. */
    window: z.optional(z.number()),
    entries: z.array(entrySchema()),
  })
);

/** What waits to land on one line, in order. */
export type Queue = z.infer<typeof queueSchema>;
export type QueueEntry = Queue["entries"][number];

export function queueRecords(home: StateHome): Records<Queue> {
  return records(home, "queues", queueSchema);
}
