import { nulSeparated } from "../../src/git/git.ts";
import { OpsError } from "../../src/text/errors.ts";
import { failure, lastLines } from "../../src/text/failure.ts";
import { capture } from "../../src/workspace/capture.ts";
import { runCommands } from "../../src/workspace/execute.ts";
import { prepareForAgent } from "../../src/workspace/prepare.ts";
import type { Workspace } from "../../src/workspace/workspace.ts";
import { makeFitToBuildOn } from "../queue/baseline.ts";
import { type Candidate, candidateOn, clashOf, otherSide } from "../queue/candidate.ts";
import { noteFlake } from "../queue/checker.ts";
import type { GuardedChange } from "../queue/land.ts";
import { type Attempt, contextOf, type Job } from "./job.ts";
import { enterWorkspace, findKeptWork, keepWork, leaveWorkspace } from "./keep.ts";
import { CONFLICT_MARKER } from "./scan.ts";

/** Prepares the job's worktree at the line's tip, with any kept work on top. */
export async function startWorktree(
  job: Job,
  attempt: number,
): Promise<Pick<Attempt, "parent" | "conflicts" | "isResumed" | "lostTo">> {
  const [tip, kept] = await Promise.all([job.line.branch.existingTip(), findKeptWork(job)]);
  const { tree, conflicts } = kept ? await job.line.branch.replay(kept, tip) : { tree: tip, conflicts: [] };
  await fillWorktree(job, attempt, { tip, tree, conflicts });
  const theirs = kept && await otherSide(job.line, { parent: kept.parent, on: tip, conflicts });
  const lostTo = theirs ? failure("the kept work conflicts with work that landed since", theirs) : undefined;
  return { parent: tip, conflicts, lostTo, isResumed: kept !== undefined };
}

/** Hands the agent its work again on top of the line's tip, if that has moved. */
export async function followTip(job: Job, last: Attempt, change: GuardedChange): Promise<Attempt> {
  await job.worker.takeBack(job.signal);
  const tip = await job.line.branch.existingTip();
  if (tip === last.parent) return last;
  const candidate = await candidateOn(job.line, { ...job, change }, { tip, on: tip });
  await keepWork(job, job.workspace);
  // Half a checkout must not be mistaken for the agent's work after a crash.
  leaveWorkspace(job);
  await fillWorktree(job, last.number, candidate);
  const clash = clashOf(job.line, change, candidate);
  const lostTo = clash ? failure(clash, await otherSide(job.line, { ...candidate, parent: change.parent })) : undefined;
  return { ...last, parent: tip, conflicts: candidate.conflicts, lostTo };
}

/** Those of `conflicts` that still hold both sides. */
export async function stillInConflict({ git }: Workspace, conflicts: readonly string[]): Promise<string[]> {
  if (conflicts.length === 0) return [];
  const { stdout } = await git.attempt(["grep", "-z", "-l", "-a", "--no-color", "-E", `^${CONFLICT_MARKER}`]);
  return nulSeparated(stdout).filter((path) => conflicts.includes(path));
}

/** Runs `fix` on the agent's work. What it does to other files is undone, and the checks judge what it couldn't mend. */
export async function applyFix(job: Job, { number, parent: given }: Attempt): Promise<void> {
  const { workspace, line: { settings } } = job;
  if (settings.fix.length === 0) return;
  const parent = await workspace.forkFrom(given);
  const before = await capture(workspace, parent);
  if (before.changes.length === 0) return;
  job.emit({ type: "phase", phase: "fix", attempt: number });
  workspace.pin(before.tree);
  const own = new Set(before.changes.map(({ path }) => path));
  try {
    const why = (await runCommands(contextOf(job, number), settings.fix)).failure?.why;
    if (why) job.host.project.warn(`\`fix\` didn't finish: ${why}`);
  } finally {
    const others = (await capture(workspace, parent)).changes.map(({ path }) => path).filter((path) => !own.has(path));
    if (others.length > 0) await workspace.restore(others, parent);
  }
}

async function fillWorktree(
  job: Job,
  attempt: number,
  { tip, tree, conflicts }: Pick<Candidate, "tip" | "tree" | "conflicts">,
): Promise<void> {
  const { line, worker, signal } = job;
  if (tree !== tip) job.workspace.pin(tree);
  const fill = () => prepareForAgent(contextOf(job, attempt), { tree, head: tip });
  const first = await fill();
  if (first && conflicts.length === 0 && line.health !== "red") {
    // It passed on this tip before, so this may be a flake, or an outage to wait out.
    await job.place.leave();
    worker.lend();
    await makeFitToBuildOn(line, signal);
    await worker.takeBack(signal);
    const second = await fill();
    // On top of unfinished work, it may fail because of that work, which the agent is about to mend.
    if (second && tree === tip) {
      throw new OpsError(`setup ${second.why}`, {
        output: lastLines(second.output),
        "to go on": "run this again once it works",
      });
    }
    if (!second) noteFlake(line, contextOf(job, attempt), { ...first, why: `setup ${first.why}` });
  }
  await enterWorkspace(job, job.workspace, tip);
}
