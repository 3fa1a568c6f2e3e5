import { chooseAgents } from "../../src/agents/choose_agent.ts";
import { stopHalts } from "../../src/gates/halts.ts";
import { requireSigner } from "../../src/history/commit_rules.ts";
import { fetchBase } from "../../src/history/tips.ts";
import { isPaused } from "../../src/journal/queues.ts";
import { claimRecords } from "../../src/journal/runs.ts";
import { dueClosing } from "../../src/line/closing.ts";
import { confirmDecision } from "../../src/line/current_situation.ts";
import { decide, type Decision, refuseBroken } from "../../src/line/decide.ts";
import type { Situation } from "../../src/line/situation.ts";
import { details } from "../../src/plan/details.ts";
import { fullId, isClosed, type Milestone, progressOf, type Subtask } from "../../src/plan/milestone.ts";
import { headOfLongestChain } from "../../src/plan/pick.ts";
import { lineSettings } from "../../src/settings/line_settings.ts";
import { leaseOf } from "../../src/store/shared/lease_state.ts";
import { REMOTE_POLL_MS } from "../../src/store/store.ts";
import { type LeaseStanding, overdueNotice } from "../fleet/leases.ts";
import { type Claimed, claimReady } from "../job/claim.ts";
import type { Worker } from "../job/workers.ts";
import { makeFitToBuildOn, RedBase } from "../queue/baseline.ts";
import { baseTip, codeDiffers } from "../queue/follow_base.ts";
import { type Line, openLine, rereadSettings } from "../queue/line.ts";
import { inTurn } from "../queue/place.ts";
import { closeMilestone } from "./close_milestone.ts";
import { isInterruption } from "./interruptions.ts";
import { journalUnrecordedWork, repairedSituation } from "./lost_records.ts";
import { recoverDeadRuns } from "./recover.ts";
import type { Run } from "./run.ts";
import type { RunningJobs } from "./running_jobs.ts";
import { refuseUnreachableWork } from "./unreachable_work.ts";

/** Why no subtask was claimed just now. */
export type Pause =
  /** `mayLapse` says that a claim of another runner's may soon be free. */
  { kind: "halted" | "finished" | "stuck"; decision: Decision; mayLapse?: boolean } | { kind: "max" | "budget" };

/** Finds and claims a line's next subtask, once the line is fit to build on. */
export class Picker {
  readonly #run: Run;
  readonly #jobs: RunningJobs;
  #line: Line | undefined;
  #fetched = { hito: "", at: 0 };
  /** What the line was last found fit under. */
  #checked: { base: string; rules: string } | undefined;
  /** A red merge isn't checked again until something has changed. */
  #refused: { of: string; error: RedBase } | undefined;
  #progress = "";
  readonly #awaited = new Set<string>();

  constructor(run: Run, jobs: RunningJobs) {
    this.#run = run;
    this.#jobs = jobs;
  }

