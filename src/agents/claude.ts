import { join } from "node:path";
import * as z from "zod/mini";
import { homeFolder } from "../system/environment.ts";
import { isJudging } from "./agent.ts";
import { type Cli, describeTool } from "./cli_agent.ts";
import type { CliError } from "./conclude.ts";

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
const OF_A_CONVERSATION = ["CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_SSE_PORT"];

export const claude: Cli = {
  npmPackage: "@anthropic-ai/claude-code",
  hasRunningTotals: true,
  folders: (env) => [{
    path: env.CLAUDE_CONFIG_DIR || join(homeFolder(), ".claude"),
    state:
      /^(projects|sessions|session-env|shell-snapshots|todos|tasks|plans|file-history|backups|debug|statsig|telemetry|cache|paste-cache|history\.jsonl|.*\.lock)$/,
    logins: [".credentials.json"],
  }],

  command: ({ phase, model, session, budgetUsd, context: { env } }) => ({
    args: [
      ...["-p", "--output-format", "stream-json", "--verbose", "--permission-prompts", "none"],
      ...phase === "build" ? BUILDING : READING,
      // The change under review must not get to instruct its reviewer through hooks or CLAUDE.md.
      ...isJudging(phase) ? ["--setting-sources", "user"] : [],
      ...model ? ["--model", model] : [],
      ...session ? ["--resume", session.id] : [],
      ...budgetUsd === undefined ? [] : ["--max-budget-usd", String(budgetUsd)],
    ],
    env: {
      // Left alone, it tries a wrong key for three minutes. The runner does the waiting.
      CLAUDE_CODE_MAX_RETRIES: env.CLAUDE_CODE_MAX_RETRIES ?? "2",
      DISABLE_AUTOUPDATER: "1",
      // A run that /autobuild started isn't part of that conversation.
      ...Object.fromEntries(OF_A_CONVERSATION.map((name) => [name, undefined])),
    },
  }),

  readEvent(raw, report) {
    const event = eventSchema.safeParse(raw).data;
    if (event?.type === "system") report.sessionId = event.session_id;
    if (event?.type === "rate_limit_event") report.resetsAt = event.rate_limit_info.resetsAt;
    if (event?.type === "result") {
      const models = Object.values(event.modelUsage ?? {});
      report.tokens = models.length === 0 ? undefined : {
        input: models.reduce((sum, m) => sum + m.inputTokens + m.cacheReadInputTokens + m.cacheCreationInputTokens, 0),
        output: models.reduce((sum, { outputTokens }) => sum + outputTokens, 0),
      };
      report.costUsd = event.total_cost_usd ?? undefined;
      report.message = event.result ?? "";
      report.error = errorOf(event);
      report.isFinished = !report.error;
    }
    if (event?.type !== "assistant") return undefined;
    const block = event.message.content.at(-1);
    return block?.name ? describeTool(block.name, block.input) : block?.text;
  },
};

/** An API failure says `subtype: "success"` too. */
function errorOf(result: z.infer<typeof resultSchema>): CliError | undefined {
  if (!result.is_error && result.subtype === "success") return undefined;
  const text = result.result || result.errors.join("\n") || result.subtype || "";
  if (result.subtype === "error_max_budget_usd") return { text, status: "over-budget" };
  if (result.terminal_reason === "prompt_too_long") return { text, status: "overflow" };
  return { text, httpStatus: result.api_error_status ?? undefined };
}
