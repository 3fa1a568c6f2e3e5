import { join } from "node:path";
import { type Git, openGit } from "../git/git.ts";
import type { Repository } from "../git/repository.ts";
import { isLineName, LINE_NAME_FIX, MAIN_LINE } from "../plan/line.ts";
import { readSettings, refuseFaults } from "../plan/read_plan.ts";
import type { Settings } from "../settings/schema.ts";
import { diskFiles } from "../store/disk_files.ts";
import { localStore } from "../store/local_store.ts";
import { locate, type Location } from "../store/locate.ts";
import type { Store } from "../store/store.ts";
import { readIfExists } from "../system/files.ts";
import { OpsError } from "../text/errors.ts";
import type { Fault } from "../text/fault.ts";

/** A person's project: where it is, its settings, and the store of its plans and gates. */
export interface Project extends Location {
  /** @internal */
  settings: Settings;
  settingsFaults: Fault[];
  /** @internal */
  store: Store;
  /** @internal Git in the main worktree. */
  git: Git;
}

export interface ProjectOptions {
  /** Any folder of the project. The default is the current one. */
  cwd?: string;
  /** The path of the planning folder. */
  planning?: string;
  /** Goes on with empty settings when they are invalid, instead of throwing their faults. */
  toleratesFaults?: boolean;
}

export async function openProject(options: ProjectOptions = {}): Promise<Project> {
  const location = locate(options.cwd ?? process.cwd(), options.planning);
  const files = diskFiles(location);
  const { settings, faults } = readSettings(files);
  if (!options.toleratesFaults) refuseFaults(files, faults);
  const sync = settings.milestone_sync;
  const shared = sync?.enabled
    ? await (await import("../store/shared/shared_store.ts")).sharedStore(location, sync)
    : undefined;
  const store = shared ?? localStore(location);
  return {
    ...location,
    settings,
    settingsFaults: faults,
    store,
    git: openGit(location.repository?.top ?? location.root),
  };
}

/** The branch that is checked out where the command runs. */
export async function currentBranch({ repository }: Location): Promise<string | undefined> {
  return repository && await branchAt(repository);
}

export async function branchAt(repository: Pick<Repository, "gitFolder" | "worktree">): Promise<string | undefined> {
  const branch = /^ref: refs\/heads\/(.+)/.exec(readIfExists(join(repository.gitFolder, "HEAD")) ?? "")?.[1];
  // A repository that keeps its refs in a reftable leaves this placeholder in the file.
  if (branch !== ".invalid") return branch;
  return await openGit(repository.worktree).run(["branch", "--show-current"]) || undefined;
}

/** A command's line: the one given, else `x` on the branch `line/x`, else main. */
export async function chooseLine(project: Location, given: string | undefined): Promise<string> {
  if (given === undefined) {
    const line = /^line\/(.+)/.exec(await currentBranch(project) ?? "")?.[1];
    return line && isLineName(line) ? line : MAIN_LINE;
  }
  if (given === "" || isLineName(given)) return given || MAIN_LINE;
  throw new OpsError(`${JSON.stringify(given)} isn't a line name`, { fix: LINE_NAME_FIX });
}
