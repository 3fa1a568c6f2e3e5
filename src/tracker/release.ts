import { details } from "../plan/details.ts";
import { markSubtask } from "../plan/edit_milestone.ts";
import { findMilestone } from "../plan/find_milestone.ts";
import { fullId } from "../plan/milestone.ts";
import type { Caller } from "../project/caller.ts";
import { changePlan } from "../project/change_plan.ts";
import { writableProjectOf } from "../project/project.ts";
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
    const bullets = [
      `Liberada${force ? " con --force" : ""} por: ${handle}`,
      `La tenía: ${holder || "unknown"}`,
      `Motivo: ${reason || "no reason given"}`,
      stateBullet(" "),
    ];
    draft.edit(milestone, [
      ...markSubtask(milestone, subtask, { state: " " }),
      ...force || reason ? [subtaskEntry(milestone, { subtask, bullets }, draft.now)] : [],
    ]);
    const notice = claim?.token ? "; that runner keeps its work and lands nothing" : `; let ${holder} know`;
    return { ok: true, result: "released", detail: `${task} is free${isOwn || !claim ? "" : notice}` };
  }, { summary: `release ${slug} ${oneLine(id, 40)} by ${handle}` });
}
