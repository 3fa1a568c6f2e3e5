import { Bell } from "../../src/system/sleep.ts";
import { addCall, type Cost, NO_COST } from "../../src/text/format.ts";

const POLL_MS = 1000;
const SMALLEST_USD = 0.0001;
/** What a call is taken to need until one has ended. Many calls that are cut short would land nothing. */
const FIRST_GUESS_USD = 2;

/** A call's part of the budget. `isAll` says that no other call had any. */
export interface Share {
  capUsd?: number;
  isAll: boolean;
  /** Call it once the call's cost is counted. */
  release(): void;
}

/** What a run has spent, and has promised to the calls in flight. */
export class Budget {
  spent: Cost = NO_COST;
  readonly #caps = new Set<{ usd: number }>();
  readonly #released = new Bell();
  readonly #jobs: () => number;
  #calls = 0;

  constructor(jobs: () => number) {
    this.#jobs = jobs;
  }

  isSpent(limitUsd: number | undefined): boolean {
    return limitUsd !== undefined && roundedDown(limitUsd - this.spent.usd) <= 0;
  }

  count(costUsd: number | undefined): void {
    this.spent = addCall(this.spent, costUsd);
    this.#calls++;
  }

  /**
   * Sets aside an equal part of what is neither spent nor promised, but no less than `neededUsd` or twice an average call. It
   * waits for that while other calls may give some back. Gives nothing once the budget is spent.
   */
  async share(limitUsd: number | undefined, neededUsd: number, signal: AbortSignal): Promise<Share | undefined> {
    if (limitUsd === undefined) return { isAll: true, release() {} };
    while (!this.isSpent(limitUsd)) {
      const free = roundedDown([...this.#caps].reduce((left, { usd }) => left - usd, limitUsd - this.spent.usd));
      const equal = free / Math.max(1, this.#jobs() - this.#caps.size);
      const usual = this.#calls > 0 ? 2 * this.spent.usd / this.#calls : FIRST_GUESS_USD;
      const wanted = roundedDown(Math.max(equal, neededUsd, usual, SMALLEST_USD));
      if (wanted <= free || this.#caps.size === 0) {
        const cap = { usd: Math.min(wanted, free) };
        this.#caps.add(cap);
        const release = (): void => void (this.#caps.delete(cap), this.#released.ring());
        return { capUsd: cap.usd, isAll: this.#caps.size === 1 && cap.usd === free, release };
      }
      await this.#released.wait(POLL_MS, signal);
      signal.throwIfAborted();
    }
    return undefined;
  }
}

/** With some leeway, or ten calls of $0.10 would leave a sliver of $1. */
function roundedDown(usd: number): number {
  return Math.floor(usd * 10_000 + 1e-4) / 10_000;
}
