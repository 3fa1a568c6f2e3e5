import { setFields } from "../text/front_matter.ts";
import { applySplices } from "../text/lines.ts";
import { mergeKeyed, type Side, type Versions } from "../text/merge_keyed.ts";
import { indentedBlockEnd } from "../text/outline.ts";
import { entriesOf, type Entry } from "./entries.ts";
import { choose, type Copy, mergeSubtask, type Parts, subtaskText } from "./merge_subtask.ts";
import { isCancelled, type Milestone, statusOf } from "./milestone.ts";
import { parseMilestone } from "./parse_milestone.ts";
import { keyCounter, subtaskKeys } from "./subtask_keys.ts";

/** A subtask with its notes, a Contexto entry, or any other line, and the blank lines after it. */
interface Piece {
  key: string;
  text: string;
  gap: string;
  time?: string;
  copy?: Copy;
  /** What a merged subtask is made of, and the number that it ends up with. */
  parts?: Parts;
  id?: string;
}

/** What each side has at a conflict; nothing, where it deleted that. */
export interface Sides extends Partial<Record<Side, string>> {
  /** Names the place, such as a subtask's number. */
  at: string;
  /** Whether a published state is at stake, which is never taken back. */
  holdsState?: boolean;
}

/**
 * Merges two edited copies of a milestone, which have line feeds, by subtask and by entry. `conflicts` names what both
 * changed; there the text follows `prefer`. It has no text when the two can't make one valid file. With
 * `holdsStates`, any step back from a published state is a conflict.
 */
