import { openBoard } from "../../board/server.ts";
import { printJson, printText, STDERR, STDOUT } from "../screen/output.ts";
import { numberFlag } from "../usage/arguments.ts";
import { type Command, defineCommand } from "../usage/command.ts";

export const command: Command = defineCommand({
  details: [
    "It shows the lines, a milestone's graph, the workers and their output, and the review packet. It only reads.",
    "It listens on loopback until Ctrl-C, and the printed address holds the token that every request needs.",
  ].join("\n"),
  example: "ops board --port 4170",
  flags: { port: { value: "n", help: "the port to listen on; the default is any free one" } },
  async run({ flags, interruption, caller }) {
    const board = await openBoard(caller, { port: numberFlag("port", flags.port) });
    const ended = new Promise((resolve) => interruption().addEventListener("abort", resolve));
    if (flags.json) printJson({ url: board.url });
    else printText(STDOUT, board.url);
    printText(STDERR, "Open that address in a browser. Ctrl-C ends the board.");
    await ended;
    await board.close();
    return {};
  },
});
