import { chooseAgent } from "../../src/agents/choose_agent.ts";
import { trackTask } from "../../src/journal/tasks.ts";
import { summariseTask } from "../../src/line/line_report.ts";
import type { LineResult } from "../../src/logs/events.ts";
import { fullId } from "../../src/plan/milestone.ts";
import { sleep } from "../../src/system/sleep.ts";
import { errorMessage, OpsError } from "../../src/text/errors.ts";
import { stopServices } from "../../src/workspace/services.ts";
import { buildSubtask } from "../job/attempt.ts";
import type { Claimed } from "../job/claim.ts";
import type { Job, JobResult } from "../job/job.ts";
import { settle } from "../job/settle.ts";
import type { Line } from "../queue/line.ts";
import { isInterruption } from "./interruptions.ts";
import type { Run } from "./run.ts";
import type { Worker } from "./workers.ts";

/** The jobs of one line, and what became of them. */
export class RunningJobs {
  readonly line: string;
  /** How many jobs the line may have at once. */
  readonly size: number;
  readonly landed: LineResult["landed"] = [];
  readonly kept: LineResult["kept"] = [];
  /** The checkpoints that its own landings wrote. */
  readonly checkpoints: string[] = [];
  /** The texts of subtasks that a person took away from this run. */
  readonly skipped: Set<string> = new Set();
  /** The first error, which stops the line. */
  error: unknown;
  gaveUp = false;
  isOverBudget = false;
  isLineRed = false;
  readonly #run: Run;
  readonly #jobs = new Set<Promise<void>>();
  #wake: (() => void) | undefined;

  constructor(run: Run, line: string, size: number) {
    this.#run = run;
    this.line = line;
    this.size = size;
  }

  get busy(): number {
    return this.#jobs.size;
  }

  get isStopped(): boolean {
    return Boolean(this.#run.project.signal?.aborted || this.error);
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
    this.#run.project.signal?.addEventListener("abort", wake);
    await sleep(limitMs, woken.signal);
    this.#run.project.signal?.removeEventListener("abort", wake);
    return woken.signal.aborted;
  }

  async finish(): Promise<void> {
    await Promise.all(this.#jobs);
  }

  /** Stops the line. Its other jobs keep their work and release their claims. */
  fail(error: unknown): void {
    this.error ??= error;
    this.#run.interruptions.interrupt(this.line);
  }

  async #work(line: Line, claimed: Claimed, worker: Worker): Promise<void> {
    const { host, usage, interruptions, emit } = this.#run;
    const { id: task, title } = summariseTask(claimed.subtask);
    const about = { line: line.name, task, token: claimed.claim.current.token };
    emit({ type: "claimed", ...about, title, worker: worker.number });
    try {
      await interruptions.during(line.name, async (signal) => {
        const job: Job = {
          ...{ ...claimed, host, line, usage, signal, isPushed: line.branch.isPushed, isLineRed: this.isLineRed },
          agent: chooseAgent(line.settings),
          record: trackTask(host.project, claimed.claim.current.taskKey),
          workspace: await worker.workspace(),
          emit: (event) => emit({ ...event, ...about }),
        };
        const result = await buildSubtask(job)
          .catch((error): JobResult => isInterruption(error) ? { kind: "interrupted" } : { kind: "error", error });
        await stopServices(job.workspace);
        host.traffic.delete(task);
        if (result.kind === "error") this.fail(result.error);
        if (result.kind === "landed") this.landed.push({ ...summariseTask(job.subtask), commit: result.commit });
        await settle(job, result).finally(() => {
          const ref = job.record.current.keptRef;
          if (ref && !job.claim.current.workspace) this.kept.push({ task, ref });
        });
        this.#note(job, result);
      });
    } catch (error) {
      if (claimed.claim.current.workspace) worker.abandonWorkspace();
      // `settle` adds where the work is to the job's own error.
      if (this.error === (error as Error).cause) this.error = error;
      else if (this.error && this.error !== error) host.project.warn(errorMessage(error));
      this.fail(error);
    }
  }

  #note({ line, claim, subtask }: Job, result: JobResult): void {
    if (result.kind === "landed") {
      this.isLineRed = false;
      for (const file of result.checkpoints) this.#run.emit({ type: "checkpoint", line: line.name, file });
      this.checkpoints.push(...result.checkpoints);
    }
    if (result.kind === "claim-lost") this.skipped.add(claim.current.text);
    this.isOverBudget ||= result.kind === "over-budget";
    this.gaveUp ||= result.kind === "blocked" || result.kind === "exhausted";
    if (result.kind !== "exhausted" || !this.isLineRed) return;
    const why = `${line.branch.name} is still red, and ${fullId(subtask)} ran out of attempts`;
    this.fail(
      new OpsError(why, {
        "to go on": `fix the checks on ${line.base.name}, then see: ops context --line ${line.name}`,
      }),
    );
  }
}
