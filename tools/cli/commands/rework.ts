import { rework, reworkedText } from "../../../src/review/rework.ts";
import { type Command, defineCommand } from "../usage/command.ts";

export const command: Command = defineCommand({
  args: "<milestone> [X.Y] <text...>",
  details: [
    "With no number, the whole milestone goes back. What was built stays [~], and a follow-up carries your text to the agent.",
    "The checkpoint records it and lets the line run; it is pending again when the follow-up lands.",
  ].join("\n"),
  example: 'ops rework orders 1.2 "quote fields that hold a comma"',
  async run({ args: [hito = "", ...words], caller }) {
    const id = /^\d+\.\d+$/.test(words[0] ?? "") ? words.shift() : undefined;
    const result = await rework(caller, { hito, id, feedback: words.join(" ") });
    return { json: result, text: reworkedText(result) };
  },
});
