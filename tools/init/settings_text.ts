import type { AgentName } from "../../src/settings/schema.ts";
import { yamlString } from "../../src/text/yaml.ts";

export interface Detected {
  agent: AgentName | undefined;
  base: string | undefined;
  verify: string[];
  setup: string[];
}

/** The `runner` block that `ops init` writes. What it couldn't detect is a comment, so that a run asks for it. */
export function runnerSettingsText({ agent, base, verify, setup }: Detected): string {
  const list = (commands: string[]): string => `[${commands.map(yamlString).join(", ")}]`;
  return [
    "runner:",
    "  humanCheckpointBetweenMilestones: true",
    `  agent: ${agent ?? "claude"} # claude, codex, gemini, opencode or { command: "sh build.sh" }`,
    verify.length > 0 ? `  verify: ${list(verify)}` : "  # verify: [npm test] # required to run; [] means no checks",
    ...setup.length > 0 ? [`  setup: ${setup.length > 1 ? list(setup) : yamlString(setup[0] ?? "")}`] : [],
    ...base ? [`  base: ${yamlString(base)}`] : [],
    "",
  ].join("\n");
}
