import { mkdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { liveRuns, type RunRecord } from "../../../src/journal/runs.ts";
import { logFolder, readEvents } from "../../../src/logs/run_log.ts";
import type { Project } from "../../../src/project/project.ts";
import { awakeNow } from "../../../src/system/clock.ts";
import { pidOf } from "../../../src/system/process_identity.ts";
import { sleep } from "../../../src/system/sleep.ts";
import { startDetached } from "../../../src/system/unattended.ts";
import { formatDetails, OpsError } from "../../../src/text/errors.ts";
import type { Reply } from "../usage/command.ts";

/** Long enough for an agent to be turned away for its key. */
const AFTER_CLAIM_MS = 3000;
/** Slow checks aren't waited for. */
const LONGEST_MS = 15_000;
const POLL_MS = 50;

/** Runs this very command line again in the background, and says how to follow it. */
export async function detachedRun(project: Project): Promise<Reply> {
  const args = process.argv.slice(1).filter((word) => word !== "--detach" && word !== "--json");
  const result = await detachRun(project, [process.execPath, ...process.versions.deno ? ["run", "-A"] : [], ...args]);
  if (!result.started) return { json: result, text: result.output, exitCode: result.exitCode };
  const { lines, pid, log, isBuilding } = result;
  const text = `Started line ${lines.join(", ")} in the background.` + formatDetails({
    note: isBuilding ? undefined : "it is still getting ready, and will stop if the checks fail before any change",
    "to follow it": "ops logs -f",
    "to see where it is": `ops context --line ${lines[0]}`,
    "to end it, keeping its work": `kill ${pid}`,
    "to halt every line": "ops stop",
    output: log,
  });
  return { json: result, text };
}

type Detached =
  /** `isBuilding` is false while the checks still run on the untouched tip. */
  | { started: true; run: string; pid: number; lines: string[]; log: string; isBuilding: boolean }
  /** It ended at once, and this is all that it said. */
  | { started: false; exitCode: number; output: string };

/** Starts `argv`, an `ops autobuild`, to outlive this process, and watches it until it is under way or has ended. */
async function detachRun(project: Project, argv: readonly string[]): Promise<Detached> {
  const firstLog = join(project.stateFolder, "logs", `starting-${process.pid}.txt`);
  mkdirSync(dirname(firstLog), { recursive: true });
  let exitCode: number | undefined;
  const pid = startDetached(argv, { cwd: process.cwd(), logFile: firstLog, onExit: (code) => exitCode = code });
  if (pid === undefined) throw new OpsError(`cannot start ${argv[0]}`);

  let run: RunRecord | undefined;
  let isBuilding = false;
  // A run that isn't on record yet, as behind a slow remote, has nothing to report.
  for (let deadline = awakeNow() + LONGEST_MS; exitCode === undefined && (!run || awakeNow() < deadline);) {
    await sleep(POLL_MS);
    run ??= liveRuns(project).find((live) => pidOf(live.process) === pid);
    if (!run || isBuilding) continue;
    isBuilding = readEvents(project, run.id).some(({ type }) => type === "claimed" || type === "watching");
    if (isBuilding) deadline = awakeNow() + AFTER_CLAIM_MS;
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
