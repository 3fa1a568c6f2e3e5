import { chooseAgents } from "../src/agents/choose_agent.ts";
import { uncommittedCode } from "../src/history/uncommitted_code.ts";
import { chooseLines } from "../src/line/choose_lines.ts";
import { reportLine, summariseTask } from "../src/line/line_report.ts";
import { previewLine } from "../src/line/preview.ts";
import type { LineResult, RunResult } from "../src/logs/events.ts";
import { eventsFile } from "../src/logs/run_log.ts";
import { type Caller, refuseWriting, requireCount } from "../src/project/caller.ts";
import { notify } from "../src/project/notify.ts";
import { type Project, projectOf } from "../src/project/project.ts";
import { lineSettings } from "../src/settings/line_settings.ts";
import { stopwatch } from "../src/system/clock.ts";
import { formatCost } from "../src/text/format.ts";
import { oneLine, plural } from "../src/text/plain.ts";
import { maskedError } from "../src/workspace/secrets.ts";
import { noteKeyVariables } from "./loop/picker.ts";
import { releaseLostClaims, restoreClaimRecords } from "./loop/recover.ts";
import { type AutobuildOptions, openRun, type Run } from "./loop/run.ts";
import { EXIT_CODES, runLine } from "./loop/run_line.ts";

const MOST_URGENT_FIRST = [1, 4, 3];

/**
 * Works through a line's milestones: claims a subtask, has the agent build it, checks it and lands it, until a gate
 * halts the line or nothing is left. It throws only before it starts; after that, errors are part of the result.
 */
export async function autobuild(caller: Caller, options: AutobuildOptions = {}): Promise<RunResult> {
  const elapsed = stopwatch();
  requireCount("jobs", options.jobs);
  if (options.max !== Infinity) requireCount("max", options.max);
  const early: string[] = [];
  let warn = (text: string): void => void early.push(text);
  const project = await projectOf({ ...caller, warn: (text) => warn(text) }, options);
  if (!options.dryRun) refuseWriting(project);
  const lines = await chooseLines(project, options);
  const run = await openRun(project, options, lines);
  try {
    run.emit({ type: "run-started", run: run.id, lines, jobs: run.workers.size });
    early.forEach(warn = run.project.warn);
    if (!options.dryRun) await restoreClaimRecords(run.project).then(() => releaseLostClaims(run.project));
    const [results] = await Promise.all([
      Promise.all(lines.map(async (line) => {
        const result = await (options.dryRun ? dryRunLine(run, line) : runLine(run, line));
        run.emit({ type: "line-finished", ...result });
        return result;
      })),
      warnOfUncommittedCode(run.project),
    ]);
    const [exitCode, durationMs] = [exitCodeOf(results, project.signal), elapsed()];
    const result = { run: run.id, exitCode, lines: results, cost: run.usage.budget.spent, durationMs };
    run.emit({ type: "run-finished", ...result });
    if (!options.dryRun) notifyOfEnd(run, result);
    return result;
  } finally {
    await run.close();
  }
}

async function dryRunLine(run: Run, line: string): Promise<LineResult> {
  const nothing = { line, landed: [], kept: [] };
  try {
    const { decision, subtasks, base } = await previewLine(run.project, { line, milestone: run.options.milestone });
    const tasks = subtasks.slice(0, run.options.max).map(summariseTask);
    const settings = lineSettings(run.project.settings, line);
    if (base) noteKeyVariables(run, line);
    if (base && tasks.length > 0) {
      const agent = chooseAgents(settings).map(({ agent }) => agent.name).join(", then ");
      run.emit({ type: "planned", line, tasks, agent, checks: settings.verify ?? [], base: base.name });
    }
    const ending = tasks.length > 0 ? "dry-run" : base ? "stuck" : decision.kind === "halted" ? "halted" : "finished";
    return { ...nothing, ending, exitCode: EXIT_CODES[ending], report: reportLine(decision) };
  } catch (error) {
    return { ...nothing, ending: "failed", exitCode: EXIT_CODES.failed, ...maskedError(error, run.host.secrets) };
  }
}

async function warnOfUncommittedCode(project: Project): Promise<void> {
  const paths = await uncommittedCode(project);
  if (paths.length === 0) return;
  const more = paths.length > 3 ? ` and ${paths.length - 3} more` : "";
  project.warn(`the checkout has uncommitted code, which builds won't see: ${paths.slice(0, 3).join(", ")}${more}`);
}

function exitCodeOf(results: readonly LineResult[], signal: AbortSignal | undefined): number {
  if (signal?.aborted) return signal.reason === "SIGTERM" ? 143 : 130;
  return MOST_URGENT_FIRST.find((code) => results.some(({ exitCode }) => exitCode === code)) ?? 0;
}

function notifyOfEnd({ project, id }: Run, { lines, exitCode, cost }: RunResult): void {
  // Lines that share a notifier share one message.
  const notifiers = new Map(lines.map(({ line }) => [lineSettings(project.settings, line).notify, line]));
  const told = lines.map(({ line, ending, landed, summary }) =>
    `${line} landed ${plural(landed.length, "subtask")} (${oneLine(summary ?? ending, 200)})`
  );
  for (const line of notifiers.values()) {
    const file = lines.find((result) => result.line === line)?.report?.checkpoints[0] ?? eventsFile(project, id);
    const text = `The run ended with exit ${exitCode}: ${told.join("; ")}. Cost: ${formatCost(cost)}.`;
    notify(project, { type: "run-finished", text, file, line, exitCode });
  }
}
