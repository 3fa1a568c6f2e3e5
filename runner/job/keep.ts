import { commitTree } from "../../src/git/git.ts";
import { fetchRefs, push } from "../../src/git/remote.ts";
import { readLog, trailersOf } from "../../src/history/log.ts";
import { KEPT_REFS, taskRecords } from "../../src/journal/tasks.ts";
import { lineSettings } from "../../src/settings/line_settings.ts";
import { oneLine } from "../../src/text/plain.ts";
import type { Workspace } from "../../src/workspace/workspace.ts";
import type { JournaledJob } from "./job.ts";
import { siftWork } from "./sift.ts";

const ABANDONED = "Abandoned";

/** Saves the work in a worktree on the subtask's one ref, and gives that ref if it holds anything. */
export async function keepWork(
  job: JournaledJob,
  workspace: Workspace,
  options: { isAbandoned?: boolean } = {},
): Promise<string | undefined> {
  const { host: { project, objects }, claim: { current: claim }, record } = job;
  if (!claim.workspace) return record.current.keptRef;

  const { copy } = lineSettings(project.settings, claim.line);
  const { parent, tree, changes } = await siftWork(workspace, claim.workspace.parent, copy);
  if (changes.length === 0) return record.current.keptRef;

  const ref = keptRefOf(job);
  // Whatever the ref held stays reachable, as the second parent.
  const earlier = await objects.resolve(ref);
  const mark = options.isAbandoned ? `\n${ABANDONED}: the next attempt starts afresh\n` : "";
  const message = `Unfinished: ${claim.hito}/${claim.id} ${oneLine(claim.text, 60)}\n${mark}`;
  const commit = await commitTree(project.git, tree, { parents: earlier ? [parent, earlier] : [parent], message });
  record.update({ keptRef: ref });
  await project.git.run(["update-ref", ref, commit], { updates: [ref] });
  const pushed = job.isPushed ? await push(project.git, [{ ref, to: commit }]) : undefined;
  if (pushed && pushed.kind !== "pushed") {
    project.warn(`cannot push ${ref}, so that work is only in ${project.root}: ${pushed.cause}`);
  }
  return ref;
}

/** The kept work that the next attempt should go on from, if there is any. */
export async function findKeptWork(job: JournaledJob): Promise<{ commit: string; parent: string } | undefined> {
  const { host: { project, objects }, record } = job;
  const ref = keptRefOf(job);
  if (job.isPushed) await fetchRefs(project.git, [`${ref}:${ref}`]);
  const [kept] = await objects.resolve(ref) ? await readLog(project.git, [ref], { flags: ["-1"] }) : [];
  if (!kept) return undefined;
  const parent = trailersOf(kept, ABANDONED).length === 0 ? kept.parents[0] : undefined;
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

function keptRefOf({ claim: { current: claim }, record: { current: record } }: JournaledJob): string {
  return record.keptRef ?? `${KEPT_REFS}/${claim.hito.replace(/[^\w-]/g, "_")}/${claim.id}-${record.key.slice(0, 4)}`;
}
