import { outputLines } from "../git/git.ts";
import { projectPrefix } from "../git/repository.ts";
import { type Project, sharedStoreOf } from "../project/project.ts";
import { claimsIn, claimTokens, readLog } from "./log.ts";
import { workIn } from "./work_in.ts";

/** What the plan says of a subtask's work, by which it can be recognised without its commit. */
export interface WorkMarks {
  commit: string;
  /** The milestone's file, and when the work was recorded there, in epoch milliseconds on its writer's clock. */
  file: string;
  time: number;
  token?: string;
  pullRequests: number[];
  /** From the project's root. */
  files: string[];
  /** A commit of the base that is known to hold it. */
  mergedAs?: string;
}

/**
 * Those of `works` whose work came into `tips` under another commit: one that the plan names, one with their claim
 * or their pull request's number, or failing all that, later commits of no runner's that change each of their files.
 */
export async function squashedInto<T extends WorkMarks>(
  project: Project,
  works: readonly T[],
  tips: readonly string[],
): Promise<T[]> {
  const { git } = project;
  if (works.length === 0 || tips.length === 0) return [];
  const [merged, claims, pullRequests] = await Promise.all([
    workIn(git, works.flatMap(({ mergedAs }) => mergedAs ?? []), tips),
    works.some(({ token }) => token) ? claimsIn(git, tips) : undefined,
    works.some(({ pullRequests }) => pullRequests.length > 0) ? mergedPullRequests(project, tips) : undefined,
  ]);
  const named = works.filter((work) =>
    merged.has(work.mergedAs ?? "") || claims?.has(work.token ?? "") ||
    (work.pullRequests.length > 0 && work.pullRequests.every((number) => pullRequests?.has(number)))
  );
  const rest = works.filter((work) => !named.includes(work) && work.files.length > 0);
  return [...named, ...rest.length > 0 ? await changedSince(project, rest, tips) : []];
}

/** Forges end a squash's subject with `(#12)`, and start a merge's with `Merge pull request #12`. */
async function mergedPullRequests({ git }: Project, tips: readonly string[]): Promise<Set<number>> {
  const commits = await readLog(git, tips, { flags: ["--grep=#[0-9]"] });
  return new Set(
    commits.map(({ subject }) => Number(/(?:\(|^Merge pull request )#(\d+)(?:\)$| from)/.exec(subject)?.[1])),
  );
}

async function changedSince<T extends WorkMarks>(project: Project, works: T[], tips: readonly string[]): Promise<T[]> {
  const store = sharedStoreOf(project);
  const published = store && await (await import("./plan_history.ts")).firstMentions(store, works);
  const timeOf = ({ commit, time }: T): number => published?.get(commit) ?? time;
  const oldest = Math.min(...works.map(timeOf).filter(Number.isFinite));
  if (!Number.isFinite(oldest)) return [];
  const log = await readLog(project.git, tips, { flags: ["--name-only", `--since=${new Date(oldest).toISOString()}`] });
  const changedAt = new Map<string, number>();
  for (const commit of log.filter((commit) => commit.parents.length > 0 && claimTokens(commit).length === 0)) {
    for (const path of outputLines(commit.changes)) {
      changedAt.set(path, Math.max(commit.time, changedAt.get(path) ?? 0));
    }
  }
  const prefix = projectPrefix(project);
  return works.filter((work) => work.files.every((path) => (changedAt.get(prefix + path) ?? 0) >= timeOf(work)));
}
