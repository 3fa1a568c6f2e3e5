import { join } from "node:path";
import { deleteRefs, outputLines } from "../git/git.ts";
import { claimRecords, liveRuns } from "../journal/runs.ts";
import { KEPT_REFS } from "../journal/tasks.ts";
import type { Caller } from "../project/caller.ts";
import { writableProjectOf } from "../project/project.ts";
import { listIfExists, removeTree } from "../system/files.ts";
import { tryLock } from "../system/lock.ts";
import { pinsOf } from "./pins.ts";
import { holdsUnsavedWork, workspaceLock, workspacesFolder } from "./workspace.ts";

/** The answer of `ops clean`. */
export interface Cleaned {
  /** The folders that were removed. */
  worktrees: string[];
  /** The refs that were removed, each with the commit that it held. */
  deleted: { ref: string; commit: string }[];
  /** The refs that still hold work that didn't land. */
  kept: string[];
}

/** Removes the worktrees that no run is using, and with `kept` the refs of unlanded work that no claim is using. */
export async function clean(caller: Caller, options: { kept?: boolean } = {}): Promise<Cleaned> {
  const project = await writableProjectOf(caller);
  const cleaned: Cleaned = { worktrees: [], deleted: [], kept: [] };
  for (const name of listIfExists(workspacesFolder(project))) {
    const folder = join(workspacesFolder(project), name);
    const release = await tryLock(workspaceLock(project, name));
    if (release && !holdsUnsavedWork(project, folder)) {
      removeTree(folder);
      cleaned.worktrees.push(folder);
    }
    release?.();
  }
  if (project.repository && liveRuns(project).length === 0) {
    // A run that was killed leaves these.
    const pins = outputLines(await project.git.run(["for-each-ref", "--format=%(refname)", pinsOf(project)]));
    if (pins.length > 0) await deleteRefs(project.git, pins);
  }
  const listed = project.repository
    ? await project.git.run(["for-each-ref", "--format=%(refname) %(objectname)", KEPT_REFS])
    : "";
  const inUse = claimRecords(project).all().map(({ taskKey }) => `-${taskKey.slice(0, 4)}`);
  for (const [ref = "", commit = ""] of outputLines(listed).map((row) => row.split(" "))) {
    if (!options.kept || inUse.some((suffix) => ref.replace(/-aside$/, "").endsWith(suffix))) cleaned.kept.push(ref);
    else {
      await project.git.run(["update-ref", "-d", ref, commit], { deletes: [ref] });
      cleaned.deleted.push({ ref, commit });
    }
  }
  return cleaned;
}
