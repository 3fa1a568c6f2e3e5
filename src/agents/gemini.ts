import { cpSync, existsSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import * as z from "zod/mini";
import { parseRecord } from "../journal/records.ts";
import type { Environment } from "../system/child.ts";
import { homeFolder } from "../system/environment.ts";
import { isWithin, readIfExists } from "../system/files.ts";
import { expandPath } from "../workspace/sandbox/access.ts";
import { type AgentSettings, readAgentSettings } from "../workspace/sandbox/agent_settings.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { mayAct } from "./agent.ts";
import { type Cli, describeTool, MESSAGE_LIMIT } from "./cli_agent.ts";
import { explainSilence, geminiFolder, subagentActivity, telemetryTo } from "./gemini_records.ts";

/** What it prints at every start. */
const NOTICES = /^(Warning: .*color|YOLO mode is enabled|Ripgrep is not available).*\n/gm;

const eventSchema = z.union([
  z.object({ type: z.literal("init"), session_id: z.string() }),
  z.object({ type: z.literal("message"), role: z.literal("assistant"), content: z.string() }),
  z.object({ type: z.literal("tool_use"), tool_name: z.string(), parameters: z.optional(z.looseObject({})) }),
  z.object({ type: z.literal("tool_result") }),
  z.object({ type: z.literal("error"), severity: z.string(), message: z.string() }),
  z.object({
    type: z.literal("result"),
    status: z.string(),
    error: z.optional(z.object({ message: z.string() })),
    stats: z.optional(z.object({ input_tokens: z.number(), output_tokens: z.number() })),
  }),
]);

// No approval mode is read-only, since leaving plan mode is approved by itself. A policy holds.
const NEVER = ["enter_plan_mode", "exit_plan_mode"];
const WRITING = ["write_file", "replace", "run_shell_command"];

export const gemini: Cli = {
  npmPackage: "@google/gemini-cli",
  hasRunningTotals: false,
  folders: (env) => [geminiFolder(env)],
  owns: ({ env, root }) => ({
    variables: /^(GEMINI|GOOGLE)_/,
    hosts: ["*.googleapis.com"],
    files: env.GOOGLE_GENAI_USE_VERTEXAI ? [join(homeFolder(), ".config/gcloud")] : [],
    settings: settingsFolders(env, root).map(settingsIn),
  }),

  command(request) {
    const { phase, model, session, context: { workspace, env } } = request;
    const { root } = workspace.host.project;
    // Its telemetry is bulky, so it is asked for only after a turn that ended unexplained, and never takes the person's.
    const hasOwn = env.GEMINI_TELEMETRY_ENABLED ||
      settingsFolders(env, root).some((folder) => settingsIn(folder).telemetry);
    const policy = join(workspace.temp, "policy.toml");
    const denied = mayAct(phase) ? NEVER : [...NEVER, ...WRITING];
    writeFileSync(policy, `[[rule]]\ntoolName = ${JSON.stringify(denied)}\ndecision = "deny"\npriority = 900\n`);
    return {
      args: [
        ...["--output-format", "stream-json", "--skip-trust", "--policy", policy],
        ...ownPolicies(workspace, env).flatMap((path) => ["--policy", path]),
        ...["--approval-mode", mayAct(phase) ? "yolo" : "default"],
        ...model ? ["--model", model] : [],
        ...session ? ["--resume", session.id] : [],
      ],
      env: {
        // `--skip-trust` alone leaves the project's MCP servers and hooks out.
        ...mayAct(phase) && isTrusted(root, env) && { GEMINI_CLI_TRUST_WORKSPACE: "true" },
        ...session?.wasUnreported && !hasOwn && telemetryTo(workspace),
      },
      afterwards: (report) => explainSilence(request, report),
    };
  },

  subagentActivity,
  readStderr: (lines) => lines.replace(NOTICES, ""),

  // Its error event has no status, but it exits with that, modulo 256.
  httpStatusOf: (exitCode) => exitCode + 256 >= 400 ? exitCode + 256 : undefined,

  readEvent(raw, report) {
    const event = eventSchema.safeParse(raw).data;
    if (event?.type === "init") report.sessionId = event.session_id;
    if (event?.type === "message") report.message = (report.message + event.content).slice(-MESSAGE_LIMIT);
    if (event?.type === "tool_use" || event?.type === "tool_result") report.isInTool = event.type === "tool_use";
    // After a loop or its limit of turns, the result is still a success.
    if (event?.type === "error" && (event.severity === "error" || /^Loop detected/.test(event.message))) {
      report.cutShort = `was stopped ("${event.message}")`;
      report.error = { text: event.message, status: "failed" };
    }
    if (event?.type === "result") {
      report.isFinished = event.status === "success";
      if (event.error) report.error = { text: event.error.message };
      report.tokens = event.stats && { input: event.stats.input_tokens, output: event.stats.output_tokens };
    }
    if (event?.type !== "tool_use") return undefined;
    // What it said before a tool call isn't its last message.
    report.message = "";
    return describeTool(event.tool_name, event.parameters);
  },
};

function settingsFolders(env: Environment, root: string): string[] {
  return [env.GEMINI_CLI_HOME || homeFolder(), root].map((folder) => join(folder, ".gemini"));
}

function settingsIn(folder: string): AgentSettings {
  return readAgentSettings(join(folder, "settings.json"));
}

/** `--policy` replaces the person's policies, so they are given again, as copies that a confined call can read. */
function ownPolicies({ temp, host: { project } }: Workspace, env: Environment): string[] {
  const folders = settingsFolders(env, project.root);
  const listed = folders.flatMap((folder) => settingsIn(folder).policyPaths ?? []);
  const paths = [
    ...folders.map((folder) => join(folder, "policies")),
    ...listed.map((path) => expandPath(String(path), project.root)),
  ];
  return paths.filter((path) => existsSync(path)).map((path, index) => {
    const copy = join(temp, `${index}-${basename(path)}`);
    cpSync(path, copy, { recursive: true, dereference: true });
    return copy;
  });
}

/** By the person, in their own conversation. The rule for the nearest folder decides. */
function isTrusted(root: string, env: Environment): boolean {
  const file = join(env.GEMINI_CLI_HOME || homeFolder(), ".gemini", "trustedFolders.json");
  const rules = Object.entries(parseRecord(readIfExists(file), z.record(z.string(), z.string())) ?? {})
    .filter(([path, rule]) => isWithin(root, rule === "TRUST_PARENT" ? dirname(path) : path));
  return rules.sort(([a], [b]) => b.length - a.length)[0]?.[1].startsWith("TRUST_") ?? false;
}
