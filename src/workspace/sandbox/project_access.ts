import { existsSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { linkedWorktrees, type Repository } from "../../git/repository.ts";
import type { Location } from "../../store/locate.ts";
import { centralRoot, homeFolder } from "../../system/environment.ts";
import { isWithin, readIfExists, realPath, resolvedPath } from "../../system/files.ts";
import { type Access, BORROWED_STORE, grant, type WorktreeLayout } from "./access.ts";
import { isMac } from "./programs.ts";

/** Where a confined command sees a worktree: on Linux in the checkout's place, unless that holds what it needs too. */
export function placeOf({ top }: Repository, worktree: WorktreeLayout): string {
  const isNeeded = [homeFolder(), worktree.folder].some((path) => isWithin(resolvedPath(path), top));
  return isMac || isNeeded ? resolvedPath(worktree.tree) : top;
}

/**
 * The worktree and its own repository. Ops later runs git unconfined in the worktree and its submodules, so nothing that
 * leads git to their settings can be changed.
 */
export function worktreeAccess(
  worktree: WorktreeLayout,
  { place, onlyReads }: { place: string; onlyReads: boolean },
): Access[] {
  const tree = resolvedPath(worktree.tree);
  const modules = worktree.submodules.flatMap((path) => withNested(join(tree, path)));
  const empty = [
    ...worktree.emptyModules.map((path) => join(tree, path)),
    ...modules.filter((path) => !existsSync(join(path, ".git"))),
  ];
  const placed = (kind: "read" | "write", paths: string[]): Access[] =>
    place === tree
      ? grant(kind, paths).filter(({ path }) => isWithin(path, tree))
      : paths.filter((source) => realPath(source) === source).map((source) => ({
        kind: kind === "read" ? "show" : "stand-in",
        path: join(place, relative(tree, source)),
        source,
      }));
  return [
    ...grant("write", [worktree.ownRepository]),
    ...grant("read", [join(worktree.ownRepository, "modules")]),
    // Each folder on the way to a submodule is a mount of its own, so that it can't be moved aside.
    ...placed(onlyReads ? "read" : "write", [
      ...new Set([tree, ...[...modules, ...empty].flatMap((path) => foldersBelow(tree, path))]),
    ]),
    ...placed("read", [
      join(tree, ".git"),
      ...empty,
      ...modules.flatMap((path) => [`${path}/.git`, `${path}/.gitmodules`]),
    ]),
  ];
}

/** The person's checkouts are hidden. Git's objects are seen where the worktree's repository borrows them. */
export function checkoutAccess(
  project: Location & { repository: Repository },
  { worktree: own, place }: { worktree: WorktreeLayout; place: string },
): Access[] {
  const { top, worktree, commonFolder } = project.repository;
  const home = resolvedPath(homeFolder());
  const linked = linkedWorktrees(project.repository).map(({ worktree }) => worktree);
  // A repository of dotfiles is hidden as the home folder is.
  const checkouts = [top, worktree, commonFolder, ...linked].filter((path) =>
    !isWithin(path, place) && !isWithin(home, path)
  );
  const objects = join(commonFolder, "objects");
  const further = (readIfExists(join(objects, "info", "alternates")) ?? "").split("\n").filter(Boolean);
  const stores = ["objects", "lfs/objects"].flatMap((name): Access[] =>
    isMac ? grant("read", [join(commonFolder, name)]) : [{
      kind: "show",
      path: join(resolvedPath(own.folder), BORROWED_STORE, name),
      source: join(commonFolder, name),
    }]
  );
  return [
    ...grant("hide", checkouts),
    ...stores,
    ...grant("read", [
      ...further.map((path) => resolve(objects, path)),
      join(centralRoot(), project.key, "milestones"),
    ]),
  ];
}

function withNested(module: string): string[] {
  const nested = [...(readIfExists(join(module, ".gitmodules")) ?? "").matchAll(/^\s*path\s*=\s*"?(.+?)"?\s*$/gm)]
    .map(([, path = ""]) => join(module, path)).filter((path) => path !== module && realPath(path) === path);
  return [module, ...nested.filter((path) => isWithin(path, module)).flatMap(withNested)];
}

function foldersBelow(top: string, path: string): string[] {
  return path !== top && isWithin(path, top) ? [...foldersBelow(top, dirname(path)), path] : [];
}
