import { details } from "../plan/details.ts";
import { markSubtask } from "../plan/edit_milestone.ts";
import { findMilestone } from "../plan/find_milestone.ts";
import { fullId, type Milestone, type Subtask } from "../plan/milestone.ts";
import type { Caller } from "../project/caller.ts";
import { changePlan } from "../project/change_plan.ts";
import { writableProjectOf } from "../project/project.ts";
import type { Splice } from "../text/lines.ts";
import { oneLine } from "../text/plain.ts";
import { type ClaimReply, noSuchSubtask } from "./claim.ts";
import { holderOf, isOwnClaim } from "./claims.ts";
import { openForChange, withHandle } from "./open_milestone.ts";
import { stateBullet, subtaskEntry } from "./subtask_entries.ts";

/** Turns one's own `[>]` back into `[ ]`. `force` frees anyone's, and writes an entry that says whose and why. */
export async function releaseSubtask(
  caller: Caller,
  name: string,
  options: { id: string; force?: boolean; reason?: string },
): Promise<ClaimReply> {
  const project = await writableProjectOf(caller);
  const { id, force, reason } = options;
  const { handle, milestone: { slug } } = await withHandle(project, openForChange(project, name));
  return changePlan(project, (draft): ClaimReply => {
    const milestone = findMilestone(draft, slug);
    const subtask = milestone.byId.get(id);
    if (!subtask) return noSuchSubtask("noop:not-found", slug, id);
    const task = fullId(subtask);
    if (subtask.state !== ">") {
      return { ok: false, result: "not-claimed", detail: `${task} is [${subtask.state}], so it has no claim to free` };
    }
    const { claim } = details(subtask);
    const holder = claim ? holderOf(claim) : "";
    const isOwn = isOwnClaim(subtask, handle);
    if (!isOwn && !force) {
      const way = `ops milestone release ${slug} ${id} --force --reason "why"`;
      return { ok: false, result: `not-claimer:${holder}`, detail: `${task} isn't yours; to free it anyway: ${way}` };
    }
    draft.edit(milestone, releaseSplices(milestone, { subtask, handle, force, reason }, draft.now));
    const notice = claim?.token ? "; that runner keeps its work and lands nothing" : `; let ${holder} know`;
    return { ok: true, result: "released", detail: `${task} is free${isOwn || !claim ? "" : notice}` };
  }, { summary: `release ${slug} ${oneLine(id, 40)} by ${handle}` });
}

/** With `force` or a reason, an entry says who freed it, whose it was and why. */
export function releaseSplices(
  milestone: Milestone,
  { subtask, handle, force, reason }: { subtask: Subtask; handle: string; force?: boolean; reason?: string },
  now: Date,
): Splice[] {
  const { claim } = details(subtask);
  const bullets = [
    `Liberada${force ? " con --force" : ""} por: ${handle}`,
    `La tenía: ${claim && holderOf(claim) || "unknown"}`,
    `Motivo: ${reason || "no reason given"}`,
    stateBullet(" "),
  ];
  return [
    ...markSubtask(milestone, subtask, { state: " " }),
    ...force || reason ? [subtaskEntry(milestone, { subtask, bullets }, now)] : [],
  ];
}
