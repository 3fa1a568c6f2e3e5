import { join } from "node:path";
import { acquireLock } from "../../src/system/lock.ts";
import type { Failure } from "../../src/text/failure.ts";
import { type Checked, contextIn, type WorkspaceContext } from "../../src/workspace/execute.ts";
import { type CheckRequest, hasFailedIn, verifyTwice } from "../../src/workspace/verify.ts";
import { lockWorkspace, workspaceLock } from "../../src/workspace/workspace.ts";
import type { Line } from "./line.ts";

/**
 * Lends a worktree that no agent has written to, once fewer than `checkJobs` are in use on any line and in any process.
 * With no `task`, it is for the line itself.
 */
export async function withChecker<T>(
  line: Line,
  { signal, ...purpose }: { task?: string; attempt?: number; logFile?: string; signal: AbortSignal },
  work: (context: WorkspaceContext) => Promise<T>,
): Promise<T> {
  const { name, host, checkJobs } = line;
  const releaseSlot = await acquireLock(workspaceLock(host.project, "checks"), signal, checkJobs);
  try {
    const { workspace, release } = await lockWorkspace(
      host,
      (number) => `check-${name}${number > 1 ? `.${number}` : ""}`,
    );
    const logFile = purpose.logFile ?? lineLog(line);
    return await work(contextIn(workspace, { ...purpose, line: name, logFile, signal })).finally(release);
  } finally {
    releaseSlot();
  }
}

export function lineLog({ logFolder, name }: Pick<Line, "logFolder" | "name">): string {
  return join(logFolder, `line-${name}.log`);
}

/** As `verifyTwice`, with a flake noted for the review. */
export function verifyOnLine(
  line: Line,
  context: WorkspaceContext,
  request: CheckRequest,
  onRed?: () => Promise<void>,
): Promise<Checked> {
  return verifyTwice(context, request, { onRed, onFlake: (failure) => noteFlake(line, context, failure) });
}

export function noteFlake(line: Line, { env }: WorkspaceContext, { why, output }: Failure): void {
  const task = env.OPS_TASK || undefined;
  line.flakes.push({ task, why });
  line.emit({ type: "flake", line: line.name, task, why, output });
}

/** The flakes of one subtask, with those of the line itself. */
export function flakesOf({ flakes }: Line, task?: string): Line["flakes"] {
  return flakes.filter((flake) => (flake.task ?? task) === task);
}

export function forgetFlakes(line: Line, recorded: Line["flakes"]): void {
  line.flakes = line.flakes.filter((flake) => !recorded.includes(flake));
}

/** Whether what failed is `setup` or one of the line's own checks, which a green line passes with no change at all. */
export function mayBeOutage({ health, settings: { verify = [] } }: Line, checked: Checked): boolean {
  return health === "green" && hasFailedIn(checked, verify);
}

/** What the line's own checks say of a commit that no candidate has changed. */
export function baselineOf({ settings }: Line, commit: string): CheckRequest {
  return { commit, checks: settings.verify ?? [], before: commit };
}
