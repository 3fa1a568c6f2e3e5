import { join } from "node:path";
import type { CheckResult } from "../src/journal/landings.ts";
import type { Project } from "../src/project.ts";
import { lineSettings } from "../src/settings/line_settings.ts";
import { removeIfExists } from "../src/system/files.ts";
import { withLock } from "../src/system/lock.ts";
import { openHost } from "./host.ts";
import type { Failure } from "./run.ts";
import { verifyCommit } from "./verify.ts";
import { workspaceLock } from "./workspace/pool.ts";
import { Workspace, workspacesFolder } from "./workspace/workspace.ts";

const BY_HAND = "by-hand";

/** Runs a line's `setup` and `checks` on one commit, as a run would, for a command that a person typed. */
export async function checkCommit(
  project: Project,
  request: { line: string; commit: string; checks: readonly string[]; signal?: AbortSignal },
): Promise<{ results: CheckResult[]; failure?: Failure; logFile: string }> {
  const host = await openHost(project);
  const logFile = join(project.stateFolder, "logs", `${BY_HAND}.log`);
  const site = {
    host,
    settings: lineSettings(project.settings, request.line),
    workspace: new Workspace(host, join(workspacesFolder(project), BY_HAND)),
    logFile,
    env: { OPS_TASK: "", OPS_LINE: request.line },
    signal: request.signal,
  };
  try {
    return await withLock(workspaceLock(host, BY_HAND), async () => {
      removeIfExists(logFile);
      return { ...await verifyCommit(site, request), logFile };
    }, request.signal);
  } finally {
    host.objects.close();
  }
}
