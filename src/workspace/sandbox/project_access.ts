import { dirname, join, resolve } from "node:path";
import { linkedWorktrees, type Repository } from "../../git/repository.ts";
import type { Location } from "../../store/locate.ts";
import { centralRoot, homeFolder } from "../../system/environment.ts";
import { isWithin, readIfExists, realPath } from "../../system/files.ts";
import { type Access, grant, type WorktreeLayout } from "./access.ts";

/** The worktree, without what tells git where its repository is: ops runs git there later, unconfined. */
export function worktreeAccess(worktree: WorktreeLayout, { onlyReads }: { onlyReads: boolean }): Access[] {
  const tree = realPath(worktree.tree) ?? worktree.tree;
  const modules = worktree.submodules.flatMap((path) => withNested(join(tree, path)));
  const inTree = (rule: Access): boolean => isWithin(rule.path, tree);
  return [
    ...grant("read", [worktree.ownRepository]),
    // A partial clone fetches what it lacks into the first, and even `git status` writes to the second.
    ...grant("write", ["objects/pack", "lfs"].map((name) => join(worktree.ownRepository, name))),
    // Each folder on the way to a submodule is a mount of its own, so that it can't be moved aside.
    ...grant(onlyReads ? "read" : "write", [tree, ...modules.flatMap((path) => foldersBelow(tree, path))]).filter(
      inTree,
    ),
    ...grant("read", [join(tree, ".git"), ...modules.flatMap((path) => [`${path}/.git`, `${path}/.gitmodules`])])
      .filter(inTree),
  ];
}

/** The person's checkouts are hidden but for git's objects, and the project's central store is read-only. */
export function checkoutAccess(project: Location & { repository: Repository }): Access[] {
  const { top, worktree, commonFolder } = project.repository;
  const home = realPath(homeFolder()) ?? homeFolder();
  const linked = linkedWorktrees(project.repository).map(({ worktree }) => worktree);
  const checkouts = [top, worktree, commonFolder, ...linked];
  const objects = join(commonFolder, "objects");
  const borrowed = (readIfExists(join(objects, "info", "alternates")) ?? "").split("\n").filter(Boolean);
  return [
    // A repository of dotfiles can't be hidden without every program's settings.
    ...checkouts.flatMap((path) => grant(isWithin(home, path) ? "read" : "hide", [path])),
    ...grant("read", [
      objects,
      join(commonFolder, "lfs", "objects"),
      ...borrowed.map((path) => resolve(objects, path)),
      join(centralRoot(), project.key),
    ]),
  ];
}

/** A program's installation: the `node_modules` that holds it, else the file alone. */
export function installationOf(program: string): string[] {
  const real = realPath(program) ?? program;
  return [/^.*?\/node_modules(?=\/)/.exec(real)?.[0] ?? real];
}

function withNested(module: string): string[] {
  const nested = [...(readIfExists(join(module, ".gitmodules")) ?? "").matchAll(/^\s*path\s*=\s*"?(.+?)"?\s*$/gm)]
    .map(([, path = ""]) => join(module, path)).filter((path) => path !== module && realPath(path) === path);
  return [module, ...nested.filter((path) => isWithin(path, module)).flatMap(withNested)];
}

function foldersBelow(top: string, path: string): string[] {
  return path !== top && isWithin(path, top) ? [...foldersBelow(top, dirname(path)), path] : [];
}
