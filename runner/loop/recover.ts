import { existsSync } from "node:fs";
import { join } from "node:path";
import { isRemoteDown } from "../../src/git/contact.ts";
import { clearAbandonedLocks } from "../../src/git/ref_locks.ts";
import { parseRecord, track } from "../../src/journal/records.ts";
import {
  type ClaimRecord,
  claimRecords,
  claimSchema,
  journaledClaims,
  liveRuns,
  lostClaimRecords,
  runRecords,
} from "../../src/journal/runs.ts";
import { trackTask } from "../../src/journal/tasks.ts";
import { details } from "../../src/plan/details.ts";
import { findClaimed } from "../../src/plan/find_milestone.ts";
import { readPlan } from "../../src/plan/read_plan.ts";
import type { Project } from "../../src/project/project.ts";
import { endLeftovers } from "../../src/system/descendants.ts";
import { listIfExists, readIfExists, removeIfExists } from "../../src/system/files.ts";
import { tryLock, withLock } from "../../src/system/lock.ts";
import { isAlive } from "../../src/system/process_identity.ts";
import { errorMessage } from "../../src/text/errors.ts";
import type { Host } from "../../src/workspace/host.ts";
import { claimCopyIn, Workspace, workspaceLock, workspacesFolder } from "../../src/workspace/workspace.ts";
import { freeClaimed, releaseClaim } from "../job/claim.ts";
import { keepWork, leaveWorkspace } from "../job/keep.ts";
import { finishLanding } from "../job/settle.ts";
import { remoteQueue, takeOut } from "../queue/fleet_queue.ts";
import { isLinePushed } from "../queue/line_branch.ts";
import type { Run } from "./run.ts";

const LOST_CLAIM_MS = 30 * 86_400_000;

/** Cleans up after the runs that died on this machine, whatever their line. */
export async function recoverDeadRuns(run: Run): Promise<void> {
  await recoverJournal(run);
  const { leases, project } = run;
  if (!leases) return;
  for (const { id, lines = [] } of leases.deadHere()) {
    // Whoever queues next would take its places out, but nobody may. Without the remote, a later look tries again.
    const leave = async (line: string) =>
      await isLinePushed(project, line) && takeOut(remoteQueue(project, leases, line), id);
    const isOut = await Promise.all(lines.map(leave)).then(() => true, (error) => !isRemoteDown(error));
    if (isOut) await leases.giveUp(id);
  }
}

async function recoverJournal(run: Run): Promise<void> {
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
        const text = `recovered ${claim.hito}/${claim.id}: ${await recoverClaim(run.host, claim)}`;
        run.emit({ type: "note", line: claim.line, text });
      } catch (error) {
        const where = claim.workspace ? `; its work is in ${claim.workspace.tree}` : "";
        project.warn(`cannot recover ${claim.hito}/${claim.id} yet${where}: ${errorMessage(error)}`);
      }
    }
  });
}

/** Writes again the claims that the journal has lost, in whole or in part, as to a power cut, so that they are recovered like any other. */
export async function restoreClaimRecords(project: Project): Promise<void> {
  const claims = claimRecords(project);
  for (const name of listIfExists(workspacesFolder(project)).filter((name) => name.startsWith("build"))) {
    const file = claimCopyIn(join(workspacesFolder(project), name));
    const release = existsSync(file) && await tryLock(workspaceLock(project, name));
    if (!release) continue;
    const copy = parseRecord(readIfExists(file), claimSchema);
    if (!copy) removeIfExists(file);
    else if (!claims.read(copy.token)?.workspace) claims.write(copy.token, copy);
    release();
  }
  // One with no copy had no work yet. The plan knows which subtask it held.
  for (const token of claims.names().filter((token) => !claims.read(token))) {
    const { milestones } = readPlan((await project.store.read({ maxAgeMs: Infinity })).files);
    const held = milestones.flatMap(({ subtasks }) => subtasks).find((subtask) =>
      details(subtask).claim?.token === token
    );
    if (held) await freeClaimed(project, { token, hito: held.hito, id: held.id });
    claims.remove(token);
  }
}

/** Frees the claims that this machine gave up for lost, and that have come back with an older plan. */
export async function releaseLostClaims(project: Project): Promise<void> {
  for (const claim of lostClaimRecords(project).all()) {
    // A file that is broken just now is its line's to report.
    const isFreed = await releaseIfBack(project, claim).catch(() => false);
    if (isFreed || Date.now() - Date.parse(claim.started) > LOST_CLAIM_MS) {
      lostClaimRecords(project).remove(claim.token);
    }
  }
}

async function releaseIfBack(project: Project, claim: ClaimRecord): Promise<boolean> {
  if (!findClaimed((await project.store.read({ maxAgeMs: Infinity })).files, claim)) return false;
  await releaseClaim(project, claim);
  return true;
}

async function recoverClaim(host: Host, dead: ClaimRecord): Promise<string> {
  const { project } = host;
  const claim = track(claimRecords(project), dead.token, dead);
  const isPushed = await isLinePushed(project, dead.line);
  const job = { host, claim, record: trackTask(project, dead.taskKey), isPushed };
  if (await finishLanding(job)) return "it had landed, and its record is now complete";
  const workspace = dead.workspace && new Workspace(host, dead.workspace.folder, dead.workspace.tree);
  const ref = workspace && existsSync(workspace.tree) ? await keepWork(job, workspace) : job.record.current.keptRef;
  leaveWorkspace(job);
  await releaseClaim(project, claim.current);
  return ref ? `it resumes from its work at ${ref}` : "it starts again";
}
