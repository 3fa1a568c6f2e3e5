import { joinCentral } from "../../../../src/team/join_central.ts";
import { formatDetails } from "../../../../src/text/errors.ts";
import { equipAgents } from "../../../init/equip_agents.ts";
import { type Command, defineCommand } from "../../usage/command.ts";

export const command: Command = defineCommand({
  args: "<url>",
  details:
    "It clones or updates the central repository, installs the skills in your home and checks your git identity.",
  example: "ops team join git@example.com:shop/plans.git",
  async run({ args: [url = ""], caller }) {
    const joined = await joinCentral(url, caller);
    const skills = equipAgents(
      { root: joined.root, repository: undefined, warn: (text) => joined.warnings.push(text) },
      { inHome: true },
    );
    const details = formatDetails({
      skills: skills.join("\n"),
      "you claim as": joined.handle,
      next: "in a project's checkout: ops milestone\nfor a project that has no store yet: ops init --central --team",
    });
    return {
      json: { ...joined, skills },
      text: `${joined.root} follows the team's ${joined.branch}.${details}`,
      warnings: joined.warnings,
    };
  },
});
