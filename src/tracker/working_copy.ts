import { lstatSync } from "node:fs";
import { join } from "node:path";
import { isCode } from "../gates/own_paths.ts";
import { openGit, outputLines, resolveCommits, uncommittedPaths } from "../git/git.ts";
import { type Identity, identityOf } from "../git/identity.ts";
import { inProject, projectPrefix } from "../git/repository.ts";
import { claimTokens, type Commit, readLog } from "../history/log.ts";
import type { Files } from "../plan/files.ts";
import { type Project, workFolder } from "../project/project.ts";
import { ifPossible } from "../system/files.ts";
import { lateBuiltin } from "../system/late_builtin.ts";
import { lazy } from "../text/lazy.ts";

export interface RecentCommit extends Commit {
  /** The subtasks that its message names, as `<milestone>/<X.Y>`. */
  tasks: string[];
  isRunners: boolean;
  isInHead: boolean;
  /** What it changed outside the plan and gates, from the project's root. */
  files: string[];
}

/** The person's checkout and its recent history. Outside a repository there is only the folder. */
export interface WorkingCopy {
  folder: string;
  head: string | undefined;
  /** Uncommitted changes outside the plan and gates, from the project's root. */
  changed: string[];
  /** Of every local branch, newest first. */
  commits: RecentCommit[];
}

const COMMITS_READ = 2000;
const TASK_NUMBER = /[/ ](\d+\.\d+)(?!\.?\d)/g;
/** It takes milliseconds to compile, and few names need it. */
const lastWordOfAnyScript = lazy(() => new RegExp("[\\p{L}\\p{N}_-]*$", "u"));

async function readWorkingCopy(project: Project): Promise<WorkingCopy> {
  const folder = workFolder(project);
  if (!project.repository) return { folder, head: undefined, changed: [], commits: [] };
  const git = openGit(project.repository.worktree);
  const flags = ["--name-only", "--date-order", `--max-count=${COMMITS_READ}`, "--branches"];
  const [uncommitted, [head], log] = await Promise.all([
    uncommittedPaths(git),
    resolveCommits(git, ["HEAD"]),
    // It fails before the first commit, when there is nothing to list.
    readLog(git, ["HEAD"], { flags }).catch(() => []),
  ]);
  const prefix = projectPrefix(project);
  const code = (paths: readonly string[]): string[] =>
    paths.filter((path) => path.startsWith(prefix)).map((path) => inProject(prefix, path))
      .filter(isCode);
  const reached = new Set([head]);
  const commits = log.map((commit): RecentCommit => {
    if (reached.has(commit.id)) commit.parents.forEach((parent) => reached.add(parent));
    return Object.assign(commit, {
      tasks: [...new Set(tasksNamedIn(commit.message))],
      isRunners: claimTokens(commit).length > 0,
      isInHead: reached.has(commit.id),
      files: code(outputLines(commit.changes)),
    });
  });
  return { folder, head, changed: code(uncommitted), commits };
}

function tasksNamedIn(message: string): string[] {
  return [...message.matchAll(TASK_NUMBER)].flatMap(({ index, 1: number }) => {
    const before = message.slice(Math.max(0, index - 101), index).split(/\s/).at(-1) ?? "";
    const [hito = ""] = (/^[!-~]*$/.test(before) ? /[\w-]*$/ : lastWordOfAnyScript()).exec(before) ?? [];
    return hito && hito.length <= 100 ? `${hito}/${number}` : [];
  });
}

export function isOnDisk({ folder }: WorkingCopy, path: string): boolean {
  // Text that only looks like a path may be too long for one, or lead through a file.
  return ifPossible(() => lstatSync(join(folder, path))) !== undefined;
}

export async function readSources(project: Project, files: Files): Promise<EvidenceSources> {
  const [copy, identity] = await Promise.all([readWorkingCopy(project), identityOf(project.git)]);
  return { project, files, copy, identity, fingerprint: fingerprintOf(copy) };
}

/** Names the uncommitted changes as they are now, so that the same ones can't vouch for two subtasks. */
function fingerprintOf({ folder, changed }: WorkingCopy): string | undefined {
  if (changed.length === 0) return undefined;
  const hash = lateBuiltin<typeof import("node:crypto")>("node:crypto").createHash("sha256");
  for (const path of changed) {
    const stats = lstatSync(join(folder, path), { throwIfNoEntry: false });
    hash.update(`${path}\0${stats?.size}\0${stats?.mtimeMs}\0`);
  }
  return `w${hash.digest("hex").slice(0, 11)}`;
}

/** Everything that a subtask is compared with. */
export interface EvidenceSources {
  project: Project;
  files: Files;
  copy: WorkingCopy;
  fingerprint: string | undefined;
  identity: Identity;
}
