import { type Project, projectOf } from "../../../../src/project/project.ts";
import { formatDetails } from "../../../../src/text/errors.ts";
import { initMilestone } from "../../../../src/tracker/init_milestone.ts";
import type { MilestoneOutline } from "../../../../src/tracker/new_milestone.ts";
import { INDUSTRIES, PROJECT_TYPES } from "../../../../src/tracker/role_presets.ts";
import { chosenRoles } from "../../../../src/tracker/roles.ts";
import { ask } from "../../screen/terminal.ts";
import { numberFlag } from "../../usage/arguments.ts";
import { type Command, defineCommand } from "../../usage/command.ts";

export const command: Command = defineCommand({
  args: "<name...>",
  details: "A project with no roles gets them first, from the presets of its type and industry.\n\n" +
    `Types: ${Object.keys(PROJECT_TYPES).join(", ")}\nIndustries: ${Object.keys(INDUSTRIES).join(", ")}`,
  example: 'ops milestone init "Invoice export" --objective "Accountants can download a month of invoices"',
  flags: {
    objective: { value: "text", help: "what is true once it is done" },
    line: { value: "name", help: "the line that builds it" },
    order: { value: "number", help: "its place among that line's milestones" },
    type: { value: "name", help: "the project's type (default: custom)" },
    industry: { value: "name", help: "the project's industry (default: software-dev)" },
    roles: { value: "list", help: "your own roles, with commas, in place of a preset's" },
    draft: { value: "goal or file", help: "have the agent propose the subtasks, from a goal or a spec file" },
    yes: { short: "y", help: "write the draft without asking" },
  },
  async run({ args, flags, interruption, caller }) {
    const order = numberFlag("order", flags.order);
    const project = await projectOf(caller);
    const { roles, project_type } = project.settings;
    const isSettled = roles || project_type || flags.type || flags.industry || flags.roles || flags.json;
    const projectType = isSettled ? flags.type : await choose("Project type", PROJECT_TYPES, "custom");
    const needsIndustry = !isSettled && ["custom", "non-code"].includes(projectType ?? "");
    const industry = needsIndustry ? await choose("Industry", INDUSTRIES, "software-dev") : flags.industry;
    const outline = { name: args.join(" "), objective: flags.objective, line: flags.line, order };
    const fillIn = async (withRoles: Project): Promise<Partial<MilestoneOutline>> => {
      if (flags.draft === undefined) return {};
      const { confirmedDraft } = await import("./confirmed_draft.ts");
      const request = { ...outline, goal: flags.draft, yes: flags.yes, signal: interruption() };
      const { objective, criteria, phases } = await confirmedDraft(withRoles, request);
      return { objective: flags.objective ?? objective, criteria, phases };
    };
    const made = await initMilestone(project, outline, {
      projectType,
      industry,
      roles: chosenRoles({}, [flags.roles ?? ""]),
    }, fillIn);
    const text = `Created ${made.file}` + formatDetails({
      roles: made.settings && `${made.settings.roles.join(", ")} (in ${made.settings.file})`,
      next: made.subtasks > 0
        ? `ops autobuild --milestone ${made.slug}`
        : `ops milestone add ${made.slug} "the first subtask"`,
    });
    return { json: made, text };
  },
});

async function choose(what: string, presets: Record<string, string>, usual: string): Promise<string | undefined> {
  const answer = await ask(`${Object.keys(presets).join(", ")}\n${what} [${usual}]: `);
  return answer === "" ? usual : answer;
}
