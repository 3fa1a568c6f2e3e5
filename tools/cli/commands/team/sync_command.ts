import type { Sides } from "../../../../src/plan/merge_milestone.ts";
import type { Caller } from "../../../../src/project/caller.ts";
import type { SyncOptions, SyncResult } from "../../../../src/team/compare.ts";
import { formatDetails } from "../../../../src/text/errors.ts";
import type { Side } from "../../../../src/text/merge_keyed.ts";
import { oneLine } from "../../../../src/text/plain.ts";
import { printText, STDERR } from "../../screen/output.ts";
import { type Command, defineCommand, type Flags } from "../../usage/command.ts";

const CONFLICTS_SHOWN = 10;
const LINES_SHOWN = 6;
const DOUBT = "it undoes a published change, as an old editor buffer or `git restore` would too";

/** `check`, `pull` and `push` answer alike: one word on stdout, and the files on stderr. */
export function syncCommand(
  sync: (caller: Caller, options: SyncOptions) => Promise<SyncResult>,
  { changes, ...help }: { details: string; example: string; changes: boolean },
): Command {
  const keep = { value: "side", help: "where both sides changed a subtask, keep `mine` or `theirs`" };
  return defineCommand<Flags>({
    ...help,
    args: "[name]",
    flags: changes ? { keep } : {},
    async run({ args: [name], flags, caller }) {
      const answer = await sync(caller, { name, keep: flags.keep as Side | undefined });
      for (const line of flags.json ? [] : describe(answer, name)) printText(STDERR, line);
      return {
        json: answer,
        text: answer.result,
        exitCode: changes && answer.result === "diverged" ? 1 : 0,
      };
    },
  });
}

function describe({ result, files, advice }: SyncResult, name = ""): string[] {
  const lines = files.map(({ file, state, conflicts, sides = [], copies, isInDoubt }) =>
    `${file}: ${state === "mergeable" ? "changed on both sides, with no conflict" : state}` + formatDetails({
      ...isInDoubt ? { why: DOUBT } : { "both changed": conflicts.join(", ") },
      ...Object.fromEntries(sides.slice(0, CONFLICTS_SHOWN).map((both) => [`at ${both.at}`, sidesText(both)])),
      ...copies,
      ...copies && result === "diverged" && {
        [isInDoubt ? "if you meant that" : "to keep yours"]: `ops team push ${name && `${name} `}--keep mine`,
        [isInDoubt ? "if it is old" : "to keep theirs"]: `ops team push ${name && `${name} `}--keep theirs`,
      },
    })
  );
  return advice ? [...lines, advice] : lines;
}

function sidesText({ mine, theirs, holdsState }: Sides): string {
  const shown = (side: Side, text = "(deleted)"): string[] =>
    text.split("\n").slice(0, LINES_SHOWN).map((line) => `${`${side}:`.padEnd(7)} ${oneLine(line, 300)}`);
  const note = holdsState ? ["its published state stays, whichever side you keep"] : [];
  return [...shown("mine", mine), ...shown("theirs", theirs), ...note].join("\n");
}
