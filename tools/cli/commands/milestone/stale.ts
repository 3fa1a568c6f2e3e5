import { STALE_HOURS } from "../../../../src/plan/details.ts";
import { UsageError } from "../../../../src/text/errors.ts";
import { staleClaims } from "../../../../src/tracker/claims.ts";
import { type Command, defineCommand } from "../../usage/command.ts";

export const command: Command = defineCommand({
  args: "<name> [hours]",
  details:
    `One claim a line, with tabs: the number, the holder and its whole hours. The default is ${STALE_HOURS} hours.`,
  example: "ops milestone stale orders 8",
  async run({ args: [name = "", hours = String(STALE_HOURS)], caller }) {
    if (!/^\d+$/.test(hours)) throw new UsageError(`${JSON.stringify(hours)} isn't a whole number of hours`);
    const claims = await staleClaims(caller, name, Number(hours));
    const text = claims.map(({ id, handle, hours }) => [id, handle, hours].join("\t")).join("\n");
    return { json: { claims }, text };
  },
});
