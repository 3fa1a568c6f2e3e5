import { join } from "node:path";
import { workspaceLock } from "../../runner/loop/workers.ts";
import { isAncestor, resolveCommits } from "../git/git.ts";
import { findBase } from "../history/base.ts";
import { lineBranch } from "../plan/line.ts";
import type { Project } from "../project/project.ts";
import { lineSettings } from "../settings/line_settings.ts";
import { removeIfExists } from "../system/files.ts";
import { withLock } from "../system/lock.ts";
import type { Site } from "./execute.ts";
import { openHost } from "./host.ts";
import { Workspace, workspacesFolder } from "./workspace.ts";

const BY_HAND = "by-hand";

/** Lends `work` a worktree outside any run, for a command that a person typed. */
export async function withSite<T>(
  project: Project,
  { line, signal }: { line: string; signal?: AbortSignal },
  work: (site: Site) => Promise<T>,
): Promise<T> {
  const host = await openHost(project);
  const site = {
    host,
    settings: lineSettings(project.settings, line),
    workspace: new Workspace(host, join(workspacesFolder(project), BY_HAND)),
    logFile: join(project.stateFolder, "logs", `${BY_HAND}.log`),
    env: { OPS_TASK: "", OPS_LINE: line },
    signal,
  };
  try {
    return await withLock(workspaceLock(host, BY_HAND), () => {
      removeIfExists(site.logFile);
      return work(site);
    }, signal);
  } finally {
    host.close();
  }
}

/** The line's tip while it holds all of the base, else the base's. */
export async function latestCommit(project: Project, line: string): Promise<string> {
  const { ref } = await findBase(project, line);
  const [base = ref, tip] = await resolveCommits(project.git, [ref, `refs/heads/${lineBranch(line)}`]);
  return tip && await isAncestor(project.git, base, tip) ? tip : base;
}
