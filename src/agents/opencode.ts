import { existsSync, lstatSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod/mini";
import { parseRecord } from "../journal/records.ts";
import { readIfRegular, realPath } from "../system/files.ts";
import { inHome } from "../workspace/sandbox/access.ts";
import { PROJECT_SETTINGS, providersInUse } from "../workspace/sandbox/opencode_providers.ts";
import { mayAct } from "./agent.ts";
import { type Cli, describeTool } from "./cli_agent.ts";
import { addTokens, kindOfError } from "./conclude.ts";

const ADDED = /\s*"\$schema": "https:\/\/opencode\.ai\/config\.json",/;
const IGNORED = "node_modules\npackage.json\npackage-lock.json\nbun.lock\n.gitignore\n";
const STREAM_ERROR = /message="stream error" .*?session\.id=(\w+) small=false .*?error\.error="(.*)"/;
const SUBAGENT = /^\S+ level=INFO \S+ message=stream .*?session\.id=(\w+) .*mode=subagent/gm;
/** Only its log tells of a usage limit, and shows that a subagent is at work. */
export const OPENCODE_LOGGING = ["--print-logs", "--log-level", "INFO"];

const count = z.catch(z.number(), 0);
const spendingSchema = z.array(z.object({ cost: count, input: count, output: count }));
const eventSchema = z.union([
  z.object({ type: z.literal("step_start"), sessionID: z.string() }),
  z.object({ type: z.literal("text"), sessionID: z.string(), part: z.object({ text: z.string() }) }),
  z.object({
    type: z.literal("tool_use"),
    sessionID: z.string(),
    part: z.object({ tool: z.string(), state: z.object({ input: z.optional(z.looseObject({})) }) }),
  }),
  z.object({
    type: z.literal("step_finish"),
    sessionID: z.string(),
    part: z.object({
      reason: z.string(),
      cost: count,
      tokens: z.object({ input: count, output: count, cache: z.optional(z.object({ read: count, write: count })) }),
    }),
  }),
  z.object({
    type: z.literal("error"),
    sessionID: z.optional(z.string()),
    error: z.object({
      name: z.string(),
      data: z.optional(z.partial(z.object({ message: z.string(), statusCode: z.number() }))),
    }),
  }),
]);

export const opencode: Cli = {
  npmPackage: "opencode-ai",
  hasRunningTotals: false,
  folders(env) {
    return [
      {
        path: inHome(".local/share/opencode", env),
        state: /^(log|storage|snapshot|repos|tool-output|worktree|plans|project|.*\.db.*)$/,
        logins: ["auth.json"],
      },
      {
        path: inHome(".local/state/opencode", env),
        state: /^(locks|.*\.jsonl|kv\.json|plugin-meta\.json)$/,
        logins: [],
      },
      { path: inHome(".config/opencode", env), state: /^\.gitignore$/, logins: [] },
    ];
  },

  owns: (use) => ({
    ...providersInUse(use),
    hosts: [
      "opencode.ai",
      "*.opencode.ai",
      "models.dev",
      "api.anthropic.com",
      "api.openai.com",
      "openrouter.ai",
      "*.googleapis.com",
    ],
    files: [use.env.OPENCODE_CONFIG ?? [], use.env.OPENCODE_CONFIG_DIR ?? []].flat(),
  }),

  command({ phase, model, session, context: { cwd } }) {
    addIgnoreFiles(cwd);
    return {
      afterwards: rememberSettings(cwd),
      args: [
        // A permission left at `ask` would end the run with exit 0. A title spares the model call that makes one.
        ...["run", "--format", "json", "--auto", "--title", "autobuild"],
        ...OPENCODE_LOGGING,
        ...mayAct(phase) ? [] : ["--pure"],
        ...model ? ["--model", model] : [],
        ...session ? ["--session", session.id] : [],
      ],
      env: {
        OPENCODE_DISABLE_AUTOUPDATE: "1",
        ...!mayAct(phase) && { OPENCODE_PERMISSION: JSON.stringify({ edit: "deny", bash: "deny", task: "deny" }) },
      },
    };
  },

  readStderr(lines, report) {
    // It asks its rules before every tool call.
    report.isInTool ||= lines.includes(" message=evaluated permission=");
    for (const [, id = ""] of lines.matchAll(SUBAGENT)) (report.subagents ??= new Set()).add(id);
    // At a usage limit it prints no event, and waits for hours.
    const [, sessionId, text] = STREAM_ERROR.exec(lines) ?? [];
    if (text && kindOfError({ text }) === "limited") {
      Object.assign(report, { isStuck: true, error: { text }, sessionId: report.sessionId ?? sessionId });
    }
    return lines.replace(/^\S+ level=(INFO|WARN) .*\n| (cause|stack)=".*/gm, "");
  },

  subagentSpending(ids, sinceMs) {
    const sum = (...paths: string[]): string =>
      paths.map((path) => `total(json_extract(data, '$.${path}'))`).join(" + ");
    const query = `select ${sum("cost")} as cost, ${sum("tokens.output")} as output,
      ${sum("tokens.input", "tokens.cache.read", "tokens.cache.write")} as input
      from message where session_id in ('${ids.join("', '")}') and time_created >= ${sinceMs}`;
    return {
      args: ["db", query, "--format", "json", "--pure"],
      read(output) {
        const [row] = parseRecord(output, spendingSchema) ?? [];
        return row && { costUsd: row.cost, tokens: { input: row.input, output: row.output } };
      },
    };
  },

  readEvent(raw, report) {
    const event = eventSchema.safeParse(raw).data;
    // An error that comes before any model call, such as an unknown model, starts no conversation.
    if (event?.type !== "error" || event.error.name === "APIError") report.sessionId ??= event?.sessionID;
    switch (event?.type) {
      case "text":
        return report.message = event.part.text;
      case "tool_use":
        return describeTool(event.part.tool, event.part.state.input);
      case "step_finish": {
        const { reason, cost, tokens: { input, output, cache } } = event.part;
        report.isFinished = reason === "stop";
        report.error = undefined;
        report.isInTool = false;
        // It prints a cost of 0 for a model whose price it doesn't know.
        if (cost > 0) report.costUsd = (report.costUsd ?? 0) + cost;
        report.tokens = addTokens(report.tokens, { input: input + (cache ? cache.read + cache.write : 0), output });
        return undefined;
      }
      case "error": {
        const { name, data } = event.error;
        // That one only points to the log, which is on stderr.
        const isInLog = /check server logs/i.test(data?.message ?? "");
        report.error = { text: isInLog ? "" : `${name}: ${data?.message ?? ""}`, httpStatus: data?.statusCode };
        // It would compact and overflow again, without end.
        report.isStuck ||= name === "ContextOverflowError";
        return undefined;
      }
      default:
        return undefined;
    }
  },
};

/** OpenCode fails when it can't put this file in a project's `.opencode/`, as in a read-only worktree. */
function addIgnoreFiles(cwd: string): void {
  for (const folder of upToTheTop(realpathSync(cwd)).map((folder) => join(folder, ".opencode"))) {
    const file = join(folder, ".gitignore");
    const isFolder = lstatSync(folder, { throwIfNoEntry: false })?.isDirectory();
    if (isFolder && !lstatSync(file, { throwIfNoEntry: false })) writeFileSync(file, IGNORED);
  }
}

/** OpenCode adds `$schema` to a project's settings, which would land as if it were work. Gives the way to undo that. */
function rememberSettings(cwd: string): () => void {
  const paths = upToTheTop(realpathSync(cwd)).flatMap((folder) => PROJECT_SETTINGS.map((name) => join(folder, name)));
  const before = paths.map((path) => ({ path, text: ownText(path) }));
  return () => {
    for (const { path, text } of before) {
      const now = ownText(path);
      if (text !== undefined && now !== text && now?.replace(ADDED, "").trim() === text.trim()) {
        writeFileSync(path, text);
      }
    }
  };
}

function upToTheTop(folder: string): string[] {
  if (existsSync(join(folder, ".git"))) return [folder];
  const above = folder === dirname(folder) ? [] : upToTheTop(dirname(folder));
  return above.length > 0 ? [folder, ...above] : [];
}

/** Never through a linked folder, which the agent could have pointed out of the sandbox. */
function ownText(path: string): string | undefined {
  return realPath(path) === path ? readIfRegular(path) : undefined;
}
