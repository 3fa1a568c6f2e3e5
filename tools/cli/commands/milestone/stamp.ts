import { openProject } from "../../../../src/project/project.ts";
import { UsageError } from "../../../../src/text/errors.ts";
import { stampSubtask } from "../../../../src/tracker/stamp.ts";
import { type Command, defineCommand } from "../../usage/command.ts";
import { outcomeReply } from "./outcome_reply.ts";

export const command: Command = defineCommand({
  args: "<name> <X.Y> <number>",
  details: "Prints stamped (in a team, pushed), or noop: and not-found, subtask-not-tilde or already-stamped.",
  example: "ops milestone stamp orders 1.2 48",
  async run({ args: [name = "", id = "", number = ""] }) {
    if (!/^#?[1-9]\d{0,8}$/.test(number)) {
      throw new UsageError(`${JSON.stringify(number)} isn't a pull request's number`);
    }
    const project = await openProject();
    return outcomeReply(
      project,
      await stampSubtask(project, name, { id, pullRequest: Number(number.replace("#", "")) }),
    );
  },
});
