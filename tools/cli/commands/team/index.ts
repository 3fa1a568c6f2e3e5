import { projectOf } from "../../../../src/project/project.ts";
import { soloReason, teamIndex } from "../../../../src/team/compare.ts";
import { localMinute } from "../../../../src/text/format.ts";
import { type Command, defineCommand } from "../../usage/command.ts";

export const command: Command = defineCommand({
  details: "Prints a row a milestone, with tabs between: its slug, who published it, when, and when it last changed.",
  example: "ops team index",
  async run({ caller }) {
    const project = await projectOf(caller);
    const index = await teamIndex(project);
    const rows = index?.map(({ slug, createdBy, createdAt, updatedAt }) =>
      [slug, createdBy, ...[createdAt, updatedAt].map((time) => localMinute(new Date(time)))].join("\t")
    );
    return { json: index ?? [], text: rows?.join("\n") ?? soloReason(project) };
  },
});
