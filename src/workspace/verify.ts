import { join } from "node:path";
import type { Project } from "../project/project.ts";
import { removeIfExists } from "../system/files.ts";
import { withLock } from "../system/lock.ts";
import { type Checked, contextIn, type Purpose, runCommands, type WorkspaceContext } from "./execute.ts";
import { openHost } from "./host.ts";
import { prepare } from "./prepare.ts";
import { Workspace, workspaceLock, workspacesFolder } from "./workspace.ts";

const BY_HAND = "by-hand";

/** Runs `setup` and then `checks` on exactly one commit, in a worktree that no agent has written to. */
export async function verifyCommit(
  context: WorkspaceContext,
  { commit, checks }: { commit: string; checks: readonly string[] },
  onFinished?: Parameters<typeof runCommands>[2],
): Promise<Checked> {
  const failure = await prepare(context, { tree: commit, head: commit });
  if (failure) return { results: [], failure: { ...failure, why: `setup ${failure.why}` } };
  return runCommands(context, checks, onFinished);
}

/** As `verifyCommit`, for a command that a person typed. */
export function checkCommit(
  project: Project,
  { line, ...request }: { line: string; commit: string; checks: readonly string[] },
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
    host.close();
  }
}
