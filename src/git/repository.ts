import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, posix, resolve } from "node:path";
import { listIfExists, readIfExists } from "../system/files.ts";

/** A git repository's folders, as absolute paths. */
export interface Repository {
  /** The top of the main worktree. */
  top: string;
  /** The top of the worktree that the command runs in. */
  worktree: string;
  /** That worktree's own git folder. */
  gitFolder: string;
  /** The git folder that all worktrees share. */
  commonFolder: string;
}

/** The repository that holds a folder, found as git finds it but with no process. */
export function findRepository(start: string): Repository | undefined {
  const worktree = ancestors(start).find((folder) => existsSync(`${folder}/.git`));
  if (!worktree) return undefined;
  const dotGit = join(worktree, ".git");
  if (statSync(dotGit).isDirectory()) return { top: worktree, worktree, gitFolder: dotGit, commonFolder: dotGit };
  const gitFolder = resolve(worktree, (readIfExists(dotGit) ?? "").replace(/^gitdir:/, "").trim());
  const commonFolder = resolve(gitFolder, readIfExists(join(gitFolder, "commondir"))?.trim() ?? "");
  // A bare repository or a submodule has no main worktree around its git folder.
  const isLinked = commonFolder !== gitFolder && basename(commonFolder) === ".git";
  return { top: isLinked ? dirname(commonFolder) : worktree, worktree, gitFolder, commonFolder };
}

/** The worktrees that `git worktree add` made. Some may have been deleted since. */
export function linkedWorktrees({ commonFolder }: Repository): Pick<Repository, "gitFolder" | "worktree">[] {
  return listIfExists(join(commonFolder, "worktrees")).flatMap((name) => {
    const gitFolder = join(commonFolder, "worktrees", name);
    const dotGit = readIfExists(join(gitFolder, "gitdir"))?.trim();
    return dotGit ? [{ gitFolder, worktree: dirname(resolve(gitFolder, dotGit)) }] : [];
  });
}

/** A folder and those above it, up to `last`. */
export function ancestors(start: string, last = "/"): string[] {
  const folders = [start];
  for (let folder = start; folder !== last && folder !== dirname(folder);) folders.push(folder = dirname(folder));
  return folders;
}

/** The path from the project's root, for a path from the repository's top. `prefix` is empty or ends in a slash. */
export function inProject(prefix: string, path: string): string {
  return path.startsWith(prefix) ? path.slice(prefix.length) : posix.relative(prefix, path);
}

/** Where the project is in its repository, which is the top unless it is one of several there. */
export function projectPrefix(location: { root: string; repository: { top: string } | undefined }): string {
  const top = location.repository?.top ?? location.root;
  return location.root === top ? "" : `${location.root.slice(top.length + 1)}/`;
}
