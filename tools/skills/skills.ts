import type { AgentName } from "../../src/settings/schema.ts";
import autobuild from "./autobuild.md" with { type: "text" };
import milestone from "./milestone.md" with { type: "text" };

const SKILLS = [
  {
    name: "autobuild",
    description: "Start an unattended ops run of a work line. Use only when the person asks to start one.",
    // Nothing that opens a gate or approves is allowed ahead.
    allowed: ["autobuild *", "context *", "logs *"],
    body: autobuild,
  },
  {
    name: "milestone",
    description: "List, resume, plan, update or close the project's milestones and subtasks with ops.",
    allowed: ["milestone", "milestone list *", "context *"],
    body: milestone,
  },
];

/** An agent's skills and commands, as texts by their paths from a project's root or, with `inHome`, from home. */
export function skillFiles(agent: AgentName, { inHome }: { inHome: boolean }): [path: string, text: string][] {
  return SKILLS.flatMap(({ name, description, allowed, body }): [string, string][] => {
    const markdown = (fields: string[], text: string): string =>
      ["---", ...fields, `description: ${description}`, "---", "", text].join("\n");
    if (agent === "claude") {
      const tools = ["ops", "node tools/ops.js", "deno run -A tools/ops.js"].flatMap((ops) =>
        allowed.map((words) => `Bash(${ops} ${words})`)
      );
      const fields = [`name: ${name}`, `allowed-tools: ${tools.join(", ")}`];
      if (name === "autobuild") fields.push("disable-model-invocation: true");
      return [[`.claude/skills/${name}/SKILL.md`, markdown(fields, body)]];
    }
    const skill: [string, string] = [
      `.agents/skills/${name}/SKILL.md`,
      markdown([`name: ${name}`], body.replace("$ARGUMENTS", "see their message.")),
    ];
    // Gemini makes a command of each skill, and would drop both if a command had the same name.
    if (agent !== "opencode") return [skill];
    return [skill, [`${inHome ? ".config/opencode" : ".opencode"}/commands/${name}.md`, markdown([], body)]];
  });
}
