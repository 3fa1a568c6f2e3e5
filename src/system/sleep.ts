/** Wakes those that wait for something in this process, so that they needn't poll. */
export class Bell {
  readonly #sleepers = new Set<(hasRung: boolean) => void>();

  ring(): void {
    for (const wake of this.#sleepers) wake(true);
  }

  /** Says whether it rang before the time was up or `signal` aborted. */
  wait(milliseconds: number, signal?: AbortSignal): Promise<boolean> {
    return new Promise((resolve) => {
      if (signal?.aborted) return resolve(false);
      const giveUp = (): void => wake(false);
      const wake = (hasRung: boolean): void => {
        clearTimeout(timer);
        signal?.removeEventListener("abort", giveUp);
        this.#sleepers.delete(wake);
        resolve(hasRung);
      };
      const timer = setTimeout(giveUp, milliseconds);
      signal?.addEventListener("abort", giveUp);
      this.#sleepers.add(wake);
    });
  }
}

/** Waits, and returns early when `signal` aborts. */
export async function sleep(milliseconds: number, signal?: AbortSignal): Promise<void> {
  await new Bell().wait(milliseconds, signal);
}

/** How long to wait after so many setbacks in a row. */
export function backoffMs(setbacks: number, longestMs: number): number {
  return Math.min(2000 * 2 ** setbacks, longestMs);
}
