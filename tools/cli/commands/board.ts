import { openBoard } from "../../board/server.ts";
import { printJson, printText, STDERR, STDOUT } from "../screen/output.ts";
import { numberFlag } from "../usage/arguments.ts";
import { type Command, defineCommand } from "../usage/command.ts";

export const command: Command = defineCommand({
  details: [
    "There you read the work, comment on lines, answer, accept, send back, cancel and stop, and follow the runs.",
    "It listens on loopback until Ctrl-C. The printed address holds the token: whoever has it can decide in your name.",
  ].join("\n"),
  example: "ops board --port 4170",
  flags: {
    port: { value: "n", help: "the port to listen on; the default is any free one" },
    "read-only": { help: "only show things, with the commands to copy" },
  },
  async run({ flags, interruption, caller }) {
    const board = await openBoard(caller, { port: numberFlag("port", flags.port), readOnly: flags["read-only"] });
    const ended = new Promise((resolve) => interruption().addEventListener("abort", resolve));
    if (flags.json) printJson({ url: board.url });
    else printText(STDOUT, board.url);
    printText(STDERR, "Open that address in a browser. Ctrl-C ends the board.");
    await ended;
    await board.close();
    return {};
  },
});
