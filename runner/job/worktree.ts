import { nulSeparated } from "../../src/git/git.ts";
import { OpsError } from "../../src/text/errors.ts";
import { lastLines } from "../../src/text/failure.ts";
import { prepare } from "../../src/workspace/prepare.ts";
import type { Workspace } from "../../src/workspace/workspace.ts";
import type { Candidate } from "../queue/candidate.ts";
import { type Attempt, contextOf, type Job } from "./job.ts";
import { findKeptWork, keepWork } from "./keep.ts";

/** The markers that ops hands to an agent are labelled with commits. */
export const CONFLICT_MARKER = "(<{7}|>{7}) [0-9a-f]{40}";

/** Prepares the job's worktree at the line's tip, with any kept work on top. */
export async function startWorktree(
  job: Job,
  attempt: number,
): Promise<Pick<Attempt, "parent" | "conflicts" | "isResumed">> {
  const [tip, kept] = await Promise.all([job.line.branch.existingTip(), findKeptWork(job)]);
  const { tree, conflicts } = kept ? await job.line.branch.replay(kept, tip) : { tree: tip, conflicts: [] };
  await fillWorktree(job, attempt, { tip, tree });
  return { parent: tip, conflicts, isResumed: kept !== undefined };
}

/** Hands the agent its work again on top of a newer tip, if the line has moved and there is an attempt left. */
export async function followTip(job: Job, last: Attempt, candidate: Candidate): Promise<Attempt> {
  if (candidate.tip === last.parent || last.number >= job.line.settings.attempts) return last;
  await keepWork(job, job.workspace);
  // Half a checkout must not be mistaken for the agent's work after a crash.
  job.claim.update({ workspace: undefined });
  await fillWorktree(job, last.number, candidate);
  return { ...last, parent: candidate.tip, conflicts: candidate.conflicts };
}

/** Those of `conflicts` that still hold both sides. */
export async function stillInConflict({ git }: Workspace, conflicts: readonly string[]): Promise<string[]> {
  if (conflicts.length === 0) return [];
  const { stdout } = await git.attempt(["grep", "-z", "-l", "--no-color", "-E", `^${CONFLICT_MARKER}`]);
  return nulSeparated(stdout).filter((path) => conflicts.includes(path));
}

async function fillWorktree(job: Job, attempt: number, { tip, tree }: Pick<Candidate, "tip" | "tree">): Promise<void> {
  const failure = await prepare(contextOf(job, attempt), { tree, head: tip });
  // On top of unfinished work, `setup` may fail because of that work, which the agent is about to mend.
  if (failure && tree === tip && !job.isLineRed) {
    throw new OpsError(`setup ${failure.why}`, {
      output: lastLines(failure.output),
      "to go on": "run this again once it works",
    });
  }
  job.claim.update({ workspace: { folder: job.workspace.folder, parent: tip } });
}
