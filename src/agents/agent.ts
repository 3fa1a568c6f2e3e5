import type { Environment, ProcessExit } from "../system/child.ts";

/** `plan` and `review` calls only read. */
export type AgentPhase = "plan" | "build" | "review";

/** What one agent process is asked to do. */
export interface AgentRequest {
  phase: AgentPhase;
  prompt: string;
  model?: string;
  /** What is left of the run's budget, for an agent that takes a cap. */
  budgetUsd?: number;
  /** The conversation to go on with, from an earlier result. */
  session?: Session;
}

/** A conversation that can be resumed, with its totals so far, since some CLIs report running totals. */
export interface Session {
  id: string;
  costUsd?: number;
  tokens?: Tokens;
}

export interface Tokens {
  input: number;
  output: number;
}

export type AgentStatus =
  /** It finished. In a review: the change passes. */
  | "done"
  /** It says that the work already exists. */
  | "satisfied"
  /** It needs a person, and `text` is its question. In a review: the findings. */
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

export interface AgentResult {
  status: AgentStatus;
  /** Its last message, its plan, or the cause of a failure. */
  text: string;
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

/** Where a call runs. */
export interface AgentPlace {
  cwd: string;
  /** A private folder that is emptied before each call. */
  temp: string;
  env: Environment;
  isConfined: boolean;
}

/** One process of an agent: how to start it, and how to read what it prints. */
export interface AgentProcess {
  argv: string[];
  env?: Environment;
  /** Takes whole lines of output, and says what the agent is doing if they tell. `stop` ends a CLI that won't. */
  read(lines: string, stream: "stdout" | "stderr", stop: () => void): string | undefined;
  /** `tail` is the end of all that it printed. */
  result(exit: ProcessExit, tail: string): AgentResult;
}

/** A folder where a CLI keeps its settings beside its conversations. In the sandbox, all else in it is read-only. */
export interface AgentFolder {
  path: string;
  /** The names that the CLI writes as it works. A confined call gets its own, which no other use of the CLI reads. */
  state: RegExp;
  /** The files that it rewrites when it renews a login. */
  logins: string[];
}

export interface Agent {
  name: string;
  /** Finds the CLI's program, and throws with the install command when there is none. */
  locate?(): string;
  folders?(env: Environment): AgentFolder[];
  /** How the prompt tells this agent to report `blocked`, `satisfied` or a review's verdict. */
  reporting(phase: AgentPhase): string;
  start(request: AgentRequest, place: AgentPlace): AgentProcess;
}
