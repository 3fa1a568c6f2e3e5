import { UsageError } from "../../../../src/text/errors.ts";
import { updateMilestone } from "../../../../src/tracker/update.ts";
import { type Command, defineCommand } from "../../usage/command.ts";
import { settledLines } from "./recovery_dialogue.ts";
import { endedText, shownProgress, WORK_FLAGS, workOf } from "./work_flags.ts";

export const command: Command = defineCommand({
  args: "<name> [X.Y]",
  details:
    "It numbers an old file, repairs tags and moves hours to notes. A state advances only on evidence in git or\n" +
    "on the disk, to [~] only on green checks, and never further. A decision, reference or note alone advances nothing.",
  example:
    'ops milestone update orders --decision "CSV only: nobody asked for more"\nops milestone update orders 1.3 --wave 1/3',
  flags: {
    decision: { value: "text", multiple: true, help: "a decision to record, as `what: why`" },
    reference: { value: "text", multiple: true, help: "a file or an address to record, as `path — why`" },
    ...WORK_FLAGS,
  },
  async run(input) {
    const { args: [name = "", id], flags } = input;
    const aboutOne = (["file", "symbol", "rev", "wave", "partial", "next"] as const).find((flag) => flags[flag]);
    if (aboutOne && id === undefined) throw new UsageError(`--${aboutOne} is about one subtask, and <X.Y> is missing`);
    const { decision: decisions = [], reference: references = [], note } = flags;
    const update = { ...workOf(flags), ...shownProgress(input), id, decisions, references };
    const updated = await updateMilestone(input.caller, name, update);
    const { hito, repairs, ended, proposals } = updated;
    const text = [
      ...ended ? [endedText(ended)] : [],
      ...settledLines(proposals),
      ...repairs.map((repair) => `repaired  ${repair}`),
      ...[...decisions, ...references, ...note ? [note] : []].map((remark) => `recorded  ${remark}`),
    ].join("\n");
    const exitCode = ended?.failure || proposals.some(({ failure }) => failure) ? 1 : 0;
    return { json: updated, text: text || `${hito} is up to date`, exitCode };
  },
});
