import { claude } from "../../../src/agents/claude.ts";
import { installCommand } from "../../../src/agents/cli_agent.ts";
import { formatDetails } from "../../../src/text/errors.ts";
import { oneLine } from "../../../src/text/plain.ts";
import { init, type InitResult } from "../../init/init.ts";
import { type Command, defineCommand } from "../usage/command.ts";

const SHOWN = 5;
const NO_AGENT = [
  "none found, so the settings name claude",
  `install it: ${installCommand(claude.npmPackage)}`,
  "or change `agent` there to codex, gemini, opencode or a command of your own",
].join("\n");

export const command: Command = defineCommand({
  details: "It also installs /autobuild and /milestone for the agents on PATH.\n" +
    "It can be run again, and never overwrites a file that a person wrote or edited.",
  example: "ops init",
  flags: {
    team: { help: "share the plan through a `planning` branch on the remote" },
    central: { help: "keep the plan under ~/.claude/projects, and no file in the project" },
    hooks: { help: "add the agents' hooks: the opening snapshot, the closing reminder and the context guard" },
    mcp: { help: "register `ops mcp`, which gives the agents the tracker as tools" },
  },
  async run({ flags }) {
    const result = await init(flags);
    return { json: result, text: initText(result, flags), warnings: result.warnings };
  },
});

function initText(
  { root, written, toolchains, detected, sources = {}, leftOut = [] }: InitResult,
  flags: { mcp?: boolean; central?: boolean },
): string {
  if (written.length === 0) return `${root} is already set up; nothing was changed.`;
  const withSources = (commands: string[]): string =>
    commands.map((command) => oneLine(command) + `  (from ${oneLine(sources[command] ?? "")})`).join("\n");
  const refusals = leftOut.map(({ command, why }) => `${oneLine(command, 70)}  (${why})`);
  if (refusals.length > SHOWN) refusals.splice(SHOWN, Infinity, `and ${refusals.length - SHOWN} more`);
  return `Set up ${root}` + formatDetails({
    wrote: written.join("\n"),
    ...detected && {
      project: toolchains.join(", "),
      checks: withSources(detected.verify) || "none found: set `verify` in the settings before a run",
      setup: withSources(detected.setup),
      "left out": refusals.join("\n"),
      ports: detected.ports.join(", "),
      base: detected.base,
      commits: [detected.commit.style, detected.commit.sign && "signed"].filter(Boolean).join(", "),
      agent: detected.agent ?? NO_AGENT,
    },
    "if you like": detected?.agent && !flags.mcp && !flags.central
      ? "ops init --mcp  (gives your agents the tracker as tools)"
      : undefined,
    next: 'ops milestone init first\nops milestone add first  "the first subtask"\nops doctor\nops autobuild',
  });
}
