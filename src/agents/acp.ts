import { basename } from "node:path";
import process from "node:process";
import shellQuote from "shell-quote";
import type { Environment } from "../system/child.ts";
import { homeFolder } from "../system/environment.ts";
import { OpsError } from "../text/errors.ts";
import { serverFiles } from "../workspace/sandbox/agent_settings.ts";
import { expandVariables } from "../workspace/sandbox/variables.ts";
import { type AcpProfile, openExchange } from "./acp_exchange.ts";
import type { Agent } from "./agent.ts";
import { claude } from "./claude.ts";
import { callCli, type Cli, requireProgram } from "./cli_agent.ts";
import { codex } from "./codex.ts";
import { copilot } from "./copilot.ts";
import { gemini } from "./gemini.ts";
import { REPORTING, SPLITTING } from "./last_message.ts";
import { opencode, OPENCODE_LOGGING } from "./opencode.ts";

/** By the program's name. An adapter has the login and the folders of the CLI that it drives. */
const PROFILES: Record<string, AcpProfile> = {
  copilot,
  gemini,
  opencode: { ...opencode, acpArgs: OPENCODE_LOGGING },
  "claude-agent-acp": { ...claude, npmPackage: "@agentclientprotocol/claude-agent-acp" },
  "codex-acp": { ...codex, npmPackage: "@agentclientprotocol/codex-acp" },
};
const UNKNOWN: AcpProfile = {
  folders: () => [],
  owns: () => ({ variables: /^$/, hosts: [], files: [], settings: [] }),
  command: () => ({ args: [] }),
};

/** Any program that speaks the Agent Client Protocol on its stdin and stdout. It is started anew for each call. */
export function acpAgent({ acp, env: written = {} }: { acp: string; env?: Record<string, string> }): Agent {
  return {
    name: acp,
    reporting: (phase) => REPORTING[phase],
    splitting: SPLITTING,
    locate() {
      const [program = ""] = wordsOf(acp, process.env);
      // That one is in the worktree.
      if (/^[^/].*\//.test(program)) return undefined;
      const profile = profileOf([program]);
      const path = requireProgram(program, profile?.npmPackage);
      return profile && !program.endsWith("-acp") ? path : undefined;
    },
    async call(request) {
      const words = wordsOf(acp, request.context.env);
      const [program = "", ...args] = words;
      const profile = profileOf(words) ?? UNKNOWN;
      const given = expandVariables(written, request.context.env);
      const exchange = openExchange(await import("./acp_sdk.ts"), request, profile);
      const cli: Cli = {
        ...profile,
        hasRunningTotals: true,
        httpStatusOf: undefined,
        readEvent: exchange.receive,
        command() {
          const { env, afterwards } = profile.command(request);
          return {
            args: [...args, ...profile.acpArgs ?? []],
            env: { ...env, ...given, OPS_MODEL: request.model },
            talk: exchange.talk,
            afterwards: (report) => exchange.close().then(() => afterwards?.(report)),
          };
        },
      };
      const result = await callCli(program, cli, request, {
        endpoints: Object.values(given).flatMap((value) => value?.match(/^https?:\/\/\S+$/) ?? []),
        readable: serverFiles(words),
      });
      return exchange.cannotResume() ? { ...result, session: undefined } : result;
    },
  };
}

/** No shell runs it, so that its program can be found and shown to the sandbox. */
function wordsOf(command: string, env: Environment): string[] {
  return shellQuote.parse(command, (name) => env[name] ?? "").map((word) => {
    if (typeof word === "string") return word.replace(/^~(?=\/)/, homeFolder());
    if ("pattern" in word) return word.pattern;
    throw new OpsError(`\`acp\` takes a program and its arguments, not a shell's script: ${command}`, {
      fix: "put the script in a file, and name that",
    });
  });
}

/** Also behind a launcher, as in `npx -y @github/copilot@1 --acp`. */
function profileOf(words: readonly string[]): AcpProfile | undefined {
  const packages = words.map((word) => word.replace(/(?<=.)@.*/, ""));
  return Object.entries(PROFILES).find(([name, { npmPackage = "" }]) =>
    name === basename(words[0] ?? "") || packages.includes(npmPackage)
  )?.[1];
}
