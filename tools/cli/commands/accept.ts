import { shortCommit } from "../../../src/git/git.ts";
import { formatChecks } from "../../../src/line/evidence.ts";
import { accept, type Accepted } from "../../../src/review/accept.ts";
import type { Packet } from "../../../src/review/packet.ts";
import { formatDetails, InterruptedError } from "../../../src/text/errors.ts";
import { clip, oneLine, shellWord } from "../../../src/text/plain.ts";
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

function confirm(packet: Packet): Promise<string | undefined> {
  const { colors, isLive } = terminalOf(STDERR);
  if (isLive) printText(STDERR, `${packetText(packet, colors)}\n`);
  return ask(`To accept it into ${oneLine(packet.base)}, type "approve ${oneLine(packet.hito)}": `);
}

function acceptedText(result: Accepted): string {
  const { hito, base, merged, approved, checkpoints, committed } = result;
  if (!merged && approved.length + checkpoints.length + committed.length === 0) return `${hito} is accepted already.`;
  const heading = merged
    ? `Accepted ${hito} into ${base} at ${shortCommit(merged)}.`
    : `Accepted ${hito}; ${base} lacks none of its work, so only the approval was recorded.`;
  const publish = result.toPublish === "pull-and-push"
    ? `on ${base}: git pull --no-rebase && git push`
    : `git push ${shellWord(result.remote)} ${shellWord(base)}`;
  return heading + formatDetails({
    checks: merged ? formatChecks(result.checks) : undefined,
    approved: clip(approved.join(", "), 200),
    resolved: checkpoints.join("\n"),
    committed: committed.join("\n"),
    "to publish": result.toPublish ? publish : undefined,
    next: `ops autobuild ${result.line}`,
  });
}
