import { join } from "node:path";
import { chooseAgent } from "../../src/agents/choose_agent.ts";
import { stopHalts } from "../../src/gates/halts.ts";
import { shortCommit } from "../../src/git/git.ts";
import { fetchBase } from "../../src/history/tips.ts";
import { dueClosing } from "../../src/line/closing.ts";
import { confirmDecision } from "../../src/line/current_situation.ts";
import { decide, type Decision, refuseBroken } from "../../src/line/decide.ts";
import type { Situation } from "../../src/line/situation.ts";
import { details } from "../../src/plan/details.ts";
import { isClosed, type Milestone, progressOf, type Subtask } from "../../src/plan/milestone.ts";
import { headOfLongestChain } from "../../src/plan/pick.ts";
import { lineSettings } from "../../src/settings/line_settings.ts";
import { REMOTE_POLL_MS } from "../../src/store/store.ts";
import { OpsError } from "../../src/text/errors.ts";
import { type Failure, lastLines } from "../../src/text/failure.ts";
import { warmUp } from "../../src/workspace/confinement.ts";
import { requireSandbox } from "../../src/workspace/sandbox/programs.ts";
import { blamesSandbox } from "../../src/workspace/sandbox/refusals.ts";
import { Workspace, workspacesFolder } from "../../src/workspace/workspace.ts";
import { budgetLeft } from "../job/ask_agent.ts";
import { type Claimed, claimReady } from "../job/claim.ts";
import { baseTip, codeDiffers, followBase } from "../queue/follow_base.ts";
import { checkBaseline, type Line, openLine } from "../queue/line.ts";
import { closeMilestone } from "./close_milestone.ts";
import { isInterruption } from "./interruptions.ts";
import { journalUnrecordedWork, repairedSituation } from "./lost_records.ts";
import { recoverDeadRuns } from "./recover.ts";
import type { Run } from "./run.ts";
import type { RunningJobs } from "./running_jobs.ts";
import { refuseUnreachableWork } from "./unreachable_work.ts";

/** Why no subtask was claimed just now. */
export type Pause = { kind: "halted" | "finished" | "stuck"; decision: Decision } | { kind: "max" | "budget" };

/** Finds and claims a line's next subtask, once the line is fit to build on. */
export class Picker {
  readonly #run: Run;
  readonly #jobs: RunningJobs;
  #line: Line | undefined;
  #fetched = { hito: "", at: 0 };
  #checkedBase: string | undefined;
  #progress = "";

  constructor(run: Run, jobs: RunningJobs) {
    this.#run = run;
    this.#jobs = jobs;
  }

