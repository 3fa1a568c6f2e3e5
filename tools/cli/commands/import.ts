import { importPlan } from "../../../src/import/import_plan.ts";
import { KINDS_READ } from "../../../src/import/read_source.ts";
import { projectOf } from "../../../src/project/project.ts";
import { lineSettings } from "../../../src/settings/line_settings.ts";
import { formatDetails } from "../../../src/text/errors.ts";
import { type Command, defineCommand } from "../usage/command.ts";

export const command: Command = defineCommand({
  args: "<file or folder>",
  details: `It reads:\n  ${
    KINDS_READ.replaceAll("\n", "\n  ")
  }\nIt says what it left out, and never changes its source.`,
  example: "ops import specs/002-dark-mode/tasks.md --name dark-mode --dry-run",
  flags: {
    name: { value: "slug", help: "the milestone's slug, when the source gives one milestone" },
    line: { value: "name", help: "the line of each milestone that names none" },
    roles: { value: "list", multiple: true, help: "the roles of every subtask" },
    "dry-run": { help: "show the files that it would write, and write nothing" },
  },
  async run({ args: [source = ""], flags, caller }) {
    const project = await projectOf(caller);
    const imported = await importPlan(project, source, { ...flags, dryRun: flags["dry-run"] });
    const { dryRun, milestones, settings, leftOut } = imported;
    const rows = milestones.map(({ file, open, done, skipped }) =>
      `${dryRun ? "Would write" : "Wrote"} ${file}: ${open} open, ${done} done, ${skipped} skipped`
    );
    const line = milestones.find(({ open }) => open > 0)?.line;
    const hasChecks = settings.includes("verify:") || lineSettings(project.settings, line ?? "").verify;
    const setUp = project.settings.runner ? "set `runner.verify` in .milestones/config.yml\n" : "ops init\n";
    const text = [...dryRun ? milestones.map(({ text }) => text) : [], ...rows].join("\n") + formatDetails({
      settings,
      "left out": leftOut.join("\n"),
      next: dryRun ? undefined : line ? `${hasChecks ? "" : setUp}ops autobuild ${line}` : "ops milestone",
    });
    return { json: imported, text };
  },
});
