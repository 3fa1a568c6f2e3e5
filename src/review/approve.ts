import { coversOf, needsCheckpoint, workToCover } from "../gates/covers.ts";
import { resolveGate } from "../gates/edit_gate.ts";
import { readGates } from "../gates/read_gates.ts";
import { coversField, writeCheckpoint } from "../line/checkpoint.ts";
import { LABELS } from "../line/evidence.ts";
import { readSituation } from "../line/situation.ts";
import { details } from "../plan/details.ts";
import type { Draft } from "../plan/draft.ts";
import { addEntry, markSubtask } from "../plan/edit_milestone.ts";
import type { Milestone } from "../plan/milestone.ts";
import { readMilestone } from "../plan/read_plan.ts";
import { lineSettings } from "../settings/line_settings.ts";
import type { Settings } from "../settings/schema.ts";
import { OpsError } from "../text/errors.ts";
import { clip, shellWord } from "../text/plain.ts";
import { keptCodeBullet, type Stray } from "./strays.ts";

export interface Acceptance {
  /** The milestone as the reviewer saw it. */
  shown: Milestone;
  settings: Settings;
  by: string;
  /** Where the work is now, and the checks that it passed there. */
  base: string;
  checks?: string;
  /** The unwanted code that they chose to take all the same. */
  kept?: readonly Stray[];
}

/** Marks a milestone's `[~]` subtasks `[x]` and resolves its checkpoint. Throws if they aren't those that were shown. */
export function approveMilestone(draft: Draft, approval: Acceptance): { approved: string[]; checkpoints: string[] } {
  const { shown, settings, by, base, checks, kept = [] } = approval;
  const milestone = readMilestone(draft, shown.slug);
  if (!milestone || workOf(milestone) !== workOf(shown)) {
    throw new OpsError(`the subtasks of ${shown.slug} changed since they were shown; nothing was changed`, {
      "to go on": `ops review ${shellWord(shown.slug)}`,
    });
  }
  const waiting = milestone.subtasks.filter(({ state }) => state === "~");
  const isHalting = readGates(draft).checkpoints.some(({ name, isResolved }) => name === shown.slug && !isResolved);
  // The checkpoint reaches the disk first, so a crash in between leaves `[~]` for the next `accept` to finish.
  const checkpoints = waiting.length > 0 || isHalting
    ? signCheckpoints(draft, { milestone, settings }, { by, verb: "Accepted" })
    : [];
  const approved = waiting.map(({ id }) => id);
  if (waiting.length + kept.length === 0) return { approved, checkpoints };
  const bullets = [
    `Aprobadas: ${clip(approved.join(", "), 400)}`,
    `${LABELS.by}: ${by}`,
    ...checks ? [`${LABELS.checks}: ${checks}`] : [],
    ...kept.length > 0 ? [keptCodeBullet(kept)] : [],
    `${LABELS.state}: [x]`,
  ];
  draft.edit(milestone, [
    ...waiting.flatMap((subtask) => markSubtask(milestone, subtask, { state: "x" })),
    addEntry(milestone, { summary: `Accepted into ${base}`, bullets }, draft.now),
  ]);
  return { approved, checkpoints };
}

/** What an approval is about. Numbers and order may change meanwhile, and so may the rest of the file. */
function workOf({ line, subtasks }: Milestone): string {
  const work = subtasks.map((subtask) => `${subtask.state} ${details(subtask).commit} ${details(subtask).text}`);
  return [line, ...work.sort()].join("\n");
}

/**
 * Records a reviewer's decision in a milestone's checkpoints and opens them, for the work that is `[~]` now and no
 * other. A checkpoint that is due is written first. Gives their paths.
 */
export function signCheckpoints(
  draft: Draft,
  { milestone, settings }: { milestone: Milestone; settings: Settings },
  decision: { by: string; verb: string; note?: string },
): string[] {
  const before = readSituation(draft, settings);
  const isGated = lineSettings(settings, milestone.line).humanCheckpointBetweenMilestones;
  if (isGated && needsCheckpoint(milestone, before.checkpointsOf(milestone.slug))) {
    writeCheckpoint(draft, before, milestone);
  }
  const work = [...workToCover(milestone).values()];
  return readSituation(draft, settings).checkpointsOf(milestone.slug).map((gate) => {
    resolveGate(draft, gate, { ...decision, fields: { covers: coversField([...coversOf(gate) ?? [], ...work]) } });
    return draft.shown(gate.file);
  });
}
