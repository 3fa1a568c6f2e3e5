import { cancel } from "../../../../runner/cancel.ts";
import { projectOf } from "../../../../src/project/project.ts";
import { OpsError } from "../../../../src/text/errors.ts";
import { cancelledText } from "../../../../src/tracker/cancel.ts";
import { openMilestone } from "../../../../src/tracker/open_milestone.ts";
import { printText, STDERR } from "../../screen/output.ts";
import { type Command, defineCommand } from "../../usage/command.ts";
import { confirm } from "./work_flags.ts";

export const command: Command = defineCommand({
  args: "<name> [X.Y]",
  details: [
    "Without a number it cancels the whole milestone, on confirmation. An [x] stays.",
    "What a run built for it is reverted on the line, after the checks, or else a subtask is added to remove it.",
  ].join("\n"),
  example: 'ops milestone cancel orders 1.3 --reason "nobody needs XML"',
  flags: {
    reason: { value: "text", help: "why, for the entry" },
    "keep-code": { help: "leave what a run built on the line, on record" },
    yes: { short: "y", help: "cancel the whole milestone without asking" },
  },
  async run({ args: [name = "", id], flags, caller, interruption }) {
    const project = await projectOf(caller);
    if (id === undefined) {
      const { milestone } = await openMilestone(project, name);
      const ids = milestone.subtasks.filter(({ state }) =>
        state !== "x" && state !== "-"
      ).map(({ id }) => id).join(", ") || "no subtask";
      if (!await confirm(`Cancel ${milestone.slug}, with ${ids}?`, flags)) {
        throw new OpsError(`cancelling all of ${milestone.slug} needs confirmation, so nothing was changed`, {
          "it would cancel": ids,
          "to confirm": `ops milestone cancel ${milestone.slug} --yes`,
        });
      }
    }
    const result = await cancel(project, name, {
      id,
      reason: flags.reason,
      keepCode: flags["keep-code"],
      signal: interruption(),
      onProgress: (text) => printText(STDERR, `· ${text}`),
    });
    return { json: result, text: cancelledText(result, id) };
  },
});
