import { workOnLine } from "../history/work_on_line.ts";
import { type Landing, landingsOf, milestonesWithLandings } from "../journal/landings.ts";
import { details } from "../plan/details.ts";
import type { Draft } from "../plan/draft.ts";
import { isOpen, type Milestone, type Subtask } from "../plan/milestone.ts";
import { type Plan, readMilestone } from "../plan/read_plan.ts";
import type { Project } from "../project/project.ts";
import { groupBy } from "../text/group_by.ts";
import { type Landed, landingSplices } from "./evidence.ts";

/** Landings that the plan has forgotten, as after `git stash`, and whose work is still in their line or the base. */
export async function forgottenLandings(project: Project, plan: Pick<Plan, "find">): Promise<Landing[]> {
  const forgotten: Landing[] = [];
  for (const slug of milestonesWithLandings(project)) {
    const milestone = plan.find(slug);
    if (!milestone?.subtasks.some(isOpen)) continue;
    const landings = landingsOf(project, milestone.slug).filter(({ line }) => line === milestone.line);
    if (matchLandings(milestone, landings).length === 0) continue;
    const present = await workOnLine(project, milestone.line, landings.map(({ commit }) => commit));
    const matches = matchLandings(milestone, landings.filter(({ commit }) => present.has(commit)));
    for (const { landing } of matches) forgotten.push(landing);
  }
  return forgotten;
}

/** Writes the records of `landings` again, and gives the milestones that it changed. */
export function restoreLandings(draft: Draft, landings: readonly Landing[]): Milestone[] {
  return [...new Set(landings.map(({ hito }) => hito))].flatMap((hito) => {
    const milestone = readMilestone(draft, hito);
    const matches = milestone
      ? matchOpen(milestone, unnamed(milestone, landings.filter((one) => one.hito === hito)))
      : [];
    if (!milestone || matches.length === 0) return [];
    // Newest first, as entries are kept. A missing Contexto section is made once, by the first.
    const [oldest, ...later] = matches;
    if (!milestone.sections.context && oldest) {
      const edited = draft.edit(milestone, landingSplices(milestone, oldest, draft.now));
      return restoreLandings(draft, later.map(({ landing }) => landing))[0] ?? edited;
    }
    return draft.edit(milestone, matches.toReversed().flatMap((match) => landingSplices(milestone, match, draft.now)));
  });
}

/** Pairs each landing that no subtask accounts for with one open subtask of the same text. */
function matchLandings(milestone: Milestone, landings: readonly Landing[]): Landed[] {
  const openTexts = new Set(milestone.subtasks.filter(isOpen).map((subtask) => details(subtask).text));
  const candidates = landings.filter(({ text }) => openTexts.has(text));
  if (candidates.length === 0) return [];
  // An approved subtask no longer names its commit, but still accounts for one landing of its text.
  const silent = byText(milestone.subtasks.filter((subtask) => !isOpen(subtask) && !details(subtask).commit));
  return matchOpen(milestone, unnamed(milestone, candidates).filter(({ text }) => !silent.get(text)?.pop()));
}

function unnamed(milestone: Milestone, landings: readonly Landing[]): Landing[] {
  const closed = milestone.subtasks.filter((subtask) => !isOpen(subtask)).map(details);
  const naming = groupBy(closed, ({ commit = "" }) => commit.slice(0, 7));
  return landings.filter(({ commit, isSatisfied, text }) => {
    const namers = naming.get(commit.slice(0, 7));
    return isSatisfied ? !namers?.some((namer) => namer.text === text) : !namers;
  });
}

function matchOpen(milestone: Milestone, landings: readonly Landing[]): Landed[] {
  const tokens = new Set(landings.map(({ token }) => token));
  const isFree = (subtask: Subtask): boolean =>
    subtask.state === " " || tokens.has(details(subtask).claim?.token ?? "");
  const open = byText(milestone.subtasks.filter((subtask) => isOpen(subtask) && isFree(subtask)));
  return landings.flatMap((landing) => {
    const twins = open.get(landing.text) ?? [];
    const [subtask] = twins.splice(Math.max(0, twins.findIndex(({ id }) => id === landing.id)), 1);
    return subtask ? [{ subtask, landing }] : [];
  });
}

function byText(subtasks: readonly Subtask[]): Map<string, Subtask[]> {
  return groupBy(subtasks, (subtask) => details(subtask).text);
}
