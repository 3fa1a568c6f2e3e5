import { join } from "node:path";
import * as z from "zod/mini";
import type { Environment } from "../system/child.ts";
import { homeFolder } from "../system/environment.ts";
import { proxyEnvironment } from "../workspace/network/gateway.ts";
import {
  type AgentSettings,
  type CliUse,
  localServers,
  readAgentSettings,
  tableOf,
} from "../workspace/sandbox/agent_settings.ts";
import { mayAct } from "./agent.ts";
import type { Cli } from "./cli_agent.ts";

const DAY_MS = 86_400_000;
const MINUTE_MS = 60_000;

const eventSchema = z.union([
  z.object({ type: z.literal("thread.started"), thread_id: z.string() }),
  z.object({
    type: z.enum(["item.started", "item.completed"]),
    item: z.object({
      type: z.string(),
      text: z.optional(z.string()),
      command: z.optional(z.string()),
      changes: z.optional(z.array(z.object({ path: z.string() }))),
    }),
  }),
  z.object({
    type: z.literal("turn.completed"),
    usage: z.nullish(z.object({ input_tokens: z.number(), output_tokens: z.number() })),
  }),
  z.object({ type: z.literal("turn.failed"), error: z.object({ message: z.string() }) }),
  z.object({ type: z.literal("error"), message: z.string() }),
]);

export const codex: Cli = {
  npmPackage: "@openai/codex",
  hasRunningTotals: true,
  folders: (env) => [{
    path: folderOf(env),
    state:
      /^(sessions|archived_sessions|shell_snapshots|log|\.?tmp|cache|installation_id|.*locks?|.*\.jsonl|.*\.sqlite.*|.*_cache\.json)$/,
    logins: ["auth.json"],
  }],
  owns: (use) => ({
    variables: /^(OPENAI|CODEX)_/,
    hosts: ["*.openai.com", "chatgpt.com"],
    files: [],
    settings: settingsOf(use),
  }),

  command({ phase, model, session, context: { settings, env, workspace } }) {
    // Its own sandbox can't start inside another, and then it fails every command and still exits 0.
    const sandbox = settings.sandbox ? "danger-full-access" : mayAct(phase) ? "workspace-write" : "read-only";
    return {
      args: [
        ...["exec", "--json", "--skip-git-repo-check", "--sandbox", sandbox],
        ...settings.sandbox ? wayOutForServers(settingsOf({ env, root: workspace.host.project.root })) : [],
        ...model ? ["--model", model] : [],
        ...session ? ["resume", session.id] : [],
        "-",
      ],
    };
  },

  readEvent(raw, report) {
    const event = eventSchema.safeParse(raw).data;
    switch (event?.type) {
      case "thread.started":
        report.sessionId = event.thread_id;
        return undefined;
      case "item.started":
      case "item.completed": {
        const { type, text, command, changes } = event.item;
        if (type === "agent_message") report.message = text ?? "";
        if (type !== "error") report.error = undefined;
        return command ?? text ?? changes?.map(({ path }) => `edit ${path}`).join(", ");
      }
      case "turn.completed":
        report.isFinished = true;
        report.tokens = event.usage
          ? { input: event.usage.input_tokens, output: event.usage.output_tokens }
          : undefined;
        return undefined;
      case "turn.failed":
        report.error = { text: event.error.message };
        report.resetsAt = resetTime(event.error.message, new Date());
        return undefined;
      case "error":
        // With no network it would wait for ever, printing this.
        if (/waiting for network/i.test(event.message)) {
          Object.assign(report, { isStuck: true, error: { text: event.message, status: "outage" } });
        }
        return event.message;
      default:
        return undefined;
    }
  },
};

function folderOf(env: Environment): string {
  return env.CODEX_HOME || join(homeFolder(), ".codex");
}

/** A project's count only where the person trusts it. */
function settingsOf({ env, root }: CliUse): AgentSettings[] {
  const own = readAgentSettings(join(folderOf(env), "config.toml"));
  const isTrusted = tableOf(tableOf(own.projects)[root]).trust_level === "trusted";
  return [own, ...isTrusted ? [readAgentSettings(join(root, ".codex", "config.toml"))] : []];
}

/** Codex gives an MCP server only the variables that it lists, and without the proxy's it would reach nothing. */
function wayOutForServers(settings: readonly AgentSettings[]): string[] {
  const added = Object.keys(proxyEnvironment("http://localhost", {}));
  return settings.flatMap(localServers).filter(({ name }) => /^[\w-]+$/.test(name))
    .flatMap((
      { name, variables },
    ) => ["-c", `mcp_servers.${name}.env_vars=${JSON.stringify([...variables, ...added])}`]);
}

/** Reads `try again at 12:08 PM` and `at Jan 6th, 2027 12:14 PM`, both on the local clock, as epoch seconds. */
export function resetTime(message: string, now: Date): number | undefined {
  const [, month, day, year, clock] = /try again at (?:(\w{3}) (\d+)\w\w, (\d{4}) )?(\d+:\d\d [AP]M)/i.exec(message) ??
    [];
  const minute = Date.parse(`${month ? `${month} ${day} ${year}` : now.toDateString()} ${clock}`);
  if (!clock || Number.isNaN(minute)) return undefined;
  const isTomorrow = !month && minute < now.getTime() - 60 * MINUTE_MS;
  return (minute + (isTomorrow ? DAY_MS : 0)) / 1000;
}