  /** `isIdle` spares the remote while the line is only waiting. */
  async next(isIdle: boolean): Promise<Pause | { kind: "claimed"; line: Line; claimed: Claimed }> {
    const { usage, options, project } = this.#run;
    for (let maxAgeMs = isIdle ? REMOTE_POLL_MS : 0;; maxAgeMs = 0) {
      await recoverDeadRuns(this.#run);
      const decision = await this.#decide(maxAgeMs);
      const { kind, milestone, question } = decision;
      if (!milestone || !this.#line) return { kind: kind === "halted" ? kind : "finished", decision };
      if (usage.taken >= (options.max ?? Infinity)) return { kind: "max" };
      const [line, subtask] = [this.#line, this.#choose(milestone, decision)];
      if (!subtask) return { kind: "stuck", decision };
      if (this.#jobs.isOverBudget || (budgetLeft(line.settings, usage) ?? 1) <= 0) return { kind: "budget" };

      // Counted before the claim, or two lines could both take the last that --max allows.
      usage.taken++;
      // The base is followed after the choice, so that the line holds all the work that the choice counted on.
      const canClaim = await this.#followBase(line) && !this.#jobs.isStopped;
      const claimed = canClaim && await claimReady(line.host, { run: this.#run.id, question }, { milestone, subtask });
      if (claimed) return { kind: "claimed", line, claimed };
      usage.taken--;
      project.signal?.throwIfAborted();
      if (this.#jobs.error) throw this.#jobs.error;
    }
  }

  async #decide(maxAgeMs: number): Promise<Decision> {
    const { project, options, emit } = this.#run;
    const name = this.#jobs.line;
    const situation = await repairedSituation(this.#run, name, maxAgeMs);
    const closing = stopHalts(situation.gates.stops).length === 0 ? dueClosing(situation, name) : undefined;
    if (closing) {
      await this.#close(closing.slug);
      return this.#decide(0);
    }
    const decision = decide(situation, { line: name, milestone: options.milestone });
    refuseBroken(decision);
    const { milestone } = decision;
    if (!milestone) return decision;

    const line = this.#line ??= await this.#openLine();
    const progress = { hito: milestone.slug, ...progressOf(milestone.subtasks) };
    if (JSON.stringify(progress) !== this.#progress) emit({ type: "progress", line: name, ...progress });
    this.#progress = JSON.stringify(progress);
    const hasLostRecords = await this.#catchUp(line, { situation, milestone }, maxAgeMs);
    return hasLostRecords ? this.#decide(0) : confirmDecision(project, decision, line.branch.known);
  }

  async #close(hito: string): Promise<void> {
    const line = this.#line ??= await this.#openLine();
    const checkpoints = await this.#inTurn(line, (signal) => closeMilestone(line, hito, signal));
    this.#run.project.signal?.throwIfAborted();
    if (this.#jobs.error) throw this.#jobs.error;
    if (this.#jobs.landed.some((task) => task.hito === hito)) this.#jobs.checkpoints.push(...checkpoints ?? []);
  }

  /** Does something in the line's turn. Gives `undefined` when it is interrupted. */
  #inTurn<T>({ name, branch }: Line, action: (signal: AbortSignal) => Promise<T>): Promise<T | undefined> {
    return this.#run.interruptions.during(name, (signal) => branch.inTurn(() => action(signal), signal))
      .catch((error) => isInterruption(error) ? undefined : Promise.reject(error));
  }

  /** With one job, the file's order; with more, the subtask that the longest chain waits for. */
  #choose(milestone: Milestone, { survey, situation }: Decision): Subtask | undefined {
    const { size, skipped } = this.#jobs;
    const ready = survey.ready.filter((subtask) => !skipped.has(details(subtask).text));
    return size > 1 && ready.length > 1 ? headOfLongestChain(milestone, ready, situation.plan.find) : ready[0];
  }

  async #openLine(): Promise<Line> {
    const line = await openLine(this.#jobs.line, this.#run);
    chooseAgent(line.settings).locate?.();
    if (line.settings.sandbox) await requireSandbox();
    // The first worker's network starts while the untouched tip is checked.
    await warmUp(new Workspace(line.host, join(workspacesFolder(line.host.project), "build-1")), line.settings);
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

  /** Brings the base's new code into the line, and checks that. False when it was interrupted. */
  async #followBase(line: Line): Promise<boolean> {
    const base = await baseTip(line);
    const follow = async (signal: AbortSignal): Promise<true> => {
      const commit = await followBase(line, base);
      const failure = await checkBaseline(line, commit, signal);
      this.#jobs.isLineRed = failure !== undefined;
      if (failure) refuseRedLine(line, { commit, failure, isAllowed: this.#run.options.allowRed });
      return true;
    };
    const hasMoved = !this.#checkedBase || await codeDiffers(line, this.#checkedBase, base);
    if (hasMoved && !await this.#inTurn(line, follow)) return false;
    this.#checkedBase = base;
    return true;
  }
}

export function noteKeyVariables({ host: { secrets: { names }, project }, emit }: Run, line: string): void {
  if (names.length > 0 && !lineSettings(project.settings, line).sandbox) {
    emit({ type: "note", line, text: `the agent will see these key variables: ${names.join(", ")}` });
  }
}

function refuseRedLine(
  { name, base, branch, host, settings }: Line,
  { commit, failure, isAllowed }: { commit: string; failure: Failure; isAllowed?: boolean },
): void {
  const message = `${branch.name} is red before any change, at ${shortCommit(commit)}: ${failure.why}`;
  if (isAllowed) return host.project.warn(`${message}; going on because of --allow-red`);
  const advice = blamesSandbox(failure)
    ? "change those settings if that is the cause, and run this again"
    : `fix it on ${base.name}, or on ${branch.name} if the base alone is green, or correct \`verify\`, \`setup\` or \`services\` in .milestones/config.yml`;
  throw new OpsError(message, {
    output: lastLines(failure.output),
    "to go on": `${advice}\nif the first subtask is to fix it: ops autobuild ${name} --allow-red`,
    "if it is green by hand": settings.sandbox
      ? "it ran in the sandbox; see what a build is given: ops doctor --quick"
      : undefined,
  });
}
