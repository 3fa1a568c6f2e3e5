import { parse } from "smol-toml";
import * as z from "zod/mini";
import type { AgentName } from "../../src/settings/schema.ts";
import { ifPossible } from "../../src/system/files.ts";
import { withJsonAdded } from "./json_settings.ts";

const SERVER = { command: "ops", args: ["mcp"] };

/** Where each agent keeps a project's MCP servers, and how ours is added. A server that is already called `ops` stays. */
export const MCP_SETTINGS: Record<AgentName, { file: string; add(settings: string): string | undefined }> = {
  claude: { file: ".mcp.json", add: inJson("mcpServers", SERVER) },
  codex: { file: ".codex/config.toml", add: inToml },
  gemini: { file: ".gemini/settings.json", add: inJson("mcpServers", SERVER) },
  opencode: { file: "opencode.json", add: inJson("mcp", { type: "local", command: ["ops", "mcp"] }) },
};

function serversIn(settings: unknown, key: string): object | undefined {
  const parsed = z.object({ [key]: z.optional(z.looseObject({})) }).safeParse(settings).data;
  return parsed && (parsed[key] ?? {});
}

function inJson(key: string, value: object): (settings: string) => string | undefined {
  return (settings) =>
    withJsonAdded(settings, (parsed) => {
      const servers = serversIn(parsed, key);
      return servers && ("ops" in servers ? [] : [{ path: [key, "ops"], value }]);
    });
}

function inToml(settings: string): string | undefined {
  const servers = (text: string): object | undefined => ifPossible(() => serversIn(parse(text), "mcp_servers"));
  if ("ops" in (servers(settings) ?? {})) return settings;
  const added = `${settings}${settings && "\n"}[mcp_servers.ops]\ncommand = "ops"\nargs = ["mcp"]\n`;
  return servers(added) && added;
}
