import { join } from "node:path";
import { acquireLock } from "../../src/system/lock.ts";
import type { Failure } from "../../src/text/failure.ts";
import { type Checked, contextIn, type WorkspaceContext } from "../../src/workspace/execute.ts";
import { type CheckRequest, verifyCommit } from "../../src/workspace/verify.ts";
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
  const { name, host, checkJobs, logFolder } = line;
  const releaseSlot = await acquireLock(workspaceLock(host.project, "checks"), signal, checkJobs);
  try {
    const { workspace, release } = await lockWorkspace(
      host,
      (number) => `check-${name}${number > 1 ? `.${number}` : ""}`,
    );
    const logFile = purpose.logFile ?? join(logFolder, `line-${name}.log`);
    return await work(contextIn(workspace, { ...purpose, line: name, logFile, signal })).finally(release);
  } finally {
    releaseSlot();
  }
}

/** Checks a commit, and if a command fails, once more. */
export async function verifyTwice(
  line: Line,
  context: WorkspaceContext,
  request: CheckRequest,
  onFirstRed?: () => Promise<void>,
): Promise<Checked> {
  const first = await verifyCommit(context, request);
  if (!first.failure || first.isStale) return first;
  await onFirstRed?.();
  const second = await verifyCommit(context, request);
  if (!second.failure) noteFlake(line, context, first.failure);
  return second;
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
export function mayBeOutage({ health, settings: { verify = [] } }: Line, { results, isStale }: Checked): boolean {
  const red = results.find(({ code }) => code !== 0);
  return health === "green" && !isStale && (!red || verify.includes(red.command));
}

/** What the line's own checks say of a commit that no candidate has changed. */
export function baselineOf({ settings }: Line, commit: string): CheckRequest {
  return { commit, checks: settings.verify ?? [], before: commit };
}
