import { uncommittedCode } from "../src/history/uncommitted_code.ts";
import { runRecords } from "../src/journal/runs.ts";
import { chooseLines } from "../src/line/choose_lines.ts";
import type { LineResult, RunEvent, RunResult } from "../src/logs/events.ts";
import { appendEvent, eventsFile, logFolder, pruneLogs } from "../src/logs/run_log.ts";
import { SETTINGS_FILE, textOf } from "../src/plan/files.ts";
import { refuseWriting } from "../src/project/change_plan.ts";
import { notify } from "../src/project/notify.ts";
import type { Project } from "../src/project/project.ts";
import { lineSettings } from "../src/settings/line_settings.ts";
import { diskFiles } from "../src/store/disk_files.ts";
import { startHeartbeat } from "../src/system/lock.ts";
import { thisProcess } from "../src/system/process_identity.ts";
import { randomToken } from "../src/system/token.ts";
import { formatCost, NO_COST } from "../src/text/format.ts";
import { plural } from "../src/text/plain.ts";
import { openHost } from "../src/workspace/host.ts";
import { dryRunLine } from "./loop/dry_run.ts";
import { watchForInterruptions } from "./loop/interruptions.ts";
import { releaseLostClaims } from "./loop/recover.ts";
import type { AutobuildOptions, Host, Run } from "./loop/run.ts";
import { runLine } from "./loop/run_line.ts";
import { openPool } from "./loop/workers.ts";

const MOST_URGENT_FIRST = [1, 4, 3];

/**
 * Works through a line's milestones: claims a subtask, has the agent build it, checks it and lands it, until a gate
 * halts the line or nothing is left. It throws only before it starts; after that, errors are part of the result.
 */
export async function autobuild(project: Project, options: AutobuildOptions = {}): Promise<RunResult> {
  const started = Date.now();
  if (!options.dryRun) refuseWriting(project);
  const lines = await chooseLines(project, options);
  const jobsOf = (line: string): number => options.jobs ?? lineSettings(project.settings, line).jobs;
  const jobs = Math.max(...lines.map(jobsOf));
  const run = openRun(await openHost(project), options, jobs);
  const leave = options.dryRun ? undefined : enterJournal(run, lines);
  try {
    run.emit({ type: "run-started", run: run.id, lines, jobs });
    if (!options.dryRun) await releaseLostClaims(run);
    const [results] = await Promise.all([
      Promise.all(lines.map(async (line) => {
        const result = await (options.dryRun ? dryRunLine(run, line) : runLine(run, line, jobsOf(line)));
        run.emit({ type: "line-finished", ...result });
        return result;
      })),
      warnOfUncommittedCode(run),
    ]);
    const result = {
      run: run.id,
      exitCode: exitCodeOf(results, options.signal),
      lines: results,
      cost: run.spent,
      durationMs: Date.now() - started,
    };
    run.emit({ type: "run-finished", ...result });
    if (!options.dryRun) notifyOfEnd(run, result);
    return result;
  } finally {
    run.interruptions.close();
    run.pool.close();
    run.close();
    leave?.();
  }
}

function openRun(host: Host, options: AutobuildOptions, jobs: number): Run {
  const { project } = host;
  const id = `${new Date().toISOString().replace(/[-:.Z]/g, "").replace("T", "-")}-${randomToken(2)}`;
  const warned = new Set<string>();
  const run: Run = {
    ...host,
    id,
    options,
    logFolder: logFolder(project, id),
    pool: openPool(host, jobs),
    interruptions: watchForInterruptions(project, options.signal),
    settingsText: textOf(diskFiles(project), SETTINGS_FILE),
    taken: 0,
    spent: NO_COST,
    limitedUntil: new Map(),
    emit(body) {
      if (body.type !== "run-started") project.warnings.splice(0).forEach(run.warn);
      const event: RunEvent = { ...body, time: new Date().toISOString() };
      if (!options.dryRun) appendEvent(project, id, event);
      options.onEvent?.(event);
    },
    warn(text) {
      if (warned.has(text)) return;
      warned.add(text);
      run.emit({ type: "warning", text: host.secrets.mask(text) });
    },
  };
  return run;
}

/** Records the run as live, and gives the function that records its end. */
function enterJournal({ project, id }: Run, lines: string[]): () => void {
  const runs = runRecords(project);
  runs.write(id, { id, process: thisProcess(), lines, started: new Date().toISOString() });
  const stopHeartbeat = startHeartbeat(runs.path(id));
  pruneLogs(project);
  return () => {
    stopHeartbeat();
    runs.remove(id);
  };
}

async function warnOfUncommittedCode({ project, warn }: Run): Promise<void> {
  const paths = await uncommittedCode(project);
  if (paths.length === 0) return;
  const more = paths.length > 3 ? ` and ${paths.length - 3} more` : "";
  warn(`the checkout has uncommitted code, which builds won't see: ${paths.slice(0, 3).join(", ")}${more}`);
}

function exitCodeOf(results: readonly LineResult[], signal: AbortSignal | undefined): number {
  if (signal?.aborted) return signal.reason === "SIGTERM" ? 143 : 130;
  return MOST_URGENT_FIRST.find((code) => results.some(({ exitCode }) => exitCode === code)) ?? 0;
}

function notifyOfEnd({ project, id }: Run, { lines, exitCode, cost }: RunResult): void {
  // Lines that share a notifier share one message.
  const notifiers = new Map(lines.map(({ line }) => [lineSettings(project.settings, line).notify, line]));
  const summary = lines.map(({ line, ending, landed, error }) =>
    `${line} landed ${plural(landed.length, "subtask")} (${error?.split("\n")[0] ?? ending})`
  );
  for (const line of notifiers.values()) {
    const file = lines.find((result) => result.line === line)?.report?.checkpoints[0] ?? eventsFile(project, id);
    const text = `The run ended with exit ${exitCode}: ${summary.join("; ")}. Cost: ${formatCost(cost)}.`;
    notify(project, { type: "run-finished", text, file, line, exitCode });
  }
}
