import { claimSubtask } from "../../../../src/tracker/claim.ts";
import { type Command, defineCommand } from "../../usage/command.ts";
import { resultWord } from "./result_word.ts";

export const command: Command = defineCommand({
  args: "<name> <X.Y>",
  details: "Prints claimed, already-claimed:<holder> or not-claimable:<why>, and exits 0 only on claimed.",
  example: "ops milestone claim orders 1.2",
  async run({ args: [name = "", id = ""], caller }) {
    return resultWord(await claimSubtask(caller, name, id));
  },
});
