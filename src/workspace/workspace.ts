import { existsSync, lutimesSync, mkdirSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { FLUSHED, type Git, openGit } from "../git/git.ts";
import type { TreeEntry } from "../git/read_changes.ts";
import { projectPrefix } from "../git/repository.ts";
import { claimRecords } from "../journal/runs.ts";
import type { Location } from "../store/locate.ts";
import { conform } from "../system/conform.ts";
import { digest } from "../system/digest.ts";
import { stateHome } from "../system/environment.ts";
import { ifPossible, openUp, removeIfExists, removeTree } from "../system/files.ts";
import { type Release, tryLock } from "../system/lock.ts";
import type { Failure } from "../text/failure.ts";
import type { Host } from "./host.ts";
import { ownFile, readerOf, resetOwnRepository } from "./own_repository.ts";
import { linksIn, updateSubmodules } from "./submodules.ts";

// The person's settings for their own checkout must not thin this one out or hide its changes.
const PLAIN_CHECKOUT = [
  "core.sparseCheckout=false",
  "core.splitIndex=false",
  "core.untrackedCache=false",
  "core.ignoreStat=false",
  "core.safecrlf=false",
  "core.fileMode=true",
  "core.symlinks=true",
  "core.bigFileThreshold=20m",
  "submodule.recurse=false",
  "diff.autoRefreshIndex=true",
];

/** The folder under which a project's worktrees live. */
export function workspacesFolder(location: Location): string {
  const name = basename(location.root).replace(/[^\w.-]/g, "_");
  return join(stateHome(), `${name}-${digest(location.stateFolder).slice(0, 8)}`);
}

export function workspaceLock({ stateFolder }: Location, name: string): string {
  return join(stateFolder, "locks", name);
}

/** The line of an ignore file that matches one path. */
export function ignoreRule(path: string): string {
  return `/${path.replace(/[\\*?[ ]/g, "\\$&")}`;
}

/**
 * A reused worktree. What runs inside sees a throwaway repository that borrows the project's objects, so no `git stash`,
 * `git config` or `git push` there reaches the person's. Ops reads and fills it through an index of its own.
 */
export class Workspace {
  readonly host: Host;
  readonly folder: string;
  /** The files, in a folder with the checkout's name, and the project's root among them. */
  readonly tree: string;
  readonly cwd: string;
  readonly ownRepository: string;
  readonly temp: string;
  /** Holds what confined commands see as the home folder and as /tmp. */
  readonly scratch: string;
  readonly index: string;
  /** The index as it was when the files were put here. */
  readonly filledIndex: string;
  /** Ignore rules for what `copy`, `cache` and `setup` put here. */
  readonly excludes: string;
  /** Those that are checked out. */
  submodules: string[] = [];
  emptyModules: string[] = [];
  constructor(host: Host, folder: string, tree = join(folder, "checkout", basename(host.project.repository.top))) {
    this.host = host;
    this.folder = folder;
    this.tree = tree;
    this.cwd = join(tree, projectPrefix(host.project), ".");
    this.ownRepository = join(folder, "git");
    this.temp = join(folder, "tmp");
    this.scratch = join(folder, "scratch");
    this.index = join(folder, "index");
    this.filledIndex = join(folder, "filled-index");
    this.excludes = join(folder, "excludes");
  }

  /** The project's repository, with this worktree and its index. */
  get git(): Git {
    return this.gitWith(this.index, existsSync(this.excludes) ? [`core.excludesFile=${this.excludes}`] : []);
  }

  gitWith(index: string, config: readonly string[] = []): Git {
    const { shells, project, filters } = this.host;
    // Whether letter case counts is a matter of this disk, which may not be the checkout's.
    const ignoresCase = existsSync(join(dirname(this.folder), basename(this.folder).toUpperCase()));
    return openGit(this.tree, {
      shells,
      interruption: project.signal,
      config: [...PLAIN_CHECKOUT, ...FLUSHED, `core.ignoreCase=${ignoresCase}`, ...filters, ...config],
      env: { GIT_DIR: project.repository.commonFolder, GIT_WORK_TREE: this.tree, GIT_INDEX_FILE: index },
    });
  }

  /**
   * Makes the files those of `tree`, on top of the commit `head`, as a fresh clone has them: all else is removed, but
   * for the paths in `spared`. Gives the failure of a submodule that can't be had.
   */
  async checkOut(
    tree: string,
    head: string,
    { spared = [], signal }: { spared?: readonly string[]; signal?: AbortSignal } = {},
  ): Promise<Failure | undefined> {
    const attributes = (): string | undefined =>
      ifPossible(() => readFileSync(join(this.tree, ".gitattributes"), "utf8"));
    removeTree(this.scratch);
    const [wasUsed, before] = [existsSync(this.tree), attributes()];
    const isFilled = await this.#fill(tree, spared, signal).then(() => true, () => false);
    signal?.throwIfAborted();
    // Whatever state a crash or an agent left it in, nothing here is the only copy. And new attributes may change any file.
    if (!isFilled || (wasUsed && attributes() !== before)) {
      this.discard();
      await this.#fill(tree, spared, signal);
    }
    copyIndex(this.index, this.filledIndex);
    resetOwnRepository(this, { head, borrowed: await this.host.borrowed() });
    mkdirSync(this.cwd, { recursive: true });
    const { paths, failure } = await updateSubmodules(this, signal);
    this.submodules = paths;
    this.emptyModules = (await linksIn(this)).filter((path) => !paths.includes(path));
    return failure;
  }

  /** Puts paths back as they are in `commit`, in the files and in the index of the last capture. */
  async restore(paths: readonly string[], commit: string): Promise<void> {
    const args = [
      "restore",
      `--source=${commit}`,
      "--staged",
      "--worktree",
      "--pathspec-from-file=-",
      "--pathspec-file-nul",
    ];
    for (const folder of new Set(paths.map((path) => path.split("/")[0] ?? ""))) openUp(join(this.tree, folder));
    await this.git.run(args, { input: paths.join("\0"), env: { GIT_LITERAL_PATHSPECS: "1" } });
  }

  /** Git with a passing index that holds `tree`. */
  async gitOn(tree: string): Promise<Git> {
    const index = join(this.folder, "edited-index");
    for (const path of [index, `${index}.lock`]) removeIfExists(path);
    const git = this.gitWith(index);
    await git.run(["read-tree", tree]);
    return git;
  }

  /** A tree that is `tree` with other entries at some paths. No file is touched. */
  async editTree(tree: string, edits: ReadonlyMap<string, TreeEntry>): Promise<string> {
    if (edits.size === 0) return tree;
    const git = await this.gitOn(tree);
    // Removals first, so that a file can take a folder's place.
    const rows = [...edits].map(([path, { mode, id }]) => `${mode} ${id}\t${path}\0`).sort();
    await git.run(["update-index", "-z", "--replace", "--index-info"], { input: rows.join("") });
    return git.run(["write-tree"]);
  }

  /** Keeps a tree or a commit that no branch holds from `git gc`, until the next one with that suffix or the host's end. */
  pin(object: string, suffix = ""): void {
    this.host.pins.set(basename(this.folder) + suffix, object);
  }

  /** The commit that the files are really on top of. It is older than `parent` once an agent has switched branches. */
  async forkFrom(parent: string): Promise<string> {
    if (ownFile(this.ownRepository, "HEAD") === `${parent}\n`) return parent;
    const own = openGit(this.folder, { env: { GIT_DIR: readerOf(this, parent) } });
    const { stdout } = await own.attempt(["merge-base", "HEAD", parent]);
    return stdout.trim() || parent;
  }

  /** Removes everything, caches too. */
  discard(): void {
    removeTree(this.folder);
  }

  async #fill(tree: string, spared: readonly string[], signal?: AbortSignal): Promise<void> {
    const isNew = mkdirSync(this.tree, { recursive: true }) !== undefined;
    for (const path of [`${this.index}.lock`, this.excludes, ...isNew ? [this.index] : []]) removeIfExists(path);
    // A filter may wait for a remote, as LFS does, and an interruption has no use for the files.
    await this.git.run(["read-tree", "--reset", "-u", tree], { signal }).finally(() => signal?.throwIfAborted());
    if (!isNew) await this.git.run(["clean", "-ffdqx", ...spared.map((path) => `--exclude=${ignoreRule(path)}`)]);
  }
}

/** With its time, from which git tells the files that may have changed in the same second as it was written. */
export function copyIndex(from: string, to: string): void {
  const { mtime } = statSync(from);
  removeIfExists(`${to}.lock`);
  conform(to, readFileSync(from));
  lutimesSync(to, mtime, mtime);
}

/** A copy of the claim whose work a worktree holds, for the day that the journal has lost its own. */
export function claimCopyIn(folder: string): string {
  return join(folder, "claim.json");
}

export function holdsUnsavedWork(location: Location, folder: string): boolean {
  return existsSync(claimCopyIn(folder)) ||
    claimRecords(location).all().some(({ workspace }) => workspace?.folder === folder);
}

/** Locks the first of a numbered series of worktrees that no process is using, and that holds no unsaved work. */
export async function lockWorkspace(
  host: Host,
  nameOf: (number: number) => string,
): Promise<{ workspace: Workspace; release: Release }> {
  for (let number = 1;; number++) {
    const folder = join(workspacesFolder(host.project), nameOf(number));
    const release = await tryLock(workspaceLock(host.project, nameOf(number)));
    if (release && !holdsUnsavedWork(host.project, folder)) return { workspace: new Workspace(host, folder), release };
    release?.();
  }
}
