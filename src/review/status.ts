import { pauseNotice } from "../journal/queues.ts";
import { journaledClaims } from "../journal/runs.ts";
import { currentSituation, lookAtLine, withFetchedWork } from "../line/current_situation.ts";
import type { Decision } from "../line/decide.ts";
import { type LineReport, reportLine } from "../line/line_report.ts";
import { recoverableClaims } from "../line/recoverable.ts";
import { knownLines } from "../line/situation.ts";
import { readLogs } from "../logs/read_logs.ts";
import { MAIN_LINE } from "../plan/line.ts";
import { progressOf } from "../plan/milestone.ts";
import { briefFaults, isUnfinished } from "../plan/read_plan.ts";
import type { Caller } from "../project/caller.ts";
import { type Project, projectOf, refuseNoProject } from "../project/project.ts";
import { type Context, runsInHand } from "../status/context.ts";
import type { Cost } from "../text/format.ts";
import { type Waiting, waitingIn } from "./waiting.ts";

/** One line's row in `ops status`. */
export interface LineStatus extends Pick<LineReport, "line" | "milestone" | "task" | "taken" | "checkpoints"> {
  /** `blocked` has open subtasks of which none can start, and `broken` has a plan with a fault. */
  state: "running" | "ready" | "halted" | "blocked" | "broken" | "finished";
  /** What keeps a halted, blocked or broken line from going on. */
  why: string | null;
  /** Of the milestone in hand. */
  progress: { built: number; total: number } | null;
  /** How many open milestones come after it. */
  queued: number;
}

/** The answer of `ops status`. */
export interface Status {
  /** Every line that the project knows, or main alone. */
  lines: LineStatus[];
  /** The live runs on this machine. */
  runs: Context["runs"];
  /** With none live. It has no exit code if it was killed. */
  lastRun: { id: string; ended: string; exitCode: number | null; landed: number; cost?: Cost; errors: string[] } | null;
  /** All that waits for a person, on every line. */
  waiting: Waiting[];
  /** What is odd but stops nothing; these don't go to `onWarning`. */
  warnings: string[];
}

/** Every line, every run and all that waits for a person. It changes nothing, and a broken plan is part of its answer. */
export async function status(caller: Caller): Promise<Status> {
  const warnings: string[] = [];
  const project = { ...await projectOf(caller), warn: (text: string) => void warnings.push(text) };
  const situation = await currentSituation(project, { namesGates: true, skims: true });
  refuseNoProject(project, situation.files);
  const claims = journaledClaims(project);
  const runs = runsInHand(project, claims.live);

  const known = knownLines(situation);
  const lines: LineStatus[] = [];
  // In turn, since a line may have to fetch.
  for (const line of known.length > 0 ? known : [MAIN_LINE]) {
    const decision = await withFetchedWork(project, await lookAtLine(project, situation, line));
    lines.push(
      lineStatus(
        decision,
        reportLine(decision, await recoverableClaims(project, decision, claims)),
        runs.some((run) => run.lines.includes(line)),
      ),
    );
  }
  const faults = briefFaults(situation.files, situation.plan.broken.flatMap(({ faults }) => faults.slice(0, 1)));
  warnings.push(...faults.filter((fault) => !lines.some(({ why }) => why === fault)));
  warnings.push(...lines.flatMap(({ line }) => pauseNotice(project, line) ?? []));
  return { lines, runs, lastRun: runs.length > 0 ? null : lastRun(project), waiting: waitingIn(situation), warnings };
}

function lineStatus({ situation, faults, milestone }: Decision, report: LineReport, hasRun: boolean): LineStatus {
  const { line, task, taken, checkpoints, humanActions: [action], manual: [manual], waiting: [wait] } = report;
  const [fault] = briefFaults(situation.files, faults.slice(0, 1));
  const canStart = task !== null || taken.some(({ recoverable }) => recoverable);
  const open = situation.headsOf(line).filter(isUnfinished);
  const [state, why]: [LineStatus["state"], string?] = checkpoints.length > 0
    ? ["halted", `by ${checkpoints.join(", ")}`]
    : fault
    ? ["broken", fault]
    : hasRun && (canStart || taken.length > 0)
    ? ["running"]
    : canStart
    ? ["ready"]
    : !milestone
    ? ["finished"]
    : [
      "blocked",
      (action && `${action.task} waits for your answer`) ?? (taken[0] && `${taken[0].id} is taken by ${taken[0].by}`) ??
        (manual && `${manual.id} is for a person to do`) ?? (wait && `${wait.id} waits for ${wait.on}: ${wait.why}`),
    ];
  return {
    ...{ line, state, why: why ?? null, milestone: report.milestone },
    progress: milestone ? progressOf(milestone.subtasks) : null,
    queued: open.filter(({ slug }) => slug !== milestone?.slug).length,
    ...{ task, taken, checkpoints },
  };
}

function lastRun(project: Project): Status["lastRun"] {
  const { runs: [run], claims, cost } = readLogs(project);
  if (!run) return null;
  return {
    id: run.run,
    ended: new Date(run.end).toISOString(),
    exitCode: run.exitCode ?? null,
    landed: claims.filter(({ outcome }) => outcome === "landed").length,
    cost,
    errors: run.lines.flatMap(({ line, error }) => error ? [`${line}: ${error.split("\n")[0]}`] : []),
  };
}
