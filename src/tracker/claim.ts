import { identityOf } from "../git/identity.ts";
import { milestonesWithLandings } from "../journal/landings.ts";
import { details } from "../plan/details.ts";
import { markSubtask } from "../plan/edit_milestone.ts";
import { MILESTONES } from "../plan/files.ts";
import { findMilestone } from "../plan/find_milestone.ts";
import { fullId, type Subtask } from "../plan/milestone.ts";
import type { Caller } from "../project/caller.ts";
import { changePlan } from "../project/change_plan.ts";
import { writableProjectOf } from "../project/project.ts";
import { diskFiles } from "../store/disk_files.ts";
import { localMinute } from "../text/format.ts";
import { oneLine } from "../text/plain.ts";
import { rememberClaimPoint } from "./claim_point.ts";
import { holderOf } from "./claims.ts";
import { openForChange } from "./open_milestone.ts";

/** The answer of `claim`, `release` or `stamp`: a word for programs, and a sentence for people. */
export interface ClaimReply {
  /** Whether the plan was changed. */
  ok: boolean;
  /** The word, such as `claimed`, `released` or `already-claimed:<holder>`. */
  result: string;
  /** The sentence, with the way on when there is one. */
  detail: string;
}

/** Turns `[ ]` into `[>]` with the person's lock. Of any number that race, one gets `claimed`. */
export async function claimSubtask(caller: Caller, name: string, id: string): Promise<ClaimReply> {
  const project = await writableProjectOf(caller);
  // An exact slug with no landing to restore needs no reading before the change itself.
  const isPlain = diskFiles(project).list(MILESTONES)?.includes(`${name}.md`) &&
    !milestonesWithLandings(project).has(name);
  const [{ handle }, opened] = await Promise.all([
    identityOf(project.git),
    isPlain ? undefined : openForChange(project, name),
  ]);
  const slug = opened?.milestone.slug ?? name;
  const landed = opened?.forgotten.length ? opened.milestone.byId.get(id) : undefined;
  if (landed?.state === "~") {
    const detail = `${fullId(landed)} has landed already; to restore its record: ops milestone recover ${slug}`;
    return { ...refusalOf(landed), detail };
  }
  const answer = await changePlan(project, (draft): ClaimReply | { subtask: Subtask; time: string } => {
    const milestone = findMilestone(draft, slug);
    const subtask = milestone.byId.get(id);
    if (!subtask) return noSuchSubtask("not-claimable:not-found", slug, id);
    if (subtask.state !== " ") return refusalOf(subtask, draft.hasLostRace);
    const time = localMinute(draft.now);
    draft.edit(milestone, markSubtask(milestone, subtask, { state: ">", claim: { handle, time } }));
    return { subtask, time };
  }, { summary: `claim ${slug} ${oneLine(id, 40)} by ${handle}` });
  if ("result" in answer) return answer;
  await rememberClaimPoint(project, answer.subtask, answer.time);
  return { ok: true, result: "claimed", detail: `${slug}/${id} is claimed by ${handle}` };
}

export function noSuchSubtask(result: string, slug: string, id: string): ClaimReply {
  return { ok: false, result, detail: `${slug} has no subtask ${oneLine(id, 40)}; to list them: ops milestone list` };
}

function refusalOf(subtask: Subtask, hasLostRace = false): ClaimReply {
  const { claim } = details(subtask);
  if (subtask.state !== ">") {
    const detail = `${fullId(subtask)} is [${subtask.state}], and only a [ ] can be claimed`;
    return { ok: false, result: `not-claimable:[${subtask.state}]`, detail };
  }
  const holder = claim ? holderOf(claim) : "unknown";
  const detail = `${fullId(subtask)} is held by ${holder}${claim?.time ? ` since ${claim.time}` : ""}`;
  return { ok: false, result: `${hasLostRace ? "race-lost" : "already-claimed"}:${holder}`, detail };
}
