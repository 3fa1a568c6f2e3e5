import { hasSucceeded, type ProcessExit } from "../system/child.ts";
import type { AgentPhase, AgentRequest, AgentResult, AgentStatus, Session, Tokens } from "./agent.ts";
import { readLastMessage } from "./last_message.ts";

/** An error that the CLI itself reported. What the model or a tool printed never counts as one. */
export interface CliError {
  text: string;
  httpStatus?: number;
  /** When the CLI says outright what kind it is. */
  status?: AgentStatus;
}

/** What a CLI has told so far. */
export interface CliReport {
  phase: AgentPhase;
  sessionId?: string;
  message: string;
  isFinished?: boolean;
  /** Completes "the agent …" when something stopped its turn. Then no status counts. */
  cutShort?: string;
  /** It has said all that matters, so how its process ends doesn't. */
  isOver?: boolean;
  /** A tool or a subagent is at work, of which it prints nothing. */
  isInTool?: boolean;
  /** The conversations of its subagents, when what they spend isn't in its own totals. */
  subagents?: Set<string>;
  error?: CliError;
  /** It would wait or loop for ever, so it has to be ended. */
  isStuck?: boolean;
  resetsAt?: number;
  costUsd?: number;
  tokens?: Tokens;
  stderr: string;
}

/** Each completes "the agent …", for a reason to stop as the Agent Client Protocol names it. */
export const CUT_SHORT = {
  max_tokens: "stopped at its model's token limit",
  max_turn_requests: "stopped at a loop or at its limit of turns",
  refusal: "was refused by its model",
  cancelled: "cancelled its turn",
};

const OVERFLOW =
  /prompt is too long|ran out of room|context.?(window|length|overflow)|exceeds the maximum number of tokens/i;
/** Waiting won't fill an empty account, whatever status comes with it. */
const UNPAID =
  /credit balance|insufficient.quota|quota exceeded\. check your plan|out of credits|spend cap|plan, upgrade to plus/i;
const BY_STATUS: Record<number, AgentStatus> = {
  401: "unusable",
  402: "unusable",
  403: "unusable",
  404: "unusable",
  408: "outage",
  413: "overflow",
  429: "limited",
};
const BY_WORDS: [AgentStatus, RegExp][] = [
  ["limited", /(usage|rate).limit|hit your .*limit|quota|too many requests|resource.exhausted/i],
  ["unusable", /api.?key|unauthori[sz]ed|authenticat|not logged in|\/login|(log|sign).?in again/i],
  ["unusable", /model.{0,80}not.?(found|exist|supported)|missing environment variable/i],
  ["outage", /overloaded|high demand|at capacity|unavailable|internal (server )?error/i],
  ["outage", /connect|fetch failed|network|timed? ?out|ECONN|ENOTFOUND|EAI_AGAIN/i],
];

export function kindOfError({ text, httpStatus, status }: CliError): AgentStatus {
  if (status) return status;
  if (OVERFLOW.test(text)) return "overflow";
  if (UNPAID.test(text)) return "unusable";
  // Codex words it as a lost connection.
  if (text.includes("content_filter")) return "failed";
  const code = httpStatus ?? Number(/\b(?:status|code)\W{1,4}([45]\d\d)\b/i.exec(text)?.[1]);
  if (code >= 500) return "outage";
  return BY_STATUS[code] ?? BY_WORDS.find(([, words]) => words.test(text))?.[0] ?? "failed";
}

/** How a call went, from all that its CLI told and how the process ended. */
export function conclude(
  report: CliReport,
  { request, exit, hasRunningTotals }: { request: AgentRequest; exit: ProcessExit; hasRunningTotals: boolean },
): AgentResult {
  const earlier = request.session;
  const { sessionId: id, costUsd = earlier?.costUsd, tokens = earlier?.tokens } = report;
  const known = {
    ...spentSince(hasRunningTotals ? earlier : undefined, report),
    resetsAt: report.resetsAt,
    session: id === undefined ? undefined : { id, costUsd, tokens },
  };
  const text = report.error?.text || report.stderr.trim() || report.message;
  if (exit.kind === "unstartable") return { status: "unusable", text: exit.cause };
  // One that falls silent after its turn is waiting for a command that it left running.
  if (report.isFinished && (hasSucceeded(exit) || report.isOver || exit.kind === "idle")) {
    const said = readTurn(report);
    return {
      ...known,
      ...said,
      session: known.session && { ...known.session, wasUnreported: said.status === "unreported" },
    };
  }
  const status = report.error ? kindOfError(report.error) : "failed";
  if (status === "forgotten") return { status, text };
  // It gave up before any conversation, so over its arguments, its settings or its login.
  if (status === "failed" && id === undefined && exit.kind === "exited") {
    return { status: earlier ? "forgotten" : "unusable", text };
  }
  return { ...known, status, text, session: known.session ?? earlier };
}

/** What a turn that has finished says. */
export function readTurn({ message, phase, cutShort }: CliReport): AgentResult {
  const said = readLastMessage(message, phase);
  return cutShort ? { status: "unreported", text: said.text, how: cutShort } : said;
}

export function addTokens(total: Tokens | undefined, { input, output }: Tokens): Tokens {
  return { input: (total?.input ?? 0) + input, output: (total?.output ?? 0) + output };
}

function spentSince(
  earlier: Session | undefined,
  { costUsd, tokens }: CliReport,
): Pick<AgentResult, "costUsd" | "tokens"> {
  // A total that went down has started again.
  const since = (now: number, before = 0): number => now >= before ? now - before : now;
  return {
    costUsd: costUsd === undefined ? undefined : since(costUsd, earlier?.costUsd),
    tokens: tokens &&
      { input: since(tokens.input, earlier?.tokens?.input), output: since(tokens.output, earlier?.tokens?.output) },
  };
}
