import { openGit } from "../git/git.ts";
import type { Milestone, Subtask } from "../plan/milestone.ts";
import { currentBranch } from "../project/project.ts";
import { OpsError } from "../text/errors.ts";
import { findNamed, type NamedEvidence } from "./named_evidence.ts";
import { type EvidenceSources, traceFinder, type Traces } from "./traces.ts";
import type { RecentCommit } from "./working_copy.ts";

/** The evidence of work on one subtask, all of it seen in git or on the disk. */
export interface WorkEvidence {
  /** Newest first. */
  commits: string[];
  files: string[];
  isUncommitted: boolean;
  /** The commit that holds all of it, if one does. */
  at?: { branch: string; commit: string };
  /** The commit to check, when the person's folder isn't that work. */
  apart?: string;
  /** Files that the subtask names and that aren't there. */
  missing: string[];
}

export async function gatherWork(
  sources: EvidenceSources,
  { milestone, subtask }: { milestone: Milestone; subtask: Subtask },
  given: NamedEvidence & { revision?: string },
): Promise<WorkEvidence> {
  const { project, copy } = sources;
  const traces = traceFinder(sources, milestone)(subtask);
  const named = await findNamed(sources, given);
  const chosen = given.revision === undefined ? undefined : await commitNamed(sources, given.revision);
  const own = new Set([...traces.recorded, ...traces.naming, ...traces.sinceClaim, ...laterCommits(sources, traces)]);
  const commits = chosen ? [chosen] : copy.commits.filter((commit) => commit.isInHead && own.has(commit));
  const changed = chosen ? [] : traces.changed;
  const isCommitted = changed.length === 0 && !named.some((path) => copy.changed.includes(path));
  const commit = isCommitted ? commits[0]?.id ?? (named.length > 0 ? copy.head : undefined) : undefined;
  const branch = (chosen?.isInHead ?? true) && await currentBranch(project);
  return {
    commits: commits.map(({ id }) => id),
    files: [...new Set([...changed, ...commits.flatMap(({ files }) => files), ...named])],
    isUncommitted: !isCommitted,
    at: commit ? { branch: branch || "commit", commit } : undefined,
    apart: chosen && (!chosen.isInHead ? chosen.id : copy.changed.length > 0 ? copy.head : undefined),
    missing: traces.missing,
  };
}

/** The commit that took in what an earlier sitting recorded as uncommitted. */
function laterCommits({ copy }: EvidenceSources, { entries, touched, recorded }: Traces): RecentCommit[] {
  const since = Date.parse(entries.at(-1)?.time.replace(" ", "T") ?? "");
  if (recorded.length > 0 || touched.length === 0) return [];
  const holdsAll = ({ files }: RecentCommit): boolean => touched.every((path) => files.includes(path));
  return copy.commits.filter((commit) => commit.time >= since && commit.parents.length > 0 && holdsAll(commit)).slice(
    0,
    1,
  );
}

async function commitNamed({ copy }: EvidenceSources, revision: string): Promise<RecentCommit> {
  const found = await openGit(copy.folder).attempt([
    "rev-parse",
    "-q",
    "--verify",
    "--end-of-options",
    `${revision}^{commit}`,
  ]);
  const commit = copy.commits.find(({ id }) => id === found.stdout.trim());
  if (commit && (commit.files.length > 0 || commit.parents.length > 1)) return commit;
  const why = commit ? "changes nothing outside the plan" : "isn't a recent commit of a local branch";
  throw new OpsError(`${JSON.stringify(revision)} ${why}, so it is no evidence`);
}
