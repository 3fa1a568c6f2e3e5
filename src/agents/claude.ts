import { join } from "node:path";
import * as z from "zod/mini";
import { parseRecord } from "../journal/records.ts";
import type { Environment } from "../system/child.ts";
import { homeFolder } from "../system/environment.ts";
import { readIfExists } from "../system/files.ts";
import { readAgentSettings, tableOf } from "../workspace/sandbox/agent_settings.ts";
import { mayAct } from "./agent.ts";
import { type Cli, describeTool } from "./cli_agent.ts";
import type { CliError, CliReport } from "./conclude.ts";
import { readLastMessage } from "./last_message.ts";

const count = z.catch(z.number(), 0);
const resultSchema = z.object({
  type: z.literal("result"),
  subtype: z.nullish(z.string()),
  is_error: z.nullish(z.boolean()),
  result: z.nullish(z.string()),
  errors: z.catch(z.array(z.string()), []),
  terminal_reason: z.nullish(z.string()),
  api_error_status: z.nullish(z.number()),
  total_cost_usd: z.nullish(z.number()),
  modelUsage: z.nullish(z.record(
    z.string(),
    z.object({ inputTokens: count, cacheReadInputTokens: count, cacheCreationInputTokens: count, outputTokens: count }),
  )),
});
const eventSchema = z.union([
  z.object({ type: z.literal("system"), subtype: z.literal("init"), session_id: z.string() }),
  z.object({
    type: z.literal("assistant"),
    message: z.object({
      content: z.array(z.partial(z.object({ text: z.string(), name: z.string(), input: z.looseObject({}) }))),
    }),
  }),
  z.object({
    type: z.literal("rate_limit_event"),
    rate_limit_info: z.object({ status: z.literal("rejected"), resetsAt: z.number() }),
  }),
  resultSchema,
]);

// Not --dangerously-skip-permissions, which is refused to root.
const BUILDING = ["--permission-mode", "acceptEdits", "--allowedTools", "Bash,Read,Edit,Write,WebFetch,WebSearch"];
const READING = ["--permission-mode", "dontAsk", "--strict-mcp-config", "--tools", "Read,Grep,Glob"];

/** The variable that sends it through a cloud, and that cloud's variables, hosts and login folder. */
const CLOUDS = [
  ["CLAUDE_CODE_USE_BEDROCK", "AWS_", "*.amazonaws.com", ".aws"],
  ["CLAUDE_CODE_USE_VERTEX", "GOOGLE_", "*.googleapis.com", ".config/gcloud"],
  ["CLAUDE_CODE_USE_FOUNDRY", "AZURE_", "*.azure.com", ".azure"],
] as const;

export const claude: Cli = {
  npmPackage: "@anthropic-ai/claude-code",
  hasRunningTotals: true,
  folders: (env) => [{
    path: folderOf(env),
    state:
      /^(projects|sessions|session-env|shell-snapshots|todos|tasks|plans|file-history|backups|debug|statsig|telemetry|cache|paste-cache|history\.jsonl|.*\.lock)$/,
    logins: [".credentials.json"],
    renewalLock: ".oauth_refresh.lock",
  }],
  owns({ env, root }) {
    const { projects, ...own } = readAgentSettings(join(env.CLAUDE_CONFIG_DIR || homeFolder(), ".claude.json"));
    const files = [join(folderOf(env), "settings.json"), join(root, ".mcp.json")];
    const clouds = CLOUDS.filter(([flag]) => env[flag]);
    return {
      variables: new RegExp(`^(${["ANTHROPIC_", "CLAUDE_", ...clouds.map(([, prefix]) => prefix)].join("|")})`),
      hosts: ["*.anthropic.com", "*.claude.com", "claude.ai", ...clouds.map(([, , host]) => host)],
      files: [".claude.json", ...clouds.map(([, , , folder]) => folder)].map((name) => join(homeFolder(), name)),
      settings: [own, tableOf(tableOf(projects)[root]), ...files.map(readAgentSettings)],
    };
  },

  command: ({ phase, model, session, budgetUsd, context: { env, workspace } }) => ({
    args: [
      ...["-p", "--output-format", "stream-json", "--verbose", "--permission-prompts", "none"],
      ...mayAct(phase) ? [...BUILDING, ...allowedMcpTools(workspace.host.project.root)] : READING,
      ...model ? ["--model", model] : [],
      ...session ? ["--resume", session.id] : [],
      ...budgetUsd === undefined ? [] : ["--max-budget-usd", String(budgetUsd)],
    ],
    env: {
      // Left alone, it tries a wrong key for three minutes. The runner does the waiting.
      CLAUDE_CODE_MAX_RETRIES: env.CLAUDE_CODE_MAX_RETRIES ?? "2",
      DISABLE_AUTOUPDATER: "1",
    },
  }),

  readEvent(raw, report) {
    const event = eventSchema.safeParse(raw).data;
    // It starts every turn so.
    if (event?.type === "system") {
      Object.assign(report, { sessionId: event.session_id, isFinished: report.isOver, isOver: false });
    }
    if (event?.type === "rate_limit_event") report.resetsAt = event.rate_limit_info.resetsAt;
    if (event?.type === "result") {
      const models = Object.values(event.modelUsage ?? {});
      report.tokens = models.length === 0 ? undefined : {
        input: models.reduce((sum, m) => sum + m.inputTokens + m.cacheReadInputTokens + m.cacheCreationInputTokens, 0),
        output: models.reduce((sum, { outputTokens }) => sum + outputTokens, 0),
      };
      report.costUsd = event.total_cost_usd ?? undefined;
      noteResult(event, report);
    }
    if (event?.type !== "assistant") return undefined;
    const block = event.message.content.at(-1);
    return block?.name ? describeTool(block.name, block.input) : block?.text;
  },
};

/** A background command that ends gives it one more turn. After a report, only a first question from that one counts. */
function noteResult(result: z.infer<typeof resultSchema>, report: CliReport): void {
  const error = errorOf(result);
  const message = error ? "" : result.result ?? "";
  const [before, now] = [report.message, message].map((text) => readLastMessage(text, report.phase).status);
  if (before === "unreported" || (now === "blocked" && before !== "blocked")) Object.assign(report, { message, error });
  report.isFinished = !report.error;
  // It doesn't exit while a command runs. With no report yet, it may be waiting for that.
  report.isOver = before !== "unreported" || now !== "unreported";
}

function folderOf(env: Environment): string {
  return env.CLAUDE_CONFIG_DIR || join(homeFolder(), ".claude");
}

/** Headless, it takes no allow rule from a project's settings. */
function allowedMcpTools(root: string): string[] {
  const schema = z.object({ permissions: z.object({ allow: z.array(z.string()) }) });
  return ["settings.json", "settings.local.json"].flatMap((name) =>
    parseRecord(readIfExists(join(root, ".claude", name)), schema)?.permissions.allow ?? []
  ).filter((rule) => rule.startsWith("mcp__"));
}

/** An API failure says `subtype: "success"` too. */
function errorOf(result: z.infer<typeof resultSchema>): CliError | undefined {
  if (!result.is_error && result.subtype === "success") return undefined;
  const text = result.result || result.errors.join("\n") || result.subtype || "";
  if (result.subtype === "error_max_budget_usd") return { text, status: "over-budget" };
  if (result.terminal_reason === "prompt_too_long") return { text, status: "overflow" };
  return { text, httpStatus: result.api_error_status ?? undefined };
}
