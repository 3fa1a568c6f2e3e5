import { branchAt, type Git, openGit } from "../git/git.ts";
import { remoteName } from "../git/remote_name.ts";
import { type Files, MILESTONES, PLANNING, SETTINGS_FILE, textOf } from "../plan/files.ts";
import { refuseFaults } from "../plan/read_plan.ts";
import { commitRules } from "../settings/line_settings.ts";
import { readSettings } from "../settings/parse_settings.ts";
import type { Settings } from "../settings/schema.ts";
import { diskFiles } from "../store/disk_files.ts";
import { localStore } from "../store/local_store.ts";
import { locate, type Location, noPlanningFolder } from "../store/locate.ts";
import type { SharedStore } from "../store/shared/shared_store.ts";
import type { Store } from "../store/store.ts";
import { OpsError } from "../text/errors.ts";
import type { Fault } from "../text/fault.ts";
import { type Caller, callerOf, type Progress, type ProjectOptions, refuseWriting } from "./caller.ts";

/** A person's project as it was when it was opened: where it is, its settings, and the store of its plans and gates. */
export interface Project extends Location, Caller {
  /** @internal */
  readonly settings: Settings;
  /** @internal */
  readonly settingsText: string | undefined;
  /** What is wrong in `config.yml`, which is only warnings unless `toleratesFaults` is set. */
  readonly settingsFaults: Fault[];
  /** @internal */
  readonly store: Store;
  /** @internal Git in the main worktree. */
  readonly git: Git;
  /** @internal A run's way to wait for a remote that is down. See `outlasting`. */
  readonly outlast?: <T>(action: () => Promise<T>) => Promise<T>;
}

/** Finds the project that holds `cwd`, and reads its settings. */
export function openProject(options: ProjectOptions = {}): Promise<Project> {
  return projectOf(callerOf(options));
}

/** Opens the project as it is now. Every operation starts here, and a request's own signal outranks its caller's. */
export async function projectOf(caller: Caller & Partial<Project>, request: Progress = {}): Promise<Project> {
  const project = await untouchedProjectOf(caller, request);
  await shareStop(project);
  return project;
}

/** In a team, a stop that was written by hand goes out before anything else is done. Gives the files that did. */
export async function shareStop(project: Project): Promise<string[]> {
  const store = sharedStoreOf(project);
  return store ? (await import("./publish_stop.ts")).publishStop(project, store) : [];
}

/** As `projectOf`, for a caller that sees to `shareStop` itself. */
export async function untouchedProjectOf(caller: Caller & Partial<Project>, request: Progress = {}): Promise<Project> {
  const { signal = caller.signal, onProgress = caller.onProgress } = request;
  const location = locate(caller.cwd, caller.planning);
  if (location.ignoredStore) {
    caller.warn(`using ${MILESTONES}/ and ignoring the central store at ${location.ignoredStore}`);
  }
  const files = diskFiles(location);
  const settingsText = textOf(files, SETTINGS_FILE);
  // While all this is the same, so is what was made from it, and a shared store keeps what it has read.
  const isSame = settingsText !== undefined && settingsText === caller.settingsText &&
    location.stateFolder === caller.stateFolder && location.centralStore === caller.centralStore;
  const known = isSame ? caller as Project : undefined;
  const { settings, faults } = known ? { ...known, faults: known.settingsFaults } : readSettings(files);
  if (!caller.toleratesFaults) refuseFaults(files, faults);
  const remote = (): string => remoteName(location.repository, settings.runner?.base);
  const git = openGit(location.repository?.top ?? location.root, { remote, interruption: signal });
  const store = known && known.signal === signal
    ? known.store
    : await openStore({ ...caller, ...location, git, settings });
  if (location.lacksPlanning && !store.isShared) throw noPlanningFolder(caller.planning ?? PLANNING);
  return { ...caller, ...location, signal, onProgress, settings, settingsText, settingsFaults: faults, store, git };
}

/** As `projectOf`, for an operation that changes something. */
export async function writableProjectOf(caller: Caller, request?: Progress): Promise<Project> {
  const project = await projectOf(caller, request);
  refuseWriting(project);
  return project;
}

/** The plan and gates. Whatever makes them less than current is a warning. `namesGates` is for an answer that sends a person to their files. */
export async function readFiles(
  project: Project,
  options?: { maxAgeMs?: number; namesGates?: boolean },
): Promise<Files> {
  const { files, warnings } = await project.store.read(options);
  for (const warning of warnings) project.warn(warning);
  // After the read, so that a run never halts at a stop that it hasn't passed on.
  await shareStop(project);
  // A build may have no right to write there.
  if (options?.namesGates && project.build === undefined) {
    (await sharedStoreOf(project)?.bringGates(files))?.forEach((text) => project.warn(text));
  }
  return files;
}

/** In a run, does `action` again for as long as it fails because the remote is down. Hold no lock meanwhile. */
export function outlasting<T>({ outlast }: Project, action: () => Promise<T>): Promise<T> {
  return outlast ? outlast(action) : action();
}

/** A mistyped path must never read as an empty plan. */
export function refuseNoProject(project: Project, files: Files): void {
  const folders = [
    MILESTONES,
    PLANNING,
    ...files.gateFolders.flatMap(({ checkpoints, planning }) => [checkpoints, planning]),
  ];
  if (folders.some((folder) => files.list(folder))) return;
  throw new OpsError(`no ${MILESTONES}/ or ${PLANNING}/ folder in ${project.root}`, { "to set it up": "ops init" });
}

/** The branch that is checked out where the command runs. */
export async function currentBranch({ repository }: Location): Promise<string | undefined> {
  return repository && await branchAt(repository);
}

/** The project's store, when it is shared. Asking loads none of the team's code. */
export function sharedStoreOf(project: Project): SharedStore | undefined {
  return project.store.shared as SharedStore | undefined;
}

/** The project's root in the worktree that the command runs in. */
export function workFolder({ root, repository }: Location): string {
  return repository ? repository.worktree + root.slice(repository.top.length) : root;
}

async function openStore(project: Caller & Location & Pick<Project, "git" | "settings">): Promise<Store> {
  const { settings: { milestone_sync: sync, runner }, warn } = project;
  if (!sync?.enabled) return localStore(project);
  const { sharedStore } = await import("../store/shared/shared_store.ts");
  const shared = await sharedStore(project, sync, { rules: commitRules(runner), warn }).catch((error) => {
    // The brake must hold here, whatever is wrong.
    if (!project.toleratesFaults || !(error instanceof OpsError)) throw error;
    warn(`this concerns only this clone: ${error.message}`);
  });
  return shared ?? localStore(project);
}
