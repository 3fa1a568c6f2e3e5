import { listMilestones } from "../../../../src/tracker/listing.ts";
import { STDOUT } from "../../screen/output.ts";
import { terminalOf } from "../../screen/terminal.ts";
import { type Command, defineCommand } from "../../usage/command.ts";
import { listingText } from "./listing_text.ts";

export const command: Command = defineCommand({
  details: "A summary table, then each milestone's subtasks, warnings and next step.",
  example: "ops milestone list --line admin --summary",
  flags: {
    line: { value: "name", help: "only that line's milestones" },
    summary: { help: "only the table" },
  },
  async run({ flags, caller }) {
    const options = { line: flags.line };
    if (flags.json) return { json: await listMilestones(caller, options) };
    return { text: await listingText(caller, { ...options, isTableOnly: flags.summary }, await terminalOf(STDOUT)) };
  },
});
