import type { LineSettings } from "../settings/line_settings.ts";
import type { AgentName } from "../settings/schema.ts";
import { acpAgent } from "./acp.ts";
import type { Agent } from "./agent.ts";
import { claude } from "./claude.ts";
import { type Cli, cliAgent } from "./cli_agent.ts";
import { codex } from "./codex.ts";
import { commandAgent } from "./command.ts";
import { gemini } from "./gemini.ts";
import { opencode } from "./opencode.ts";

export const CLIS: Record<AgentName, Cli> = { claude, codex, gemini, opencode };

/** One of a line's agents, with the models that it is asked for. */
export interface Choice {
  agent: Agent;
  /** Names it among the others, and in reports when it has no model. */
  label: string;
  /** A subtask with no tag isn't known to be simple. */
  modelFor(complexity?: "simple" | "complejo"): string | undefined;
}

/** In the order that they are tried. One CLI's models mean nothing to another, so `model` reaches only the first. */
export function chooseAgents(
  { agent: listed, model: usual }: Pick<LineSettings, "agent" | "model">,
): [Choice, ...Choice[]] {
  return listed.map((written, index): Choice => {
    const entry = typeof written === "string" ? { cli: written, model: undefined } : written;
    const model = entry.model ?? (index === 0 || "command" in entry ? usual : undefined);
    const agent = "cli" in entry
      ? cliAgent(entry.cli, CLIS[entry.cli])
      : "command" in entry
      ? commandAgent(entry)
      : acpAgent(entry);
    const label = "command" in entry ? `command${index > 0 ? ` ${index + 1}` : ""}` : agent.name;
    return {
      agent,
      label,
      modelFor: (complexity = "complejo") => typeof model === "object" ? model[complexity] : model,
    };
  }) as [Choice, ...Choice[]];
}
