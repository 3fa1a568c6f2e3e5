import { UsageError } from "../../../../src/text/errors.ts";
import { stampSubtask } from "../../../../src/tracker/stamp.ts";
import { type Command, defineCommand } from "../../usage/command.ts";
import { resultWord } from "./result_word.ts";

export const command: Command = defineCommand({
  args: "<name> <X.Y> <number>",
  details: "Prints stamped (in a team, pushed), or noop: and not-found, subtask-not-tilde or already-stamped.",
  example: "ops milestone stamp orders 1.2 48",
  async run({ args: [name = "", id = "", number = ""], caller }) {
    if (!/^#?\d{1,9}$/.test(number)) {
      throw new UsageError(`${JSON.stringify(number)} isn't a pull request's number`);
    }
    return resultWord(
      await stampSubtask(caller, name, { id, pullRequest: Number(number.replace("#", "")) }),
    );
  },
});
