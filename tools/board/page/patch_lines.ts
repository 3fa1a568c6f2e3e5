import { parsePatch } from "diff";

/** How many unchanged lines are shown on each side of a change. */
const CONTEXT = 3;

export interface PatchLine {
  kind: "kept" | "added" | "removed";
  /** Its place in the patch, and its numbers in the file before and after. */
  index: number;
  before?: number;
  after?: number;
  text: string;
  /** The line that took its place, or whose place it took. */
  partner?: PatchLine;
  lacksLineEnd?: boolean;
  /** The patch leaves out the lines above it. */
  followsGap?: boolean;
}

/** Unchanged lines that are out of sight until the reader asks. */
export interface Fold {
  kind: "fold";
  index: number;
  count: number;
}

export function readPatch(patch: string): PatchLine[] {
  const lines: PatchLine[] = [];
  const start = patch.search(/^@@ /m);
  for (const hunk of start < 0 ? [] : parsePatch(patch.slice(start)).flatMap(({ hunks }) => hunks)) {
    let { oldStart: before, newStart: after } = hunk;
    const first = lines.length;
    let unpaired = first;
    for (const written of hunk.lines) {
      const [sign, text, index] = [written[0], written.slice(1), lines.length];
      if (sign === "\\") Object.assign(lines.at(-1) ?? {}, { lacksLineEnd: true });
      else if (sign === "-") lines.push({ kind: "removed", index, text, before: before++ });
      else if (sign === "+") {
        const line: PatchLine = { kind: "added", index, text, after: after++ };
        const removed = lines[unpaired];
        if (removed?.kind === "removed") [line.partner, removed.partner, unpaired] = [removed, line, unpaired + 1];
        lines.push(line);
      } else unpaired = lines.push({ kind: "kept", index, text, before: before++, after: after++ });
    }
    if (hunk.oldStart > 1) Object.assign(lines[first] ?? {}, { followsGap: true });
  }
  return lines;
}

/** The line that stands for `line` in a patch that may be newer: the nearest that reads the same, or else the nearest. */
export function counterpart(lines: readonly PatchLine[], line: PatchLine): PatchLine | undefined {
  const alike = lines.filter(({ text }) => text === line.text);
  const distance = ({ index }: PatchLine): number => Math.abs(index - line.index);
  return (alike.length > 0 ? alike : lines).toSorted((a, b) => distance(a) - distance(b))[0];
}

/** Folds each stretch that is far from a change and from the `pinned` lines, and isn't `unfolded`. */
export function withFolds(
  lines: readonly PatchLine[],
  { pinned, unfolded }: { pinned(line: PatchLine): boolean; unfolded: readonly Fold[] },
): (PatchLine | Fold)[] {
  const isShown = lines.map(() => false);
  for (const line of lines.filter((line) => line.kind !== "kept" || line.followsGap || pinned(line))) {
    isShown.fill(true, Math.max(0, line.index - CONTEXT), line.index + CONTEXT + 1);
  }
  for (const { index, count } of unfolded) isShown.fill(true, index, index + count);
  const rows: (PatchLine | Fold)[] = [];
  for (let index = 0, end; index < lines.length; index = end) {
    for (end = index + 1; isShown[end] === isShown[index];) end++;
    if (!isShown[index] && end - index > CONTEXT) rows.push({ kind: "fold", index, count: end - index });
    else for (const line of lines.slice(index, end)) rows.push(line);
  }
  return rows;
}
