import { accept } from "../../../src/review/accept.ts";
import { acceptedText } from "../../../src/review/accepted_text.ts";
import type { Packet } from "../../../src/review/packet.ts";
import { InterruptedError } from "../../../src/text/errors.ts";
import { oneLine } from "../../../src/text/plain.ts";
import { printText, STDERR } from "../screen/output.ts";
import { packetText } from "../screen/packet_text.ts";
import { ask, terminalOf } from "../screen/terminal.ts";
import { type Command, defineCommand } from "../usage/command.ts";

export const command: Command = defineCommand({
  args: "<milestone...>",
  details: [
    "It runs the checks on the milestone's work merged with the base, brings that in, marks its [~] subtasks [x], and",
    "resolves its checkpoint. A conflict, red checks or local changes in the way leave everything as it was.",
    'Several milestones of one line go in as one merge, approved by "approve a b".',
    "Work that is in the base already, as after a pull request, only has its approval recorded. No code is pushed.",
  ].join("\n"),
  example: 'ops accept orders --approve "approve orders"',
  flags: {
    approve: { value: "words", help: 'your approval, in place of the prompt: "approve <milestone>"' },
    "keep-code": { help: "take code that was cancelled or sent back all the same, on record" },
  },
  async run({ args, flags, interruption, caller }) {
    const signal = interruption();
    try {
      const onProgress = (text: string): void => printText(STDERR, `· ${text}`);
      const result = await accept(caller, args, {
        approve: flags.approve ?? confirm,
        keepCode: flags["keep-code"],
        signal,
        onProgress,
      });
      return { json: result, text: acceptedText(result) };
    } catch (error) {
      if (!signal.aborted || error !== signal.reason) throw error;
      throw new InterruptedError("interrupted; nothing was changed", signal.reason);
    }
  },
});

async function confirm(packet: Packet): Promise<string | undefined> {
  const { colors, isLive } = await terminalOf(STDERR);
  if (isLive) printText(STDERR, `${packetText(packet, colors)}\n`);
  return ask(`To accept it into ${oneLine(packet.base)}, type "approve ${oneLine(packet.hito)}": `);
}
