import { PlanFaults } from "../../src/text/fault.ts";
import type { Pause } from "./picker.ts";
import type { Run } from "./run.ts";

/** What `--watch` adds to a line. Without it, nothing is waited at or tolerated. */
export interface Watcher {
  /** Whether to wait at this pause rather than end. Each new reason to wait is announced once. */
  waitsAt(pause: Pause): boolean;
  /** A watcher outlives the edits that it waits for, and one of them may be half done. */
  tolerates(error: unknown): boolean;
  /** Call when work starts, so that the next wait is announced even if it is like the last. */
  forget(): void;
}

export function watcherOf(run: Run, line: string): Watcher {
  let hasWaited = false;
  let announced = "";
  return {
    waitsAt(pause) {
      const isDone = !("report" in pause) || (pause.kind === "finished" && run.options.milestone !== undefined);
      if (!run.options.watch || isDone) return false;
      const report = pause.report();
      if (JSON.stringify(report) !== announced) run.emit({ type: "watching", line, report });
      announced = JSON.stringify(report);
      return hasWaited = true;
    },
    tolerates(error) {
      if (!hasWaited || !(error instanceof PlanFaults)) return false;
      run.warn(`line ${line} waits until its plan is mended: ${error.message}`);
      return true;
    },
    forget: () => void (announced = ""),
  };
}
