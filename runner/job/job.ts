import { join } from "node:path";
import type { Agent, Session } from "../../src/agents/agent.ts";
import type { Tracked } from "../../src/journal/records.ts";
import type { ClaimRecord } from "../../src/journal/runs.ts";
import type { TaskRecord } from "../../src/journal/tasks.ts";
import type { TaskEventBody } from "../../src/logs/events.ts";
import { fullId, type Milestone, type Subtask } from "../../src/plan/milestone.ts";
import type { Failure } from "../../src/text/failure.ts";
import type { Cost } from "../../src/text/format.ts";
import { contextIn, type WorkspaceContext } from "../../src/workspace/execute.ts";
import type { Host } from "../../src/workspace/host.ts";
import type { Workspace } from "../../src/workspace/workspace.ts";
import type { LandingResult } from "../queue/land.ts";
import type { Line } from "../queue/line.ts";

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
  spent: Cost;
  /** When each agent's usage limit resets, in epoch milliseconds. */
  limitedUntil: Map<string, number>;
}

/** One claimed subtask, from its claim until it lands or is released. What changes meanwhile is in `Attempt`. */
export interface Job extends JournaledJob, Briefing {
  readonly line: Line;
  /** Whether the checks failed on the untouched tip, which `--allow-red` lets pass. */
  readonly isLineRed: boolean;
  readonly agent: Agent;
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
  const logFile = join(job.line.logFolder, `${job.claim.current.token}.log`);
  return contextIn(workspace, { line: job.line.name, task: fullId(job.subtask), attempt, logFile, signal: job.signal });
}
