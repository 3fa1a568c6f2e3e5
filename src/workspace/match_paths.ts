import { mkdirSync, writeFileSync } from "node:fs";
import { join, posix } from "node:path";
import { gitFailure, openGit } from "../git/git.ts";
import { projectPrefix } from "../git/repository.ts";
import type { Workspace } from "./workspace.ts";

/**
 * Matches paths against patterns as `git check-ignore` does, by asking it. Gives each path that a pattern decides: true,
 * or false for one that a negation takes back. Patterns are from the project's root, and paths from the worktree's top.
 */
export async function matchPaths(
  workspace: Workspace,
  patterns: readonly string[],
  paths: readonly string[],
): Promise<Map<string, boolean>> {
  if (patterns.length === 0 || paths.length === 0) return new Map();
  const prefix = projectPrefix(workspace.host.project);
  // An empty repository, so that no rule of the project's has a say.
  const folder = join(workspace.folder, "matcher");
  for (const name of ["git/objects", "git/refs", `empty/${prefix}`]) mkdirSync(join(folder, name), { recursive: true });
  writeFileSync(join(folder, "git", "HEAD"), "ref: refs/heads/none\n");
  const spellings = patterns.flatMap(spellingsOf);
  const upward = spellings.flatMap((pattern) => {
    const [, negation, path] = /^(!?)(\.\.\/.*)/.exec(pattern) ?? [];
    return path ? [`${negation}/${posix.join(patternFor(prefix), path)}`] : [];
  });
  writeFileSync(join(folder, "upward"), `${upward.join("\n")}\n`);
  writeFileSync(join(folder, "empty", prefix, ".gitignore"), `${spellings.join("\n")}\n`);
  const git = openGit(join(folder, "empty"), {
    config: [`core.excludesFile=${join(folder, "upward")}`, "core.ignoreCase=false"],
    env: { GIT_DIR: join(folder, "git"), GIT_WORK_TREE: join(folder, "empty") },
  });
  const input = paths.map((path) => `./${path}\0`).join("");
  const result = await git.attempt(["check-ignore", "--no-index", "--verbose", "-z", "--stdin"], { input });
  if (result.code > 1) throw gitFailure("check-ignore", result);
  const rows = result.stdout.matchAll(/[^\0]*\0\d+\0([^\0]*)\0\.\/([^\0]*)\0/g);
  return new Map(Array.from(rows, ([, pattern = "", path = ""]) => [path, !pattern.startsWith("!")]));
}

/** A path as a pattern in which no character is special. */
export function patternFor(path: string): string {
  return path.replace(/[\\*?[]|^[!#]/g, "\\$&");
}

/** Git would take `./db` and `*.{sql,db}` for names that nothing has, and so protect nothing. */
function spellingsOf(pattern: string): string[] {
  const [, before, choices, after] = /^([^{]*)(?<!\\)\{([^{}]*,[^{}]*)\}(.*)$/.exec(pattern) ?? [];
  return [
    pattern.replace(/^(!?)\.\//, "$1/"),
    ...choices?.split(",").flatMap((choice) => spellingsOf(before + choice + after)) ?? [],
  ];
}
