import { isRemoteDown } from "../../src/git/contact.ts";
import { recordLanding } from "../../src/journal/landings.ts";
import { journaledClaims } from "../../src/journal/runs.ts";
import { writableCheckpoints, writeDueCheckpoints } from "../../src/line/checkpoint.ts";
import { forgottenLandings, restoreLandings } from "../../src/line/restore.ts";
import { readSituation, type Situation, strayActions } from "../../src/line/situation.ts";
import { SETTINGS_FILE, textOf } from "../../src/plan/files.ts";
import type { Milestone } from "../../src/plan/milestone.ts";
import { changePlan } from "../../src/project/change_plan.ts";
import { outlasting, type Project, readFiles } from "../../src/project/project.ts";
import { landingFrom, unrecordedCommits } from "../queue/unrecorded.ts";
import { isStoppedHere } from "./remote_outage.ts";
import type { Run } from "./run.ts";

/** Reads the plan and gates, after writing back any record that they lost and any checkpoint that is due. */
export async function repairedSituation(
  { project, options, emit }: Pick<Run, "project" | "options" | "emit">,
  line: string,
  maxAgeMs: number,
): Promise<Situation> {
  for (;; maxAgeMs = Infinity) {
    await awaitRemote(project, maxAgeMs);
    const files = await readFiles(project, { maxAgeMs: Infinity, namesGates: true });
    const situation = readSituation(files, project.settings);
    strayActions(situation).forEach(project.warn);
    if (!options.watch && textOf(files, SETTINGS_FILE) !== project.settingsText) {
      project.warn("the settings have changed; this run keeps those that it started with");
    }
    const known = await forgottenLandings(project, situation.plan);
    // A live claim's landing is its own run's to record.
    const live = new Set(known.length > 0 ? journaledClaims(project).live.map(({ token }) => token) : []);
    const forgotten = known.filter(({ token }) => !live.has(token));
    if (forgotten.length === 0 && writableCheckpoints(situation, line).length === 0) return situation;

    const { restored, checkpoints } = await changePlan(project, (draft) => ({
      restored: restoreLandings(draft, forgotten).map(({ file }) => draft.shown(file)),
      checkpoints: writeDueCheckpoints(draft, project.settings, line),
    }), { summary: `repair line ${line}` });
    if (restored.length > 0) {
      const names = [...restored, ...checkpoints].join(", ");
      project.warn(
        `restored the records of landed work in ${names}. If \`git stash\` took them, ` +
          "get your other changes back by first putting these files aside (git stash -u), then: git stash pop stash@{1}",
      );
    }
    for (const file of checkpoints) emit({ type: "checkpoint", line, file });
    if (restored.length + checkpoints.length === 0) {
      return readSituation((await project.store.read({ maxAgeMs: Infinity })).files, project.settings);
    }
  }
}

/** What a run does next is never decided on an old plan, unless that is to stop. */
async function awaitRemote(project: Project, maxAgeMs: number): Promise<void> {
  if (!project.store.isShared) return;
  let tries = 0;
  await outlasting(project, async () => {
    const { failure } = await project.store.read({ maxAgeMs: tries++ > 0 ? 0 : maxAgeMs });
    if (isRemoteDown(failure)) throw failure;
  }).catch((error) => {
    if (!isStoppedHere(project)) throw error;
  });
}

/**
 * Adds to the journal the line's commits for subtasks that the plan shows as not started, as when they landed on another
 * machine and the plan was then overwritten. Says whether there were any; they are restored, not built again.
 */
export async function journalUnrecordedWork(
  project: Project,
  milestone: Milestone,
  range: { tip: string; base: string },
): Promise<boolean> {
  const fresh = milestone.subtasks.filter(({ state }) => state === " ");
  const landings = (await unrecordedCommits(project, fresh, range)).map((found) => landingFrom(milestone.line, found));
  for (const landing of landings) recordLanding(project, landing);
  return landings.length > 0;
}
