import { join } from "node:path";
import type { Agent, Session } from "../../src/agents/agent.ts";
import type { Tracked } from "../../src/journal/records.ts";
import type { ClaimRecord } from "../../src/journal/runs.ts";
import type { TaskRecord } from "../../src/journal/tasks.ts";
import type { TaskEventBody } from "../../src/logs/events.ts";
import { fullId, type Milestone, type Subtask } from "../../src/plan/milestone.ts";
import type { Failure } from "../../src/text/failure.ts";
import { contextIn, type WorkspaceContext } from "../../src/workspace/execute.ts";
import type { Host } from "../../src/workspace/host.ts";
import type { Workspace } from "../../src/workspace/workspace.ts";
import type { LandingResult, Submission } from "../queue/land.ts";
import type { Line } from "../queue/line.ts";
import type { Place } from "../queue/place.ts";
import type { Budget } from "./budget.ts";
import type { Worker } from "./workers.ts";

/** What the journal holds of a claimed subtask: enough to keep its work and settle it, even for another run. */
export interface JournaledJob {
  readonly host: Host;
  readonly claim: Tracked<ClaimRecord>;
  readonly record: Tracked<TaskRecord>;
  /** Whether its kept work is shared with other machines. */
  readonly isPushed: boolean;
}

/** A subtask as it read when it was claimed, with its plan file and the resolved human actions that name it. */
export interface Briefing {
  readonly milestone: Milestone;
  readonly subtask: Subtask;
  readonly plan: string | undefined;
  readonly answers: readonly string[];
}

/** What a run has used up. Its lines and jobs share one. */
export interface Usage {
  /** How many subtasks it has claimed. */
  taken: number;
  budget: Budget;
  /** When each agent's usage limit resets, in epoch milliseconds. */
  limitedUntil: Map<string, number>;
}

/** One claimed subtask, from its claim until it lands or is released. What changes meanwhile is in `Attempt`. */
export interface Job extends JournaledJob, Briefing {
  readonly line: Line;
  /** Both stay as they were at the claim, since a conversation can't change them. */
  readonly agent: Agent;
  readonly model: string | undefined;
  readonly worker: Worker;
  /** Its place in the line's queue, when it has one. */
  readonly place: Place;
  readonly usage: Usage;
  readonly workspace: Workspace;
  readonly signal: AbortSignal;
  emit(event: TaskEventBody): void;
}

/** What one attempt starts from. */
export interface Attempt {
  readonly number: number;
  /** The line's commit that the work in the worktree is on top of. */
  readonly parent: string;
  /** Whether the worktree began with work that an earlier claim kept. */
  readonly isResumed: boolean;
  /** The files that hold both sides of a conflict. */
  readonly conflicts: readonly string[];
  /** How often other work has landed first and conflicted with it, and what that was, if it is why the agent is asked again. */
  readonly losses: number;
  readonly lostTo?: Failure;
  /** Protected paths to put back first. */
  readonly undo: readonly string[];
  readonly plan?: string;
  readonly session?: Session;
  /** Why the one before it failed. */
  readonly failure?: Failure;
}

/** How a job ended. */
export type JobResult =
  | LandingResult
  /** The agent needs a person, or the attempts ran out. */
  | { kind: "blocked"; question: string }
  | { kind: "exhausted" }
  | { kind: "over-budget" }
  | { kind: "error"; error: unknown };

/** Where an attempt's commands run: by default, in the job's own worktree. */
export function contextOf(job: Job, attempt: number, workspace = job.workspace): WorkspaceContext {
  return contextIn(workspace, { ...purposeOf(job, attempt), line: job.line.name, signal: job.signal });
}

export function purposeOf({ line, claim, subtask }: Job, attempt: number): Submission["purpose"] {
  return { task: fullId(subtask), attempt, logFile: join(line.logFolder, `${claim.current.token}.log`) };
}
