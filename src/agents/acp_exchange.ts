import type { Writable } from "node:stream";
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { sleep } from "../system/sleep.ts";
import { VERSION } from "../system/version.ts";
import { errorMessage } from "../text/errors.ts";
import type * as sdkModule from "./acp_sdk.ts";
import { type AgentPhase, type AgentRequest, type AgentStatus, mayAct } from "./agent.ts";
import { type Cli, describeTool, MESSAGE_LIMIT } from "./cli_agent.ts";
import { addTokens, type CliError, type CliReport, CUT_SHORT, kindOfError, readTurn } from "./conclude.ts";
import { REPORTING } from "./last_message.ts";
import { reminder } from "./reminder.ts";

/** What the protocol leaves out about one program. The arguments of its `command` aren't used. */
export interface AcpProfile extends Omit<Cli, "hasRunningTotals" | "readEvent"> {
  acpArgs?: string[];
  /** Whether a piece of its message is the program's own remark. */
  isNote?(chunk: string): boolean;
  /** The error that the last piece of its message stands for. */
  errorIn?(chunk: string): CliError | undefined;
}

/** One call's messages with an agent's process. */
export interface AcpExchange {
  talk(stdin: Writable, cwd: string, report: CliReport): Promise<void>;
  receive(message: unknown): undefined;
  /** Once the process has ended. */
  close(): Promise<void>;
  cannotResume(): boolean;
}

const READING: unknown[] = ["read", "search", "think"] satisfies acp.ToolKind[];
const BY_CODE: Record<number, AgentStatus> = { [-32000]: "unusable", [-32003]: "limited", [-32004]: "outage" };

export function openExchange(sdk: typeof sdkModule, request: AgentRequest, profile: AcpProfile): AcpExchange {
  const { phase, session } = request;
  let incoming: ReadableStreamDefaultController<acp.AnyMessage> | undefined;
  const readable = new ReadableStream<acp.AnyMessage>({
    start: (controller) => void (incoming = controller),
    cancel: () => incoming = undefined,
  });
  /** The tool calls that haven't ended. */
  const tools = new Map<string, acp.ToolKind | undefined>();
  let talking: Promise<void> | undefined;
  let [lastChunk, cannotResume] = ["", false];

  function note({ sessionId, update }: acp.SessionNotification, report: CliReport): void {
    // Neither a subagent's, nor the history that comes with a conversation being loaded.
    if (sessionId !== report.sessionId) return;
    switch (update.sessionUpdate) {
      case "agent_message_chunk":
        if (update.content.type !== "text" || profile.isNote?.(update.content.text)) return;
        lastChunk = update.content.text;
        report.message = (report.message + lastChunk).slice(-MESSAGE_LIMIT);
        return;
      case "tool_call":
      case "tool_call_update":
        if (update.sessionUpdate === "tool_call") {
          // What it said before a tool call isn't its last message.
          report.message = lastChunk = "";
          tools.set(update.toolCallId, update.kind);
          request.onActivity?.(describeTool(update.title, { ...update.rawInput as object, description: undefined }));
        }
        if (update.status === "completed" || update.status === "failed") tools.delete(update.toolCallId);
        report.isInTool = tools.size > 0;
        return;
      case "usage_update":
        // A cost of 0 is that of a model with no known price.
        if (update.cost?.currency === "USD" && update.cost.amount > 0) report.costUsd = update.cost.amount;
    }
  }

  async function open(agent: acp.ClientContext, cwd: string): Promise<string> {
    const { agentCapabilities: offers } = await agent.request("initialize", {
      protocolVersion: sdk.PROTOCOL_VERSION,
      clientCapabilities: {},
      clientInfo: { name: "autobuild", version: VERSION },
    });
    const resuming = offers?.sessionCapabilities?.resume ? "session/resume" : offers?.loadSession && "session/load";
    cannotResume = !resuming;
    const place = { cwd, mcpServers: [] };
    const opened: acp.NewSessionResponse = session && resuming
      ? { ...await agent.request<object>(resuming, { ...place, sessionId: session.id }), sessionId: session.id }
      : await agent.request("session/new", place);
    await chooseModel(agent, opened, request);
    await handled();
    return opened.sessionId;
  }

  async function prompt(agent: acp.ClientContext, text: string, report: CliReport): Promise<void> {
    Object.assign(report, { message: lastChunk = "", isFinished: false });
    const { stopReason, usage } = await agent.request("session/prompt", {
      sessionId: report.sessionId ?? "",
      prompt: [{ type: "text", text }],
    });
    await handled();
    if (usage) {
      // Agents count tokens by the turn, and cost by the conversation.
      const input = Math.max(
        usage.inputTokens,
        usage.totalTokens - usage.outputTokens - (usage.thoughtTokens ?? 0) || 0,
      );
      report.tokens = addTokens(report.tokens ?? session?.tokens, { input, output: usage.outputTokens });
    }
    report.cutShort = stopReason === "end_turn" ? undefined : CUT_SHORT[stopReason] ?? `stopped (${stopReason})`;
    if (readTurn(report).status === "unreported") report.error = profile.errorIn?.(lastChunk);
    report.isFinished = !report.error;
  }

  async function converse(agent: acp.ClientContext, cwd: string, report: CliReport): Promise<void> {
    report.sessionId = await open(agent, cwd);
    await prompt(agent, request.prompt, report);
    const said = readTurn(report);
    if (!cannotResume || !report.isFinished || said.status !== "unreported") return;
    // No later call could ask it.
    const first = report.message;
    await prompt(agent, reminder(said, REPORTING[phase]), report);
    if (readTurn(report).text === "") report.message = `${first}\n${report.message}`;
  }

  return {
    talk(stdin, cwd, report) {
      const writable = new WritableStream({ write: (message) => void stdin.write(`${JSON.stringify(message)}\n`) });
      return talking = sdk.client({ name: "autobuild" })
        .onNotification("session/update", ({ params }) => note(params, report))
        .onRequest("session/request_permission", ({ params: { toolCall, options } }) => ({
          outcome: decide(options, { phase, kind: toolCall.kind ?? tools.get(toolCall.toolCallId) }),
        }))
        .connectWith({ readable, writable }, (agent) => converse(agent, cwd, report))
        .catch((error) => {
          // Otherwise its process ended, and the exit tells how.
          if (error instanceof sdk.RequestError) report.error = errorOf(error, report, request);
          else if (incoming) report.error = { text: errorMessage(error) };
        })
        .finally(() => {
          report.isOver = true;
          stdin.end();
        });
    },
    receive(message) {
      if ((message as { jsonrpc?: unknown } | undefined)?.jsonrpc) incoming?.enqueue(message as acp.AnyMessage);
      return undefined;
    },
    async close() {
      await handled();
      incoming?.close();
      incoming = undefined;
      await talking;
    },
    cannotResume: () => cannotResume,
  };
}

