import { mkdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { liveRuns, type RunRecord } from "../src/journal/runs.ts";
import { logFolder, readEvents } from "../src/logs/run_log.ts";
import type { Project } from "../src/project/project.ts";
import { pidOf } from "../src/system/process_identity.ts";
import { sleep } from "../src/system/sleep.ts";
import { startDetached } from "../src/system/unattended.ts";
import { OpsError } from "../src/text/errors.ts";

/** Long enough for an agent to be turned away for its key. */
const AFTER_CLAIM_MS = 3000;
/** Slow checks aren't waited for. */
const LONGEST_MS = 15_000;
const POLL_MS = 50;

export type Detached =
  /** `isBuilding` is false while the checks still run on the untouched tip. */
  | { started: true; run: string; pid: number; lines: string[]; log: string; isBuilding: boolean }
  /** It ended at once, and this is all that it said. */
  | { started: false; exitCode: number; output: string };

/** Starts `argv`, an `ops autobuild`, to outlive this process, and watches it until it is under way or has ended. */
export async function detachRun(project: Project, argv: readonly string[]): Promise<Detached> {
  const firstLog = join(project.stateFolder, "logs", `starting-${process.pid}.txt`);
  mkdirSync(dirname(firstLog), { recursive: true });
  let exitCode: number | undefined;
  const pid = startDetached(argv, { cwd: process.cwd(), logFile: firstLog, onExit: (code) => exitCode = code });
  if (pid === undefined) throw new OpsError(`cannot start ${argv[0]}`);

  let run: RunRecord | undefined;
  let isBuilding = false;
  // A run that isn't on record yet, as behind a slow remote, has nothing to report.
  for (let deadline = Date.now() + LONGEST_MS; exitCode === undefined && (!run || Date.now() < deadline);) {
    await sleep(POLL_MS);
    run ??= liveRuns(project).find((live) => pidOf(live.process) === pid);
    if (!run || isBuilding) continue;
    isBuilding = readEvents(project, run.id).some(({ type }) => type === "claimed" || type === "watching");
    if (isBuilding) deadline = Date.now() + AFTER_CLAIM_MS;
  }
  if (exitCode !== undefined || !run) {
    const output = readFileSync(firstLog, "utf8").trimEnd();
    rmSync(firstLog);
    return { started: false, exitCode: exitCode ?? 1, output };
  }
  // There it is pruned with the run's other logs.
  const log = join(logFolder(project, run.id), "output.txt");
  mkdirSync(dirname(log), { recursive: true });
  renameSync(firstLog, log);
  return { started: true, run: run.id, pid, lines: run.lines, log, isBuilding };
}
