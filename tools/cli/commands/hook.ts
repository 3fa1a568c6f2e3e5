import { readFileSync } from "node:fs";
import { errorMessage } from "../../../src/text/errors.ts";
import { answerHook } from "../../hooks/answer_hook.ts";
import { type Command, defineCommand } from "../usage/command.ts";

export const command: Command = defineCommand({
  details: "What the hooks of `ops init --hooks` call, with the agent's event on stdin. It always exits 0.",
  example: `echo '{"hook_event_name": "SessionStart", "session_id": "1"}' | ops hook`,
  async run() {
    try {
      const input = readFileSync(0, "utf8");
      // In a build, the runner does the bookkeeping.
      const json = process.env.OPS_TASK === undefined ? await answerHook(JSON.parse(input)) : undefined;
      return { json, text: json && JSON.stringify(json) };
    } catch (error) {
      // A failing hook would get in the way of every turn.
      return { warnings: [`ops hook did nothing: ${errorMessage(error)}`] };
    }
  },
});
