import { join } from "node:path";
import type { AgentReport } from "../../src/agents/agent.ts";
import type { Tracked } from "../../src/journal/records.ts";
import type { ClaimRecord } from "../../src/journal/runs.ts";
import type { TaskRecord } from "../../src/journal/tasks.ts";
import type { FindMilestone } from "../../src/plan/dependencies.ts";
import { details } from "../../src/plan/details.ts";
import { fullId, type Milestone, type Subtask } from "../../src/plan/milestone.ts";
import type { Failure } from "../../src/text/failure.ts";
import { contextIn, type WorkspaceContext } from "../../src/workspace/execute.ts";
import type { Host } from "../../src/workspace/host.ts";
import type { Workspace } from "../../src/workspace/workspace.ts";
import type { LandingResult, Submission } from "../queue/land.ts";
import type { Place } from "../queue/place.ts";
import type { Ask, Asker, OpenConversation } from "./ask_agent.ts";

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
  readonly find: FindMilestone;
}

/** One claimed subtask, from its claim until it lands or is released. What changes meanwhile is in `Attempt`. */
export interface Job extends JournaledJob, Briefing, Asker {
  readonly record: Tracked<TaskRecord>;
  readonly place: Place;
  readonly workspace: Workspace;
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
  readonly conversation?: OpenConversation;
  /** What its agent last said of the work. */
  readonly report?: AgentReport;
  /** Why the one before it failed. */
  readonly failure?: Failure;
}

/** How a job ended. */
export type JobResult =
  | LandingResult
  /** The agent needs a person, or the attempts ran out. */
  | { kind: "blocked"; question: string }
  | { kind: "exhausted" }
  | { kind: "split"; texts: string[] }
  | { kind: "over-budget" }
  | { kind: "error"; error: unknown };

/** Where an attempt's commands run: by default, in the job's own worktree. */
export function contextOf(job: Job, attempt: number, workspace = job.workspace): WorkspaceContext {
  return contextIn(workspace, { ...purposeOf(job, attempt), line: job.line.name, signal: job.signal });
}

/** The last try at a simple subtask is worth the better model. */
export function askIn(
  job: Job,
  attempt: number,
  workspace?: Workspace,
): Pick<Ask, "attempt" | "complexity" | "context"> {
  const isLastRetry = attempt > 1 && attempt >= job.line.settings.attempts;
  const { complexity = "complejo" } = details(job.subtask);
  return { attempt, complexity: isLastRetry ? "complejo" : complexity, context: contextOf(job, attempt, workspace) };
}

export function purposeOf({ line, claim, subtask }: Job, attempt: number): Submission["purpose"] {
  return { task: fullId(subtask), attempt, logFile: join(line.logFolder, `${claim.current.token}.log`) };
}
