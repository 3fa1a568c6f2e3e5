import { openGit } from "../git/git.ts";
import { gitConfigFor } from "../git/identity.ts";
import type { Milestone, Subtask } from "../plan/milestone.ts";
import { refuseInterrupted } from "../project/caller.ts";
import { currentBranch } from "../project/project.ts";
import { hasSucceeded, runChild } from "../system/child.ts";
import { detachedEnvironment } from "../system/environment.ts";
import { OpsError } from "../text/errors.ts";
import { lastLines } from "../text/failure.ts";
import { copiedFiles, findSecrets, isSecretPath } from "../workspace/secrets.ts";
import { openTranscript } from "../workspace/transcript.ts";
import { findNamed, type NamedEvidence } from "./named_evidence.ts";
import { traceFinder, type Traces } from "./traces.ts";
import { type EvidenceSources, isOnDisk, type RecentCommit } from "./working_copy.ts";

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
  const later = copy.commits.find((commit) => commit.time >= since && commit.parents.length > 0 && holdsAll(commit));
  return later ? [later] : [];
}

async function commitNamed({ copy }: EvidenceSources, revision: string): Promise<RecentCommit> {
  const args = ["rev-parse", "-q", "--verify", "--end-of-options", `${revision}^{commit}`];
  const found = (await openGit(copy.folder).attempt(args)).stdout.trim();
  const commit = copy.commits.find(({ id }) => id === found);
  if (commit && (commit.files.length > 0 || commit.parents.length > 1)) return commit;
  const why = commit ? "changes nothing outside the plan" : "isn't a recent commit of a local branch";
  throw new OpsError(`${JSON.stringify(revision)} ${why}, so it is no evidence`);
}

/** Commits the uncommitted changes outside the plan and gates, and gives the commit. */
export async function commitWork(
  { project, copy, identity }: EvidenceSources,
  message: string,
  isSigned: boolean,
): Promise<string> {
  const present = copy.changed.filter((path) => isOnDisk(copy, path));
  const secret = present.find(isSecretPath);
  if (secret) {
    throw new OpsError(`${secret} looks like a secret, so nothing was committed`, { fix: "add it to .gitignore" });
  }
  const git = openGit(copy.folder, { env: { GIT_LITERAL_PATHSPECS: "1" } });
  const listed = ["--pathspec-from-file=-", "--pathspec-file-nul"];
  if (present.length > 0) await git.run(["add", ...listed], { input: present.join("\0") });
  // Not through `openGit`, which turns hooks off: this commit is the person's own.
  const settings = [...gitConfigFor(identity), "i18n.commitEncoding=UTF-8", ...isSigned ? ["commit.gpgsign=true"] : []]
    .flatMap((
      setting,
    ) => ["-c", setting]);
  const env = detachedEnvironment();
  const transcript = openTranscript({ file: undefined, heading: "" }, findSecrets(env, copiedFiles(project)));
  const exit = await runChild(["git", "--literal-pathspecs", ...settings, "commit", "-q", "-m", message, ...listed], {
    cwd: copy.folder,
    env,
    input: copy.changed.join("\0"),
    sparesDescendants: true,
    signal: project.signal,
    onOutput: transcript.write,
  });
  if (hasSucceeded(exit)) return git.run(["rev-parse", "HEAD"]);
  refuseInterrupted(project, "git commit was interrupted, so nothing was recorded; the work is in your checkout");
  throw new OpsError("git commit failed, so nothing was recorded", {
    output: lastLines(transcript.close()),
    "the work": "is staged in your checkout",
  });
}
