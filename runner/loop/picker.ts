import type { Situation } from "../../src/line/situation.ts";
import { isClosed, type Milestone, progressOf } from "../../src/plan/milestone.ts";
import { verifyBaseline } from "../../src/workspace/verify.ts";
import { budgetLeft } from "../job/ask_agent.ts";
import { type Choice, type Claimed, claimSubtask } from "../job/claim.ts";
import { baseTip, codeDiffers, fetchBase, followBase } from "../queue/follow_base.ts";
import { openLine } from "../queue/line.ts";
import { isInterruption, REMOTE_POLL_MS } from "./interruptions.ts";
import { chooseSubtask, repairedSituation, restingStep, type Step } from "./next_step.ts";
import { recoverDeadRuns } from "./recover.ts";
import type { Line, Run } from "./run.ts";
import type { Crew } from "./running_jobs.ts";
import { refuseUnreachableWork } from "./unreachable_work.ts";
import { journalUnrecordedWork } from "./unrecorded_work.ts";

/** Why no subtask was claimed just now. */
export type Pause = Exclude<Step, { kind: "build" }> | { kind: "max" | "budget" };

export type Pick = Pause | { kind: "claimed"; line: Line; claimed: Claimed };

/** Finds and claims a line's next subtask, once the line is fit to build on. */
export class Picker {
  readonly #run: Run;
  readonly #crew: Crew;
  #line: Line | undefined;
  #fetched = { hito: "", at: 0 };
  #checkedBase: string | undefined;
  #progress = "";

  constructor(run: Run, crew: Crew) {
    this.#run = run;
    this.#crew = crew;
  }

  /** `isIdle` spares the remote while the line is only waiting. */
  async next(isIdle: boolean): Promise<Pick> {
    const run = this.#run;
    for (let maxAgeMs = isIdle ? REMOTE_POLL_MS : 0;; maxAgeMs = 0) {
      await recoverDeadRuns(run);
      const step = await this.#nextStep(maxAgeMs);
      if (step.kind === "halted" || step.kind === "finished") return step;
      const line = await this.#openLine();
      if (run.taken >= (run.options.max ?? Infinity)) return { kind: "max" };
      if (step.kind !== "build") return step;
      if (this.#crew.isOverBudget || (budgetLeft(line) ?? 1) <= 0) return { kind: "budget" };

      // Counted before the claim, or two lines could both take the last that --max allows.
      run.taken++;
      const claimed = await this.#claim(line, step.choice);
      if (claimed) return { kind: "claimed", line, claimed };
      run.taken--;
      run.options.signal?.throwIfAborted();
      if (this.#crew.error) throw this.#crew.error;
    }
  }

  async #nextStep(maxAgeMs: number): Promise<Step> {
    const { name, size, skipped } = this.#crew;
    const situation = await repairedSituation(this.#run, name, maxAgeMs);
    const milestone = restingStep(this.#run, situation, name);
    if (milestone.kind !== "milestone") return milestone;

    const line = await this.#openLine();
    const progress = { hito: milestone.slug, ...progressOf(milestone.subtasks) };
    if (JSON.stringify(progress) !== this.#progress) this.#run.emit({ type: "progress", line: name, ...progress });
    this.#progress = JSON.stringify(progress);
    if (await this.#catchUp(line, { situation, milestone }, maxAgeMs)) return this.#nextStep(0);
    return chooseSubtask(line, { situation, milestone }, { isParallel: size > 1, skipped });
  }

  /** Looks at what others have done to the base and the line. Says whether the plan has records to get back. */
  async #catchUp(
    line: Line,
    { situation, milestone }: { situation: Situation; milestone: Milestone },
    maxAgeMs: number,
  ): Promise<boolean> {
    const { isShared } = this.#run.project.store;
    const isNew = this.#fetched.hito !== milestone.slug;
    const isWatchingBase = maxAgeMs > 0 && this.#crew.busy === 0 && Date.now() - this.#fetched.at > maxAgeMs;
    if (isNew || isWatchingBase) {
      await fetchBase(line);
      this.#fetched = { hito: milestone.slug, at: Date.now() };
    }
    const tip = await line.branch.tip(maxAgeMs);
    if (isShared) {
      const earlier = isNew ? situation.milestonesOf(line.name).filter(isClosed) : [];
      await refuseUnreachableWork(line, [...earlier, milestone]);
    }
    if (!tip || !(isNew || isShared)) return false;
    return journalUnrecordedWork(line, milestone, { tip, base: await baseTip(line) });
  }

  async #openLine(): Promise<Line> {
    return this.#line ??= await openLine(this.#run, this.#crew.name, this.#crew.result);
  }

  /** The base is followed after the choice, so that the line holds all the work that the choice counted on. */
  async #claim(line: Line, choice: Choice): Promise<Claimed | undefined> {
    const base = await baseTip(line);
    const follow = (signal: AbortSignal): Promise<void> =>
      line.branch.inTurn(async () => verifyBaseline(line, await followBase(line, base), signal), signal);
    try {
      const hasMoved = !this.#checkedBase || await codeDiffers(line, this.#checkedBase, base);
      if (hasMoved) await this.#run.interruptions.during(line.name, follow);
    } catch (error) {
      if (isInterruption(error)) return undefined;
      throw error;
    }
    this.#checkedBase = base;
    return this.#run.options.signal?.aborted || this.#crew.error ? undefined : claimSubtask(line, choice);
  }
}
