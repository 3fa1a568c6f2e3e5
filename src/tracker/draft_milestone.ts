import { draftPrompt } from "../../runner/job/prompt.ts";
import { callAgent, modelFor } from "../agents/call_agent.ts";
import { chooseAgent } from "../agents/choose_agent.ts";
import { readPlan } from "../plan/read_plan.ts";
import { chooseLine, type Project } from "../project/project.ts";
import { OpsError } from "../text/errors.ts";
import { latestCommit, withSite } from "../workspace/by_hand.ts";
import { lastLines } from "../workspace/verify.ts";
import type { MilestoneOutline } from "./new_milestone.ts";
import { readProposal } from "./read_draft.ts";
import { roleNames } from "./roles.ts";

export type Drafted = Required<Pick<MilestoneOutline, "objective" | "phases">>;

export interface DraftRequest {
  name: string;
  /** A few words, or the text of a spec. */
  goal: string;
  /** The line whose agent, model and code are used. */
  line?: string;
  signal?: AbortSignal;
  onActivity?(text: string): void;
}

/** Has the agent propose a milestone, in one read-only call on the committed code. It changes no plan. */
export async function draftMilestone(
  project: Project,
  request: DraftRequest,
): Promise<Drafted & { costUsd?: number }> {
  if (!request.goal.trim()) throw new OpsError("there is no goal to draft from");
  const line = await chooseLine(project, request.line);
  const plan = readPlan((await project.store.read()).files);
  const roles = roleNames(project.settings);

  return withSite(project, { line, signal: request.signal }, async (site) => {
    const { settings, workspace, logFile } = site;
    const agent = chooseAgent(settings);
    agent.locate?.();
    if (settings.budgetUsd === 0) throw new OpsError("budgetUsd is 0, so no agent is called");
    const commit = await latestCommit(project, line);
    await workspace.checkOut(commit, commit);
    const result = await callAgent(agent, {
      phase: "plan",
      prompt: draftPrompt({ ...request, roles }),
      model: modelFor(settings, "complejo"),
      budgetUsd: settings.budgetUsd,
    }, { ...site, env: { ...site.env, OPS_ATTEMPT: "1" }, onActivity: request.onActivity });
    // Checks run here too, and mustn't see what an unconfined agent wrote all the same.
    if (!settings.sandbox) workspace.discard();

    const proposal = result.status === "done"
      ? readProposal(result.text, { settings: project.settings, find: plan.find })
      : undefined;
    if (typeof proposal === "object") return { ...proposal, costUsd: result.costUsd };
    request.signal?.throwIfAborted();
    throw new OpsError(`${agent.name} gave no usable draft (${result.status}), so nothing was written`, {
      cause: proposal ?? lastLines(result.text),
      output: logFile,
      "to go on": result.status === "unusable" ? "ops doctor" : "run this again",
    });
  });
}
