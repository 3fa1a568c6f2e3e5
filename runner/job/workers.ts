import { isPaused, type Queue } from "../../src/journal/queues.ts";
import { Bell } from "../../src/system/sleep.ts";

const POLL_MS = 500;
/** When others are queued already, a shorter wait isn't worth another worktree. */
const LEND_AFTER_MS = 100;

/** A number of places, given out in the order that they were asked for. `size` may change. */
export class Seats {
  readonly #size: () => number;
  readonly #taken = new Set<number>();
  readonly #waiting: symbol[] = [];
  readonly #freed = new Bell();
  #largest = 1;

  constructor(size: () => number) {
    this.#size = size;
  }

  get size(): number {
    return this.#size();
  }

  /** Whether there ever were several. Jobs from then may still be in hand. */
  get isShared(): boolean {
    return Math.max(this.#largest, this.size) > 1;
  }

  /** Gives the lowest number that is free. */
  async take({ isUrgent, signal }: { isUrgent?: boolean; signal?: AbortSignal }): Promise<number> {
    const ticket = Symbol();
    this.#largest = Math.max(this.#largest, this.size);
    this.#waiting[isUrgent ? "unshift" : "push"](ticket);
    try {
      while (this.#waiting[0] !== ticket || this.#taken.size >= this.size) {
        await this.#freed.wait(POLL_MS, signal);
        signal?.throwIfAborted();
      }
      let number = 1;
      while (this.#taken.has(number)) number++;
      this.#taken.add(number);
      return number;
    } finally {
      this.#waiting.splice(this.#waiting.indexOf(ticket), 1);
      this.#freed.ring();
    }
  }

  free(number: number): void {
    this.#taken.delete(number);
    this.#freed.ring();
  }
}

/** The right to have an agent at work: one of its line's `jobs`, and one of the run's. */
export class Worker {
  readonly #pools: readonly [line: Seats, run: Seats];
  readonly #held = new Map<Seats, number>();
  readonly #readQueue: () => Queue;
  #lending: NodeJS.Timeout | undefined;

  constructor(line: Seats, run: Seats, readQueue: () => Queue) {
    this.#pools = [line, run];
    this.#readQueue = readQueue;
  }

  get number(): number {
    return this.#held.get(this.#pools[1]) ?? 0;
  }

  async take(options: { isUrgent?: boolean; signal?: AbortSignal } = {}): Promise<void> {
    clearInterval(this.#lending);
    for (const pool of this.#pools) if (!this.#held.has(pool)) this.#held.set(pool, await pool.take(options));
  }

  /** Lets another subtask start while this one waits for the queue. With one job, only another line's, during a pause. */
  lend(): void {
    clearInterval(this.#lending);
    const [seats] = this.#pools;
    if (seats.isShared && this.#readQueue().entries.length === 0) return this.free();
    this.#lending = setInterval(() => (seats.isShared || isPaused(this.#readQueue())) && this.free(), LEND_AFTER_MS);
  }

  /** Work in hand goes before new work. */
  takeBack(signal?: AbortSignal): Promise<void> {
    return this.take({ isUrgent: true, signal });
  }

  free(): void {
    clearInterval(this.#lending);
    for (const [pool, number] of this.#held) pool.free(number);
    this.#held.clear();
  }
}
