import { holdFinder } from "../gates/read_gates.ts";
import { shortCommit } from "../git/git.ts";
import { LABELS } from "../line/evidence.ts";
import { readSituation } from "../line/situation.ts";
import { Draft } from "../plan/draft.ts";
import { bulletOf } from "../plan/entries.ts";
import { findMilestone } from "../plan/find_milestone.ts";
import { fullId, type Milestone } from "../plan/milestone.ts";
import { shownFaults } from "../plan/read_plan.ts";
import type { Caller } from "../project/caller.ts";
import { projectOf, readFiles, refuseNoProject } from "../project/project.ts";
import { planFaults } from "../status/check.ts";
import { writeByRename } from "../system/files.ts";
import type { Fault } from "../text/fault.ts";
import { oneLine } from "../text/plain.ts";
import { auditStamp } from "./listing.ts";
import { withLandings } from "./open_milestone.ts";
import { hasTrace, proposeRecovery, type Recovery } from "./recovery.ts";
import { repairMilestone } from "./repair.ts";
import { LEGACY_ROLES, legacyProfile } from "./role_presets.ts";
import { summarise } from "./summary.ts";
import { commitsMentioned, traceFinder } from "./traces.ts";
import { type EvidenceSources, readSources } from "./working_copy.ts";

export interface AuditedMilestone extends Recovery {
  slug: string;
  status: string;
  progress: { built: number; total: number };
  missingPlans: string[];
  /** `[x]` subtasks that nothing in git, on the disk or in the Contexto vouches for. They are never changed. */
  unproven: string[];
  /** What `update` would repair. */
  repairs: string[];
}

export interface Audit {
  milestones: AuditedMilestone[];
  /** Commits since the first milestone was created that no subtask accounts for. */
  unplanned: { commit: string; subject: string }[];
  faults: Fault[];
  /** An old roles file that the settings have yet to take in. */
  legacyRoles: string | null;
}

/** Compares every milestone, or the named one, with the repository. It changes no plan. */
export async function audit(caller: Caller, name?: string): Promise<Audit> {
  const project = await projectOf(caller);
  const files = await readFiles(project);
  refuseNoProject(project, files);
  const legacy = project.settings.roles ? undefined : legacyProfile(files);
  const settings = { ...project.settings, roles: project.settings.roles ?? legacy?.roles };
  const situation = readSituation(files, settings);
  const chosen = name === undefined ? situation.plan.milestones : [findMilestone(files, name)];
  const sources = await readSources(project, files);
  const now = new Date();
  const viewer = { handle: undefined, now, holdOf: holdFinder(situation.gates.humanActions) };
  const milestones: AuditedMilestone[] = [];
  for (const written of chosen) {
    const opened = await withLandings(project, files, written);
    const { slug, status, progress, missingPlans } = summarise(files, opened.milestone, viewer);
    milestones.push({
      slug,
      status,
      progress,
      missingPlans,
      ...await proposeRecovery(sources, opened),
      unproven: unprovenOf(sources, written),
      repairs: repairMilestone(new Draft(files, now), written, { settings, closesGaps: true }).repairs,
    });
  }
  if (name === undefined) writeByRename(auditStamp(project), `${now.toISOString()}\n`);
  const faults = planFaults(situation).filter(({ file }) => name === undefined || file === chosen[0]?.file);
  return {
    milestones,
    unplanned: unplannedCommits(sources, situation.plan.milestones, chosen),
    faults: shownFaults(files, faults),
    legacyRoles: legacy ? files.shown(LEGACY_ROLES) : null,
  };
}

function unprovenOf(sources: EvidenceSources, milestone: Milestone): string[] {
  const tracesOf = traceFinder(sources, milestone);
  return milestone.subtasks.filter((subtask) => {
    const traces = subtask.state === "x" && tracesOf(subtask);
    return traces && !hasTrace(sources, traces) && !traces.entries.some((entry) => bulletOf(entry, LABELS.checks));
  }).map(({ id }) => id);
}

function unplannedCommits(
  { copy }: EvidenceSources,
  all: readonly Milestone[],
  chosen: readonly Milestone[],
): Audit["unplanned"] {
  const since = Math.min(...chosen.map(({ created }) => Date.parse(`${created.slice(0, 10)}T00:00`) || 0));
  const text = all.map(({ text }) => text).join("\n");
  const mentioned = commitsMentioned(text);
  const tasks = new Set(all.flatMap(({ subtasks }) => subtasks.map(fullId)));
  // Work that was recorded before it was committed is known only by its files.
  const touched = new Set(text.match(/Archivos tocados:.*[\r\n]+- Huella:/g)?.flatMap((line) => line.split("`")));
  return copy.commits
    .filter(({ time, parents, isRunners }) => time >= since && parents.length === 1 && !isRunners)
    .filter((commit) => !mentioned.has(commit.id.slice(0, 7)) && !commit.tasks.some((task) => tasks.has(task)))
    .filter(({ files }) => files.some((path) => !touched.has(path)))
    .map(({ id, subject }) => ({ commit: shortCommit(id), subject: oneLine(subject, 100) }));
}
