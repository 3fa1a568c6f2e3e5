import { coversOf, needsCheckpoint, workToCover } from "../gates/covers.ts";
import { resolveGate } from "../gates/edit_gate.ts";
import { coversField, writeCheckpoint } from "../line/checkpoint.ts";
import { readSituation } from "../line/situation.ts";
import type { Draft } from "../plan/draft.ts";
import type { Milestone } from "../plan/milestone.ts";
import { lineSettings } from "../settings/line_settings.ts";
import type { Settings } from "../settings/schema.ts";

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
