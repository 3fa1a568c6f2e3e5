import { openProject } from "../../../src/project/project.ts";
import { stop } from "../../../src/status/open_and_close.ts";
import { formatDetails } from "../../../src/text/errors.ts";
import { formatFault } from "../../../src/text/fault.ts";
import { type Command, defineCommand } from "../usage/command.ts";

export const command: Command = defineCommand({
  args: "[reason...]",
  details: "Running agents are ended within 2 s, their work is kept for the next run, and nothing more lands.",
  example: 'ops stop "the schema is about to change"',
  async run({ args }) {
    // A typo in the settings must not stand between a person and the brake.
    const project = await openProject({ toleratesFaults: true });
    const result = await stop(project, { reason: args.join(" ") });
    const faults = project.settingsFaults.filter(({ severity }) => severity === "error");
    return {
      json: result,
      text: `Every line is stopped by ${result.file}${formatDetails({ "to go on": "ops resolve AWAITING_REVIEW" })}`,
      warnings: [
        ...project.warnings,
        ...faults.map((fault) => `only this machine is stopped, because of ${formatFault(fault)}`),
      ],
    };
  },
});
