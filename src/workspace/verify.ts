import { join } from "node:path";
import { nulSeparated } from "../git/git.ts";
import type { Project } from "../project/project.ts";
import { removeIfExists } from "../system/files.ts";
import { withLock } from "../system/lock.ts";
import { type Failure, failure, lastLines } from "../text/failure.ts";
import { shortList } from "../text/plain.ts";
import { type Checked, contextIn, type Purpose, runCommands, type WorkspaceContext } from "./execute.ts";
import { openHost } from "./host.ts";
import { prepare } from "./prepare.ts";
import { stopServices } from "./services.ts";
import { Workspace, workspaceLock, workspacesFolder } from "./workspace.ts";

const BY_HAND = "by-hand";
const NAMED = 10;

export interface CheckRequest {
  commit: string;
  /** These run in turn, up to the first that fails. */
  checks: readonly string[];
  /** If those pass, each of these runs, whatever becomes of the others. */
  further?: readonly string[];
  /** The commit that it is a change to. With it, a tracked file that the commands rewrite only here is a failure. */
  before?: string;
  onFinished?: Parameters<typeof runCommands>[2];
}

/** Runs `setup` and then the checks on exactly one commit, as in a fresh clone, in a worktree that no agent has written to. */
export async function verifyCommit(context: WorkspaceContext, request: CheckRequest): Promise<Checked> {
  const { commit, before } = request;
  const { workspace } = context;
  const checked = await runOn(context, request).finally(() => stopServices(workspace));
  if (checked.failure || before === undefined) return checked;
  const known = (): string[] => workspace.host.alwaysRewritten.get(context.env.OPS_LINE) ?? [];
  const rewritten = (await rewrittenFiles(workspace)).filter((path) => !known().includes(path));
  if (rewritten.length === 0) return checked;

  if (before !== commit) {
    await runOn(context, { commit: before, checks: [], further: [...request.checks, ...request.further ?? []] })
      .finally(() => stopServices(workspace));
  }
  const onTip = before === commit ? rewritten : await rewrittenFiles(workspace);
  workspace.host.alwaysRewritten.set(context.env.OPS_LINE, [...new Set([...known(), ...onTip])]);
  if (onTip.length > 0) {
    workspace.host.project.warn(
      `\`setup\` or a check rewrites tracked files, even before any change: ${shortList(onTip, NAMED)}`,
    );
  }
  const stale = rewritten.filter((path) => !onTip.includes(path));
  if (stale.length === 0) return checked;
  const advice = "The committed version is out of date. Run the same commands, and keep what they write there.";
  return {
    ...checked,
    isStale: true,
    failure: failure(`\`setup\` or a check rewrites ${shortList(stale, NAMED)}`, advice),
  };
}

async function runOn(
  context: WorkspaceContext,
  { commit, checks, further = [], onFinished }: CheckRequest,
): Promise<Checked> {
  context.workspace.pin(commit);
  const unprepared = await prepare(context, { tree: commit, head: commit });
  if (unprepared) return { results: [], failure: { ...unprepared, why: `setup ${unprepared.why}` } };
  const all = [await runCommands(context, checks, onFinished)];
  for (const command of all[0]?.failure ? [] : further) all.push(await runCommands(context, [command], onFinished));
  const failures = all.flatMap(({ failure }) => failure ?? []);
  const share = (output: string): string => failures.length > 1 ? lastLines(output) : output;
  return {
    results: all.flatMap(({ results }) => results),
    failure: failures[0] &&
      failure(failures.map(({ why }) => why).join("; "), failures.map(({ output }) => share(output)).join("\n\n")),
  };
}

async function rewrittenFiles({ git }: Workspace): Promise<string[]> {
  return nulSeparated(
    await git.run(["diff", "-z", "--name-only", "--no-renames", "--no-relative", "--ignore-submodules=all"]),
  );
}

/** As `verifyCommit`, for a command that a person typed. */
export function checkCommit(
  project: Project,
  { line, ...request }: CheckRequest & { line: string },
): Promise<Checked & { logFile: string }> {
  return withWorkspace(
    project,
    { line },
    async (context) => ({ ...await verifyCommit(context, request), logFile: context.logFile }),
  );
}

/** Lends `work` a worktree outside any run. */
export async function withWorkspace<T>(
  project: Project,
  purpose: Purpose,
  work: (context: WorkspaceContext) => Promise<T>,
): Promise<T> {
  const [host, { signal }] = [await openHost(project), project];
  const workspace = new Workspace(host, join(workspacesFolder(project), BY_HAND));
  const logFile = join(project.stateFolder, "logs", `${BY_HAND}.log`);
  try {
    return await withLock(workspaceLock(project, BY_HAND), () => {
      removeIfExists(logFile);
      return work(contextIn(workspace, { ...purpose, logFile, signal }));
    }, signal);
  } finally {
    await host.close();
  }
}

/** As `verifyCommit`, but a command that fails gets one more run on the same tree. */
export async function verifyTwice(
  context: WorkspaceContext,
  request: CheckRequest,
  { onRed, onFlake }: { onRed?(failure: Failure): unknown; onFlake(failure: Failure): void },
): Promise<Checked> {
  const first = await verifyCommit(context, request);
  if (!first.failure || first.isStale) return first;
  await onRed?.(first.failure);
  const second = await verifyCommit(context, request);
  if (!second.failure) {
    onFlake(first.failure);
    return second;
  }
  // One of the two may be a flake, which mustn't hide the other. Times and counts differ in any case.
  const [earlier = "", later] = [first.failure, second.failure].map(({ why, output }) =>
    `${why}:\n${lastLines(output)}`
  );
  if (earlier.replace(/[\d.]+/g, "") === later?.replace(/[\d.]+/g, "")) return second;
  return {
    ...second,
    failure: failure(second.failure.why, `In a first run, ${earlier}\n\nIn the second:\n${second.failure.output}`),
  };
}

/** Whether what failed is `setup` or one of `checks`. */
export function hasFailedIn({ results, failure, isStale }: Checked, checks: readonly string[]): boolean {
  const red = results.find(({ code }) => code !== 0);
  return failure !== undefined && !isStale && (!red || checks.includes(red.command));
}
