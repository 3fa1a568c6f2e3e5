import { restoreLandings } from "../line/restore.ts";
import { findMilestone } from "../plan/find_milestone.ts";
import { type Caller, type Progress, refuseInterrupted } from "../project/caller.ts";
import { changePlan } from "../project/change_plan.ts";
import { type Project, projectOf } from "../project/project.ts";
import { isAnothers } from "./claims.ts";
import { endSitting } from "./end.ts";
import { openMilestone, sameSubtask, withHandle } from "./open_milestone.ts";
import { recordWork } from "./record_work.ts";
import type { Proposal } from "./recovery.ts";
import { titleOf } from "./subtask_entries.ts";

/** A proposal, and what became of it. */
export interface Settled extends Proposal {
  /** Whether it was confirmed and took effect. */
  isApplied: boolean;
  /** Why one that was confirmed didn't take effect. */
  failure?: string;
}

/** Carries out the proposals that `confirm` agrees to. One to `[~]` has to pass the checks. */
export async function applyProposals(
  caller: Caller,
  proposals: readonly Proposal[],
  request: Progress & { confirm(proposal: Proposal): boolean | Promise<boolean> },
): Promise<Settled[]> {
  const project = await projectOf(caller, request);
  const settled: Settled[] = [];
  for (const proposal of proposals) {
    const isConfirmed = await request.confirm(proposal);
    const failure = isConfirmed ? await apply(project, proposal) : undefined;
    settled.push({ ...proposal, isApplied: isConfirmed && !failure, failure });
  }
  return settled;
}

async function apply(project: Project, proposal: Proposal): Promise<string | undefined> {
  const { hito, id, from, to, why } = proposal;
  const { handle, milestone, forgotten } = await withHandle(project, openMilestone(project, hito));
  const subtask = milestone.byId.get(id);
  if (!subtask || titleOf(subtask) !== proposal.title) return "it was changed meanwhile";
  if (proposal.kind === "restore") {
    await changePlan(project, (draft) => restoreLandings(draft, forgotten), { summary: `restore ${hito}` });
    return undefined;
  }
  if (subtask.state !== from || isAnothers(subtask, handle)) return "it was changed meanwhile";
  if (to === "~") {
    const ended = await endSitting(project, hito, { id, revision: proposal.commit, recovery: why });
    return ended.failure && `${ended.failure.why}, so it is [${ended.state}]`;
  }
  refuseInterrupted(project, "interrupted, so nothing more was done");
  await changePlan(project, (draft) => {
    const current = findMilestone(draft, hito);
    const record = { state: to, handle, files: [], commits: [], recovery: `[${from}] → [${to}]: ${why}` };
    recordWork(draft, current, { id: sameSubtask(current, subtask).id, record });
  }, { summary: `recover ${hito} ${id} by ${handle}` });
  return undefined;
}
