import { existsSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { remoteName, remotesOf, USUAL_REMOTE } from "../git/remote_name.ts";
import { ancestors, findRepository, type Repository } from "../git/repository.ts";
import { CHECKPOINTS, type GateFolders, MILESTONES, PLANNING, SETTINGS_FILE } from "../plan/files.ts";
import { centralRoot, stateHome } from "../system/environment.ts";
import { ifExists, readIfExists } from "../system/files.ts";
import { OpsError } from "../text/errors.ts";

/** Where a project's files are. Finding it starts no process. */
export interface Location {
  /** The project's folder in the main worktree, as an absolute path. */
  root: string;
  /** Absent outside git. */
  repository: Repository | undefined;
  /** The store's folder, in central mode. */
  centralStore: string | undefined;
  /** @internal Gates outside the store that count too. */
  otherGateFolders: GateFolders[];
  /** Locks, the journal and logs. */
  stateFolder: string;
  /** @internal The project's folder name under the central root, where its snapshots go. */
  key: string;
  /** @internal A central store that the project's own settings win over. */
  ignoredStore: string | undefined;
  /** @internal The project's planning folder was asked for and isn't on the disk. Only a shared branch can have it. */
  lacksPlanning?: boolean;
}

/** Finds the project that holds `cwd`, or the one that holds the planning folder at the path `planning`. */
export function locate(cwd: string, planning?: string): Location {
  const start = ifExists(() => realpathSync.native(cwd));
  if (!start) throw new OpsError(`no such folder: ${cwd}`);
  if (planning === undefined) return locateFrom(start);

  const here = locateFrom(start);
  const isFolder = (path: string): boolean => ifExists(() => statSync(path))?.isDirectory() ?? false;
  const given = resolve(start, planning);
  if (!isFolder(given)) {
    // The usual word works from a subfolder, a linked worktree or a central project too.
    if ([here.root, here.centralStore].some((root) => root && isFolder(resolve(root, planning)))) return here;
    if ([given, resolve(here.root, planning)].includes(join(here.root, PLANNING))) {
      return { ...here, lacksPlanning: true };
    }
    throw noPlanningFolder(planning);
  }
  if (here.centralStore && given === join(here.centralStore, PLANNING)) return here;
  const parent = realpathSync.native(dirname(given));
  if (basename(given) !== PLANNING && existsSync(join(given, MILESTONES))) {
    return locateFrom(realpathSync.native(given));
  }
  const location = parent === start ? here : locateFrom(parent);
  const folder = join(parent, basename(given));
  const known = [join(location.root, PLANNING), ...location.otherGateFolders.map((folders) => folders.planning)];
  if (known.includes(folder)) return location;
  if (!location.centralStore && !existsSync(join(location.root, MILESTONES)) && basename(given) === PLANNING) {
    return { ...location, root: parent };
  }
  location.otherGateFolders.push({ checkpoints: join(parent, CHECKPOINTS), planning: folder });
  return location;
}

export function noPlanningFolder(planning: string): OpsError {
  return new OpsError(`no such planning folder: ${planning}`, { fix: "check the path, or make it with: ops init" });
}

/** The name of a project's folder under the central root. */
function centralKey(root: string): string {
  return root.replaceAll("/", "-");
}

function locateFrom(start: string): Location {
  const repository = findRepository(start);
  const inMain = (folder: string): string =>
    repository && repository.top !== repository.worktree
      ? join(repository.top, relative(repository.worktree, folder))
      : folder;
  const folders = ancestors(start, repository?.worktree);
  const holding = (has: (folder: string) => boolean) => folders.find((folder) => has(inMain(folder)));
  const ownRoot = holding((folder) => existsSync(`${folder}/${MILESTONES}`)) ??
    holding((folder) => existsSync(`${folder}/ops.config.json`)) ?? repository?.worktree ??
    holding((folder) => findCentralStore(folder, undefined) !== undefined) ?? start;
  const root = inMain(ownRoot);

  const central = findCentralStore(root, repository);
  const isClassic = existsSync(`${root}/${SETTINGS_FILE}`);
  const centralStore = isClassic ? undefined : central;
  const otherRoots = [...(centralStore ? [root] : []), ...(ownRoot === root ? [] : [ownRoot])];
  const key = central ? basename(dirname(central)) : centralKey(asTyped(root));
  return {
    root,
    repository,
    centralStore,
    otherGateFolders: otherRoots.map((top) => ({ checkpoints: join(top, CHECKPOINTS), planning: join(top, PLANNING) })),
    stateFolder: repository
      ? join(
        repository.commonFolder,
        "ops",
        root === repository.top ? "" : `project${centralKey(root.slice(repository.top.length))}`,
      )
      : join(stateHome(), centralKey(root).slice(-200)),
    key,
    ignoredStore: isClassic ? central : undefined,
  };
}

/** The store under the project's own key, else the one that records the address of the project's remote. */
function findCentralStore(root: string, repository: Repository | undefined): string | undefined {
  const storeAt = (key: string): string | undefined => {
    const store = `${centralRoot()}/${key}/milestones`;
    return existsSync(`${store}/config.yml`) ? store : undefined;
  };
  const own = storeAt(centralKey(asTyped(root))) ?? storeAt(centralKey(root));
  if (own || !repository || existsSync(`${root}/${SETTINGS_FILE}`)) return own;
  const origin = originOf(repository);
  const key = origin && readIfExists(originPointer(origin))?.trim();
  return key && !key.includes("/") ? storeAt(key) : undefined;
}

/** The file that gives a central store's key to teammates whose checkouts have another path. */
export function originPointer(origin: string): string {
  return join(centralRoot(), "origins", "milestones", origin.replace(/[^\w.]+/g, "-"));
}

/** The project's `origin`, or with none its remote, spelt the same for its SSH and HTTPS addresses and without credentials. */
export function originOf(repository: Repository): string | undefined {
  const remotes = remotesOf(repository);
  const url = remotes.get(USUAL_REMOTE) ?? remotes.get(remoteName(repository));
  return url?.replace(/^[a-z+]+:\/\//, "").replace(/^[^/]*@/, "").replace(/:(\d+\/)?/, "/")
    .replace(/(\.git)?\/*$/, "").replace(/^\/+/, "").toLowerCase();
}

/** A real path as the shell spells it, through the symlinks of `$PWD`. The central key is made from that. */
function asTyped(root: string): string {
  const typed = process.env.PWD;
  if (!typed || typed === root || typed.startsWith(`${root}/`)) return root;
  return ancestors(typed).find((folder) => ifExists(() => realpathSync.native(folder)) === root) ?? root;
}
