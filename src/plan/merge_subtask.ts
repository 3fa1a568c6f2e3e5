import { applySplices, type Splice } from "../text/lines.ts";
import type { Side, Versions } from "../text/merge_keyed.ts";
import { indentedBlockEnd } from "../text/outline.ts";
import { type AnnotationKind, details } from "./details.ts";
import { annotate, removeAnnotations } from "./edit_milestone.ts";
import type { Milestone, Subtask } from "./milestone.ts";

/** A subtask in one copy of its milestone. `keys` name that copy's subtasks as the other copies do. */
export interface Copy {
  milestone: Milestone;
  subtask: Subtask;
  keys: ReadonlyMap<Subtask, string>;
}

/** The copy that each part of a merged subtask comes from. */
export type Parts = Record<"number" | "wording" | "notes" | "state", Copy>;

/** The badges that belong to a state, rather than to the text. */
const BADGES: AnnotationKind[] = ["wave", "lock", "pending", "stamp"];
const PROGRESS = " >~x";
const BLANK = "\0";

/** Each part as it is compared. Numbers are left out of the text, since a renumbering changes no meaning. */
const VALUES: Record<keyof Parts, (copy: Copy) => string> = {
  number: ({ subtask }) => subtask.id,
  wording: (copy) => lineOf(copy, { id: BLANK, idOf: (key) => BLANK + key, state: stateSplices(copy) }),
  notes: (copy) => notesOf(copy, BLANK),
  state: (copy) => [copy.subtask.state, ...badgesOf(copy).map(({ text }) => text)].join(" "),
};

export function partsOf(copy: Copy): Parts {
  return { number: copy, wording: copy, notes: copy, state: copy };
}

/**
 * Merges one subtask part by part. It has no `parts` when it is deleted. A conflict follows `prefer`, except that a
 * published state is never taken back: `holdsState` says that this is at stake.
 */
export function mergeSubtask(
  copies: Partial<Versions<Copy>>,
  prefer: Side,
  holdsStates: boolean,
): { parts?: Parts; isConflict: boolean; holdsState: boolean } {
  const { base, mine, theirs } = copies;
  if (!mine || !theirs) {
    const left = mine ?? theirs;
    const holdsState = base !== undefined && /[>~x]/.test(theirs?.subtask.state ?? "");
    const isEdited = base && left &&
      [VALUES.wording, VALUES.notes, VALUES.state].some((valueOf) => valueOf(base) !== valueOf(left));
    const stands = !base || holdsState ? left : isEdited ? copies[prefer] : undefined;
    return { parts: stands && partsOf(stands), isConflict: holdsState || Boolean(isEdited), holdsState };
  }
  const [number, wording, notes, state] = [VALUES.number, VALUES.wording, VALUES.notes, VALUES.state].map((valueOf) =>
    choose(copies, valueOf)
  );
  const [from, to] = [PROGRESS.indexOf(theirs.subtask.state), PROGRESS.indexOf(mine.subtask.state)];
  const goesForward = theirs.subtask.state === " " || (from >= 0 && to > from);
  const holdsState = state === "mine" && !holdsStates
    ? theirs.subtask.state === "x" && to < from
    : state !== "theirs" && !goesForward;
  const of = (side = prefer): Copy => side === "mine" ? mine : theirs;
  return {
    parts: { number: of(number), wording: of(wording), notes: of(notes), state: holdsState ? theirs : of(state) },
    isConflict: holdsState || !number || !wording || !notes || !state,
    holdsState,
  };
}

/** The side whose value stands, or `undefined` when both changed it. */
export function choose<T>(
  { base, mine, theirs }: Partial<Versions<T>>,
  valueOf: (item: T) => string,
): Side | undefined {
  const [old, own, other] = [base, mine, theirs].map((item) => item && valueOf(item));
  return own === old || own === other ? "theirs" : other === old ? "mine" : undefined;
}

/** A merged subtask's line and notes. `idOf` gives the number that each subtask of the milestone ends up with. */
export function subtaskText(parts: Parts, id: string, idOf: (key: string) => string | undefined): string {
  // A line that already says both is kept byte for byte.
  const source = VALUES.wording(parts.state) === VALUES.wording(parts.wording) ? parts.state : parts.wording;
  const state = VALUES.state(source) === VALUES.state(parts.state) ? [] : stateSplices(source, parts.state);
  return lineOf(source, { id, idOf, state }) + notesOf(parts.notes, id);
}

function lineOf(
  { milestone, subtask, keys }: Copy,
  { id, idOf, state }: { id: string; idOf(key: string): string | undefined; state: Splice[] },
): string {
  const references = (details(subtask).after ?? []).flatMap(({ hito, id, start, end }): Splice[] => {
    const target = hito === milestone.slug ? milestone.byId.get(id) : undefined;
    const next = target && idOf(keys.get(target) ?? "");
    return next && next !== id
      ? [{ start: start + milestone.text.slice(start, end).lastIndexOf("/") + 1, end, text: next }]
      : [];
  });
  const number = { start: subtask.idStart, end: subtask.idEnd, text: subtask.isNumbered ? id : `${id} ` };
  const splices = [number, ...references, ...state]
    .map(({ start, end, text }) => ({ start: start - subtask.start, end: end - subtask.start, text }));
  return applySplices(milestone.text.slice(subtask.start, subtask.end), splices);
}

/** Gives a line the box and badges of `wanted`, or with none takes its own away. */
function stateSplices({ milestone, subtask }: Copy, wanted?: Copy): Splice[] {
  const badges = wanted ? badgesOf(wanted) : [];
  const inner = badges.filter(({ kind }) => kind !== "stamp").map(({ text }) => text).join(" ");
  const stamps = badges.filter(({ kind }) => kind === "stamp").map(({ text }) => ` ${text}`).join("");
  return [
    { start: subtask.boxStart, end: subtask.boxEnd, text: `[${wanted?.subtask.state ?? " "}]` },
    ...removeAnnotations(milestone, subtask, BADGES),
    ...inner ? [annotate(milestone, subtask, inner)] : [],
    ...stamps ? [{ start: subtask.end, end: subtask.end, text: stamps }] : [],
  ];
}

function badgesOf({ milestone, subtask }: Copy): { kind: AnnotationKind; text: string }[] {
  return details(subtask).annotations.filter(({ kind }) => BADGES.includes(kind))
    .map(({ kind, start, end }) => ({ kind, text: milestone.text.slice(start, end) }));
}

/** The notes may name the subtask's plan file, which has its number. */
function notesOf({ milestone, subtask }: Copy, id: string): string {
  return milestone.text.slice(subtask.end, indentedBlockEnd(milestone.plain, subtask)).trimEnd()
    .replaceAll(`${milestone.slug}-${subtask.id}.md`, () => `${milestone.slug}-${id}.md`);
}
