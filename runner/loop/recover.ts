import { existsSync } from "node:fs";
import { join } from "node:path";
import { clearAbandonedLocks } from "../../src/git/ref_locks.ts";
import { workIn } from "../../src/history/work_in.ts";
import { recordLanding } from "../../src/journal/landings.ts";
import {
  type ClaimRecord,
  claimRecords,
  journaledClaims,
  liveRuns,
  lostClaimRecords,
  runRecords,
} from "../../src/journal/runs.ts";
import { readTaskRecord } from "../../src/journal/tasks.ts";
import { landingSplices } from "../../src/line/evidence.ts";
import { milestoneFile, textOf } from "../../src/plan/files.ts";
import { changePlan } from "../../src/project/change_plan.ts";
import { endLeftovers } from "../../src/system/descendants.ts";
import { withLock } from "../../src/system/lock.ts";
import { isAlive } from "../../src/system/process_identity.ts";
import { errorMessage } from "../../src/text/errors.ts";
import { Workspace } from "../../src/workspace/workspace.ts";
import { findClaimed, releaseClaim } from "../job/claim.ts";
import { forgetTask, type Keeper, keepWork } from "../job/keep.ts";
import { isLinePushed, LineBranch } from "../queue/line_branch.ts";
import type { Run } from "./run.ts";

const LOST_CLAIM_MS = 30 * 86_400_000;

/** Cleans up after the runs that died on this machine, whatever their line. */
export async function recoverDeadRuns(run: Run): Promise<void> {
  const { project } = run;
  const deadRuns = () => {
    const all = runRecords(project).all();
    const live = new Set(all.length > 1 ? liveRuns(project).map(({ id }) => id) : [run.id]);
    return all.filter(({ id }) => !live.has(id));
  };
  if (deadRuns().length === 0 && journaledClaims(project).dead.length === 0) return;

  await withLock(join(project.stateFolder, "locks", "recovery"), async () => {
    for (const dead of deadRuns()) {
      await endLeftovers(dead.process);
      runRecords(project).remove(dead.id);
    }
    await clearAbandonedLocks(project.repository.commonFolder);
    for (const claim of journaledClaims(project).dead) {
      if (!isAlive(claim.process, "")) await endLeftovers(claim.process);
      try {
        run.emit({
          type: "note",
          line: claim.line,
          text: `recovered ${claim.hito}/${claim.id}: ${await recoverClaim(run, claim)}`,
        });
      } catch (error) {
        const where = claim.workspace ? `; its work is in ${join(claim.workspace.folder, "tree")}` : "";
        run.warn(`cannot recover ${claim.hito}/${claim.id} yet${where}: ${errorMessage(error)}`);
      }
    }
  });
}

/** Frees the claims that this machine gave up for lost, and that have come back with an older plan. */
export async function releaseLostClaims({ project }: Run): Promise<void> {
  for (const claim of lostClaimRecords(project).all()) {
    const { files } = await project.store.read({ maxAgeMs: Infinity });
    const isBack = textOf(files, milestoneFile(claim.hito))?.includes(` via ops ${claim.token} `);
    // A file that is broken just now is its line's to report.
    const isFreed = isBack && await releaseClaim(project, claim).then(() => true, () => false);
    if (isFreed || Date.now() - Date.parse(claim.started) > LOST_CLAIM_MS) {
      lostClaimRecords(project).remove(claim.token);
    }
  }
}

/** If the claim's commit did reach the line, writes what is missing of its record. Says whether it did. */
export async function finishLanding(keeper: Keeper): Promise<boolean> {
  const { host, claim } = keeper;
  const { landing } = claim;
  const tip = landing && await new LineBranch(host, claim.line, keeper.isPushed).tip();
  if (!landing || !tip || (await workIn(host.project.git, [landing.commit], [tip])).size === 0) return false;
  recordLanding(host.project, landing);
  await changePlan(host.project, (draft) => {
    const claimed = findClaimed(draft, claim);
    if (claimed) {
      draft.edit(
        claimed.milestone,
        landingSplices(claimed.milestone, { subtask: claimed.subtask, landing }, draft.now),
      );
    }
  }, { summary: `land ${claim.hito} ${claim.id}` });
  await forgetTask(keeper);
  claimRecords(host.project).remove(claim.token);
  return true;
}

async function recoverClaim(run: Run, claim: ClaimRecord): Promise<string> {
  const { project } = run;
  const keeper = {
    host: run,
    claim,
    record: readTaskRecord(project, claim.taskKey),
    isPushed: await isLinePushed(project, claim.line),
  };
  if (await finishLanding(keeper)) return "it had landed, and its record is now complete";
  const workspace = claim.workspace && new Workspace(run, claim.workspace.folder);
  const ref = workspace && existsSync(workspace.tree) ? await keepWork(keeper, workspace) : keeper.record.keptRef;
  claimRecords(project).write(claim.token, { ...claim, workspace: undefined, landing: undefined });
  await releaseClaim(project, claim);
  return ref ? `it resumes from its work at ${ref}` : "it starts again";
}
