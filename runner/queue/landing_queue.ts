import { join } from "node:path";
import { loadQueue, type Queue, storeQueue } from "../../src/journal/queues.ts";
import type { StateHome } from "../../src/journal/records.ts";
import { runRecords } from "../../src/journal/runs.ts";
import { endLeftovers } from "../../src/system/descendants.ts";
import { withLock } from "../../src/system/lock.ts";
import { isAlive, thisProcess } from "../../src/system/process_identity.ts";
import { Bell } from "../../src/system/sleep.ts";
import { type QueueEvent, reduce } from "./order.ts";

/** How often it looks for what another process did, and how often when all that is queued is this one's. */
const [POLL_MS, QUIET_POLL_MS] = [25, 500];

/** Rings when this process has changed a queue, or seen one change. */
export const queueChanged: Bell = new Bell();

/** What waits to land on one line, wherever that is stored. */
export interface LandingQueue {
  /** Whether other machines wait in it too. */
  readonly isShared: boolean;
  read(): Queue;
  /** How many of its candidates may be in check at once, when this run may check `checkJobs`. */
  limit(checkJobs: number): number;
  dispatch(event: QueueEvent): Promise<void>;
  /** Waits until `find` gives something. The entries of runs that died go meanwhile. Throws when `signal` aborts. */
  until<T>(find: (queue: Queue) => T | undefined, signal: AbortSignal): Promise<T>;
}

/** One line's queue, in the journal, where every process of the checkout sees and moves it. */
export class LocalQueue implements LandingQueue {
  readonly isShared = false;
  readonly #home: StateHome;
  readonly #line: string;
  readonly #onSeen: (queue: Queue) => void;

  constructor(home: StateHome, line: string, onSeen: (queue: Queue) => void) {
    this.#home = home;
    this.#line = line;
    this.#onSeen = onSeen;
  }

  read(): Queue {
    const queue = loadQueue(this.#home, this.#line);
    this.#onSeen(queue);
    return queue;
  }

  limit(checkJobs: number): number {
    return checkJobs;
  }

  dispatch(event: QueueEvent): Promise<void> {
    return withLock(join(this.#home.stateFolder, "locks", `queue-${this.#line}`), () => {
      const queue = reduce(loadQueue(this.#home, this.#line), event);
      storeQueue(this.#home, this.#line, queue);
      this.#onSeen(queue);
      queueChanged.ring();
    });
  }

  async until<T>(find: (queue: Queue) => T | undefined, signal: AbortSignal): Promise<T> {
    for (;;) {
      signal.throwIfAborted();
      const queue = this.read();
      const found = find(queue);
      if (found !== undefined) return found;
      await this.waitForChange(queue, signal);
    }
  }

  /** Takes a dead run's entry out of `queue`, or else waits a little. */
  async waitForChange(queue: Queue, signal: AbortSignal): Promise<void> {
    const others = queue.entries.filter(({ process }) => process !== thisProcess());
    const dead = others.find(({ process, run }) => !isAlive(process, runRecords(this.#home).path(run)));
    if (!dead) await queueChanged.wait(others.length > 0 ? POLL_MS : QUIET_POLL_MS, signal);
    else await endLeftovers(dead.process).then(() => this.dispatch({ type: "left", token: dead.token }));
  }
}
