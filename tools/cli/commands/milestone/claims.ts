import { listClaims } from "../../../../src/tracker/claims.ts";
import { type Command, defineCommand } from "../../usage/command.ts";

export const command: Command = defineCommand({
  args: "<name>",
  details: "One claim a line: the number, the holder and the time, with tabs between them.",
  example: "ops milestone claims orders",
  async run({ args: [name = ""], caller }) {
    const claims = await listClaims(caller, name);
    const text = claims.map(({ id, handle, time }) => [id, handle, time].join("\t")).join("\n");
    return { json: { claims }, text };
  },
});