export function mergeMilestone(
  file: string,
  texts: Versions<string>,
  prefer: Side = "theirs",
  holdsStates = false,
): { text?: string; conflicts: string[]; sides?: Sides[] } {
  const [base, mine, theirs] = [texts.base, texts.mine, texts.theirs].map((text) => {
    const parsed = text === undefined ? undefined : parseMilestone(file, text);
    return parsed?.kind === "milestone" ? parsed : undefined;
  });
  if (!mine || !theirs) return { conflicts: ["a copy can't be read as a milestone"] };

  const sides: Sides[] = [];
  const versions = {
    base: base && piecesOf(base),
    mine: piecesOf(mine, base ?? theirs, base !== undefined),
    theirs: piecesOf(theirs, base),
  };
  const pieces = mergeKeyed(versions, (key, own) => {
    if (key === "field:updated") {
      // An unchanged stamp gives way even to one from a slower clock, or the result would pass for an old copy.
      const isNewer = own.mine?.text !== own.base?.text && (own.mine?.text ?? "") > (own.theirs?.text ?? "");
      return isNewer ? own.mine : own.theirs;
    }
    if (key === "field:status") return own.theirs?.text === own.base?.text ? own.mine : own.theirs;
    // An entry is never deleted, though it may be moved to the archive section.
    if (key.startsWith("entry:") && !own.mine && !texts.mine.includes(own.theirs?.text ?? "")) return own.theirs;
    const conflictAt = (at: string, holdsState?: boolean) =>
      sides.push({ at, mine: own.mine?.text, theirs: own.theirs?.text, holdsState });
    const piece = own.theirs ?? own.mine;
    if (piece?.copy) {
      const copies = { base: own.base?.copy, mine: own.mine?.copy, theirs: own.theirs?.copy };
      const { parts, isConflict, holdsState } = mergeSubtask(copies, prefer, holdsStates);
      if (isConflict) conflictAt(piece.copy.subtask.id, holdsState);
      return parts && { ...piece, parts, id: parts.number.subtask.id };
    }
    const side = choose(own, ({ text }) => text);
    if (!side) conflictAt(key.replace(/^\w+:(#+ )?|\n[^]*/g, ""));
    return own[side ?? prefer];
  });

  sides.push(...renumberClashes(pieces, new Set(versions.theirs.map(({ key }) => key))));
  const conflicts = sides.map(({ at }) => at);
  const ids = new Map(pieces.map(({ key, id }) => [key, id]));
  // The blank lines after a subtask are those of a copy where the same thing follows it.
  const pair = (list: readonly Piece[], index: number): string => `${list[index]?.key}\0${list[index + 1]?.key}`;
  const gaps = new Map(
    [versions.mine, versions.theirs].flatMap((list) => list.map(({ gap }, index) => [pair(list, index), gap])),
  );
  for (const [index, piece] of pieces.entries()) {
    if (!piece.parts || !piece.id) continue;
    piece.text = subtaskText(piece.parts, piece.id, (key) => ids.get(`subtask:${key}`)).trimEnd();
    piece.gap = gaps.get(pair(pieces, index)) ?? piece.gap;
  }

  const entries = pieces.filter(({ time }) => time).sort((a, b) => (b.time ?? "").localeCompare(a.time ?? ""));
  const hasNewEntries = (side: readonly Piece[]): boolean => side.filter(({ time }) => time).length < entries.length;
  const interleaves = hasNewEntries(versions.mine) && hasNewEntries(versions.theirs);
  const ordered = pieces.map((piece) => interleaves && piece.time ? entries.shift() ?? piece : piece);
  const merged = parseMilestone(file, ordered.map((piece, index) => textOf(piece, ordered[index + 1])).join(""));
  if (merged?.kind !== "milestone") {
    return { conflicts: [...conflicts, merged?.faults[0]?.message ?? "the front matter"], sides };
  }
  const status = setFields(merged.frontMatter, { status: statusOf(merged) });
  return { text: applySplices(merged.text, isCancelled(merged) ? [] : status), conflicts, sides };
}

/** Where both sides added a subtask under one number, mine takes the next free one of its phase. */
function renumberClashes(pieces: readonly Piece[], published: ReadonlySet<string>): Sides[] {
  const taken = new Map(pieces.filter(({ key }) => published.has(key)).map(({ id, text }) => [id, text]));
  const all = new Set(pieces.map(({ id }) => id));
  return pieces.flatMap((piece) => {
    if (!piece.parts || published.has(piece.key) || !taken.has(piece.id)) return [];
    let { phase, position, id } = piece.parts.number.subtask;
    const clash = { at: `${id}, which is used twice`, mine: piece.text, theirs: taken.get(id) };
    while (all.has(id)) id = `${phase}.${++position}`;
    all.add(piece.id = id);
    return [clash];
  });
}

function textOf({ text, gap }: Piece, next: Piece | undefined): string {
  // What was last in its copy may no longer be.
  const lineEnds = !next ? 0 : next.time === undefined ? 1 : 2;
  return text + gap + "\n".repeat(Math.max(0, lineEnds - (gap.split("\n").length - 1)));
}

function piecesOf(milestone: Milestone, reference?: Milestone, isBase = true): Piece[] {
  const { text, frontMatter } = milestone;
  const keys = subtaskKeys(milestone, reference);
  const subtasks = new Map(milestone.subtasks.map((subtask) => [subtask.start, subtask]));
  const entries = new Map([...entriesOf(milestone)].map((entry) => [entry.start, entry]));
  const originalOf = entryMatcher(milestone, isBase ? reference : undefined);
  const counted = keyCounter();
  const pieces: Piece[] = [];
  const gap = /\s*\n|\s*$/y;
  let heading = "";
  for (let start = 0; start < text.length; start = gap.lastIndex) {
    const [subtask, entry] = [subtasks.get(start), entries.get(start)];
    const lineEnd = text.indexOf("\n", start) < 0 ? text.length : text.indexOf("\n", start);
    const line = text.slice(start, lineEnd).trimEnd();
    const own = text.slice(start, subtask ? indentedBlockEnd(milestone.plain, subtask) : entry?.end ?? lineEnd)
      .trimEnd();
    gap.lastIndex = start + own.length;
    const piece = { text: own, gap: gap.exec(text)?.[0] ?? "" };
    const field = start >= frontMatter.start && start < frontMatter.end ? /^(\w+) *:/.exec(line)?.[1] : undefined;
    if (line.startsWith("## ")) heading = line;
    if (subtask) pieces.push({ ...piece, key: `subtask:${keys.get(subtask)}`, copy: { milestone, subtask, keys } });
    else if (entry) pieces.push({ ...piece, key: counted(`entry:${originalOf(entry, own)}`), time: entry.time });
    else pieces.push({ ...piece, key: field ? `field:${field.toLowerCase()}` : counted(`line:${heading}\n${line}`) });
  }
  return pieces;
}

/** An entry is known by its text. One that was corrected is known by that of the entry of the same time that is gone. */
function entryMatcher(milestone: Milestone, reference?: Milestone): (entry: Entry, text: string) => string {
  const textsOf = (of?: Milestone) =>
    Array.from(
      of ? entriesOf(of) : [],
      ({ start, end, time }) => ({ time, text: of?.text.slice(start, end).trimEnd() ?? "" }),
    );
  const earlier = textsOf(reference);
  const own = new Set(textsOf(milestone).map(({ text }) => text));
  const known = new Set(earlier.map(({ text }) => text));
  const gone = earlier.filter(({ text }) => !own.has(text));
  return (entry, text) => {
    const index = known.has(text) ? -1 : gone.findIndex(({ time }) => time === entry.time);
    return index < 0 ? text : gone.splice(index, 1)[0]?.text ?? text;
  };
}