/** The SDK may hand over an answer ahead of the updates that came before it. */
function handled(): Promise<void> {
  return sleep(1);
}

/** Never "always" where "once" will do, since an agent may save that in the person's settings. */
function decide(
  options: acp.PermissionOption[],
  { phase, kind }: { phase: AgentPhase; kind: unknown },
): acp.RequestPermissionOutcome {
  const wanted = mayAct(phase) || READING.includes(kind) ? ["allow_once", "allow_always"] : ["reject_once"];
  const [option] = wanted.flatMap((kind) => options.filter((option) => option.kind === kind));
  return option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" };
}

/** `models` is the protocol's older way to offer a choice. */
async function chooseModel(
  agent: acp.ClientContext,
  { sessionId, configOptions, models }: acp.NewSessionResponse & { models?: unknown },
  { model }: AgentRequest,
): Promise<void> {
  if (!model) return;
  const option = configOptions?.find(({ category }) => category === "model");
  if (option) await agent.request("session/set_config_option", { sessionId, configId: option.id, value: model });
  else if (models) await agent.request("session/set_model", { sessionId, modelId: model });
}

function errorOf({ code, message, data }: acp.RequestError, report: CliReport, { session }: AgentRequest): CliError {
  const text = data ? `${message}: ${JSON.stringify(data)}` : message;
  // Some give their model's HTTP status as the code.
  const error = { text, httpStatus: code >= 400 && code < 600 ? code : undefined };
  const kind = kindOfError(error);
  // An empty account has the code of a limit.
  const status = kind === "unusable" ? kind : BY_CODE[code] ?? kind;
  if (report.sessionId !== undefined) return { ...error, status };
  // A fresh conversation will tell whether more than the old one is amiss.
  if (session) return { ...error, status: "forgotten" };
  return { ...error, status: status === "limited" || status === "outage" ? status : "unusable" };
}
