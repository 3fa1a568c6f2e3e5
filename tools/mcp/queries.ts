import { reviewPacket } from "../../src/review/packet.ts";
import { status } from "../../src/review/status.ts";
import { waitingForPerson } from "../../src/review/waiting.ts";
import { context } from "../../src/status/context.ts";
import { UsageError } from "../../src/text/errors.ts";
import { listClaims } from "../../src/tracker/claims.ts";
import { listMilestones } from "../../src/tracker/listing.ts";
import { resumeMilestone } from "../../src/tracker/resume.ts";
import { defineTool, type McpTool, sharedInputs, type Zod } from "./tool.ts";

/** The tools that only read. */
export function queryTools(z: Zod): Record<string, McpTool> {
  const { milestone, line } = sharedInputs(z);
  return {
    context: defineTool({
      description:
        "Says what blocks a line, else which subtask is next. Call it before any work, and stop if `blocked`.",
      input: { line },
      run: (caller, input) => context(caller, { ...input, isBrief: true }),
    }),
    status: defineTool({
      description: "Gives every line's state, the live runs, and all that waits for a person.",
      input: {},
      run: (caller) => status(caller),
    }),
    list_milestones: defineTool({
      description: "Lists the milestones in the order that they are built, each with its progress and next step.",
      input: { line, subtasks: z.boolean().optional().describe("Adds every subtask, which can be long") },
      async run(caller, { line, subtasks: isWhole }) {
        const listing = await listMilestones(caller, { line });
        if (isWhole) return listing;
        return { ...listing, milestones: listing.milestones.map(({ phases: _, subtasks: __, ...summary }) => summary) };
      },
    }),
    show_milestone: defineTool({
      description: "Gives what it takes to resume a milestone: its objective, subtasks, decisions and next step.",
      input: { milestone },
      async run(caller, input) {
        const resumption = await resumeMilestone(caller, input.milestone);
        const { milestones } = await listMilestones(caller, { line: resumption.line });
        const { phases, subtasks } = milestones.find(({ slug }) => slug === resumption.slug) ?? {};
        return { ...resumption, phases, subtasks };
      },
    }),
    review: defineTool({
      description: "With a milestone, gives its built work: commits, files, checks and cost. With none, all that " +
        "waits for a person. It approves nothing.",
      input: { milestone: milestone.optional(), diff: z.boolean().optional().describe("Adds the patches") },
      run(caller, { milestone, diff }) {
        if (milestone === undefined && diff) throw new UsageError("diff needs a milestone");
        return milestone === undefined ? waitingForPerson(caller) : reviewPacket(caller, milestone, { diff });
      },
    }),
    list_claims: defineTool({
      description: "Says who holds which of a milestone's subtasks, and since when.",
      input: { milestone },
      run: async (caller, input) => ({ claims: await listClaims(caller, input.milestone) }),
    }),
  };
}
