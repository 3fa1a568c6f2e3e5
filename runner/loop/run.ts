import type { Agent, Session } from "../../src/agents/agent.ts";
import type { Identity } from "../../src/git/identity.ts";
import type { ObjectReader } from "../../src/git/object_reader.ts";
import type { Repository } from "../../src/git/repository.ts";
import type { Base } from "../../src/history/base.ts";
import type { ClaimRecord } from "../../src/journal/runs.ts";
import type { TaskRecord } from "../../src/journal/tasks.ts";
import type { EventBody, LineResult, RunEvent, TaskEventBody } from "../../src/logs/events.ts";
import type { Milestone, Subtask } from "../../src/plan/milestone.ts";
import type { Project } from "../../src/project/project.ts";
import type { LineSettings } from "../../src/settings/line_settings.ts";
import type { Environment } from "../../src/system/child.ts";
import type { ShellPool } from "../../src/system/shell_pool.ts";
import type { Cost } from "../../src/text/format.ts";
import type { Borrowed } from "../../src/workspace/own_repository.ts";
import type { Secrets } from "../../src/workspace/secrets.ts";
import type { Workspace } from "../../src/workspace/workspace.ts";
import type { LineBranch } from "../queue/line_branch.ts";
import type { Interruptions } from "./interruptions.ts";
import type { WorkspacePool } from "./workers.ts";

export interface AutobuildOptions {
  line?: string;
  /** Every line, sharing one pool of workers. */
  all?: boolean;
  milestone?: string;
  jobs?: number;
  /** Takes at most this many subtasks. */
  max?: number;
  watch?: boolean;
  allowRed?: boolean;
  dryRun?: boolean;
  /** Aborting ends the agents, keeps their work and releases their claims. The reason `SIGTERM` gives 143, not 130. */
  signal?: AbortSignal;
  onEvent?(event: RunEvent): void;
}

/** What it takes to run commands in worktrees. A run has one, and so does a command that checks a tree once. */
export interface Host {
  project: Project & { repository: Repository };
  identity: Identity;
  objects: ObjectReader;
  shells: ShellPool;
  /** What agents and checks inherit. */
  env: Environment;
  secrets: Secrets;
  borrowed(): Promise<Borrowed>;
  close(): void;
}

/** One `ops autobuild`. */
export interface Run extends Host {
  id: string;
  options: AutobuildOptions;
  logFolder: string;
  settingsText: string | undefined;
  pool: WorkspacePool;
  interruptions: Interruptions;
  /** How many subtasks it has claimed. */
  taken: number;
  spent: Cost;
  /** When each agent's usage limit resets, in epoch milliseconds. */
  limitedUntil: Map<string, number>;
  emit(event: EventBody): void;
  /** Warns once, however often it is called with the same text. */
  warn(text: string): void;
}

/** One line, within a run. */
export interface Line {
  run: Run;
  name: string;
  settings: LineSettings;
  agent: Agent;
  base: Base;
  branch: LineBranch;
  /** Whether the checks failed on the untouched tip, which `--allow-red` lets pass. */
  isRed: boolean;
  result: Pick<LineResult, "landed" | "kept">;
}

/** One claimed subtask, from its claim until it lands or is released. */
export interface Job {
  line: Line;
  /** As they read when the claim was made. */
  milestone: Milestone;
  subtask: Subtask;
  claim: ClaimRecord;
  record: TaskRecord;
  /** The subtask's plan file, and the resolved human actions that name it. */
  plan: string | undefined;
  answers: string[];
  workspace: Workspace;
  /** The line's commit that the work in the worktree is on top of. */
  parent: string;
  /** The files that were handed to the agent with both sides of a conflict. */
  conflicts: string[];
  /** Protected paths to put back before the next attempt. */
  undo?: string[];
  session?: Session;
  signal: AbortSignal;
  emit(event: TaskEventBody): void;
}

/** Why an attempt failed: a sentence, and the output that shows it. */
export interface Failure {
  kind: "failed";
  why: string;
  output: string;
}

export function failure(why: string, output = ""): Failure {
  return { kind: "failed", why, output };
}

/** How a job ended. */
export type JobResult =
  | { kind: "landed"; checkpoints: string[] }
  /** The agent needs a person, or the attempts ran out. */
  | { kind: "blocked"; question: string }
  | { kind: "exhausted" }
  /** A person cancelled or released the subtask meanwhile. */
  | { kind: "claim-lost" }
  | { kind: "over-budget" }
  | { kind: "interrupted" }
  | { kind: "error"; error: unknown };
