import { resolve } from "../../../src/status/open_and_close.ts";
import { type Command, defineCommand } from "../usage/command.ts";

export const command: Command = defineCommand({
  args: "<name>",
  details: "The name is a checkpoint's, a human action's or AWAITING_REVIEW. The file stays, as the record.",
  example: 'ops resolve orders-1.2 --note "use the sandbox account"',
  flags: {
    note: { value: "text", help: "an answer or a remark to record; a human action's goes into the next prompt" },
    decision: {
      value: "text",
      help: "an answer for the whole milestone: it goes into its decisions, and so into every later prompt",
    },
    fresh: { help: "start a human action's subtask again, without its kept work" },
  },
  async run({ args: [name = ""], flags, caller }) {
    const result = await resolve(caller, name, flags);
    const text = result.files.length > 0 ? `Resolved ${result.files.join(", ")}` : `${name} was already resolved`;
    return { json: result, text };
  },
});
