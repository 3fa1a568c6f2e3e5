import { basename } from "node:path";
import { liveRuns } from "../../src/journal/runs.ts";
import { currentSituation, lookAtLine } from "../../src/line/current_situation.ts";
import { type LineReport, reportLine } from "../../src/line/line_report.ts";
import { knownLines } from "../../src/line/situation.ts";
import { awaitsApproval, isCancelled, isClosed, type Milestone, type State } from "../../src/plan/milestone.ts";
import { briefFaults } from "../../src/plan/read_plan.ts";
import type { Project } from "../../src/project/project.ts";
import { type Waiting, waitingIn } from "../../src/review/waiting.ts";
import { planFaults } from "../../src/status/check.ts";
import { oneLine } from "../../src/text/plain.ts";

const FAULTS_SHOWN = 5;
const NOTES_SHOWN = 3;

export interface MilestoneCard {
  hito: string;
  name: string;
  state: "open" | "review" | "accepted" | "cancelled";
  /** How many subtasks have each box. */
  counts: Record<State, number>;
}

interface LineView {
  line: string;
  state: "halted" | "running" | "ready" | "blocked" | "finished";
  /** What blocks it, or what is next. */
  notes: string[];
  milestones: MilestoneCard[];
}

/** Each line with its milestones and what blocks it, and all that waits for a person. */
export async function planView(
  project: Project,
): Promise<{ project: string; warnings: string[]; waiting: Waiting[]; lines: LineView[] }> {
  const warnings: string[] = [];
  const situation = await currentSituation({ ...project, warn: (text) => warnings.push(text) });
  const running = new Set(liveRuns(project).flatMap(({ lines }) => lines));
  const lines = await Promise.all(
    knownLines(situation).map(async (line): Promise<LineView> => {
      const report = reportLine(await lookAtLine(project, situation, line));
      const milestones = situation.milestonesOf(line).map(summariseMilestone);
      const isOpen = milestones.some(({ state }) => state === "open") ||
        situation.plan.broken.some((broken) => broken.line === line);
      return {
        line,
        state: stateOf(report, { isOpen, isRunning: running.has(line) }),
        notes: notesOf(report, running.has(line)),
        milestones,
      };
    }),
  );
  const errors = planFaults(situation).filter(({ severity }) => severity === "error");
  const faults = briefFaults(situation.files, errors.slice(0, FAULTS_SHOWN));
  return { project: basename(project.root), warnings: [...warnings, ...faults], waiting: waitingIn(situation), lines };
}

export function summariseMilestone(milestone: Milestone): MilestoneCard {
  const counts = { " ": 0, ">": 0, "~": 0, x: 0, "-": 0 };
  for (const { state } of milestone.subtasks) counts[state]++;
  const closed = awaitsApproval(milestone) ? "review" : "accepted";
  const state = isCancelled(milestone) ? "cancelled" : isClosed(milestone) ? closed : "open";
  return { hito: milestone.slug, name: oneLine(milestone.name, 200), state, counts };
}

function stateOf(
  report: LineReport,
  { isOpen, isRunning }: { isOpen: boolean; isRunning: boolean },
): LineView["state"] {
  if (report.halts.length > 0) return "halted";
  if (isRunning && (report.task || report.taken.length > 0)) return "running";
  return report.task ? "ready" : isOpen ? "blocked" : "finished";
}

function notesOf({ halts, humanActions, task, taken, waiting, manual }: LineReport, isRunning: boolean): string[] {
  if (halts.length > 0) return halts.map(({ file, why }) => `${file}: ${why}`);
  const stuck = [
    ...taken.map(({ id, by }) => `${id} is taken by ${by}`),
    ...manual.map(({ id }) => `${id} is for a person to do`),
    ...waiting.slice(0, 1).map(({ id, on, why }) => `${id} waits for ${on}: ${why}`),
  ];
  const actions = humanActions.map(({ task }) => `${task} waits for your answer`);
  const building = isRunning && taken.length > 0 && [`Building ${taken.map(({ id }) => id).join(", ")}`];
  return [...actions, ...building || (task ? [`Next: ${task.id} ${oneLine(task.title, 120)}`] : stuck)].slice(
    0,
    NOTES_SHOWN,
  );
}
