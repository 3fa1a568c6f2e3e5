import type { WorkspaceContext } from "../workspace/execute.ts";

/** A `review` and an `audit` judge a change, and give a verdict. `validate` tries a milestone against its criteria. */
export type AgentPhase = "plan" | "build" | "review" | "audit" | "validate";

/** Whether the call may write and run commands. All others only read. */
export function mayAct(phase: AgentPhase): boolean {
  return phase === "build" || phase === "validate";
}

export function isJudging(phase: AgentPhase): boolean {
  return phase === "review" || phase === "audit";
}

/** What an agent is asked to do, and where. */
export interface AgentRequest {
  phase: AgentPhase;
  prompt: string;
  model?: string;
  /** What is left of the run's budget, for an agent that takes a cap. */
  budgetUsd?: number;
  /** The conversation to go on with, from an earlier result. */
  session?: Session;
  /** The worktree's `temp` is the call's own, and empty. */
  context: WorkspaceContext;
  /** Gets what the agent is doing, when that can be told. */
  onActivity?(text: string): void;
}

/** A conversation that can be resumed, with its totals so far, since some CLIs report running totals. */
export interface Session {
  id: string;
  costUsd?: number;
  tokens?: Tokens;
  /** Its last turn ended with no report. */
  wasUnreported?: boolean;
}

/** The tokens that an agent says it used. */
export interface Tokens {
  /** Those read from a cache count too. */
  input: number;
  /** What the model wrote. */
  output: number;
}

/** How a call to an agent ended. */
export type AgentStatus =
  /** It finished. From a judge: the change passes. */
  | "done"
  /** It says that the work already exists. */
  | "satisfied"
  /** It asks for the subtask to be replaced by `subtasks`. */
  | "split"
  /** Its turn ended with no status or verdict, perhaps half way. `how` has the reason, when the CLI gave one. */
  | "unreported"
  /** It needs a person, and `text` is its question. From a judge: the findings. */
  | "blocked"
  /** A usage limit, until `resetsAt` when that is known. */
  | "limited"
  /** The model's service is down for now. */
  | "outage"
  /** A bad key or a missing CLI: no subtask is to blame. */
  | "unusable"
  /** The CLI no longer has the conversation that it was to resume. */
  | "forgotten"
  /** The conversation outgrew the model's context. */
  | "overflow"
  /** It reached the cap in `budgetUsd`. */
  | "over-budget"
  /** Any other failure, a time limit included. */
  | "failed"
  /** The run was stopped. */
  | "aborted";

/** What an agent says beside its status. */
export interface AgentReport {
  summary?: string;
  followUps?: string[];
  subtasks?: string[];
  criteria?: { n: number; met: boolean; evidence: string }[];
}

export interface AgentResult {
  report?: AgentReport;
  status: AgentStatus;
  /** Its last message, its plan, or the cause of a failure. */
  text: string;
  /** Completes "the agent …" for a failure, when there is more to say than "failed". */
  how?: string;
  /** Epoch seconds. */
  resetsAt?: number;
  /** Of this call alone. Absent means unknown, never zero. */
  costUsd?: number;
  tokens?: Tokens;
  session?: Session;
}

/** A call that the service turned away cost nothing, whatever it failed to report. */
export function wasFree({ status, costUsd }: Pick<AgentResult, "status" | "costUsd">): boolean {
  return costUsd === undefined && ["limited", "outage", "unusable", "forgotten"].includes(status);
}

export interface Agent {
  name: string;
  /** The command that installs its program, where that is known. */
  install?: string;
  /** Finds the CLI's program, and throws with the install command when there is none. Gives it if it has `--version`. */
  locate?(): string | undefined;
  /** How the prompt tells this agent to report `blocked`, `satisfied` or a review's verdict. */
  reporting(phase: AgentPhase): string;
  /** And how to ask for a split. */
  splitting: string;
  /** One turn, however it is carried. Use it through `callAgent`. */
  call(request: AgentRequest): Promise<AgentResult>;
}
