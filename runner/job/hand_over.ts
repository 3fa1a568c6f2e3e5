import { OpsError } from "../../src/text/errors.ts";
import { prepare } from "../../src/workspace/prepare.ts";
import { lastLines } from "../../src/workspace/verify.ts";
import type { Job } from "../loop/run.ts";
import { saveClaim, siteOf } from "./job.ts";
import { findKeptWork, type Keeper, keepWork } from "./keep.ts";

export function keeperOf({ line, claim, record }: Job): Keeper {
  return { host: line.run, claim, record, isPushed: line.branch.isPushed };
}

/** Prepares the job's worktree at the line's tip, with any kept work on top. Says whether there was some. */
export async function startWorktree(job: Job): Promise<boolean> {
  const [tip, kept] = await Promise.all([job.line.branch.existingTip(), findKeptWork(keeperOf(job))]);
  const start = kept ? await job.line.branch.replay(kept, tip) : { tree: tip, conflicts: [] };
  await fillWorktree(job, tip, start);
  return kept !== undefined;
}

/** Hands the agent its work again, now on top of a newer tip. */
export async function moveWorktree(job: Job, tip: string, work: { tree: string; conflicts: string[] }): Promise<void> {
  await keepWork(keeperOf(job), job.workspace);
  // Half a checkout must not be mistaken for the agent's work after a crash.
  job.claim.workspace = undefined;
  saveClaim(job);
  await fillWorktree(job, tip, work);
}

async function fillWorktree(
  job: Job,
  tip: string,
  { tree, conflicts }: { tree: string; conflicts: string[] },
): Promise<void> {
  const failure = await prepare(siteOf(job), { tree, head: tip });
  // On top of unfinished work, `setup` may fail because of that work, which the agent is about to mend.
  if (failure && tree === tip && !job.line.isRed) {
    throw new OpsError(`setup ${failure.why}`, {
      output: lastLines(failure.output),
      "to go on": "run this again once it works",
    });
  }
  job.parent = tip;
  job.conflicts = conflicts;
  job.claim.workspace = { folder: job.workspace.folder, parent: tip };
  saveClaim(job);
}
