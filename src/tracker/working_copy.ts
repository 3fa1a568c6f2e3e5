import { lstatSync } from "node:fs";
import { join } from "node:path";
import { isCode } from "../gates/own_paths.ts";
import { openGit, outputLines, resolveCommits, uncommittedPaths } from "../git/git.ts";
import { inProject, projectPrefix } from "../git/repository.ts";
import { claimTokens, type Commit, readLog } from "../history/log.ts";
import { type Project, workFolder } from "../project/project.ts";

export interface RecentCommit extends Commit {
  /** The subtasks that its message names, as `<hito>/<X.Y>`. */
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
const TASK = /(?<![\p{L}\p{N}_-])([\p{L}\p{N}_-]{1,100})[/ ](\d+\.\d+)(?!\.?\d)/gu;

export async function readWorkingCopy(project: Project): Promise<WorkingCopy> {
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
    const tasks = Array.from(commit.message.matchAll(TASK), ([, hito, number]) => `${hito}/${number}`);
    return Object.assign(commit, {
      tasks: [...new Set(tasks)],
      isRunners: claimTokens(commit).length > 0,
      isInHead: reached.has(commit.id),
      files: code(outputLines(commit.changes)),
    });
  });
  return { folder, head, changed: code(uncommitted), commits };
}

export function isOnDisk({ folder }: WorkingCopy, path: string): boolean {
  try {
    return Boolean(lstatSync(join(folder, path)));
  } catch {
    // Text that only looks like a path may be too long for one, or lead through a file.
    return false;
  }
}
