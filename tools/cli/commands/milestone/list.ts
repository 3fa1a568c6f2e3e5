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
    const listing = await listMilestones(caller, { line: flags.line });
    if (flags.json) return { json: listing };
    const text = flags.line !== undefined && listing.milestones.length + listing.broken.length === 0
      ? `No milestone is on line ${flags.line}. To see every line's: ops milestone`
      : await listingText(listing, terminalOf(STDOUT), flags.summary);
    return { json: listing, text };
  },
});
