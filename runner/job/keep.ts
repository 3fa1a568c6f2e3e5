import { commitTree } from "../../src/git/git.ts";
import { fetchRefs, push } from "../../src/git/remote.ts";
import type { ClaimRecord } from "../../src/journal/runs.ts";
import { type TaskRecord, taskRecords } from "../../src/journal/tasks.ts";
import { lineSettings } from "../../src/settings/line_settings.ts";
import { oneLine } from "../../src/text/plain.ts";
import type { Workspace } from "../../src/workspace/workspace.ts";
import type { Host } from "../loop/run.ts";
import { siftWork } from "./sift.ts";

export const KEPT_REFS = "refs/ops/kept";
const ABANDONED = "Abandoned: the next attempt starts afresh";

/** One subtask, as keeping its work sees it. `isPushed` shares the work with the other machines. */
export interface Keeper {
  host: Host;
  claim: ClaimRecord;
  record: TaskRecord;
  isPushed: boolean;
}

/** Saves the work in a worktree on the subtask's one ref, and gives that ref if it holds anything. */
export async function keepWork(
  keeper: Keeper,
  workspace: Workspace,
  options: { isAbandoned?: boolean } = {},
): Promise<string | undefined> {
  const { host: { project, objects }, claim, record } = keeper;
  if (!claim.workspace) return record.keptRef;

  const { parent, tree, changes } = await siftWork(
    workspace,
    claim.workspace.parent,
    lineSettings(project.settings, claim.line).copy,
  );
  if (changes.length === 0) return record.keptRef;

  const ref = keptRefOf(keeper);
  // Whatever the ref held stays reachable, as the second parent.
  const earlier = await objects.resolve(ref);
  const mark = options.isAbandoned ? `\n${ABANDONED}\n` : "";
  const message = `Unfinished: ${claim.hito}/${claim.id} ${oneLine(claim.text, 60)}\n${mark}`;
  const commit = await commitTree(project.git, tree, { parents: earlier ? [parent, earlier] : [parent], message });
  record.keptRef = ref;
  taskRecords(project).write(record.key, record);
  await project.git.run(["update-ref", ref, commit], { updates: [ref] });
  const pushed = keeper.isPushed ? await push(project.git, [`${commit}:${ref}`]) : undefined;
  if (pushed && pushed.kind !== "pushed") {
    project.warnings.push(`cannot push ${ref}, so that work is only in ${project.root}: ${pushed.cause}`);
  }
  return ref;
}

/** The kept work that the next attempt should go on from, if there is any. */
export async function findKeptWork(keeper: Keeper): Promise<{ commit: string; parent: string } | undefined> {
  const { host: { project, objects }, record } = keeper;
  const ref = keptRefOf(keeper);
  if (keeper.isPushed) await fetchRefs(project.git, [`${ref}:${ref}`]);
  const commit = await objects.resolve(ref);
  if (!commit) return undefined;
  record.keptRef = ref;
  const text = await project.git.run(["cat-file", "commit", commit]);
  const parent = /^parent (\w+)/m.exec(text)?.[1];
  if (parent && !text.includes(ABANDONED)) return { commit, parent };
  record.holdsAbandonedWork = true;
  return undefined;
}

/** Forgets a landed subtask, and the kept work that its commit grew from. */
export async function forgetTask({ host: { project, objects }, record, isPushed }: Keeper): Promise<void> {
  const ref = record.holdsAbandonedWork ? undefined : record.keptRef;
  const commit = ref && await objects.resolve(ref);
  if (ref && commit) {
    // The remote's may hold another machine's work that this one never saw.
    if (isPushed) await push(project.git, [`:${ref}`], { ref, isAt: commit });
    await project.git.attempt(["update-ref", "-d", ref], { deletes: [ref] });
  }
  taskRecords(project).remove(record.key);
}

function keptRefOf({ claim, record }: Keeper): string {
  return record.keptRef ?? `${KEPT_REFS}/${claim.hito.replace(/[^\w-]/g, "_")}/${claim.id}-${record.key.slice(0, 4)}`;
}
