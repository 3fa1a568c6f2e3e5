import { isRemoteDown, remoteFailure } from "../../src/git/contact.ts";
import { commitTree, deleteRefs, isAncestor } from "../../src/git/git.ts";
import { readChanges, reverting, SUBMODULE } from "../../src/git/read_changes.ts";
import { fetchRefs, FRUITLESS_TRIES, push, pushLargeFiles, type PushResult } from "../../src/git/remote.ts";
import { readLog, trailersOf } from "../../src/history/log.ts";
import { KEPT_REFS, taskRecords } from "../../src/journal/tasks.ts";
import { details } from "../../src/plan/details.ts";
import { findClaimed } from "../../src/plan/find_milestone.ts";
import type { Subtask } from "../../src/plan/milestone.ts";
import { readPlan } from "../../src/plan/read_plan.ts";
import { outlasting } from "../../src/project/project.ts";
import { lineSettings } from "../../src/settings/line_settings.ts";
import { flushFile, removeIfExists, writeByRename } from "../../src/system/files.ts";
import { oneLine, shortList } from "../../src/text/plain.ts";
import { submoduleEdits } from "../../src/workspace/submodules.ts";
import { claimCopyIn, type Workspace } from "../../src/workspace/workspace.ts";
import { keepAside, stashedTrees } from "./aside.ts";
import type { JournaledJob } from "./job.ts";
import { sift, type SiftRules, siftWork } from "./sift.ts";

const FRESH = "Afresh";
const LATE = "-late-";

/** Saves the work in a worktree on the subtask's one ref, and gives that ref if it holds anything. */
export async function keepWork(
  job: JournaledJob,
  workspace: Workspace,
): Promise<string | undefined> {
  const { host: { project }, claim: { current: claim }, record } = job;
  if (!claim.workspace) return record.current.keptRef;
  let work = await siftWork(workspace, claim.workspace.parent, siftRulesOf(job));
  const { parent, hidden } = work;
  const stashes = await stashedTrees(workspace);
  // An agent that was stopped between `git stash` and its pop has all of its work there.
  const stashed = work.changes.length === 0 ? stashes.pop() : undefined;
  if (stashed) {
    work = await sift(workspace, {
      parent,
      tree: stashed,
      changes: await readChanges(project.git, parent, stashed),
      hidden,
    }, siftRulesOf(job));
  }

  const files = [...hidden, ...(await submoduleEdits(workspace, parent)).flatMap(({ files }) => files)];
  const aside = await keepAside(job, workspace, { parent, tree: work.tree, files, stashes });
  if (aside) {
    const what = [...files, ...stashes.length > 0 ? ["its stash"] : []];
    project.warn(`what ${claim.hito}/${claim.id} wrote outside its change is kept at ${aside}: ${shortList(what, 10)}`);
  }
  // A submodule's new commit may exist only in this worktree.
  const links = work.changes.filter(({ path, after }) => after.mode === SUBMODULE && !work.allowed.has(path));
  if (work.changes.length === links.length) return record.current.keptRef;
  return keepTree(job, { parent, tree: await workspace.editTree(work.tree, reverting(links)) });
}

/** Puts a tree that has been sifted on the subtask's ref, and gives that. */
export async function keepTree(job: JournaledJob, { parent, tree }: { parent: string; tree: string }): Promise<string> {
  const { host: { project, objects }, claim: { current: claim }, record } = job;
  const isLate = job.isPushed && await hasGoneToAnother(job);
  const ref = keptRefOf(job) + (isLate ? `${LATE}${claim.token}` : "");
  // Whatever the ref held stays reachable, as the second parent.
  const earlier = await objects.resolve(ref);
  const mark = claim.fresh ? `\n${FRESH}: ${claim.fresh}\n` : "";
  const message = `Unfinished: ${claim.hito}/${claim.id} ${oneLine(claim.text, 60)}\n${mark}`;

  const commit = await commitTree(project.git, tree, { parents: earlier ? [parent, earlier] : [parent], message });
  record.update({ keptRef: ref, ...isLate && { holdsAbandonedWork: true } });
  await storeKept(job, ref, commit);
  return ref;
}

/** The subtask's own ref is then the other's to write. */
async function hasGoneToAnother({ host: { project }, claim: { current: claim } }: JournaledJob): Promise<boolean> {
  if (!project.store.isShared) return false;
  const { files } = await project.store.read({ maxAgeMs: 1000 });
  const isFree = (subtask: Subtask): boolean => subtask.state === " " && details(subtask).text === claim.text;
  return !findClaimed(files, claim) && !readPlan(files).find(claim.hito)?.subtasks.some(isFree);
}

