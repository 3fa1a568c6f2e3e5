import { UsageError } from "../../../../src/text/errors.ts";
import { type Command, defineCommand } from "../../usage/command.ts";

export const command: Command = defineCommand({
  args: "<command> [arguments...]",
  details: "Claims and the other commands publish by themselves. These are for files that you edit by hand.",
  example: "ops team push invoice-export",
  run: ({ args: [name] }) =>
    Promise.reject(new UsageError(`\`ops team\` takes check, pull, push, index or join, not ${JSON.stringify(name)}`)),
});
