import { releaseSubtask } from "../../../../src/tracker/release.ts";
import { type Command, defineCommand } from "../../usage/command.ts";
import { resultWord } from "./result_word.ts";

export const command: Command = defineCommand({
  args: "<name> <X.Y> [reason...]",
  details: "Prints released, not-claimed, not-claimer:<holder> or noop:not-found, and exits 0 only on released.",
  example: 'ops milestone release orders 1.2 --force --reason "Mia is away until May"',
  flags: {
    force: { help: "free another person's or a runner's claim, and record that in an entry" },
    reason: { value: "text", help: "why, for the entry" },
  },
  async run({ args: [name = "", id = "", ...words], flags: { force, reason = words.join(" ") }, caller }) {
    return resultWord(await releaseSubtask(caller, name, { id, force, reason }));
  },
});
