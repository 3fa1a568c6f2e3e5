import { existsSync, mkdirSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { type Git, gitFailure, nulSeparated, openGit } from "../git/git.ts";
import { projectPrefix } from "../git/repository.ts";
import type { Location } from "../store/locate.ts";
import { digest } from "../system/digest.ts";
import { stateHome } from "../system/environment.ts";
import { readIfExists, removeIfExists } from "../system/files.ts";
import { OpsError } from "../text/errors.ts";
import type { Host } from "./host.ts";
import { resetOwnRepository } from "./own_repository.ts";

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
];

/** The folder under which a project's worktrees live. */
export function workspacesFolder(location: Location): string {
  const name = basename(location.root).replace(/[^\w.-]/g, "_");
  return join(stateHome(), `${name}-${digest(location.stateFolder).slice(0, 8)}`);
}

/**
 * A reused worktree. What runs inside sees a throwaway repository that borrows the project's objects, so no `git stash`,
 * `git config` or `git push` there reaches the person's. Ops reads and fills it through an index of its own.
 */
export class Workspace {
  readonly host: Host;
  readonly folder: string;
  /** The files, and the project's root among them. */
  readonly tree: string;
  readonly cwd: string;
  readonly ownRepository: string;
  readonly temp: string;
  /** Ignore rules for what `copy` and `setup` put here. */
  readonly excludes: string;
  submodules: string[] = [];

  readonly #index: string;
  #git: Git | undefined;
  #hasRefs = false;

  constructor(host: Host, folder: string) {
    this.host = host;
    this.folder = folder;
    this.tree = join(folder, "tree");
    this.cwd = join(this.tree, projectPrefix(host.project), ".");
    this.ownRepository = join(folder, "git");
    this.temp = join(folder, "tmp");
    this.excludes = join(folder, "excludes");
    this.#index = join(folder, "index");
  }

