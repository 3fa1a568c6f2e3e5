import { statSync } from "node:fs";
import { resolve } from "node:path";
import { OpsError } from "../../../src/text/errors.ts";
import { serveMcp } from "../../mcp/server.ts";
import { printText, STDERR } from "../screen/output.ts";
import { terminalOf } from "../screen/terminal.ts";
import { type Command, defineCommand } from "../usage/command.ts";

export const command: Command = defineCommand({
  args: "[folder]",
  details:
    "An agent's client starts it, and talks to it on stdin and stdout. The project is the one in `folder`, or here.\n" +
    "It offers the queries, and the tracker's claims and edits. No tool approves work or opens a gate.",
  example: "claude mcp add ops -- ops mcp",
  async run({ args: [folder = "."], caller, interruption }) {
    const cwd = resolve(caller.cwd, folder);
    if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) throw new OpsError(`no such folder: ${folder}`);
    if ((await terminalOf(0)).isLive) {
      printText(STDERR, "Waiting for an MCP client on stdin. To set one up: ops mcp --help");
    }
    await serveMcp({ ...caller, cwd }, interruption());
    return {};
  },
});
