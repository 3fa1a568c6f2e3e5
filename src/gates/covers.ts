import { details } from "../plan/details.ts";
import { isCancelled, isClosed, type Milestone, type Subtask } from "../plan/milestone.ts";
import { textField } from "../text/front_matter.ts";
import { oneLine } from "../text/plain.ts";
import type { Gate } from "./gate.ts";

const COMMIT = /^[0-9a-f]{7,64}$/;

/** What names each `[~]` in a checkpoint's `covers`: its commit, or its text when it has no commit of its own. */
export function workToCover(milestone: Milestone): Map<Subtask, string> {
  const taken = new Map<string, number>();
  const work = new Map<Subtask, string>();
  for (const subtask of milestone.subtasks.filter(({ state }) => state === "~")) {
    const { commit, text } = details(subtask);
    const name = commit && !taken.has(commit) ? commit : oneLine(text, 200);
    const count = (taken.get(name) ?? 0) + 1;
    taken.set(name, count);
    work.set(subtask, count === 1 ? name : `${name} (${count})`);
  }
  return work;
}

/** A checkpoint's `covers`, or `undefined` when it has none and so speaks for its whole milestone. */
export function coversOf(checkpoint: Gate): string[] | undefined {
  const written = checkpoint.frontMatter?.fields.covers;
  if (typeof written !== "string") return written === undefined ? undefined : [written].flat().map(String);
  const words = written.split(/[\s,]+/).filter(Boolean);
  return words.every((word) => COMMIT.test(word)) ? words : [written];
}

/** The `[~]` subtasks that none of a milestone's checkpoints speaks for. */
export function uncoveredWork(milestone: Milestone, checkpoints: readonly Gate[]): Subtask[] {
  const covered = new Set<string>();
  for (const checkpoint of checkpoints) {
    // A resolved file copied from another milestone is no review of this one.
    const hito = checkpoint.frontMatter && textField(checkpoint.frontMatter, "hito");
    if (checkpoint.isResolved && hito && hito !== milestone.slug) continue;
    const covers = coversOf(checkpoint);
    if (!covers) return [];
    for (const name of covers) covered.add(abbreviated(name));
  }
  return [...workToCover(milestone)].filter(([, name]) => !covered.has(abbreviated(name))).map(([subtask]) => subtask);
}

/** Whether a closed milestone holds work that no person has been asked to review. */
export function needsCheckpoint(milestone: Milestone, checkpoints: readonly Gate[]): boolean {
  return isClosed(milestone) && !isCancelled(milestone) && uncoveredWork(milestone, checkpoints).length > 0;
}

/** People and git abbreviate one commit to different lengths. */
function abbreviated(name: string): string {
  return COMMIT.test(name) ? name.slice(0, 7) : name;
}
