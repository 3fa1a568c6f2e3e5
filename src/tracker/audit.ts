import { shortCommit } from "../git/git.ts";
import { milestonesWithLandings } from "../journal/landings.ts";
import { quickSituation } from "../line/quick_situation.ts";
import { LABELS } from "../line/evidence.ts";
import { subtaskNamed } from "../line/situation.ts";
import { Draft } from "../plan/draft.ts";
import { bulletOf } from "../plan/entries.ts";
import { findMilestone } from "../plan/find_milestone.ts";
import type { Milestone } from "../plan/milestone.ts";
import { type Plan, shownFaults } from "../plan/read_plan.ts";
import type { Caller } from "../project/caller.ts";
import { projectOf, readFiles, refuseNoProject } from "../project/project.ts";
import { planFaults } from "../status/check.ts";
import { touch } from "../system/files.ts";
import { sleep } from "../system/sleep.ts";
import type { Fault } from "../text/fault.ts";
import { oneLine } from "../text/plain.ts";
import { auditStamp } from "./listing.ts";
import { withLandings } from "./open_milestone.ts";
import { hasTrace, proposeRecovery, type Recovery } from "./recovery.ts";
import { repairMilestone } from "./repair.ts";
import { LEGACY_ROLES, legacyProfile } from "./role_presets.ts";
import { standingOf } from "./summary.ts";
import { commitsMentioned, traceFinder } from "./traces.ts";
import { type EvidenceSources, readSources } from "./working_copy.ts";

/** How one milestone stands to the repository. */
export interface AuditedMilestone extends Recovery {
  /** Its file's name, without `.md`. */
  slug: string;
  /** As the boxes call for, unless it is cancelled. */
  status: string;
  /** How many subtasks are `[~]` or `[x]`, of those that aren't cancelled. */
  progress: { built: number; total: number };
  /** The open `[complejo]` subtasks that have no plan yet. */
  missingPlans: string[];
  /** `[x]` subtasks that nothing in git, on the disk or in the Contexto vouches for. They are never changed. */
  unproven: string[];
  /** What `update` would repair. */
  repairs: string[];
}

/** Where the plan and the repository disagree. */
export interface Audit {
  /** Broken ones are left out, and show among `faults`. */
  milestones: AuditedMilestone[];
  /** Commits since the first milestone was created that no subtask or proposal accounts for. */
  unplanned: { commit: string; subject: string }[];
  /** What `ops check` finds in the milestones' files. */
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
  const readPlanned = () => {
    const situation = quickSituation({ ...project, settings }, files);
    return { situation, chosen: name === undefined ? situation.plan.milestones : [findMilestone(files, name)] };
  };
  // Git starts first, and works while the plan is parsed.
  const [sources, { situation, chosen }] = await Promise.all([readSources(project, files), sleep(0).then(readPlanned)]);
  const now = new Date();
  const landed = milestonesWithLandings(project);
  const milestones: AuditedMilestone[] = [];
  for (const written of chosen) {
    const opened = landed.has(written.slug)
      ? await withLandings(project, files, written)
      : { milestone: written, forgotten: [] };
    const { status, progress, missingPlans } = standingOf(files, opened.milestone);
    const { proposals, alerts } = await proposeRecovery(sources, opened);
    milestones.push({
      slug: written.slug,
      status,
      progress,
      missingPlans,
      proposals,
      alerts,
      unproven: unprovenOf(sources, written),
      repairs: repairMilestone(new Draft(files, now), written, { settings, closesGaps: true }).repairs,
    });
  }
  if (name === undefined) touch(auditStamp(project));
  const faults = planFaults(situation).filter(({ file }) => name === undefined || file === chosen[0]?.file);
  const proposed = new Set(
    milestones.flatMap(({ proposals }) => proposals.map(({ commit = "" }) => shortCommit(commit))),
  );
  return {
    milestones,
    unplanned: unplannedCommits(sources, situation.plan, chosen).filter(({ commit }) => !proposed.has(commit)),
    faults: shownFaults(files, faults),
    legacyRoles: legacy ? files.shown(LEGACY_ROLES) : null,
  };
}

function unprovenOf(sources: EvidenceSources, milestone: Milestone): string[] {
  const tracesOf = traceFinder(sources, milestone);
  return milestone.subtasks.filter((subtask) => {
    const traces = subtask.state === "x" && tracesOf(subtask);
    return traces && !traces.entries.some((entry) => bulletOf(entry, LABELS.checks)) && !hasTrace(sources, traces);
  }).map(({ id }) => id);
}

function unplannedCommits(
  { copy }: EvidenceSources,
  plan: Plan,
  chosen: readonly Milestone[],
): Audit["unplanned"] {
  const since = Math.min(...chosen.map(({ created }) => Date.parse(`${created.slice(0, 10)}T00:00`) || 0));
  const recent = copy.commits.filter(({ time, parents, isRunners }) =>
    time >= since && parents.length === 1 && !isRunners
  );
  if (recent.length === 0) return [];
  const text = plan.milestones.map(({ text }) => text).join("\n");
  const mentioned = commitsMentioned(text);

  // Work that was recorded before it was committed is known only by its files.
  const touched = new Set(text.match(/Archivos tocados:.*[\r\n]+- Huella:/g)?.flatMap((line) => line.split("`")));
  return recent
    .filter((commit) => !mentioned.has(commit.id.slice(0, 7)) && !commit.tasks.some((task) => subtaskNamed(plan, task)))
    .filter(({ files }) => files.some((path) => !touched.has(path)))
    .map(({ id, subject }) => ({ commit: shortCommit(id), subject: oneLine(subject, 100) }));
}
