import { join } from "node:path";
import type { Environment } from "../system/child.ts";
import { homeFolder } from "../system/environment.ts";
import { readAgentSettings } from "../workspace/sandbox/agent_settings.ts";
import type { AcpProfile } from "./acp_exchange.ts";

/** GitHub's Copilot CLI, which is driven only over the Agent Client Protocol. */
export const copilot: AcpProfile = {
  npmPackage: "@github/copilot",
  folders: (env) => [{
    path: folderOf(env),
    state: /^(session-state|session-store\.db.*|logs|command-history-state\.json|.*\.lock)$/,
    logins: [],
    copied: "config.json",
  }],
  owns: ({ env }) => ({
    // Not GH_TOKEN or GITHUB_TOKEN, with which a build could push.
    variables: /^COPILOT_/,
    hosts: ["*.githubcopilot.com", "api.github.com"],
    files: [],
    settings: ["settings.json", "mcp-config.json"].map((name) => readAgentSettings(join(folderOf(env), name))),
  }),

  // With a provider of the person's own, it offers no choice of model.
  command: ({ model }) => ({ args: [], env: { COPILOT_AUTO_UPDATE: "false", ...model && { COPILOT_MODEL: model } } }),

  // It sends its own notes and errors as the model's words, each in one piece, and then ends the turn as usual.
  isNote: (chunk) => /^Info: .*\.$/.test(chunk),
  errorIn(chunk) {
    const status = /(?:error: |HTTP )([45]\d\d)\b/i.exec(chunk)?.[1];
    return /^Error: \S+ /.test(chunk) ? { text: chunk, httpStatus: status ? Number(status) : undefined } : undefined;
  },
};

function folderOf(env: Environment): string {
  return env.COPILOT_HOME || join(homeFolder(), ".copilot");
}
