import type { Annotations } from "../../../../src/plan/subtask_body.ts";
import { formatDetails, UsageError } from "../../../../src/text/errors.ts";
import { addSubtask } from "../../../../src/tracker/add_subtask.ts";
import { numberFlag } from "../../usage/arguments.ts";
import { type Command, defineCommand } from "../../usage/command.ts";

export const command: Command = defineCommand({
  args: "<name> <text...>",
  details:
    "Inserting renumbers the later siblings, and every (after: ...), plan file and human action that names them.",
  example: 'ops milestone add orders "Encode CSV" --position 1.2 --complexity simple --roles Backend,QA --after 1.1',
  flags: {
    phase: { value: "number or name", help: "its phase; a new one is made (default: the last)" },
    position: { value: "Y or X.Y", help: "its place in the phase (default: the end)" },
    complexity: { value: "simple|complejo", help: "simple waits only for earlier phases; complejo needs a plan" },
    roles: { value: "list", multiple: true, help: "its roles, the main one first" },
    after: { value: "list", multiple: true, help: "what it waits for, by today's numbers: 1.2,billing/2.1 or none" },
    verify: { value: "command", multiple: true, help: "a check for this subtask alone" },
    allow: { value: "pattern", multiple: true, help: "paths that it may change, protected or not, with no audit" },
    note: { value: "text", multiple: true, help: "a note below it, which goes into its prompt" },
    manual: { help: "the runner never takes it" },
  },
  async run({ args: [name = "", ...words], flags, caller }) {
    const complexity = flags.complexity?.replace(/^complex$/, "complejo") as Annotations["complexity"];
    const [, phase = flags.phase, position] = /^(?:(\d+)\.)?(.*)$/s.exec(flags.position ?? "") ?? [];
    if (flags.phase !== undefined && phase !== flags.phase) throw new UsageError("--phase and --position disagree");
    const after = flags.after?.flatMap((list) => list.split(/[\s,]+/)).filter((word) => word && word !== "none");
    const added = await addSubtask(caller, name, {
      text: words.join(" "),
      phase,
      position: numberFlag("position", position || undefined),
      complexity,
      roles: flags.roles,
      after,
      checks: flags.verify,
      allowed: flags.allow,
      notes: flags.note?.map((note) => `- ${note}`).join("\n"),
      isManual: flags.manual,
    });
    const renumbered = Object.entries(added.renumbered).map((pair) => pair.join(" → ")).join(", ");
    return {
      json: added,
      text: `Added ${added.hito}/${added.id}${formatDetails({ renumbered })}`,
    };
  },
});
