import { lstatSync } from "node:fs";
import { join } from "node:path";
import { inProject, isCode, projectPrefix } from "../gates/own_paths.ts";
import { nulSeparated, openGit, outputLines } from "../git/git.ts";
import type { Project } from "../project/project.ts";
import type { Location } from "../store/locate.ts";

export interface RecentCommit {
  id: string;
  parents: string[];
  /** In epoch milliseconds. */
  time: number;
  email: string;
  subject: string;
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

/** The project's root in the worktree that the command runs in. */
export function workFolder({ root, repository }: Location): string {
  return repository ? repository.worktree + root.slice(repository.top.length) : root;
}

export async function readWorkingCopy(project: Project): Promise<WorkingCopy> {
  const folder = workFolder(project);
  if (!project.repository) return { folder, head: undefined, changed: [], commits: [] };
  const git = openGit(project.repository.worktree, { config: ["core.quotePath=false"] });
  const format = ["--format=%x00%H %ct <%ae> %P%n%B%x00", "--name-only", "--no-renames", "--no-show-signature"];
  const [status, tip, log] = await Promise.all([
    git.run(["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"]),
    git.attempt(["rev-parse", "--quiet", "--verify", "HEAD"]),
    // It fails before the first commit, when there is nothing to list.
    git.attempt(["log", ...format, "--date-order", `--max-count=${COMMITS_READ}`, "--branches", "HEAD", "--"]),
  ]);
  const prefix = projectPrefix(project);
  const code = (paths: readonly string[]): string[] =>
    paths.filter((path) => path.startsWith(prefix)).map((path) => inProject(prefix, path))
      .filter(isCode);
  const head = tip.stdout.trim() || undefined;
  const reached = new Set([head]);
  const commits = Array.from(
    log.stdout.matchAll(/\0(\w+) (\d+) <(.*)> (.*)\n([^\0]*)\0([^\0]*)/g),
    (match): RecentCommit => {
      const [, id = "", seconds, email = "", parentList = "", message = "", files = ""] = match;
      const parents = parentList.split(" ").filter(Boolean);
      if (reached.has(id)) parents.forEach((parent) => reached.add(parent));
      return {
        id,
        parents,
        time: Number(seconds) * 1000,
        email,
        subject: message.split("\n", 1)[0] ?? "",
        tasks: Array.from(message.matchAll(TASK), ([, hito, number]) => `${hito}/${number}`),
        isRunners: /^[\s*>]*Claim: \w+\s*$/m.test(message),
        isInHead: reached.has(id),
        files: code(outputLines(files)),
      };
    },
  );
  return { folder, head, changed: code(nulSeparated(status).map((row) => row.slice(3))), commits };
}

export function isOnDisk({ folder }: WorkingCopy, path: string): boolean {
  try {
    return Boolean(lstatSync(join(folder, path)));
  } catch {
    // Text that only looks like a path may be too long for one, or lead through a file.
    return false;
  }
}
