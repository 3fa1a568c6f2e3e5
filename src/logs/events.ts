import type { AgentPhase, AgentStatus, Tokens } from "../agents/agent.ts";
import type { Queued } from "../journal/queues.ts";
import type { LineReport, TaskSummary } from "../line/line_report.ts";
import type { ErrorDetails } from "../text/errors.ts";
import type { Cost } from "../text/format.ts";

/** A stage on a subtask's way from its claim to its landing. */
export type JobStep = AgentPhase | "prepare" | "fix" | "queue" | "verify" | "retest" | "control" | "pause" | "land";

/** The step at which an attempt failed. */
export type FailureCause = "agent" | "guard" | "no change" | "review" | "audit" | "checks" | "conflict";

/** Why a line's run ended. */
export type LineEnding =
  | "finished"
  /** It landed a milestone's last subtask and wrote the checkpoint. */
  | "checkpoint"
  | "max"
  | "dry-run"
  | "halted"
  /** Work is left that it can't start. */
  | "stuck"
  | "budget"
  | "failed"
  | "interrupted";

/** What a run did on one line. */
export interface LineResult {
  /** The line's name. */
  line: string;
  /** Why it went no further. */
  ending: LineEnding;
  /** What `ops autobuild` would exit with for this line alone. */
  exitCode: number;
  /** The subtasks that this run landed, each with its commit. */
  landed: (TaskSummary & { commit: string })[];
  /** Work that didn't land, and the ref that holds it. */
  kept: { task: string; ref: string }[];
  /** The closed milestones that wait for approval, when it has come to its end. */
  toAccept?: string[];
  /** Why the closing checks of its milestone stayed red. */
  closingFailure?: string;
  /** The line as the run left it; absent when it couldn't be read. */
  report?: LineReport;
  /** The whole message, when an error ended it. */
  error?: string;
  /** That message without its details. */
  summary?: string;
  /** The labelled lines under that message. */
  details?: ErrorDetails;
}

/** What a run did on all its lines. */
export interface RunResult {
  /** Its id, as `readLogs` takes it. */
  run: string;
  /** The most urgent of its lines' codes, or 130 or 143 when it was aborted. */
  exitCode: number;
  /** One for each line that it was to work. */
  lines: LineResult[];
  /** Of all its agent calls. */
  cost: Cost;
  /** From start to end, however many workers there were. */
  durationMs: number;
}

/** What every event about one claim has. */
export interface OfTask {
  /** The line that it is built for. */
  line: string;
  /** The subtask's full id when it was claimed. */
  task: string;
  /** Names the claim and its log. */
  token: string;
}

/** An event without its time. */
export type EventBody =
  | { type: "run-started"; run: string; lines: string[]; jobs: number }
  | { type: "note" | "warning"; line?: string; text: string }
  | { type: "progress"; line: string; hito: string; built: number; total: number }
  /** What a dry run would build, in order, and how. */
  | { type: "planned"; line: string; tasks: TaskSummary[]; agent: string; checks: string[]; base: string }
  | { type: "baseline"; line: string; commit: string; state: "started" | "green" | "red" }
  /** A milestone's own checks run again as it closes. `fix` names the subtasks that what fell short became. */
  | { type: "closing"; line: string; hito: string; state: "started" | "green" | "red"; why?: string; fix?: string }
  /** What waits to land, in order, whichever process it belongs to. It is empty when there are fewer than two. */
  | { type: "queue"; line: string; entries: Queued[] }
  /** A check failed, and then passed on the same tree. */
  | { type: "flake"; line: string; task?: string; why: string; output: string }
  /** The untouched tip has turned red, and is tried again at `until`. */
  | { type: "outage"; line: string; state: "started" | "lasts"; why: string; output: string; until: string }
  | { type: "outage"; line: string; state: "over" }
  /** The remote doesn't answer, and all that needs it waits. Agents and checks go on. */
  | { type: "remote"; state: "down"; why: string }
  | { type: "remote"; state: "back" }
  /** Under `--watch`, the line has nothing to do for now. */
  | { type: "watching"; line: string; report: LineReport }
  /** `key` names the subtask whatever its number. */
  | OfTask & { type: "claimed"; key: string; title: string; worker: number }
  /** A milestone is tried against its criteria. Its `task` is `<milestone>/acceptance`, and it ends with `validated`. */
  | OfTask & { type: "validating"; title: string; worker: number }
  | OfTask & { type: "validated"; why: string }
  | OfTask & { type: "phase"; phase: JobStep; attempt: number }
  | OfTask & { type: "activity"; text: string }
  | OfTask & {
    type: "agent-finished";
    phase: AgentPhase;
    /** The model that was asked for, or else the agent. */
    model: string;
    status: AgentStatus;
    durationMs: number;
    costUsd?: number;
    tokens?: Tokens;
  }
  | OfTask & { type: "check-finished"; command: string; code: number; durationMs: number }
  | OfTask & {
    type: "attempt-failed";
    attempt: number;
    attempts: number;
    cause: FailureCause;
    why: string;
    output: string;
  }
  /** It goes back to its agent at no cost in attempts. */
  | OfTask & { type: "conflict"; why: string; keepsPlace: boolean }
  | OfTask & { type: "waiting"; why: string; until: string }
  | OfTask & { type: "landed"; title: string; commit: string; isSatisfied: boolean; attempts: number; cost: Cost }
  /** The claim ended and nothing landed. `file` is the human action, if one was written, and `parts` what replaces it. */
  | OfTask & { type: "released"; why: string; ref?: string; file?: string; parts?: string[] }
  | { type: "checkpoint"; line: string; file: string }
  | LineResult & { type: "line-finished" }
  | RunResult & { type: "run-finished" };

/** What a run says of itself. The screen, the log and the board only read these. */
export type RunEvent = EventBody & { time: string };

type WithoutTask<Body> = Body extends OfTask ? Omit<Body, keyof OfTask> : never;

export type TaskEventBody = WithoutTask<EventBody>;
