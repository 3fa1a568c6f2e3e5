import { check } from "../../../src/status/check.ts";
import { formatFault } from "../../../src/text/fault.ts";
import { plural } from "../../../src/text/plain.ts";
import { type Command, defineCommand } from "../usage/command.ts";

export const command: Command = defineCommand({
  args: "[planning]",
  details: "Each fault comes with its file, line and fix. It exits 1 on an error; warnings alone give 0.",
  example: "ops check planning",
  async run({ args: [planning], flags, caller }) {
    const report = await check({ ...caller, planning });
    const { ok, errors, warnings, milestones, subtasks, gates } = report;
    const faults = flags.json
      ? []
      : [...warnings, ...errors].map((fault) => `${fault.severity}: ${formatFault(fault)}`);
    const counts = ok
      ? [plural(milestones, "milestone"), plural(subtasks, "subtask"), plural(gates, "gate")]
      : [plural(errors.length, "error")];
    if (warnings.length > 0) counts.push(plural(warnings.length, "warning"));
    const text = [...faults, `${ok ? "ok: " : ""}${counts.join(", ")}`].join("\n");
    return { json: report, text, exitCode: ok ? 0 : 1 };
  },
});
