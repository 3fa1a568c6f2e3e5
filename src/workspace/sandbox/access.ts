import { existsSync, lstatSync, readlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Environment } from "../../system/child.ts";
import { homeFolder } from "../../system/environment.ts";
import { isWithin, realPath } from "../../system/files.ts";

/** What a confined command may do with a path and all below it. The rest of the disk is read-only. */
export type Access =
  | { kind: "write" | "read" | "hide"; path: string }
  /** A writable folder in its place: `source`, or else an empty one that goes with the command. */
  | { kind: "scratch"; path: string; source?: string }
  /** `source` is seen at `path`: writable as a stand-in, else read-only. */
  | { kind: "stand-in" | "show"; path: string; source: string }
  /** A link on the way to a path that is granted. It matters only where it would be hidden. */
  | { kind: "link"; path: string; target: string }
  /** Where there are no mounts: of a folder's entries, those whose names match may be written, or not. */
  | { kind: "write-names" | "read-names"; path: string; names: RegExp };

/** Where the parts of a worktree are. */
export interface WorktreeLayout {
  folder: string;
  tree: string;
  cwd: string;
  ownRepository: string;
  temp: string;
  scratch: string;
  submodules: readonly string[];
  /** The submodules that aren't checked out. */
  emptyModules: readonly string[];
}

/** A rule for a deeper path wins, and of two for one path the later. */
export function outermostFirst(rules: readonly Access[]): Access[] {
  const depth = ({ path }: Access): number => path.split("/").length;
  return [...rules].sort((a, b) => depth(a) - depth(b));
}

/** Rules for those of `paths` that exist. Both sandboxes go by real paths. */
export function grant(kind: "write" | "read" | "hide" | "scratch", paths: readonly string[]): Access[] {
  return [...new Set(paths)].flatMap((given): Access[] => {
    const path = existsSync(given) && realPath(given);
    return path ? [...path === given ? [] : linksOn(given), { kind, path }] : [];
  });
}

/** The rule that decides a path, of those that `outermostFirst` has sorted. */
export function ruleFor(ordered: readonly Access[], path: string): Access | undefined {
  return ordered.findLast((rule) => !/^link$|-names$/.test(rule.kind) && isWithin(path, rule.path));
}

export function isEmptied(rule: Access | undefined): boolean {
  return rule?.kind === "hide" || rule?.kind === "scratch";
}

/** A path of the settings, which may start with `~` or from the project's root. */
export function expandPath(path: string, root: string): string {
  return resolve(root, path.replace(/^(~|\$HOME)(?=\/|$)/, homeFolder()));
}

const MOVED_BY = {
  ".config": "XDG_CONFIG_HOME",
  ".cache": "XDG_CACHE_HOME",
  ".local/share": "XDG_DATA_HOME",
  ".local/state": "XDG_STATE_HOME",
};

/** A path from the home folder, or from where an XDG variable has moved its first part. */
export function inHome(name: string, env: Environment): string {
  const [usual = "", variable = ""] = Object.entries(MOVED_BY).find(([usual]) => isWithin(name, usual)) ?? [];
  return join(env[variable] || join(homeFolder(), usual), name.slice(usual.length));
}

function linksOn(existing: string): Access[] {
  const parts = existing.split("/");
  let folder = "/";
  for (const [index, part] of parts.entries()) {
    const path = join(folder, part);
    if (lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) {
      const target = readlinkSync(path);
      return [{ kind: "link", path, target }, ...linksOn(resolve(folder, target, ...parts.slice(index + 1)))];
    }
    folder = path;
  }
  return [];
}

/** In a worktree's folder, a link to the project's repository. In the sandbox the worktree hides the path that it leads to. */
export const BORROWED_STORE = "borrowed";
