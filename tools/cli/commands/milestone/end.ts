import { endSitting } from "../../../../src/tracker/end.ts";
import { type Command, defineCommand } from "../../usage/command.ts";
import { endedText, shownProgress, WORK_FLAGS, workOf } from "./work_flags.ts";

export const command: Command = defineCommand({
  args: "<name> <X.Y>",
  details:
    "With evidence of work and green checks the subtask becomes [~]. With a red check it stays [>], and this exits 1.",
  example: 'ops milestone end orders 1.2 --commit\nops milestone end orders 1.3 --wave 1/3 --next "stream the rows"',
  flags: {
    ...WORK_FLAGS,
    commit: { help: "commit the uncommitted work, unless a check fails" },
    message: { value: "text", short: "m", help: "the commit's message; it implies --commit" },
    release: { help: "hand unfinished work over: it goes back to [ ]" },
  },
  async run(input) {
    const { args: [name = "", id = ""], flags } = input;
    const work = workOf(flags);
    const ended = await endSitting(input.caller, name, {
      ...work,
      ...shownProgress(input),
      id,
      commits: flags.commit || flags.message !== undefined,
      message: flags.message,
      handsOff: flags.release,
    });
    return { json: ended, text: endedText(ended), exitCode: ended.failure ? 1 : 0 };
  },
});
