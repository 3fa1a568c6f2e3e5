import { setFields } from "../text/front_matter.ts";
import { applySplices } from "../text/lines.ts";
import { mergeKeyed, type Side, type Versions } from "../text/merge_keyed.ts";
import { indentedBlockEnd } from "../text/outline.ts";
import { details } from "./details.ts";
import { entriesOf, type Entry } from "./entries.ts";
import { isCancelled, type Milestone, statusOf, type Subtask } from "./milestone.ts";
import { parseMilestone } from "./parse_milestone.ts";

/** A subtask with its notes, a Contexto entry, or any other line, and the blank lines after it. */
interface Piece {
  key: string;
  /** A subtask's text is kept around its number, which may change on one side while the rest does on the other. */
  text: string;
  gap: string;
  subtask?: Subtask;
  time?: string;
}

const NUMBER = "\0";

/**
 * Merges two edited copies of a milestone, which have line feeds, by subtask and by entry. `conflicts` names what both
 * changed; there the text follows `prefer`. It has no text when the two can't make one valid file.
 */
export function mergeMilestone(
  file: string,
  texts: Versions<string>,
  prefer: Side = "theirs",
): { text?: string; conflicts: string[] } {
  const [base, mine, theirs] = [texts.base, texts.mine, texts.theirs].map((text) => {
    const parsed = text === undefined ? undefined : parseMilestone(file, text);
    return parsed?.kind === "milestone" ? parsed : undefined;
  });
  if (!mine || !theirs) return { conflicts: ["a copy can't be read as a milestone"] };

  const conflicts: string[] = [];
  const versions = {
    base: base && piecesOf(base),
    mine: piecesOf(mine, base ?? theirs, base !== undefined),
    theirs: piecesOf(theirs, base),
  };
  const pieces = mergeKeyed(versions, (key, own) => {
    if (key === "field:updated") return (own.mine?.text ?? "") > (own.theirs?.text ?? "") ? own.mine : own.theirs;
    if (key === "field:status") return own.theirs?.text === own.base?.text ? own.mine : own.theirs;
    // An entry is never deleted, though it may be moved to the archive section.
    if (key.startsWith("entry:") && !own.mine && !texts.mine.includes(own.theirs?.text ?? "")) return own.theirs;
    const [text, id] = [choose(own, ({ text }) => text), choose(own, ({ subtask }) => subtask?.id)];
    const [theirState, myState] = [own.theirs?.subtask?.state, own.mine?.subtask?.state];
    const undoes = text === "mine" &&
      (theirState === "x" ? myState !== "x" : !myState && /[>~]/.test(theirState ?? ""));
    if (!text || !id || undoes) {
      conflicts.push((own.theirs ?? own.mine)?.subtask?.id ?? key.replace(/^\w+:(#+ )?|\n[^]*/g, ""));
      return own[prefer];
    }
    return own[text] && own[id] && { ...own[text], subtask: own[id].subtask };
  });

  renumberClashes(pieces, new Set(versions.theirs.map(({ key }) => key)), conflicts);

  const entries = pieces.filter(({ time }) => time).sort((a, b) => (b.time ?? "").localeCompare(a.time ?? ""));
  const hasNewEntries = (side: readonly Piece[]): boolean => side.filter(({ time }) => time).length < entries.length;
  const interleaves = hasNewEntries(versions.mine) && hasNewEntries(versions.theirs);
  const ordered = pieces.map((piece) => interleaves && piece.time ? entries.shift() ?? piece : piece);
  const merged = parseMilestone(file, ordered.map((piece, index) => textOf(piece, ordered[index + 1])).join(""));
  if (merged?.kind !== "milestone") {
    return { conflicts: [...conflicts, merged?.faults[0]?.message ?? "the front matter"] };
  }
  const status = setFields(merged.frontMatter, { status: statusOf(merged) });
  return { text: applySplices(merged.text, isCancelled(merged) ? [] : status), conflicts };
}

/** Where both sides added a subtask under one number, mine takes the next free one of its phase. */
function renumberClashes(pieces: Piece[], published: ReadonlySet<string>, conflicts: string[]): void {
  const taken = new Set(pieces.filter(({ key }) => published.has(key)).map(({ subtask }) => subtask?.id));
  const all = new Set(pieces.map(({ subtask }) => subtask?.id));
  for (const [index, piece] of pieces.entries()) {
    if (!piece.subtask || published.has(piece.key) || !taken.has(piece.subtask.id)) continue;
    let { phase, position, id } = piece.subtask;
    conflicts.push(`${id}, which is used twice`);
    while (all.has(id)) id = `${phase}.${++position}`;
    all.add(id);
    pieces[index] = { ...piece, subtask: { ...piece.subtask, id } };
  }
}

/** The side whose value stands, or `undefined` when both changed it. */
function choose<T>({ base, mine, theirs }: Partial<Versions<Piece>>, valueOf: (piece: Piece) => T): Side | undefined {
  const [old, own, other] = [base, mine, theirs].map((piece) => piece ? valueOf(piece) ?? "" : null);
  return own === old || own === other ? "theirs" : other === old ? "mine" : undefined;
}

function textOf({ text, gap, subtask }: Piece, next: Piece | undefined): string {
  const numbered = subtask ? text.replace(NUMBER, subtask.id) : text;
  // What was last in its copy may no longer be.
  const lineEnds = !next ? 0 : next.time === undefined ? 1 : 2;
  return numbered + gap + "\n".repeat(Math.max(0, lineEnds - (gap.split("\n").length - 1)));
}

function piecesOf(milestone: Milestone, reference?: Milestone, isBase = true): Piece[] {
  const { text, frontMatter } = milestone;
  const keys = subtaskKeys(milestone, reference);
  const subtasks = new Map(milestone.subtasks.map((subtask) => [subtask.start, subtask]));
  const entries = new Map([...entriesOf(milestone)].map((entry) => [entry.start, entry]));
  const originalOf = entryMatcher(milestone, isBase ? reference : undefined);
  const counted = counter();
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
    if (subtask) {
      const around = own.slice(0, subtask.idStart - start) + NUMBER + (subtask.isNumbered ? "" : " ") +
        own.slice(subtask.idEnd - start);
      pieces.push({ ...piece, text: around, key: `subtask:${keys.get(subtask)}`, subtask });
    } else if (entry) pieces.push({ ...piece, key: counted(`entry:${originalOf(entry, own)}`), time: entry.time });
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

/** A subtask is the same one when its text is; failing that, when its number is and that one's text is gone. */
function subtaskKeys(milestone: Milestone, reference?: Milestone): Map<Subtask, string> {
  const counted = counter();
  const keys = new Map(milestone.subtasks.map((subtask) => [subtask, counted(details(subtask).text)]));
  if (!reference) return keys;
  const referenceKeys = subtaskKeys(reference);
  const [known, used] = [new Set(referenceKeys.values()), new Set(keys.values())];
  for (const [subtask, key] of keys) {
    const namesake = reference.byId.get(subtask.id);
    const old = namesake && referenceKeys.get(namesake);
    if (old && !known.has(key) && !used.has(old)) keys.set(subtask, old);
  }
  return keys;
}

function counter(): (key: string) => string {
  const counts = new Map<string, number>();
  return (key) => `${key}\n${counts.set(key, (counts.get(key) ?? 0) + 1).get(key)}`;
}
