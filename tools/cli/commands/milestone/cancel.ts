import { projectOf } from "../../../../src/project/project.ts";
import { formatDetails, OpsError } from "../../../../src/text/errors.ts";
import { cancel, cancellable } from "../../../../src/tracker/cancel.ts";
import { openMilestone } from "../../../../src/tracker/open_milestone.ts";
import { type Command, defineCommand } from "../../usage/command.ts";
import { confirm } from "./work_flags.ts";

export const command: Command = defineCommand({
  args: "<name> [X.Y]",
  details: "Without a number it cancels the whole milestone, on confirmation. An [x] stays, and no code is removed.",
  example: 'ops milestone cancel orders 1.3 --reason "nobody needs XML"',
  flags: {
    reason: { value: "text", help: "why, for the entry" },
    yes: { short: "y", help: "cancel the whole milestone without asking" },
  },
  async run({ args: [name = "", id], flags, caller }) {
    const project = await projectOf(caller);
    if (id === undefined) {
      const { milestone } = await openMilestone(project, name);
      const ids = cancellable(milestone).map(({ id }) => id).join(", ") || "no subtask";
      if (!await confirm(`Cancel ${milestone.slug}, with ${ids}?`, flags)) {
        throw new OpsError(`cancelling all of ${milestone.slug} needs confirmation, so nothing was changed`, {
          "it would cancel": ids,
          "to confirm": `ops milestone cancel ${milestone.slug} --yes`,
        });
      }
    }
    const result = await cancel(project, name, { id, reason: flags.reason });
    const text = `Cancelled ${result.hito}${id ? `/${id}` : ""}` +
      formatDetails({ "code left": result.leftovers.join("\n") });
    return { json: result, text };
  },
});
