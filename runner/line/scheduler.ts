import { errorMessage, OpsError } from "../../src/errors.ts";
import { fullId, isClosed, progressOf } from "../../src/plan/milestone.ts";
import { summarise } from "../../src/status/line_report.ts";
import { budgetLeft } from "../ask_agent.ts";
import { buildSubtask } from "../attempt.ts";
import { type Choice, type Claimed, claimSubtask } from "../claim.ts";
import { isInterruption, REMOTE_POLL_MS } from "../interruptions.ts";
import { recoverDeadRuns } from "../recover.ts";
import type { Job, Line, Outcome, Run } from "../run.ts";
import { settle } from "../settle.ts";
import { readTaskRecord } from "../task_record.ts";
import { verifyBaseline } from "../verify.ts";
import type { Worker } from "../workspace/pool.ts";
import { baseTip, codeDiffers, fetchBase, followBase } from "./follow_base.ts";
import { chooseSubtask, repairedSituation, restingStep, type Step } from "./next_step.ts";
import { openLine } from "./open_line.ts";
import { refuseUnreachableWork } from "./unreachable_work.ts";
import { journalUnrecordedWork } from "./unrecorded_work.ts";

/** Why no subtask was started just now. */
export type Pause = Exclude<Step, { kind: "build" }> | { kind: "max" | "budget" };

/** Starts a line's subtasks, one a call, and remembers what became of them. */
export class Scheduler {
  readonly result: Line["result"] = { landed: [], kept: [] };
  readonly jobs = new Set<Promise<void>>();
  /** The first error of a job, which stops the line. */
  error: unknown;
  /** The checkpoints that its own landings wrote. */
  readonly checkpoints: string[] = [];
  onJobEnd: (() => void) | undefined;
  gaveUp = false;
  readonly #run: Run;
  readonly #name: string;
  readonly #isParallel: boolean;
  /** The texts of subtasks that a person took away from this run. */
  readonly #skipped = new Set<string>();
  #line: Line | undefined;
  #fetched = { hito: "", at: 0 };
  #checkedBase: string | undefined;
  #progress = "";
  #isOverBudget = false;

  constructor(run: Run, name: string, isParallel: boolean) {
    this.#run = run;
    this.#name = name;
    this.#isParallel = isParallel;
  }

