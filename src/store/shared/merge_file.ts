import { mergeGate } from "../../gates/edit_gate.ts";
import { MILESTONES } from "../../plan/files.ts";
import { mergeMilestone } from "../../plan/merge_milestone.ts";
import type { Side, Versions } from "../../text/merge_keyed.ts";
import type { Origin } from "./find_base.ts";
import { isMilestonePath } from "./remote_files.ts";

type Merged = ReturnType<typeof mergeMilestone> & {
  /** The local file may be an old copy or may undo something on purpose, and it matters which. */
  isInDoubt?: boolean;
  /** That doubt is only about states, which stay either way. */
  keepsStates?: boolean;
};

/**
 * Merges a local file with the branch's. Conflicts leave no text without a `side` to settle them, and so do `bases` that
 * give different results. Then `mine` takes the file as meant, and `theirs` as an old copy.
 */
export function mergeFile(
  path: string,
  { bases, mine, theirs }: Pick<Origin, "bases"> & Record<Side, string>,
  side: Side | undefined,
): Merged {
  const from = (base: string | undefined, kept?: Side, holdsStates?: boolean): Merged =>
    base === mine ? { text: theirs, conflicts: [] } : mergeFrom(path, { base, mine, theirs }, kept, holdsStates);
  const [newest, ...older] = bases;
  const outcomeOf = (base: string | undefined): string => {
    const { text, conflicts } = from(base, "mine");
    return JSON.stringify([text, conflicts]);
  };
  const expected = older.length > 0 && outcomeOf(newest);
  if (older.toReversed().every((base) => outcomeOf(base) === expected)) return from(newest, side);

  const meant = from(newest, "mine", true);
  // A gate is merged as pending if either side is, which would take its approval back.
  const old = path.startsWith(MILESTONES) ? from(older.at(-1), "theirs").text : theirs;
  const holdsState = meant.sides?.some((one) => one.holdsState);
  const isOnlyStates = holdsState && older.every((base) => from(base, "mine", true).text === meant.text);
  const asOld = from(older.at(-1));
  if (isOnlyStates && asOld.text !== undefined) return { ...asOld, keepsStates: true };
  const { conflicts, sides } = wholeConflict({ mine: from(newest, "mine").text ?? mine, theirs: old ?? theirs });
  const text = side && (side === "mine" ? meant.text : old);
  return { text, conflicts, sides: sides?.map((one) => ({ ...one, holdsState })), isInDoubt: true };
}

function mergeFrom(path: string, texts: Versions<string>, side: Side | undefined, holdsStates?: boolean): Merged {
  const isOneSided = texts.base === texts.theirs;
  if (!path.startsWith(MILESTONES)) return { text: isOneSided ? texts.mine : mergeGate(path, texts), conflicts: [] };
  const merged = isMilestonePath(path) ? mergeMilestone(path, texts, side, holdsStates) : wholeConflict(texts);
  // An edit that only this side made stands as written, even a broken one, whose faults are then reported.
  if (isOneSided && merged.text === undefined) return { text: texts.mine, conflicts: [] };
  if (merged.conflicts.length === 0) return merged;
  // Taking this side whole would erase all that the others did to a milestone.
  const whole = side === "mine" && isMilestonePath(path) ? undefined : side && texts[side];
  return { ...merged, text: side && (merged.text ?? whole) };
}

function wholeConflict({ mine, theirs }: Record<Side, string>): Merged {
  const onlyIn = (text: string, other: string): string | undefined => {
    const known = new Set(other.split("\n"));
    return text.split("\n").filter((line) => !known.has(line)).join("\n") || undefined;
  };
  const at = "its text";
  return { conflicts: [at], sides: [{ at, mine: onlyIn(mine, theirs), theirs: onlyIn(theirs, mine) }] };
}
