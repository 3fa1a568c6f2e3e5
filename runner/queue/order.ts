import type { Queue, QueueEntry } from "../../src/journal/queues.ts";

// The rules of a landing queue, apart from where it is stored. Each entry is moved by its owner's events alone.
//
//   waiting    has no candidate yet, so nothing behind it can have one
//   checking   its candidate is on top of the one ahead, and the next is on top of it
//   green      the same, and it lands once it is first
//   red        failed or conflicts. Those behind go on without it, and it is judged once it is first
//   holding    keeps the line to itself once it is first: to resolve a conflict, to merge the base, to close
//   paused     the same, until the checks pass on the untouched tip again

export type Entering = "waiting" | "holding" | "paused";

export type QueueEvent =
  /** Joins at the back, or keeps its place and gives up its candidate. */
  | { type: "entered"; entry: Omit<QueueEntry, "stack" | "state">; state: Entering }
  /** `isFromLine` says that its owner was first, and read `on` from the line itself. */
  | { type: "stacked"; token: string; on: string; commit: string; isFromLine: boolean }
  | { type: "checked"; token: string; commit: string; state: "green" | "red" }
  /** `limit` is the widest that the window may be. */
  | { type: "landed" | "failed"; token: string; limit: number }
  | { type: "left"; token: string };

export function reduce(queue: Queue, event: QueueEvent): Queue {
  const token = "token" in event ? event.token : event.entry.token;
  const own = queue.entries.find((entry) => entry.token === token);
  const isFirst = own !== undefined && own === queue.entries[0];
  const replacing = (...next: QueueEntry[]): QueueEntry[] =>
    own ? queue.entries.flatMap((entry) => entry === own ? next : [entry]) : [...queue.entries, ...next];
  // A push with no answer is made again, so an event may come twice.
  if (!own && event.type !== "entered") return queue;
  switch (event.type) {
    case "entered":
      return restacked({ ...queue, entries: replacing({ ...event.entry, state: event.state }) });
    case "stacked": {
      const { on, commit } = event;
      if (own?.state !== "waiting") return queue;
      const entries = replacing({ ...own, state: "checking", stack: { on, commit } });
      return restacked({ ...queue, tip: isFirst && event.isFromLine ? on : queue.tip, entries });
    }
    case "checked":
      if (own?.stack?.commit !== event.commit) return queue;
      return restacked({ ...queue, entries: replacing({ ...own, state: event.state }) });
    case "landed": {
      const window = windowOf(queue, event.limit) + 1;
      const tip = isFirst ? own.stack?.commit : undefined;
      return restacked({ tip, window: window < event.limit ? window : undefined, entries: replacing() });
    }
    case "failed":
      return restacked({ ...queue, window: Math.ceil(windowOf(queue, event.limit) / 2), entries: replacing() });
    case "left":
      return restacked({ ...queue, entries: replacing() });
  }
}

export function windowOf({ window = Infinity }: Queue, limit: number): number {
  return Math.min(window, limit);
}

/** What a waiting entry may build its candidate on just now, if it has room in a window of at most `limit`. The first gets `{}`, and must ask the line itself. */
export function groundOf(queue: Queue, token: string, limit?: number): { on?: string; tip?: string } | undefined {
  const index = queue.entries.findIndex((entry) => entry.token === token);
  if (index <= 0) return index === 0 ? {} : undefined;
  const ahead = queue.entries.slice(0, index);
  const on = ahead.reduce(groundBehind, queue.tip);
  const hasRoom = limit === undefined ||
    ahead.filter(({ state }) => state === "checking").length < windowOf(queue, limit);
  return on && hasRoom ? { on, tip: queue.tip } : undefined;
}

function groundBehind(ground: string | undefined, { state, stack }: QueueEntry): string | undefined {
  return state === "red" ? ground : stack?.commit;
}

/** Takes away each candidate that is no longer on top of all that is to land before it. */
function restacked(queue: Queue): Queue {
  let ground = queue.tip;
  const entries = queue.entries.map((entry): QueueEntry => {
    const next: QueueEntry = entry.stack && entry.stack.on !== ground
      ? { ...entry, state: "waiting", stack: undefined }
      : entry;
    ground = groundBehind(ground, next);
    return next;
  });
  const mayMove = ["holding", "paused", undefined].includes(entries[0]?.state);
  return { ...queue, tip: mayMove ? undefined : queue.tip, entries };
}
