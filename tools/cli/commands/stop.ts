import { stop } from "../../../src/status/open_and_close.ts";
import { formatDetails } from "../../../src/text/errors.ts";
import { type Command, defineCommand } from "../usage/command.ts";

export const command: Command = defineCommand({
  args: "[reason...]",
  details: "Running agents are ended within 2 s, their work is kept for the next run, and nothing more lands.",
  example: 'ops stop "the schema is about to change"',
  async run({ args, caller }) {
    const result = await stop(caller, { reason: args.join(" ") });
    return {
      json: result,
      text: `Every line is stopped by ${result.file}${formatDetails({ "to go on": "ops resolve AWAITING_REVIEW" })}`,
    };
  },
});
