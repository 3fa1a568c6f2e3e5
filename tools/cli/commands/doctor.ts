import { doctor, type Finding } from "../../../src/status/doctor.ts";
import { printText, STDERR, STDOUT } from "../screen/output.ts";
import { type Colors, terminalOf } from "../screen/terminal.ts";
import { type Command, defineCommand } from "../usage/command.ts";

export const command: Command = defineCommand({
  details: "Looks at git, identity, settings, plan, agent, sandbox, checks and remote. It calls no model.\n" +
    "It also breaks up to three source files in a throwaway worktree, to see whether the checks notice.\n" +
    "Exit: 1 when a run wouldn't start.",
  example: "ops doctor --line admin",
  flags: {
    line: { value: "name", help: "look at this line alone" },
    quick: { help: "don't run `setup` and the checks" },
  },
  async run({ flags: { line, quick }, interruption, caller }) {
    const onProgress = (text: string): void => printText(STDERR, `· ${text}`);
    const report = await doctor(caller, { line, quick, signal: interruption(), onProgress });
    const { colors } = await terminalOf(STDOUT);
    const verdict = report.ok ? "Nothing keeps a run from starting." : "A run wouldn't start.";
    const text = [...report.findings.map((finding) => row(finding, colors)), "", verdict].join("\n");
    return { json: report, text, exitCode: report.ok ? 0 : 1 };
  },
});

function row({ topic, status, text }: Finding, { green, yellow, red }: Colors): string {
  const paint = { ok: green, warn: yellow, fail: red }[status];
  return `${paint(status.padEnd(6))}${topic.padEnd(10)}${text.replaceAll("\n", `\n${" ".repeat(16)}`)}`;
}
