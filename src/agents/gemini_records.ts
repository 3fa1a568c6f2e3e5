// What Gemini CLI writes to its files and leaves out of its events.
import { lstatSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { parseRecord } from "../journal/records.ts";
import type { Environment } from "../system/child.ts";
import { homeFolder } from "../system/environment.ts";
import { ifPossible, listIfExists, readIfRegular } from "../system/files.ts";
import { type AgentFolder, standInPath } from "../workspace/sandbox/agent_folders.ts";
import { isMac } from "../workspace/sandbox/programs.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { AgentRequest } from "./agent.ts";
import { type CliReport, CUT_SHORT, readTurn } from "./conclude.ts";

/** No model's context is full with less. */
const LARGE_CONTEXT = 100_000;
const BY_FINISH_REASON: Record<string, string> = { length: CUT_SHORT.max_tokens, content_filter: CUT_SHORT.refusal };

const replySchema = z.object({
  type: z.literal("gemini"),
  tokens: z.nullish(z.object({ input: z.number() })),
  toolCalls: z.optional(z.array(z.unknown())),
});

export function geminiFolder(env: Environment): AgentFolder {
  return {
    path: join(env.GEMINI_CLI_HOME || homeFolder(), ".gemini"),
    state: /^(tmp|history|installation_id|state\.json|projects\.json.*)$/,
    logins: ["oauth_creds.json", "google_accounts.json"],
  };
}

/** The sizes of its subagents' conversations. */
export function subagentActivity(request: AgentRequest, { sessionId }: CliReport): string {
  if (!sessionId) return "";
  const files = chatFolders(request).flatMap((chats) => pathsIn(join(chats, sessionId)));
  return files.map((path) => ifPossible(() => lstatSync(path).size)).join();
}

/** Only its telemetry tells why a reply broke off. This keeps it on the machine, and without the prompts. */
export function telemetryTo(workspace: Workspace): Environment {
  return {
    GEMINI_TELEMETRY_ENABLED: "true",
    GEMINI_TELEMETRY_TARGET: "local",
    GEMINI_TELEMETRY_OUTFILE: telemetryFile(workspace),
    GEMINI_TELEMETRY_LOG_PROMPTS: "false",
  };
}

/** Notes why a turn that it calls a success has no report, where its files tell. */
export function explainSilence(request: AgentRequest, report: CliReport): void {
  if (!report.isFinished || report.cutShort || readTurn(report).status !== "unreported") return;
  const reply = report.message === "" ? lastReply(request, report) : undefined;
  // With no room for a tool's output, it never sends that to the model.
  if (reply?.toolCalls && (reply.tokens?.input ?? 0) > LARGE_CONTEXT) {
    report.isFinished = false;
    report.error = { status: "overflow", text: `Gemini stopped with ${reply.tokens?.input} tokens in its context.` };
  }
  const telemetry = ifPossible(() => readIfRegular(telemetryFile(request.context.workspace)));
  report.cutShort = BY_FINISH_REASON[telemetry?.match(/(?<="finish_reasons": \[\s*")\w+/g)?.at(-1) ?? ""];
}

function lastReply(request: AgentRequest, { sessionId = "" }: CliReport): z.infer<typeof replySchema> | undefined {
  const file = chatFolders(request).flatMap(pathsIn).sort().findLast((path) =>
    path.endsWith(`-${sessionId.slice(0, 8)}.jsonl`)
  );
  const lines = (file && ifPossible(() => readIfRegular(file)) || "").split("\n");
  return parseRecord(lines.findLast((line) => parseRecord(line, replySchema)), replySchema);
}

function chatFolders({ context: { env, settings, workspace } }: AgentRequest): string[] {
  const folder = geminiFolder(env);
  const state = settings.sandbox && !isMac ? standInPath(folder, workspace) : folder.path;
  return pathsIn(join(state, "tmp")).map((project) => join(project, "chats"));
}

function pathsIn(folder: string): string[] {
  return (ifPossible(() => listIfExists(folder)) ?? []).map((name) => join(folder, name));
}

function telemetryFile({ temp }: Workspace): string {
  return join(temp, "telemetry.json");
}