  /** The project's repository, with this worktree and its index. */
  get git(): Git {
    return this.#git ??= openGit(this.tree, {
      shells: this.host.shells,
      config: [...PLAIN_CHECKOUT, ...existsSync(this.excludes) ? [`core.excludesFile=${this.excludes}`] : []],
      env: {
        GIT_DIR: this.host.project.repository.commonFolder,
        GIT_WORK_TREE: this.tree,
        GIT_INDEX_FILE: this.#index,
      },
    });
  }

  /** Call after writing `excludes`. */
  reopenGit(): void {
    this.#git = undefined;
  }

  /**
   * Makes the files those of `tree`, on top of the commit `head`. Ignored files stay, as caches, unless they may
   * now mislead; those in `spared` always do.
   */
  async checkOut(tree: string, head: string, spared: readonly string[] = []): Promise<void> {
    try {
      await this.#fill(tree, spared);
    } catch {
      // Whatever state a crash or an agent left it in, nothing here is the only copy.
      this.discard();
      await this.#fill(tree, spared);
    }
    const borrowed = this.#hasRefs ? undefined : await this.host.borrowed();
    resetOwnRepository(this, { head, index: this.#index, borrowed });
    this.#hasRefs = true;
    mkdirSync(this.cwd, { recursive: true });
    this.submodules = await updateSubmodules(this);
  }

  /** Records the files as a tree in the project's repository. Commits that an agent made are thereby folded in. */
  async capture(): Promise<string> {
    removeIfExists(`${this.#index}.lock`);
    for (let added; (added = await this.git.attempt(["add", "--all"]));) {
      const nested = [...added.stderr.matchAll(/embedded git repository: (.+)|'(.+)\/' does not have a commit/g)]
        .map((match) => match[1] ?? match[2] ?? "").filter((path) => existsSync(join(this.tree, path, ".git")));
      if (nested.length === 0 && added.code !== 0) throw gitFailure("add", added);
      if (nested.length === 0) break;
      // A generator that ran `git init` would otherwise land as a link to a commit that nobody has.
      for (const path of nested) rmSync(join(this.tree, path, ".git"), { recursive: true });
      await this.git.run(["update-index", "--force-remove", "--", ...nested]);
    }

    return this.git.run(["write-tree"]);
  }

  /** Puts paths back as they are in `commit`, and gives the new tree. `indexOnly` leaves the files as they are. */
  async restore(paths: readonly string[], commit: string, options: { indexOnly?: boolean } = {}): Promise<string> {
    const where = options.indexOnly ? ["--staged"] : ["--staged", "--worktree"];
    await this.git.run(["restore", `--source=${commit}`, ...where, "--pathspec-from-file=-", "--pathspec-file-nul"], {
      input: paths.join("\0"),
      env: { GIT_LITERAL_PATHSPECS: "1" },
    });

    return this.git.run(["write-tree"]);
  }

  async untrackedPaths(flags: readonly string[]): Promise<string[]> {
    return nulSeparated(await this.git.run(["ls-files", "-z", "--others", ...flags]));
  }

  /** Removes all that the tree doesn't hold, ignored files too, but for `spared`. */
  async removeUntracked(spared: readonly string[]): Promise<void> {
    await this.git.run(["clean", "-ffdqx", ...spared.map((path) => `--exclude=${ignoreRule(path)}`)]);
  }

  /** The commit that the files are really on top of. It is older than `parent` once an agent has switched branches. */
  async forkFrom(parent: string): Promise<string> {
    if (readIfExists(join(this.ownRepository, "HEAD")) === `${parent}\n`) return parent;
    const own = openGit(this.folder, { env: { GIT_DIR: this.ownRepository } });
    const { stdout } = await own.attempt(["merge-base", "HEAD", parent]);
    return stdout.trim() || parent;
  }

  /** Removes everything, ignored files too. */
  discard(): void {
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 });
    this.#hasRefs = false;
    this.reopenGit();
  }

  async #fill(tree: string, spared: readonly string[]): Promise<void> {
    const isNew = mkdirSync(this.tree, { recursive: true }) !== undefined;
    removeIfExists(`${this.#index}.lock`);
    const leaving = isNew ? "" : await this.git.run(["diff-index", "--cached", "--name-status", "--no-renames", tree]);
    await this.git.run(["read-tree", "--reset", "-u", tree]);
    // What was built from a file that is now gone would hide its absence, and other ignore rules would expose leftovers.
    if (/^A\t|\.gitignore"?$/m.test(leaving)) await this.removeUntracked(spared);
    else if (!isNew) await this.git.run(["clean", "-ffdq"]);
  }
}

/** The line of an ignore file that matches one path. */
export function ignoreRule(path: string): string {
  return `/${path.replace(/[\\*?[ ]/g, "\\$&")}`;
}

export function workspaceLock({ stateFolder }: Location, name: string): string {
  return join(stateFolder, "locks", name);
}

/** Checks a worktree's submodules out, from the person's own copies where they have them. Gives their paths. */
async function updateSubmodules(workspace: Workspace): Promise<string[]> {
  const file = join(workspace.tree, ".gitmodules");
  if (!existsSync(file)) return [];
  const { git, repository } = workspace.host.project;
  const listed = await git.attempt(["config", "-z", "--file", file, "--get-regexp", "^submodule\\..*\\.path$"]);
  const modules = nulSeparated(listed.stdout).map((entry) => /^submodule\.(.*)\.path\n(.*)/.exec(entry) ?? []);
  const origin = await git.attempt(["config", "--get", "remote.origin.url"]);
  const config = [`remote.origin.url=${origin.stdout.trim() || repository.top}`];
  for (const [, name = "", path = ""] of modules) {
    const own = [join(repository.commonFolder, "modules", name), join(repository.top, path, ".git")].find(existsSync);
    if (own) config.push(`submodule.${name}.url=${own}`, `submodule.${name}.active=true`, "protocol.file.allow=always");
  }
  const inside = openGit(workspace.tree, { config });
  const updated = await inside.attempt(["submodule", "update", "--init", "--recursive", "--force", "--checkout"]);
  if (updated.code !== 0) {
    throw new OpsError("cannot check the submodules out", {
      "git says": updated.stderr,
      "to go on": "git submodule update --init --recursive",
    });
  }
  await inside.run(["submodule", "foreach", "--quiet", "--recursive", "git clean -ffdq"]);
  return modules.map(([, , path = ""]) => path);
}
