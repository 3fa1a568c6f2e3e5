import { openProject } from "../../../src/project/project.ts";
import { UsageError } from "../../../src/text/errors.ts";
import { openBoard } from "../../board/server.ts";
import { printJson, printText, STDERR, STDOUT } from "../screen/output.ts";
import { countFlag } from "../usage/arguments.ts";
import { type Command, defineCommand } from "../usage/command.ts";

const LAST_PORT = 65_535;

export const command: Command = defineCommand({
  details: [
    "It shows the lines, a milestone's graph, the workers and their output, and the review packet. It only reads.",
    "It listens on loopback until Ctrl-C, and the printed address holds the token that every request needs.",
  ].join("\n"),
  example: "ops board --port 4170",
  flags: { port: { value: "n", help: "the port to listen on; the default is any free one" } },
  async run({ flags, interruption }) {
    const port = flags.port === "0" ? 0 : countFlag("port", flags.port);
    if (port && port > LAST_PORT) throw new UsageError(`--port can be at most ${LAST_PORT}`);
    const board = await openBoard(await openProject(), { port });
    const ended = new Promise((resolve) => interruption().addEventListener("abort", resolve));
    if (flags.json) printJson({ url: board.url });
    else printText(STDOUT, board.url);
    printText(STDERR, "Open that address in a browser. Ctrl-C ends the board.");
    await ended;
    await board.close();
    return {};
  },
});