export async function storeKept(
  job: JournaledJob,
  ref: string,
  commit: string,
): Promise<void> {
  const { host: { project }, isPushed } = job;
  await project.git.run(["update-ref", ref, commit], { updates: [ref] });
  if (!isPushed) return;
  await outlasting(project, () => pushKept(job, ref)).catch((error) =>
    project.warn(
      `cannot push ${ref}, so that work is only in ${project.root}: ${error.details?.cause ?? error.message}`,
    )
  );
}

/** What another machine has put there meanwhile stays reachable, as one more parent. */
async function pushKept({ host: { project }, record }: JournaledJob, ref: string): Promise<void> {
  const { git } = project;
  for (let tries = 1;; tries++) {
    const [own] = await readLog(git, [ref], { flags: ["-1"] });
    if (!own) return;
    const unsent = await pushLargeFiles(project, own.id);
    const pushed: PushResult = unsent ? { kind: "refused", cause: unsent } : await push(git, [{ ref, to: own.id }]);
    if (pushed.kind === "pushed") return;
    // This also tells a remote that is away from one that only won't be written to.
    const seen = ref.replace("refs/ops/", "refs/ops/seen/");
    const isThere = !await fetchRefs(git, [`+${ref}:${seen}`]);
    if (isThere && pushed.kind !== "refused" && !await isAncestor(git, seen, own.id)) {
      const both = await commitTree(git, own.tree, { parents: [...own.parents, seen], message: own.message });
      record.update({ holdsAbandonedWork: true });
      await git.run(["update-ref", ref, both], { updates: [ref] });
    }
    if (isThere) await deleteRefs(git, [seen]);
    if (pushed.kind === "refused" || tries === FRUITLESS_TRIES) throw remoteFailure(git, `push ${ref}`, pushed.cause);
  }
}

export function siftRulesOf({ host, claim: { current: { line, allow = [] } } }: JournaledJob): SiftRules {
  return { settings: lineSettings(host.project.settings, line), allow };
}

/** Says where an agent may write from now on, in the journal and beside the files, so that either is enough to save them. */
export async function enterWorkspace(
  { claim }: JournaledJob,
  { folder, tree }: Workspace,
  parent: string,
): Promise<void> {
  claim.update({ workspace: { folder, tree, parent } });
  writeByRename(claimCopyIn(folder), JSON.stringify(claim.current));
  await flushFile(claimCopyIn(folder));
}

/** Frees the worktree, once its work has landed or is kept. */
export function leaveWorkspace({ claim }: JournaledJob): void {
  if (claim.current.workspace) removeIfExists(claimCopyIn(claim.current.workspace.folder));
  claim.update({ workspace: undefined, landing: undefined });
}

/** The kept work that the next attempt should go on from, if there is any. */
export async function findKeptWork(job: JournaledJob): Promise<{ commit: string; parent: string } | undefined> {
  const { host: { project, objects }, record } = job;
  const ref = keptRefOf(job);
  if (job.isPushed) {
    await outlasting(project, async () => {
      const cause = await fetchRefs(project.git, [`${ref}:${ref}`]);
      const error = cause && remoteFailure(project.git, `fetch ${ref}`, cause);
      // It needn't exist, and this clone's own may be the newer.
      if (isRemoteDown(error)) throw error;
    });
  }
  const [kept] = await objects.resolve(ref) ? await readLog(project.git, [ref], { flags: ["-1"] }) : [];
  if (!kept) return undefined;
  const { fresh } = job.claim.current;
  const parent = !fresh || trailersOf(kept, FRESH).includes(fresh) ? kept.parents[0] : undefined;
  record.update({ keptRef: ref, ...!parent && { holdsAbandonedWork: true } });
  return parent ? { commit: kept.id, parent } : undefined;
}

/** Forgets a landed subtask, and the kept work that its commit grew from. */
export async function forgetTask(
  { host: { project, objects }, record: { current: record }, isPushed }: JournaledJob,
): Promise<void> {
  const ref = record.holdsAbandonedWork ? undefined : record.keptRef;
  const commit = ref && await objects.resolve(ref);
  if (ref && commit) {
    // The remote's may hold another machine's work that this one never saw.
    if (isPushed) await push(project.git, [{ ref, to: "", from: commit }]);
    await project.git.attempt(["update-ref", "-d", ref], { deletes: [ref] });
  }
  taskRecords(project).remove(record.key);
}

export function keptRefOf({ claim: { current: claim }, record: { current: record } }: JournaledJob): string {
  return record.keptRef?.replace(new RegExp(`${LATE}\\w+$`), "") ??
    `${KEPT_REFS}/${claim.hito.replace(/[^\w-]/g, "_")}/${claim.id}-${record.key.slice(0, 4)}`;
}
