import { resolve } from "node:path";
import { holdFinder, readHumanActions } from "../../src/gates/read_gates.ts";
import { withHoursInNotes } from "../../src/plan/hours.ts";
import { fullId, isOpen } from "../../src/plan/milestone.ts";
import { literalText } from "../../src/plan/subtask_body.ts";
import type { Caller } from "../../src/project/caller.ts";
import { projectOf } from "../../src/project/project.ts";
import { OpsError } from "../../src/text/errors.ts";
import { oneLine, shellWord } from "../../src/text/plain.ts";
import { addSubtask } from "../../src/tracker/add_subtask.ts";
import { claimSubtask } from "../../src/tracker/claim.ts";
import { endSitting } from "../../src/tracker/end.ts";
import { initMilestone } from "../../src/tracker/init_milestone.ts";
import { openMilestone } from "../../src/tracker/open_milestone.ts";
import { releaseSubtask } from "../../src/tracker/release.ts";
import { stampSubtask } from "../../src/tracker/stamp.ts";
import { hasRemarks, updateMilestone } from "../../src/tracker/update.ts";
import { defineTool, type McpTool, sharedInputs, type Zod } from "./tool.ts";

/** The tools that change a plan. None approves, cancels, opens a gate or takes another's claim. */
export function editTools(z: Zod): Record<string, McpTool> {
  const { milestone, subtask, line } = sharedInputs(z);
  const text = (what: string) => z.string().optional().describe(what);
  const list = (what: string) => z.array(z.string()).optional().describe(what);
  const flag = (what: string) => z.boolean().optional().describe(what);
  return {
    claim_subtask: defineTool({
      description: "Takes an open subtask, so that nobody else builds it. Claim before you start.",
      input: { milestone, subtask },
      async run(caller, { milestone, subtask: id }) {
        await refuseHeld(caller, milestone, id);
        return claimSubtask(caller, milestone, id);
      },
    }),
    release_subtask: defineTool({
      description: "Gives back a subtask that you claimed.",
      input: { milestone, subtask, reason: text("Why, for the milestone's record") },
      run: (caller, { milestone, subtask: id, reason }) => releaseSubtask(caller, milestone, { id, reason }),
    }),
    end_subtask: defineTool({
      description: "Ends your work on a subtask: finds its changes and runs the project's checks. If they pass it " +
        "becomes [~], and waits for a person's approval.",
      input: {
        milestone,
        subtask,
        files: list("Files that hold the work, if git doesn't show it"),
        revision: text("The commit that holds the work, if nothing ties it to the subtask"),
        commit: flag("Commits the uncommitted work, unless a check fails"),
        message: text("The commit's message; it implies `commit`"),
        partial: flag("Some of the scope is left, so it stays claimed"),
        note: text("A note for the milestone's record"),
        next: text("The next step, for whoever resumes"),
      },
      async run(caller, { milestone, subtask: id, files, commit, partial, next, ...rest }) {
        await refuseHeld(caller, milestone, id);
        return endSitting(caller, milestone, {
          ...{ ...rest, id, isPartial: partial, nextStep: next },
          files: files?.map((path) => resolve(caller.cwd, path)),
          commits: commit || rest.message !== undefined,
        });
      },
    }),
    stamp_subtask: defineTool({
      description: "Notes the pull request that a built subtask waits in.",
      input: { milestone, subtask, pullRequest: z.int().min(1).max(999_999_999).describe("Its number") },
      run: (caller, { milestone, subtask: id, pullRequest }) => stampSubtask(caller, milestone, { id, pullRequest }),
    }),
    create_milestone: defineTool({
      description: "Starts a milestone with no subtasks.",
      input: {
        name: z.string().describe("Its title, from which its slug is made"),
        objective: text("What is true once it is done"),
        criteria: list("What the finished milestone must do; each is tried when it closes"),
        line,
      },
      run: (caller, outline) => initMilestone(caller, outline),
    }),
    add_subtask: defineTool({
      description: "Adds a subtask, which is one commit's worth of work. Inserting renumbers the later ones.",
      input: {
        milestone,
        text: z.string().describe("Its title, and after ` — ` its definition of done"),
        notes: text("What its builder should know"),
        phase: text("A phase's number or name; a new one is made. The default is the last"),
        position: z.int().min(1).optional().describe("Its place in the phase. The default is the end"),
        after: list("What it waits for, as 1.2 or billing/2.1. Empty is nothing; absent is every subtask above it"),
        complexity: z.enum(["simple", "complejo"]).optional()
          .describe("simple waits only for earlier phases; complejo needs a plan first"),
        roles: list("Its roles, the main one first"),
        manual: flag("Only a person can do it"),
      },
      run(caller, { milestone, manual, ...addition }) {
        refuseOrders(addition.text);
        return addSubtask(caller, milestone, { ...addition, text: oneLine(addition.text), isManual: manual });
      },
    }),
    update_milestone: defineTool({
      description: "Records decisions, references or a note in a milestone. With none of those, it repairs the " +
        "file's form, and moves to [~] the work that git shows and the checks pass.",
      input: {
        milestone,
        decisions: list("Each as `what: why`. They go into every builder's prompt"),
        references: list("Each as `path — why`"),
        note: text("A note for the milestone's record"),
      },
      async run(caller, { milestone, ...remarks }) {
        if (!hasRemarks(remarks)) await refuseHeld(caller, milestone);
        return updateMilestone(caller, milestone, remarks);
      },
    }),
  };
}

/** With a check of its own, an agent that may only edit the plan could run any command through `end_subtask`. */
function refuseOrders(text: string): void {
  // As it will be written: taking an estimate out can join an annotation together.
  const written = withHoursInNotes({ text: oneLine(text) }).text.trim();
  if (literalText(written) === written) return;
  throw new OpsError("a tool can't give a subtask a (verify: ...), an (allow: ...) or any annotation in its text", {
    "to go on": "use the other arguments; for a check, ask the person to run: ops milestone add --verify",
  });
}

/** A built subtask lets those after it start, as if its question were answered. With no `id`, any may be advanced. */
async function refuseHeld(caller: Caller, name: string, id?: string): Promise<void> {
  const { files, milestone } = await openMilestone(await projectOf(caller), name);
  const holdOf = holdFinder(readHumanActions(files));
  for (const subtask of milestone.subtasks.filter((one) => isOpen(one) && (id === undefined || one.id === id))) {
    const action = holdOf(subtask);
    if (!action) continue;
    throw new OpsError(`${fullId(subtask)} waits for a person's answer in ${files.shown(action.file)}`, {
      "to go on": `ask them to run: ops resolve ${shellWord(action.name)} --note "their answer"`,
    });
  }
}
