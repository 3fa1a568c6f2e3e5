import { isatty } from "node:tty";
import { tryWork } from "../../../src/review/try_work.ts";
import { printText, STDERR, STDOUT } from "../screen/output.ts";
import { type Command, defineCommand } from "../usage/command.ts";

export const command: Command = defineCommand({
  args: "<milestone> [command...]",
  details: [
    "A copy of what `ops accept` would merge, prepared and confined as a build is, with its services.",
    "Write the command after `--`; with none you get a shell. Each port that it listens on is offered on 127.0.0.1.",
    "Only the command's output goes to stdout, and its exit code is this one's.",
  ].join("\n"),
  example: "ops try orders -- npm start",
  async run({ args: [hito = "", ...words], interruption, caller }) {
    const hasTerminal = isatty(0) && isatty(STDOUT);
    // While the command has the terminal, a line feed doesn't return to the margin.
    const onProgress = (text: string): void => printText(STDERR, `· ${text}`, hasTerminal ? "\r\n" : "\n");
    const { exitCode } = await tryWork(caller, hito, {
      command: words,
      hasTerminal,
      signal: interruption(),
      onProgress,
    });
    return { exitCode };
  },
});
