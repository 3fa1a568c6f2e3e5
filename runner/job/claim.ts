import { bodyOf } from "../../src/gates/gate.ts";
import { type ClaimRecord, claimRecords, lostClaimRecords } from "../../src/journal/runs.ts";
import { taskKey } from "../../src/journal/tasks.ts";
import { lineHalts, milestoneInHand, readSituation, surveyOf } from "../../src/line/situation.ts";
import { details } from "../../src/plan/details.ts";
import { markSubtask } from "../../src/plan/edit_milestone.ts";
import { type Files, planFile, textOf } from "../../src/plan/files.ts";
import { fullId, type Milestone, type Subtask } from "../../src/plan/milestone.ts";
import { readMilestone } from "../../src/plan/read_plan.ts";
import { changePlan } from "../../src/project/change_plan.ts";
import type { Project } from "../../src/project/project.ts";
import { thisProcess } from "../../src/system/process_identity.ts";
import { randomToken } from "../../src/system/token.ts";
import { localMinute } from "../../src/text/format.ts";
import type { Job, Line } from "../loop/run.ts";
import { type ActionRequest, writeHumanAction } from "./human_action.ts";

export interface Choice {
  milestone: Milestone;
  subtask: Subtask;
  hasWork(commit: string): boolean;
}

export type Claimed = Pick<Job, "milestone" | "subtask" | "claim" | "plan" | "answers">;

/** Claims the picked subtask, unless a gate, a person or another runner got in between. */
export async function claimSubtask({ run, name }: Line, pick: Choice): Promise<Claimed | undefined> {
  const { project } = run;
  const { hito, id } = pick.subtask;
  const claim: ClaimRecord = {
    token: randomToken(),
    run: run.id,
    process: thisProcess(),
    line: name,
    hito,
    id,
    text: details(pick.subtask).text,
    taskKey: taskKey(pick.milestone, pick.subtask),
    started: new Date().toISOString(),
  };
  claimRecords(project).write(claim.token, claim);
  const claimed = await changePlan(project, (draft) => {
    const situation = readSituation(draft, project.settings);
    const milestone = lineHalts(situation, name).length === 0
      ? milestoneInHand(situation, name, run.options.milestone)
      : undefined;
    const subtask = milestone?.slug === hito ? milestone.byId.get(id) : undefined;
    if (!milestone || subtask?.body !== pick.subtask.body) return undefined;
    if (!surveyOf(situation, milestone, pick.hasWork).ready.includes(subtask)) return undefined;
    const lock = { handle: run.identity.handle, token: claim.token, time: localMinute(draft.now) };
    draft.edit(milestone, markSubtask(milestone, subtask, { state: ">", claim: lock }));
    const answers = situation.gates.humanActions.filter(({ task }) => task === fullId(subtask)).map(bodyOf);
    return { milestone, subtask, claim, plan: textOf(draft, planFile(subtask)), answers };
  }, { summary: `claim ${hito} ${id} by ${run.identity.handle}` });
  if (!claimed) claimRecords(project).remove(claim.token);
  return claimed;
}

/** The subtask that still carries a claim's token, whatever its number is now. */
export function findClaimed(files: Files, claim: ClaimRecord): { milestone: Milestone; subtask: Subtask } | undefined {
  const milestone = readMilestone(files, claim.hito);
  const subtask = milestone?.subtasks.find((subtask) =>
    subtask.state === ">" && details(subtask).claim?.token === claim.token
  );
  return milestone && subtask && { milestone, subtask };
}

/** Returns a subtask to `[ ]` if it still carries the claim. With a plea, it gives the human action's path. */
export async function releaseClaim(
  project: Project,
  claim: ClaimRecord,
  plea?: ActionRequest,
): Promise<string | undefined> {
  const released = await changePlan(project, (draft) => {
    const claimed = findClaimed(draft, claim);
    if (!claimed) return undefined;
    // The action is written first, so that no crash leaves the subtask free without it.
    const file = plea && writeHumanAction(draft, claimed.subtask, plea);
    draft.edit(claimed.milestone, markSubtask(claimed.milestone, claimed.subtask, { state: " " }));
    return { file };
  }, { summary: `release ${claim.hito} ${claim.id}` });
  if (!released) lostClaimRecords(project).write(claim.token, claim);
  claimRecords(project).remove(claim.token);
  return released?.file;
}
