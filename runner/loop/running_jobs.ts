import { chooseAgents } from "../../src/agents/choose_agent.ts";
import { trackTask } from "../../src/journal/tasks.ts";
import { summariseTask } from "../../src/line/line_report.ts";
import type { LineResult } from "../../src/logs/events.ts";
import { findClaimed } from "../../src/plan/find_milestone.ts";
import { fullId } from "../../src/plan/milestone.ts";
import { REMOTE_POLL_MS } from "../../src/store/store.ts";
import { Bell } from "../../src/system/sleep.ts";
import { errorMessage, OpsError } from "../../src/text/errors.ts";
import { stopServices } from "../../src/workspace/services.ts";
import type { Workspace } from "../../src/workspace/workspace.ts";
import { LEASE_LAPSED } from "../fleet/leases.ts";
import { buildSubtask } from "../job/attempt.ts";
import type { Claimed } from "../job/claim.ts";
import type { Job, JobResult } from "../job/job.ts";
import { settle } from "../job/settle.ts";
import { Seats, type Worker } from "../job/workers.ts";
import type { Line } from "../queue/line.ts";
import { Place } from "../queue/place.ts";
import { isInterruption } from "./interruptions.ts";
import { jobsOf, type Run } from "./run.ts";

const LAPSE_POLL_MS = 500;

/** The jobs of one line, and what became of them. */
export class RunningJobs {
  readonly line: string;
  /** One for each agent that the line may have at work. */
  readonly seats: Seats;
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
  readonly #run: Run;
  readonly #jobs = new Set<Promise<void>>();
  readonly #ended = new Bell();
  #checkJobs = 1;

  constructor(run: Run, line: string) {
    this.#run = run;
    this.line = line;
    this.seats = new Seats(() => jobsOf(run, line));
  }

  get busy(): number {
    return this.#jobs.size;
  }

  /** Building further ahead of the checks would only make conflicts, and each job has a worktree. */
  get isFull(): boolean {
    return this.busy >= this.seats.size + (this.seats.size > 1 ? Math.max(this.seats.size, 2 * this.#checkJobs) : 0);
  }

  get isStopped(): boolean {
    return Boolean(this.#run.project.signal?.aborted || this.error);
  }

  /** Builds a claimed subtask in the background, and frees the worker when that is settled. */
  start(line: Line, claimed: Claimed, worker: Worker): void {
    this.#checkJobs = line.checkJobs;
    const job = this.#work(line, claimed, worker).finally(() => {
      worker.free();
      this.#jobs.delete(job);
      this.#ended.ring();
    });
    this.#jobs.add(job);
  }

  /** Says whether a job ended within `limitMs`. */
  wait(limitMs: number): Promise<boolean> {
    return this.#ended.wait(limitMs, this.#run.project.signal);
  }

  async finish(): Promise<void> {
    await Promise.all(this.#jobs);
  }

  /** Stops the line. Its other jobs keep their work and release their claims. */
  fail(error: unknown, { letsJobsFinish = false } = {}): void {
    this.error ??= error;
    if (!letsJobsFinish) this.#run.interruptions.interrupt(this.line);
  }

  async #work(line: Line, claimed: Claimed, worker: Worker): Promise<void> {
    const { host, usage, worktrees, interruptions, emit } = this.#run;
    const { id: task, title } = summariseTask(claimed.subtask);
    const about = { line: line.name, task, token: claimed.claim.current.token };
    emit({ type: "claimed", ...about, key: claimed.claim.current.taskKey, title, worker: worker.number });
    const place = new Place(line, about);
    let workspace: Workspace | undefined;
    try {
      await interruptions.during(line.name, async (signal, end) => {
        const job: Job = {
          ...{ ...claimed, host, line, usage, signal, worker, place },
          get isPushed() {
            return line.branch.isPushed;
          },
          agents: chooseAgents(line.settings),
          record: trackTask(host.project, claimed.claim.current.taskKey),
          workspace: workspace = await worktrees.take(),
          emit: (event) => emit({ ...event, ...about }),
        };
        const result = await buildWhileLeased(job, end);
        // First, so that the next in the queue doesn't start on a line that has failed.
        if (result.kind === "error") this.fail(result.error);
        await Promise.all([place.leave().catch((error) => this.fail(error)), stopServices(job.workspace)]);
        host.traffic.delete(task);
        if (result.kind === "landed") this.landed.push({ ...summariseTask(job.subtask), commit: result.commit });
        await settle(job, result).finally(() => {
          const ref = job.record.current.keptRef;
          if (ref && !job.claim.current.workspace) this.kept.push({ task, ref });
        });
        this.#note(job, result);
      });
    } catch (error) {
      // It holds the only copy of the work.
      if (claimed.claim.current.workspace) workspace = undefined;
      // `settle` adds where the work is to the job's own error.
      if (this.error === (error as Error).cause) this.error = error;
      else if (this.error && this.error !== error) host.project.warn(errorMessage(error));
      this.fail(error);
    }
    if (workspace) worktrees.giveBack(workspace);
  }

  #note({ line, claim, subtask }: Job, result: JobResult): void {
    if (result.kind === "landed") {
      for (const file of result.checkpoints) this.#run.emit({ type: "checkpoint", line: line.name, file });
      this.checkpoints.push(...result.checkpoints);
    }
    if (result.kind === "claim-lost" && !result.why) {
      this.skipped.add(claim.current.text);
    }
    this.isOverBudget ||= result.kind === "over-budget";
    this.gaveUp ||= result.kind === "blocked" || result.kind === "exhausted";
    if (result.kind !== "exhausted" || line.health !== "red") return;
    const why = `${line.branch.name} is still red, and ${fullId(subtask)} ran out of attempts`;
    this.fail(
      new OpsError(why, {
        "to go on": `fix the checks on ${line.base.name}, then see: ops context --line ${line.name}`,
      }),
    );
  }
}

/** A machine that wakes up to find its claim lapsed ends its agent, whose work could never land. */
async function buildWhileLeased(job: Job, end: () => void): Promise<JobResult> {
  const { line: { leases }, host: { project }, claim } = job;
  const mayHaveLapsed = (): boolean => Boolean(leases?.mayHaveLost(claim.current.token));
  let hasLapsed = false;
  async function look(): Promise<void> {
    const { files } = await project.store.read({ maxAgeMs: REMOTE_POLL_MS, waits: false });
    hasLapsed = !findClaimed(files, claim.current);
    if (hasLapsed) end();
  }
  const timer = leases && setInterval(() => !hasLapsed && mayHaveLapsed() && look().catch(() => {}), LAPSE_POLL_MS);
  const result = await buildSubtask(job)
    .catch((error): JobResult => isInterruption(error) ? { kind: "interrupted" } : { kind: "error", error })
    .finally(() => clearInterval(timer));
  const isLost = result.kind === "claim-lost"
    ? !result.why && mayHaveLapsed()
    : result.kind === "interrupted" && hasLapsed;
  return isLost ? { kind: "claim-lost", why: LEASE_LAPSED } : result;
}
