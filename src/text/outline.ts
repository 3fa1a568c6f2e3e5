import type { Problem } from "./fault.ts";

/** A line of Markdown that gives a plan its structure. `end` is before the line end. */
export type OutlineItem = Heading | Bullet;

/** A Markdown heading's line. */
export interface Heading {
  /** Tells it from a bullet. */
  kind: "heading";
  /** The offset of the line. */
  start: number;
  /** The offset before its line end. */
  end: number;
  /** How many `#` it has. */
  level: number;
  /** The text after them. */
  title: string;
}

/** A checkbox, or a bullet that names a phase. */
export interface Bullet {
  kind: "bullet";
  start: number;
  end: number;
  indent: number;
  /** Where `[` is, and what is between the brackets; absent on a phase's bullet. */
  boxStart: number;
  box: string | undefined;
  /** All that follows the box or the bullet. */
  rest: string;
}

export interface Outline {
  items: OutlineItem[];
  problems: (Omit<Problem, "line"> & { offset: number })[];
}

const STRUCTURE =
  /^([ \t]*)(?:((?:[-*+•]|\d{1,9}[.)])[ \t]*)?\[([^\]\r\n]{0,3})\](?!\()|[-*+][ \t]+(?=[*_]*(?:[Ff]ase|[Pp]hase) \d)|(#{1,6})(?:[ \t]+|(?=[A-Za-z]))|(`{3,}(?![^\r\n`]*`)|~{3,}|<!--|<{7}(?= |$)|>{7}(?= |$)))(.*)/gm;

/** Finds the headings and checkboxes from `from` on, leaving out code fences and HTML comments. */
export function readOutline(text: string, from: number): Outline {
  const outline: Outline = { items: [], problems: [] };
  STRUCTURE.lastIndex = from;
  for (let match; (match = STRUCTURE.exec(text));) {
    const start = match.index;
    const end = STRUCTURE.lastIndex;
    const indent = indentWidth(match[1] ?? "");
    const marker = match[5];
    const rest = match[6] ?? "";
    if (match[4]) {
      // `#word` with no space is a heading only at level two and below, so that `#12` and `#!/bin/sh` stay text.
      const isHeading = indent < 2 && (match[4].length > 1 || text[end - rest.length - 1] !== "#");
      if (isHeading) outline.items.push({ kind: "heading", start, end, level: match[4].length, title: rest.trim() });
    } else if (!marker) {
      const boxStart = start + (match[1]?.length ?? 0) + (match[2]?.length ?? 0);
      outline.items.push({ kind: "bullet", start, end, indent, boxStart, box: match[3], rest });
    } else if (marker.length === 7 && "<>".includes(marker[0] ?? "")) {
      if (indent > 0) continue;
      outline.problems.push({ offset: start, message: "a conflict marker", fix: "finish the merge of this file" });
    } else {
      const blockEnd = marker === "<!--" ? commentEnd(text, start) : fenceEnd(text, end, marker);
      if (blockEnd !== undefined) STRUCTURE.lastIndex = blockEnd;
      else {
        const [block, closing] = marker === "<!--" ? ["comment", "-->"] : ["code fence", marker];
        const message = `this ${block} is never closed, so it would hide the rest of the file`;
        outline.problems.push({ offset: start, message, fix: `end it with ${closing}` });
        break;
      }
    }
  }
  if (text.includes("<!--")) outline.problems.push(...inlineComments(text, outline.items));
  return outline;
}

/** A comment that starts after other text hides the boxes below it in an editor, and not when it is rendered. */
function inlineComments(text: string, items: readonly OutlineItem[]): Outline["problems"] {
  return items.flatMap((item, index) => {
    const next = items[index + 1];
    const between = next?.kind === "bullet" ? text.slice(item.start, next.start).replace(/`[^`\r\n]*`/g, "") : "";
    if (!next || between.lastIndexOf("<!--") <= between.lastIndexOf("-->")) return [];
    const below = text.slice(next.start, next.start + 20_000).split(/^#|<!--/m, 1)[0] ?? "";
    if (!/^(\S.*)?-->[ \t]*$/m.test(below)) return [];
    return [{
      offset: item.start,
      message: "a comment starts in the middle of a line, so it is unclear whether the boxes below count",
      fix: "put `<!--` at the start of a line",
    }];
  });
}

/** The end of the last line after `item` that is indented under it, or the item's own end. */
export function indentedBlockEnd(text: string, item: { end: number; indent: number }): number {
  const nextLine = /[\r\n]([ \t]*)\S.*/g;
  let end = nextLine.lastIndex = item.end;
  for (let match; (match = nextLine.exec(text));) {
    const depth = indentWidth(match[1] ?? "") - item.indent;
    // One stray space before a checkbox doesn't nest it, in Markdown or in the writer's mind.
    if (depth < 1 || (depth === 1 && /^\s*[-*+]\s*\[/.test(match[0]))) break;
    end = nextLine.lastIndex;
  }
  return end;
}

/** The text of an indented block, moved to the margin. */
export function dedent(block: string): string {
  const lines = block.replaceAll("\t", "    ").split(/\r\n|\r|\n/);
  const margin = lines.reduce((least, line) => line.trim() ? Math.min(least, line.search(/\S/)) : least, Infinity);
  return lines.map((line) => line.slice(margin).trimEnd()).join("\n").replace(/^\n+/, "");
}

function indentWidth(indent: string): number {
  return indent === "" ? 0 : indent.replaceAll("\t", "    ").length;
}

function commentEnd(text: string, start: number): number | undefined {
  const closing = text.indexOf("-->", start);
  return closing < 0 ? undefined : closing;
}

function fenceEnd(text: string, from: number, fence: string): number | undefined {
  const closing = new RegExp(`^[ \\t]*${fence[0]}{${fence.length},}[ \\t]*$`, "gm");
  closing.lastIndex = from;
  return closing.test(text) ? closing.lastIndex : undefined;
}
