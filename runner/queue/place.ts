import type { Queue, QueueEntry } from "../../src/journal/queues.ts";
import { thisProcess } from "../../src/system/process_identity.ts";
import { randomToken } from "../../src/system/token.ts";
import type { Line } from "./line.ts";
import { type Entering, groundOf } from "./order.ts";

/** What a candidate is built on: the line's `tip`, or a candidate above that. */
export interface Ground {
  on: string;
  tip: string;
  /** It comes from the line itself, and not from the queue. */
  isFromLine?: boolean;
}

/** One entry of a line's queue, as its owner moves it. */
export class Place {
  readonly #line: Line;
  readonly #entry: Omit<QueueEntry, "stack" | "state">;
  #isQueued = false;

  constructor(line: Line, { token = randomToken(), task }: { token?: string; task?: string } = {}) {
    this.#line = line;
    const machine = line.leases && { lease: line.leases.id, by: line.host.identity.handle, checkJobs: line.checkJobs };
    this.#entry = { token, task, machine, run: line.run, process: thisProcess() };
  }

  /**
   * Joins the queue, or stays in it, and waits for something to build a candidate on, and for room to check that. While
   * only the room is lacking, `getReady` is told what the ground is likely to be.
   */
  async ground(signal: AbortSignal, getReady: (likely: Ground) => Promise<unknown>): Promise<Ground> {
    const { token } = this.#entry;
    const withRoom = (queue: Queue) => groundOf(queue, token, this.#limit);
    const likely = await this.#enterAndWait("waiting", (queue) => groundOf(queue, token), signal);
    if (likely.on && likely.tip && !withRoom(this.#line.queue.read())) {
      await getReady({ on: likely.on, tip: likely.tip });
    }
    const { on, tip } = await this.#waitIn("waiting", withRoom, signal);
    if (on && tip) return { on, tip };
    const own = await this.#line.branch.existingTip();
    return { on: own, tip: own, isFromLine: true };
  }

  /**
   * Has a candidate checked, and gives the verdict once all that was ahead of it has landed or gone. Gives nothing, and
   * aborts `check`, as soon as the candidate is no longer what would land.
   */
  async speculate<Verdict extends { kind: string }>(
    { on, commit, isFromLine = false }: Ground & { commit: string },
    check: (signal: AbortSignal, onRed: () => Promise<void>) => Promise<Verdict>,
    signal: AbortSignal,
  ): Promise<Verdict | undefined> {
    const [{ queue }, { token }] = [this.#line, this.#entry];
    const stands = (now: Queue): boolean => this.#in(now)?.stack?.commit === commit;
    const report = (state: "green" | "red") => queue.dispatch({ type: "checked", token, commit, state });
    await queue.dispatch({ type: "stacked", token, on, commit, isFromLine });

    const ender = new AbortController();
    const end = (): void => ender.abort();
    signal.throwIfAborted();
    signal.addEventListener("abort", end);
    const watch = queue.until((now) => !stands(now) || undefined, ender.signal).then(end, end);
    const verdict = await check(ender.signal, () => report("red"))
      .catch((error) => ender.signal.aborted ? undefined : Promise.reject(error))
      .finally(() => {
        signal.removeEventListener("abort", end);
        end();
        return watch;
      });
    signal.throwIfAborted();
    if (!verdict) return undefined;
    await report(verdict.kind === "green" ? "green" : "red");
    const isFirst = await queue.until((now) => stands(now) && (this.#isFirst(now) || undefined), signal);
    return isFirst ? verdict : undefined;
  }

  /** Waits until it is first. From then until it leaves, nothing else is checked on the line or lands there. */
  async hold(signal: AbortSignal, state: "holding" | "paused" = "holding"): Promise<void> {
    await this.#enterAndWait(state, (queue) => this.#isFirst(queue) || undefined, signal);
  }

  async leave(type: "landed" | "failed" | "left" = "left"): Promise<void> {
    if (!this.#isQueued) return;
    await this.#line.queue.dispatch({ type, token: this.#entry.token, limit: this.#limit });
    this.#isQueued = false;
  }

  get #limit(): number {
    return this.#line.queue.limit(this.#line.checkJobs);
  }

  async #enterAndWait<T>(
    state: Entering,
    find: (queue: Queue) => T | undefined,
    signal: AbortSignal,
  ): Promise<T> {
    this.#isQueued = true;
    await this.#line.queue.dispatch({ type: "entered", entry: this.#entry, state });
    return this.#waitIn(state, find, signal);
  }

  /** An entry that the queue has lost joins it again. */
  async #waitIn<T>(state: Entering, find: (queue: Queue) => T | undefined, signal: AbortSignal): Promise<T> {
    const found = await this.#line.queue.until((now) => this.#in(now) ? find(now) : "lost" as const, signal);
    return found === "lost" ? this.#enterAndWait(state, find, signal) : found;
  }

  #in({ entries }: Queue): QueueEntry | undefined {
    return entries.find(({ token }) => token === this.#entry.token);
  }

  #isFirst({ entries }: Queue): boolean {
    return entries[0]?.token === this.#entry.token;
  }
}

/** Does something with the line to itself, after all that is queued now. */
export async function inTurn<T>(line: Line, action: (place: Place) => Promise<T>, signal: AbortSignal): Promise<T> {
  const place = new Place(line);
  try {
    await place.hold(signal);
    return await action(place);
  } finally {
    await place.leave();
  }
}