  /** Gives `worker` the next subtask, or says why there is none. `isIdle` spares the remote while only waiting. */
  async startNext(worker: Worker, isIdle: boolean): Promise<Pause | "started"> {
    const run = this.#run;
    for (;;) {
      await recoverDeadRuns(run);
      const step = await this.#nextStep(isIdle ? REMOTE_POLL_MS : 0);
      if (step.kind === "halted" || step.kind === "finished") return step;
      if (run.taken >= (run.options.max ?? Infinity)) return { kind: "max" };
      if (step.kind !== "build") return step;
      const line = await this.#openLine();
      if (this.#isOverBudget || (budgetLeft(line) ?? 1) <= 0) return { kind: "budget" };
      run.taken++;
      const claimed = await this.#claim(line, step.choice).catch((error) =>
        isInterruption(error) ? undefined : Promise.reject(error)
      );
      if (claimed) {
        const job = this.#work(line, claimed, worker).finally(() => {
          this.jobs.delete(job);
          this.onJobEnd?.();
        });
        this.jobs.add(job);
        return "started";
      }
      run.taken--;
      run.options.signal?.throwIfAborted();
      if (this.error) throw this.error;
      isIdle = false;
    }
  }

  async #nextStep(maxAgeMs: number): Promise<Step> {
    const situation = await repairedSituation(this.#run, this.#name, maxAgeMs);
    const milestone = restingStep(this.#run, situation, this.#name);
    if (milestone.kind !== "milestone") return milestone;

    const line = await this.#openLine();
    const progress = { hito: milestone.slug, ...progressOf(milestone.subtasks) };
    if (JSON.stringify(progress) !== this.#progress) {
      this.#run.emit({ type: "progress", line: this.#name, ...progress });
    }
    this.#progress = JSON.stringify(progress);
    const isWatchingBase = maxAgeMs > 0 && this.jobs.size === 0 && Date.now() - this.#fetched.at > maxAgeMs;
    const isNew = this.#fetched.hito !== milestone.slug;
    if (isNew || isWatchingBase) {
      await fetchBase(line);
      this.#fetched = { hito: milestone.slug, at: Date.now() };
    }
    const tip = await line.branch.tip(maxAgeMs);
    if (this.#run.project.store.isShared) {
      const earlier = isNew ? situation.milestonesOf(this.#name).filter(isClosed) : [];
      await refuseUnreachableWork(line, [...earlier, milestone]);
    }
    const mayHaveOthers = isNew || this.#run.project.store.isShared;
    if (tip && mayHaveOthers && await journalUnrecordedWork(line, milestone, { tip, base: await baseTip(line) })) {
      return this.#nextStep(0);
    }
    return chooseSubtask(line, { situation, milestone }, { isParallel: this.#isParallel, skipped: this.#skipped });
  }

  async #openLine(): Promise<Line> {
    return this.#line ??= await openLine(this.#run, this.#name, this.result);
  }

  /** The base is followed after the choice, so that the line holds all the work that the choice counted on. */
  async #claim(line: Line, choice: Choice): Promise<Claimed | undefined> {
    const base = await baseTip(line);
    if (!this.#checkedBase || await codeDiffers(line, this.#checkedBase, base)) {
      await this.#run.interruptions.during(
        line.name,
        (signal) => line.branch.inTurn(async () => verifyBaseline(line, await followBase(line, base), signal), signal),
      );
    }
    this.#checkedBase = base;
    return this.#run.options.signal?.aborted || this.error ? undefined : claimSubtask(line, choice);
  }

  async #work(line: Line, claimed: Claimed, worker: Worker): Promise<void> {
    const run = this.#run;
    const about = { line: line.name, task: fullId(claimed.subtask), token: claimed.claim.token };
    run.emit({ type: "claimed", ...about, title: summarise(claimed.subtask).title, worker: worker.number });
    try {
      await run.interruptions.during(line.name, async (signal) => {
        const job: Job = {
          ...{ ...claimed, line, signal, parent: "", conflicts: [] },
          record: readTaskRecord(run.project, claimed.claim.taskKey),
          workspace: await worker.workspace(),
          emit: (event) => run.emit({ ...event, ...about }),
        };
        const outcome = await buildSubtask(job)
          .catch((error): Outcome => isInterruption(error) ? { kind: "interrupted" } : { kind: "error", error });
        if (outcome.kind === "error") this.#fail(outcome.error);
        await settle(job, outcome);
        this.#note(job, outcome);
      });
    } catch (error) {
      if (claimed.claim.workspace) worker.abandonWorkspace();
      // `settle` adds where the work is to the job's own error.
      if (this.error === (error as Error).cause) this.error = error;
      else if (this.error) run.warn(errorMessage(error));
      this.#fail(error);
    } finally {
      worker.free();
    }
  }

  #note(job: Job, outcome: Outcome): void {
    if (outcome.kind === "landed") {
      job.line.isRed = false;
      for (const file of outcome.checkpoints) this.#run.emit({ type: "checkpoint", line: this.#name, file });
      this.checkpoints.push(...outcome.checkpoints);
    }
    if (outcome.kind === "claim-lost") this.#skipped.add(job.claim.text);
    this.#isOverBudget ||= outcome.kind === "over-budget";
    this.gaveUp ||= outcome.kind === "blocked" || outcome.kind === "exhausted";
    if (outcome.kind === "exhausted" && job.line.isRed) {
      this.#fail(
        new OpsError(`${job.line.branch.name} is still red, and ${fullId(job.subtask)} ran out of attempts`, {
          "to go on": `fix the checks on ${job.line.base.name}, then see: ops context --line ${this.#name}`,
        }),
      );
    }
  }

  #fail(error: unknown): void {
    this.error ??= error;
    this.#run.interruptions.interrupt(this.#name);
  }
}
