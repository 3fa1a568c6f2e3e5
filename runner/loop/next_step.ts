import { workOnLine } from "../../src/history/work_on_line.ts";
import { journaledClaims } from "../../src/journal/runs.ts";
import { writeDueCheckpoints } from "../../src/line/checkpoint.ts";
import { type LineReport, reportLine } from "../../src/line/line_report.ts";
import { forgottenLandings, restoreLandings } from "../../src/line/restore.ts";
import {
  dueCheckpoints,
  lineHalts,
  milestoneInHand,
  readSituation,
  type Situation,
  strayActions,
  surveyOf,
} from "../../src/line/situation.ts";
import { details } from "../../src/plan/details.ts";
import { SETTINGS_FILE, textOf } from "../../src/plan/files.ts";
import type { Milestone } from "../../src/plan/milestone.ts";
import { commitsThatMatter, headOfLongestChain } from "../../src/plan/pick.ts";
import { changePlan } from "../../src/project/change_plan.ts";
import type { Choice } from "../job/claim.ts";
import type { Line, Run } from "./run.ts";

/** What a line can do now. */
export type Step =
  | { kind: "build"; choice: Choice }
  | { kind: "halted" | "finished" | "stuck"; report(): LineReport };

/** Reads the plan and gates, after writing back any record that they lost and any checkpoint that is due. */
export async function repairedSituation(run: Run, line: string, maxAgeMs: number): Promise<Situation> {
  const { project } = run;
  for (;; maxAgeMs = Infinity) {
    const { files, warnings } = await project.store.read({ maxAgeMs });
    warnings.forEach(run.warn);
    const situation = readSituation(files, project.settings);
    strayActions(situation).forEach(run.warn);
    if (textOf(files, SETTINGS_FILE) !== run.settingsText) {
      run.warn("the settings have changed; this run keeps those that it started with");
    }
    const known = await forgottenLandings(project, situation.plan);
    // A live claim's landing is its own run's to record.
    const live = new Set(known.length > 0 ? journaledClaims(project).live.map(({ token }) => token) : []);
    const forgotten = known.filter(({ token }) => !live.has(token));
    if (forgotten.length === 0 && dueCheckpoints(situation, line).length === 0) return situation;

    const { restored, checkpoints } = await changePlan(project, (draft) => ({
      restored: restoreLandings(draft, forgotten).map(({ file }) => draft.shown(file)),
      checkpoints: writeDueCheckpoints(draft, project.settings, line),
    }), { summary: `repair line ${line}` });
    if (restored.length > 0) {
      const names = [...restored, ...checkpoints].join(", ");
      run.warn(
        `restored the records of landed work in ${names}. If \`git stash\` took them, ` +
          "get your other changes back by first putting these files aside (git stash -u), then: git stash pop stash@{1}",
      );
    }
    for (const file of checkpoints) run.emit({ type: "checkpoint", line, file });
    if (restored.length + checkpoints.length === 0) {
      return readSituation((await project.store.read({ maxAgeMs: Infinity })).files, project.settings);
    }
  }
}

/** The step that needs no look at git: a gate halts the line, or it has no milestone left. */
export function restingStep(
  run: Run,
  situation: Situation,
  line: string,
): Exclude<Step, { kind: "build" }> | Milestone {
  const halts = lineHalts(situation, line);
  const milestone = halts.length === 0 ? milestoneInHand(situation, line, run.options.milestone) : undefined;
  return milestone ??
    { kind: halts.length > 0 ? "halted" : "finished", report: () => reportLine(situation, { line, halts }) };
}

export async function chooseSubtask(
  line: Line,
  { situation, milestone }: { situation: Situation; milestone: Milestone },
  options: { isParallel: boolean; skipped: ReadonlySet<string> },
): Promise<Step> {
  const { branch, run: { project } } = line;
  const unknown = commitsThatMatter(milestone, situation.plan.find).filter((commit) => !branch.isKnownToHold(commit));
  const present = await workOnLine(project, line.name, unknown);
  branch.remember(present);
  const hasWork = (commit: string): boolean => present.has(commit) || branch.isKnownToHold(commit);
  const survey = surveyOf(situation, milestone, hasWork);
  const ready = options.skipped.size > 0
    ? survey.ready.filter((subtask) => !options.skipped.has(details(subtask).text))
    : survey.ready;
  const subtask = options.isParallel && ready.length > 1
    ? headOfLongestChain(milestone, ready, situation.plan.find)
    : ready[0];
  if (subtask) return { kind: "build", choice: { milestone, subtask, hasWork } };
  return { kind: "stuck", report: () => reportLine(situation, { line: line.name, halts: [], milestone, survey }) };
}
