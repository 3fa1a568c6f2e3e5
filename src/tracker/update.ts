import type { Caller } from "../project/caller.ts";
import { writableProjectOf } from "../project/project.ts";
import { annotateMilestone, type Remarks } from "./annotate_milestone.ts";
import { applyProposals, type Settled } from "./apply_proposals.ts";
import { type Ended, type EndRequest, endSitting } from "./end.ts";
import { openForChange } from "./open_milestone.ts";
import { recoveryOf } from "./recovery.ts";

/** Remarks to record, and evidence of work on the subtask that `id` names. */
export type Update = Remarks & Omit<EndRequest, "id" | "commits" | "message" | "handsOff" | "recovery">;

/** The answer of `ops milestone update`. */
export interface Updated {
  /** The milestone's slug. */
  hito: string;
  /** What was mended in its form, in words. */
  repairs: string[];
  /** What became of the subtask that was named. */
  ended: Ended | null;
  /** With none named: each move that the evidence suggests. Only the sure upgrades are applied. */
  proposals: Settled[];
}

/** Repairs a milestone, records remarks, and advances states on evidence. Remarks alone advance nothing. */
export async function updateMilestone(caller: Caller, name: string, update: Update = {}): Promise<Updated> {
  const project = await writableProjectOf(caller, update);
  const { slug: hito } = (await openForChange(project, name)).milestone;
  const { id, note, decisions = [], references = [], files = [], symbols = [] } = update;
  const showsWork = files.length + symbols.length > 0 || Boolean(update.revision || update.wave || update.isPartial);
  // First, so that evidence that isn't there leaves the file as it was.
  const ended = id !== undefined && (showsWork || !hasRemarks(update))
    ? await endSitting(project, hito, { ...update, id })
    : null;
  const found = id === undefined && !hasRemarks(update) ? (await recoveryOf(project, hito)).proposals : [];
  // Before the numbers change: a commit names its subtask by the old one.
  const proposals = await applyProposals(project, found, {
    confirm: ({ kind }) => kind === "upgrade" || kind === "restore",
  });
  const repairs = await annotateMilestone(project, hito, {
    decisions,
    references,
    id: ended?.id ?? id,
    note: ended ? undefined : note,
  });
  return { hito, repairs, ended, proposals };
}

export function hasRemarks({ note, decisions = [], references = [] }: Remarks): boolean {
  return Boolean(note) || decisions.length + references.length > 0;
}
