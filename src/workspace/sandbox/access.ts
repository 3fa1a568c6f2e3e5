import { realPath } from "../../system/files.ts";

/** What a confined command may do with a path and all below it. The rest of the disk is read-only. */
export type Access =
  | { kind: "write" | "read" | "hide"; path: string }
  /** An empty, writable folder in its place, gone with the command. */
  | { kind: "scratch"; path: string }
  /** `source` is seen at `path`: writable as a stand-in, else read-only. */
  | { kind: "stand-in" | "show"; path: string; source: string }
  /** Where there are no mounts: of a folder's entries, those whose names match may be written, or not. */
  | { kind: "write-names" | "read-names"; path: string; names: RegExp };

/** Where the parts of a worktree are. */
export interface WorktreeLayout {
  folder: string;
  tree: string;
  cwd: string;
  ownRepository: string;
  temp: string;
  submodules: readonly string[];
}

/** A rule for a deeper path wins, and of two for one path the later. */
export function outermostFirst(rules: readonly Access[]): Access[] {
  const depth = ({ path }: Access): number => path.split("/").length;
  return [...rules].sort((a, b) => depth(a) - depth(b));
}

/** Rules for those of `paths` that exist. Both sandboxes go by real paths. */
export function grant(kind: "write" | "read" | "hide" | "scratch", paths: readonly string[]): Access[] {
  return [...new Set(paths.flatMap((path) => realPath(path) ?? []))].map((path) => ({ kind, path }));
}
