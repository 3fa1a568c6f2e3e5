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

const changed = new Bell();

/** One line's queue, in the journal, where every process of the checkout sees and moves it. */
export class LandingQueue {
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

  dispatch(event: QueueEvent): Promise<void> {
    return withLock(join(this.#home.stateFolder, "locks", `queue-${this.#line}`), () => {
      const queue = reduce(loadQueue(this.#home, this.#line), event);
      storeQueue(this.#home, this.#line, queue);
      this.#onSeen(queue);
      changed.ring();
    });
  }

  /** Waits until `find` gives something. The entries of runs that died go meanwhile. Throws when `signal` aborts. */
  async until<T>(find: (queue: Queue) => T | undefined, signal: AbortSignal): Promise<T> {
    for (;;) {
      signal.throwIfAborted();
      const queue = this.read();
      const found = find(queue);
      if (found !== undefined) return found;
      const others = queue.entries.filter(({ process }) => process !== thisProcess());
      const dead = others.find(({ process, run }) => !isAlive(process, runRecords(this.#home).path(run)));
      if (!dead) await changed.wait(others.length > 0 ? POLL_MS : QUIET_POLL_MS, signal);
      else await endLeftovers(dead.process).then(() => this.dispatch({ type: "left", token: dead.token }));
    }
  }
}
