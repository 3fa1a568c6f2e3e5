import { projectOf } from "../../../../src/project/project.ts";
import { findProgram } from "../../../../src/system/find_program.ts";
import { startSitting } from "../../../../src/tracker/start.ts";
import { type Command, defineCommand } from "../../usage/command.ts";
import { settledLines } from "./recovery_dialogue.ts";
import { shownProgress } from "./work_flags.ts";

export const command: Command = defineCommand({
  args: "<name> [X.Y]",
  details: "It first repairs the file's form, and records work that a commit names and that passes the checks.\n" +
    "Without a number it takes your own claim, else the first subtask that is ready. A [complejo] one needs its plan.",
  example: "ops milestone start orders 1.2 --open",
  flags: { open: { help: "run the agent's command in a new tmux or terminal window" } },
  async run(input) {
    const { args: [name = "", id], flags } = input;
    const project = await projectOf(input.caller);
    const started = await startSitting(project, name, { ...shownProgress(input), id });
    // Its window would close before the error could be read.
    const isMissing = flags.open && !findProgram(started.agent);
    const isOpened = Boolean(flags.open) && !isMissing &&
      (await import("./open_window.ts")).openWindow(started.command, project.root);
    if (isMissing) project.warn(`no window was opened: \`${started.agent}\` isn't on PATH`);
    else if (flags.open && !isOpened) {
      project.warn("no window can be opened from here; paste the command into one");
    }
    const text = [
      ...settledLines(started.proposals),
      ...started.repairs.map((repair) => `repaired  ${repair}`),
      `${started.isResumed ? "Resuming" : "Claimed"} ${started.hito}/${started.id} ${started.title}`,
      isOpened ? "A new window runs:" : "In a fresh window, run:",
      `  ${started.command}`,
    ].join("\n");
    return { json: { ...started, isOpened }, text };
  },
});
