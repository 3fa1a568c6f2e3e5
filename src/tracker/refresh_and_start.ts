import { findSubtask } from "../plan/find_milestone.ts";
import { refuseWriting } from "../project/change_plan.ts";
import type { Project } from "../project/project.ts";
import { annotateMilestone } from "./annotate_milestone.ts";
import { applyProposals, type Settled } from "./apply_proposals.ts";
import type { Sitting } from "./check_work.ts";
import { openMilestone } from "./open_milestone.ts";
import { type Proposal, proposeRecovery } from "./recovery.ts";
import { readSources } from "./scene.ts";
import { type Started, startSubtask } from "./start.ts";

export interface Refreshed {
  repairs: string[];
  proposals: Settled[];
}

/** Refreshes a milestone, so that work which is already done isn't handed out again, and then starts a subtask. */
export async function startSitting(
  project: Project,
  name: string,
  { id, ...sitting }: Sitting & { id?: string } = {},
): Promise<Started & Refreshed> {
  refuseWriting(project);
  const opened = await openMilestone(project, name);
  const { slug } = opened.milestone;
  if (id !== undefined) findSubtask(opened.milestone, id);
  const { proposals: found } = await proposeRecovery(await readSources(project, opened.files), opened);
  // Changed files alone prove less here than in `update`: whoever starts again may be halfway through them.
  const isSure = (proposal: Proposal): boolean =>
    proposal.kind === "restore" || (proposal.kind === "upgrade" && Boolean(proposal.commit) && proposal.id !== id);
  const settled = await applyProposals(project, found, { ...sitting, confirm: isSure });
  const repairs = await annotateMilestone(project, slug, { keepsNumbers: true });
  sitting.signal?.throwIfAborted();
  const started = await startSubtask(project, slug, id);
  const proposals = settled.filter(({ id, to }) => id !== started.id || to === "~");
  return { ...started, repairs, proposals };
}
