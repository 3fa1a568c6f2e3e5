import { openProject } from "../../../../src/project.ts";
import { startSubtask } from "../../../../src/tracker/start.ts";
import { type Command, defineCommand } from "../../command.ts";

export const command: Command = defineCommand({
  args: "<name> [X.Y]",
  details:
    "Without a number it takes your own claim, else the first subtask that is ready. A [complejo] one needs its plan.",
  example: "ops milestone start orders 1.2 --open",
  flags: { open: { help: "run the agent's command in a new tmux or terminal window" } },
  async run({ args: [name = "", id], flags }) {
    const project = await openProject();
    const started = await startSubtask(project, name, id);
    const isOpened = Boolean(flags.open) &&
      (await import("../../../../src/tracker/open_window.ts")).openWindow(started.command, project.root);
    if (flags.open && !isOpened) project.warnings.push("no window can be opened from here; paste the command into one");
    const text = [
      `${started.isResumed ? "Resuming" : "Claimed"} ${started.hito}/${started.id} ${started.title}`,
      isOpened ? "A new window runs:" : "In a fresh window, run:",
      `  ${started.command}`,
    ].join("\n");
    return { json: { ...started, isOpened }, text, warnings: project.warnings };
  },
});