  /** `isIdle` spares the remote while the line is only waiting. */
  async next(worker: Worker, isIdle: boolean): Promise<Pause | { kind: "claimed"; line: Line; claimed: Claimed }> {
    const { usage, options } = this.#run;
    for (let maxAgeMs = isIdle ? REMOTE_POLL_MS : 0;; maxAgeMs = 0) {
      await recoverDeadRuns(this.#run);
      if (options.watch) {
        await this.#waitFor(
          worker,
          (signal) => this.#line?.refresh(signal) ?? rereadSettings(this.#run.host, this.#jobs.line, signal),
        );
      }
      const decision = await this.#decide(worker, maxAgeMs);
      if (!decision) return { kind: "budget" };
      const { kind, milestone, question } = decision;
      if (!milestone || !this.#line) return { kind: kind === "halted" ? kind : "finished", decision };
      if (usage.taken >= (options.max ?? Infinity)) return { kind: "max" };
      const others = await this.#watchOthers(decision);
      if (others.includes("lapsed")) continue;
      const [line, subtask] = [this.#line, this.#choose(milestone, decision)];
      if (!subtask) return { kind: "stuck", decision, mayLapse: others.includes("overdue") };
      if (this.#jobs.isOverBudget || usage.budget.isSpent(line.settings.budgetUsd)) return { kind: "budget" };

      // Each time, since the settings may change, and a signer forgets its passphrase.
      for (const { agent } of chooseAgents(line.settings)) agent.locate?.();
      await requireSigner(line.host.project, line.name);
      // The base is followed after the choice, so that the line holds all the work that the choice counted on.
      if (!await this.#makeFit(line, worker)) continue;
      this.#throwIfStopped();
      // Counted before the claim, or two lines could both take the last that --max allows.
      if (usage.taken >= (options.max ?? Infinity)) return { kind: "max" };
      usage.taken++;
      const claimed = await claimReady(line, question, { milestone, subtask });
      if (claimed) return { kind: "claimed", line, claimed };
      usage.taken--;
    }
  }

  /** Gives nothing when a milestone can't close for want of budget. */
  async #decide(worker: Worker, maxAgeMs: number): Promise<Decision | undefined> {
    const { project, options, emit } = this.#run;
    const name = this.#jobs.line;
    const situation = await repairedSituation(this.#run, name, maxAgeMs);
    const closing = stopHalts(situation.gates.stops).length === 0 ? dueClosing(situation, name) : undefined;
    if (closing) return await this.#close(worker, closing.slug) ? this.#decide(worker, 0) : undefined;
    const decision = decide(situation, { line: name, milestone: options.milestone });
    refuseBroken(decision);
    const { milestone } = decision;
    if (!milestone) return decision;

    const line = this.#line ??= await this.#openLine();
    const progress = { hito: milestone.slug, ...progressOf(milestone.subtasks) };
    if (JSON.stringify(progress) !== this.#progress) emit({ type: "progress", line: name, ...progress });
    this.#progress = JSON.stringify(progress);
    const hasLostRecords = await this.#catchUp(line, { situation, milestone }, maxAgeMs);
    return hasLostRecords ? this.#decide(worker, 0) : confirmDecision(project, decision, line.branch.known);
  }

  /** How the leases stand under which other checkouts hold the milestone's subtasks. A person's claim has none. */
  async #watchOthers({ survey }: Decision): Promise<LeaseStanding["kind"][]> {
    const { leases, project, emit } = this.#run;
    const kinds: LeaseStanding["kind"][] = [];
    for (const subtask of leases ? survey.taken : []) {
      const token = details(subtask).claim?.token;
      if (!leases || !token || leaseOf(token) === leases.id || claimRecords(project).read(token)) continue;
      const standing = await leases.standingOf(leaseOf(token));
      kinds.push(standing.kind);
      if (standing.kind !== "overdue" || this.#awaited.has(token)) continue;
      this.#awaited.add(token);
      emit({ type: "note", line: this.#jobs.line, text: overdueNotice(fullId(subtask), standing) });
    }
    return kinds;
  }

  async #close(worker: Worker, hito: string): Promise<boolean> {
    const line = this.#line ??= await this.#openLine();
    const checkpoints = await this.#waitFor(
      worker,
      (signal) =>
        inTurn(line, (place) => closeMilestone(line, place, { hito, signal, worker, usage: this.#run.usage }), signal),
    );
    if (checkpoints === "over-budget") return false;
    if (this.#jobs.landed.some((task) => task.hito === hito)) this.#jobs.checkpoints.push(...checkpoints ?? []);
    return true;
  }

  /** Does what may take long, while the jobs in hand can have its worker. Gives `undefined` when a stop ends it. */
  async #waitFor<T>(worker: Worker, action: (signal: AbortSignal) => Promise<T>): Promise<T | undefined> {
    worker.lend();
    const result = await this.#run.interruptions.during(this.#jobs.line, action)
      .catch((error) => isInterruption(error) ? undefined : Promise.reject(error));
    this.#throwIfStopped();
    await worker.take();
    return result;
  }

  #throwIfStopped(): void {
    this.#run.project.signal?.throwIfAborted();
    if (this.#jobs.error) throw this.#jobs.error;
  }

  /** With one job, the file's order; with more, the subtask that the longest chain waits for. */
  #choose(milestone: Milestone, { survey, situation }: Decision): Subtask | undefined {
    const { seats: { size }, skipped } = this.#jobs;
    const ready = survey.ready.filter((subtask) => !skipped.has(details(subtask).text));
    return size > 1 && ready.length > 1 ? headOfLongestChain(milestone, ready, situation.plan.find) : ready[0];
  }

  async #openLine(): Promise<Line> {
    const line = await openLine(this.#jobs.line, this.#run);
    // The first worker's network starts while the untouched tip is checked.
    await this.#run.worktrees.warmUp(line.settings);
    noteKeyVariables(this.#run, line.name);
    return line;
  }

  /** Looks at what others have done to the base and the line. Says whether the plan has records to get back. */
  async #catchUp(
    line: Line,
    { situation, milestone }: { situation: Situation; milestone: Milestone },
    maxAgeMs: number,
  ): Promise<boolean> {
    const { project } = this.#run;
    const isNew = this.#fetched.hito !== milestone.slug;
    const isWatchingBase = maxAgeMs > 0 && this.#jobs.busy === 0 && Date.now() - this.#fetched.at > maxAgeMs;
    if (isNew || isWatchingBase) {
      await fetchBase(project, line.base);
      this.#fetched = { hito: milestone.slug, at: Date.now() };
    }
    const tip = await line.branch.tip(maxAgeMs);
    if (project.store.isShared) {
      const earlier = isNew ? situation.milestonesOf(line.name).filter(isClosed) : [];
      await refuseUnreachableWork(line, [...earlier, milestone]);
    }
    if (!tip || !(isNew || project.store.isShared)) return false;
    return journalUnrecordedWork(project, milestone, { tip, base: await baseTip(line) });
  }

  /** Brings the base's new code into the line, and checks that. False after a pause or a stop, which outdate the choice. */
  async #makeFit(line: Line, worker: Worker): Promise<boolean> {
    if (isPaused(line.queue.read())) {
      await this.#waitFor(worker, (signal) => line.queue.until((queue) => !isPaused(queue) || undefined, signal));
      return false;
    }
    const [last, now] = [this.#checked, { base: await baseTip(line), rules: line.rules }];
    const follow = (signal: AbortSignal) =>
      makeFitToBuildOn(line, signal, { wasGreen: last?.rules === now.rules && line.health === "green" }).then(() =>
        true
      );
    const isFit = last?.rules === now.rules && !await codeDiffers(line, last.base, now.base);
    if (!isFit) {
      const of = JSON.stringify([now, await line.branch.tip(Infinity)]);
      if (this.#refused?.of === of) throw this.#refused.error;
      const hasFollowed = await this.#waitFor(worker, follow).catch((error) => {
        if (error instanceof RedBase) this.#refused = { of, error };
        throw error;
      });
      if (!hasFollowed) return false;
    }
    this.#checked = now;
    return true;
  }
}

export function noteKeyVariables({ host: { secrets: { names }, project }, emit }: Run, line: string): void {
  if (names.length > 0 && !lineSettings(project.settings, line).sandbox) {
    emit({ type: "note", line, text: `the agent will see these key variables: ${names.join(", ")}` });
  }
}
