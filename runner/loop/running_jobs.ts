import { readTaskRecord } from "../../src/journal/tasks.ts";
import { summarise } from "../../src/line/line_report.ts";
import { fullId } from "../../src/plan/milestone.ts";
import { sleep } from "../../src/system/sleep.ts";
import { errorMessage, OpsError } from "../../src/text/errors.ts";
import { buildSubtask } from "../job/attempt.ts";
import type { Claimed } from "../job/claim.ts";
import { settle } from "../job/settle.ts";
import { isInterruption } from "./interruptions.ts";
import type { Job, JobResult, Line, Run } from "./run.ts";
import type { Worker } from "./workers.ts";

/** The jobs of one line, and what became of them. */
export class Crew {
  readonly name: string;
  /** How many jobs the line may have at once. */
  readonly size: number;
  readonly result: Line["result"] = { landed: [], kept: [] };
  /** The checkpoints that its own landings wrote. */
  readonly checkpoints: string[] = [];
  /** The texts of subtasks that a person took away from this run. */
  readonly skipped: Set<string> = new Set();
  /** The first error, which stops the line. */
  error: unknown;
  gaveUp = false;
  isOverBudget = false;
  readonly #run: Run;
  readonly #jobs = new Set<Promise<void>>();
  #wake: (() => void) | undefined;

  constructor(run: Run, name: string, size: number) {
    this.#run = run;
    this.name = name;
    this.size = size;
  }

  get busy(): number {
    return this.#jobs.size;
  }

  /** Builds a claimed subtask in the background, and frees the worker when that is settled. */
  start(line: Line, claimed: Claimed, worker: Worker): void {
    const job = this.#work(line, claimed, worker).finally(() => {
      worker.free();
      this.#jobs.delete(job);
      this.#wake?.();
    });
    this.#jobs.add(job);
  }

  /** Waits for a job to end, or the run to be aborted. Says whether one of those came within `limitMs`. */
  async wait(limitMs: number): Promise<boolean> {
    const woken = new AbortController();
    const wake = this.#wake = (): void => woken.abort("woken");
    this.#run.options.signal?.addEventListener("abort", wake);
    await sleep(limitMs, woken.signal);
    this.#run.options.signal?.removeEventListener("abort", wake);
    return woken.signal.aborted;
  }

  async finish(): Promise<void> {
    await Promise.all(this.#jobs);
  }

  /** Stops the line. Its other jobs keep their work and release their claims. */
  fail(error: unknown): void {
    this.error ??= error;
    this.#run.interruptions.interrupt(this.name);
  }

  async #work(line: Line, claimed: Claimed, worker: Worker): Promise<void> {
    const run = this.#run;
    const about = { line: line.name, task: fullId(claimed.subtask), token: claimed.claim.token };
    run.emit({ type: "claimed", ...about, title: summarise(claimed.subtask).title, worker: worker.number });
    try {
      await run.interruptions.during(line.name, async (signal) => {
        const job: Job = {
          ...claimed,
          line,
          signal,
          record: readTaskRecord(run.project, claimed.claim.taskKey),
          workspace: await worker.workspace(),
          parent: "",
          conflicts: [],
          emit: (event) => run.emit({ ...event, ...about }),
        };
        const outcome = await buildSubtask(job)
          .catch((error): JobResult => isInterruption(error) ? { kind: "interrupted" } : { kind: "error", error });
        if (outcome.kind === "error") this.fail(outcome.error);
        await settle(job, outcome);
        this.#note(job, outcome);
      });
    } catch (error) {
      if (claimed.claim.workspace) worker.abandonWorkspace();
      // `settle` adds where the work is to the job's own error.
      if (this.error === (error as Error).cause) this.error = error;
      else if (this.error && this.error !== error) run.warn(errorMessage(error));
      this.fail(error);
    }
  }

  #note({ line, claim, subtask }: Job, outcome: JobResult): void {
    if (outcome.kind === "landed") {
      line.isRed = false;
      for (const file of outcome.checkpoints) this.#run.emit({ type: "checkpoint", line: this.name, file });
      this.checkpoints.push(...outcome.checkpoints);
    }
    if (outcome.kind === "claim-lost") this.skipped.add(claim.text);
    this.isOverBudget ||= outcome.kind === "over-budget";
    this.gaveUp ||= outcome.kind === "blocked" || outcome.kind === "exhausted";
    if (outcome.kind !== "exhausted" || !line.isRed) return;
    const wayOut = `fix the checks on ${line.base.name}, then see: ops context --line ${this.name}`;
    this.fail(
      new OpsError(`${line.branch.name} is still red, and ${fullId(subtask)} ran out of attempts`, {
        "to go on": wayOut,
      }),
    );
  }
}
