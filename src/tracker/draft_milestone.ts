import { callAgent } from "../agents/call_agent.ts";
import { chooseAgents } from "../agents/choose_agent.ts";
import { compose, section } from "../agents/prompt_text.ts";
import { latestCommit } from "../history/tips.ts";
import { chooseLine } from "../line/choose_lines.ts";
import { readPlan } from "../plan/read_plan.ts";
import type { Caller } from "../project/caller.ts";
import { projectOf } from "../project/project.ts";
import { OpsError } from "../text/errors.ts";
import { lastLines } from "../text/failure.ts";
import { oneLine } from "../text/plain.ts";
import { withWorkspace } from "../workspace/verify.ts";
import type { MilestoneOutline } from "./new_milestone.ts";
import { readProposal } from "./read_draft.ts";
import { roleNames } from "./roles.ts";

/** The parts of an outline that an agent proposes. */
export type Drafted = Required<Pick<MilestoneOutline, "objective" | "phases">> & Pick<MilestoneOutline, "criteria">;

/** What an agent is to draft a milestone from. */
export interface DraftRequest {
  /** The milestone's name, for the prompt. */
  name: string;
  /** A few words, or the text of a spec. */
  goal: string;
  /** The line whose agent, model and code are used. */
  line?: string;
  /** Aborting it ends the agent. */
  signal?: AbortSignal;
  /** Gets what the agent is doing, when that can be told. */
  onActivity?(text: string): void;
}

/** Has the agent propose a milestone, in one read-only call on the committed code. It changes no plan. */
export async function draftMilestone(
  caller: Caller,
  request: DraftRequest,
): Promise<Drafted & { costUsd?: number }> {
  if (!request.goal.trim()) throw new OpsError("there is no goal to draft from");
  const project = await projectOf(caller, request);
  const line = await chooseLine(project, request.line);
  const plan = readPlan((await project.store.read()).files);
  const roles = roleNames(project.settings);

  return withWorkspace(project, { line, attempt: 1 }, async (context) => {
    const { settings, workspace, logFile } = context;
    const [{ agent, modelFor }] = chooseAgents(settings);
    agent.locate?.();
    if (settings.budgetUsd === 0) throw new OpsError("budgetUsd is 0, so no agent is called");
    const commit = await latestCommit(project, line);
    await workspace.checkOut(commit, commit);
    const result = await callAgent(agent, {
      phase: "plan",
      prompt: draftPrompt({ ...request, roles }),
      model: modelFor("complejo"),
      budgetUsd: settings.budgetUsd,
      context,
      onActivity: request.onActivity,
    });
    // An unconfined agent may have written all the same, and a cache here would outlive that.
    if (!settings.sandbox) workspace.discard();

    const proposal = result.status === "done" || result.status === "unreported"
      ? readProposal(result.text, { settings: project.settings, find: plan.find })
      : undefined;
    if (typeof proposal === "object") return { ...proposal, costUsd: result.costUsd };
    project.signal?.throwIfAborted();
    throw new OpsError(`${agent.name} gave no usable draft (${result.status}), so nothing was written`, {
      cause: proposal ?? lastLines(result.text),
      output: logFile,
      "to go on": result.status === "unusable" ? "ops doctor" : "run this again",
    });
  });
}

function draftPrompt({ name, goal, roles }: { name: string; goal: string; roles: readonly string[] }): string {
  const subtask = { text: "What to build — how to tell that it is done", complexity: "simple", roles: [], after: [] };
  const shape = {
    objective: "…",
    criteria: ["…"],
    phases: [{ name: "…", description: "…", subtasks: [{ ...subtask, notes: "…" }] }],
  };
  return compose([
    `Propose the milestone "${oneLine(name, 200)}" for the project in this folder. Read the code, and change nothing.`,
    section("Goal", goal),
    section(
      "Rules",
      [
        "- A subtask is one commit that an agent builds alone, with its tests, and that leaves the checks green.",
        "- `criteria` are three to seven things that the finished milestone must do. Another agent will try each on the running product, so say what a user would do and see.",
        "- Leave out what the code already does. Put in `notes` what the builder needs from the goal, which it won't see.",
        '- `complexity` is "simple", or "complejo" for work that needs a plan of its own first.',
        `- \`roles\` names who would do it${roles.length > 0 ? `, from: ${roles.join(", ")}` : ", such as Backend"}.`,
        '- Subtasks are numbered by position: "2.1" is the first of the second phase. `after` lists, as strings, all that ' +
        "one waits for. Those that don't wait for each other are built at the same time.",
      ].join("\n"),
    ),
    section("Answer", `Only one JSON object of this shape:\n\n${JSON.stringify(shape)}`),
  ]);
}
