import { writeFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { homeFolder } from "../system/environment.ts";
import { type Cli, describeTool } from "./cli_agent.ts";

const MESSAGE_LIMIT = 2 ** 20;

const eventSchema = z.union([
  z.object({ type: z.literal("init"), session_id: z.string() }),
  z.object({ type: z.literal("message"), role: z.literal("assistant"), content: z.string() }),
  z.object({ type: z.literal("tool_use"), tool_name: z.string(), parameters: z.optional(z.looseObject({})) }),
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
  folders: (env) => [{
    path: join(env.GEMINI_CLI_HOME || homeFolder(), ".gemini"),
    state: /^(tmp|history|installation_id|state\.json|projects\.json.*)$/,
    logins: ["oauth_creds.json", "google_accounts.json"],
  }],

  command({ phase, model, session, context: { workspace } }) {
    const policy = join(workspace.temp, "policy.toml");
    const denied = phase === "build" ? NEVER : [...NEVER, ...WRITING];
    writeFileSync(policy, `[[rule]]\ntoolName = ${JSON.stringify(denied)}\ndecision = "deny"\npriority = 900\n`);
    return {
      args: [
        ...["--output-format", "stream-json", "--skip-trust", "--policy", policy],
        ...["--approval-mode", phase === "build" ? "yolo" : "default"],
        ...model ? ["--model", model] : [],
        ...session ? ["--resume", session.id] : [],
      ],
    };
  },

  // Its error event has no status, but it exits with that, modulo 256.
  httpStatusOf: (exitCode) => exitCode + 256 >= 400 ? exitCode + 256 : undefined,

  readEvent(raw, report) {
    const event = eventSchema.safeParse(raw).data;
    if (event?.type === "init") report.sessionId = event.session_id;
    if (event?.type === "message") report.message = (report.message + event.content).slice(-MESSAGE_LIMIT);
    if (event?.type === "result") {
      report.isFinished = event.status === "success";
      report.error = event.error && { text: event.error.message };
      report.tokens = event.stats && { input: event.stats.input_tokens, output: event.stats.output_tokens };
    }
    if (event?.type !== "tool_use") return undefined;
    // What it said before a tool call isn't its last message.
    report.message = "";
    return describeTool(event.tool_name, event.parameters);
  },
};
