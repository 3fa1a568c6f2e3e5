import type { LineSettings } from "../settings/line_settings.ts";
import type { AgentName } from "../settings/schema.ts";
import type { Agent } from "./agent.ts";
import { claude } from "./claude.ts";
import { type Cli, cliAgent } from "./cli_agent.ts";
import { codex } from "./codex.ts";
import { commandAgent } from "./command.ts";
import { gemini } from "./gemini.ts";
import { opencode } from "./opencode.ts";

export const CLIS: Record<AgentName, Cli> = { claude, codex, gemini, opencode };

export function chooseAgent({ agent }: Pick<LineSettings, "agent">): Agent {
  return typeof agent === "object" ? commandAgent(agent) : cliAgent(agent, CLIS[agent]);
}
