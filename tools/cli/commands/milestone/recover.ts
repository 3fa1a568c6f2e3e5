import { type Command, defineCommand } from "../../usage/command.ts";
import { runRecovery } from "./recovery_dialogue.ts";

export const command: Command = defineCommand({
  args: "<name>",
  details: "It proposes each upgrade and downgrade, and never touches an [x], another's claim or a runner's landing.",
  example: "ops milestone recover orders --yes",
  flags: { yes: { short: "y", help: "apply every proposal without asking" } },
  async run(input) {
    const { json, text } = await runRecovery(input.caller, input.args[0] ?? "", input);
    const exitCode = json.proposals.some(({ failure }) => failure) ? 1 : 0;
    return { json, text: text || "The boxes agree with git and the disk.", exitCode };
  },
});
