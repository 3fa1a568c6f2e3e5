import { pauseNotice } from "../../src/journal/queues.ts";
import { liveRuns } from "../../src/journal/runs.ts";
import { lookAtLine } from "../../src/line/current_situation.ts";
import { describeTaken, type LineReport, reportLine } from "../../src/line/line_report.ts";
import { recoverableClaims } from "../../src/line/recoverable.ts";
import type { Situation } from "../../src/line/situation.ts";
import type { RunAccount } from "../../src/logs/account.ts";
import { loggedRuns } from "../../src/logs/run_log.ts";
import { awaitsApproval, isCancelled, isClosed, type Milestone, type State } from "../../src/plan/milestone.ts";
import { briefFaults } from "../../src/plan/read_plan.ts";
import type { Project } from "../../src/project/project.ts";
import { oneLine, shortList } from "../../src/text/plain.ts";
import type { AccountOf } from "./accounts.ts";
import { endingText } from "./runs_view.ts";

const NOTES_SHOWN = 4;

export interface MilestoneCard {
  hito: string;
  name: string;
  state: "open" | "review" | "accepted" | "cancelled";
  /** How many subtasks have each box. */
  counts: Record<State, number>;
}

export interface LineView {
  line: string;
  state:
    | "halted"
    | "broken"
    | "paused"
    | "running"
    | "killed"
    | "failed"
    | "out of budget"
    | "ready"
    | "blocked"
    | "finished";
  /** What blocks it, or what is next. */
  notes: string[];
  milestones: MilestoneCard[];
}

export function milestoneCard(milestone: Milestone): MilestoneCard {
  const counts = { " ": 0, ">": 0, "~": 0, x: 0, "-": 0 };
  for (const { state } of milestone.subtasks) counts[state]++;
  const closed = awaitsApproval(milestone) ? "review" : "accepted";
  const state = isCancelled(milestone) ? "cancelled" : isClosed(milestone) ? closed : "open";
  return { hito: milestone.slug, name: oneLine(milestone.name, 200), state, counts };
}

export async function lineView(
  project: Project,
  { situation, line, accountOf }: { situation: Situation; line: string; accountOf: AccountOf },
): Promise<LineView> {
  const decision = await lookAtLine(project, situation, line);
  const report = reportLine(decision, await recoverableClaims(project, decision));
  const milestones = situation.milestonesOf(line).map(milestoneCard);
  const view = (state: LineView["state"], ...notes: string[]): LineView => (
    { line, state, notes: notes.slice(0, NOTES_SHOWN), milestones }
  );
  if (report.halts.length > 0) return view("halted", ...report.halts.map(({ file, why }) => `${file}: ${why}`));
  const faults = [...project.settingsFaults.filter(({ severity }) => severity === "error"), ...decision.faults];
  if (faults.length > 0) return view("broken", ...briefFaults(situation.files, faults));
  const pause = pauseNotice(project, line);
  if (pause) return view("paused", pause);

  const isRunning = liveRuns(project).some(({ lines }) => lines.includes(line));
  const notes = notesOf(report, isRunning);
  if (isRunning && (report.task || report.taken.length > 0)) return view("running", ...notes);
  if (!milestones.some(({ state }) => state === "open")) return view("finished", ...notes);
  const last = isRunning ? undefined : lastEnding(project, accountOf, line);
  if (last && !last.ending) return view("killed", "Its last run was killed.", ...notes);
  if (last?.ending === "failed") return view("failed", endingText(last).split("\n")[0] ?? "", ...notes);
  if (last?.ending === "budget") return view("out of budget", endingText(last), ...notes);
  return view(report.task ? "ready" : "blocked", ...notes);
}

function lastEnding(project: Project, accountOf: AccountOf, line: string): RunAccount["lines"][number] | undefined {
  const ownIn = (run: string) => accountOf(run).lines.find((one) => one.line === line && one.ending !== "dry-run");
  const run = loggedRuns(project).findLast(ownIn);
  return run ? ownIn(run) : undefined;
}

function notesOf({ humanActions, task, taken, waiting, manual }: LineReport, isRunning: boolean): string[] {
  const building = isRunning ? taken.filter(({ recoverable }) => !recoverable) : [];
  const stuck = [
    ...manual.map(({ id }) => `${id} is for a person to do`),
    ...waiting.slice(0, 1).map(({ id, on, why }) => `${id} waits for ${on}: ${why}`),
  ];
  return [
    ...humanActions.map(({ task }) => `${task} waits for your answer`),
    ...taken.filter((one) => !building.includes(one)).map((one) => `Taken: ${describeTaken(one)}`),
    ...building.length > 0
      ? [`Building ${shortList(building.map(({ id }) => id), 10)}`]
      : task
      ? [`Next: ${task.id} ${oneLine(task.title, 120)}`]
      : stuck,
  ];
}
