import { errorIn, refuseErrors } from "../text/fault.ts";
import { lineFinder } from "../text/lines.ts";
import { type Bullet, readOutline } from "../text/outline.ts";

/** A heading and what is under it. The text above the first heading is a section of level 0. */
export interface SourceSection {
  title: string;
  level: number;
  parent?: SourceSection;
  headingStart: number;
  /** Its own text ends at the next heading; with its subsections it ends at `outerEnd`. */
  start: number;
  end: number;
  outerEnd: number;
  boxes: Box[];
}

export interface Box extends Bullet {
  mark: string;
  /** The line that introduces its list, such as `**Exit criteria**:`. */
  caption: string;
}

/** A digit or a capital is a label, as in `[1]` and `[P]`. Any other sign is a state, and one that isn't known is open. */
const MARKS = /^(?:[xXoO]|wip|WIP|[^\p{L}\p{N}])?\ufe0f?$/u;

/** Splits Markdown with line feeds at its headings. Checkboxes in code fences and comments aren't among the boxes. */
export function readSections(file: string, text: string): SourceSection[] {
  const start = /^\s*---\n[\w-]+:[^]*?\n---[ \t]*$/m.exec(text);
  const from = start?.index === 0 ? start[0].length : 0;
  const { items, problems } = readOutline(text, from);
  refuseErrors(problems.map(({ offset, ...problem }) => errorIn(file, { ...problem, line: lineFinder(text)(offset) })));
  let current: SourceSection = {
    title: "",
    level: 0,
    headingStart: from,
    start: from,
    end: text.length,
    outerEnd: text.length,
    boxes: [],
  };
  const sections = [current];
  for (const item of items) {
    if (item.kind === "bullet") {
      const mark = item.box?.trim();
      if (mark === undefined || !MARKS.test(mark) || !/[\p{L}\p{N}]/u.test(item.rest)) continue;
      const above = current.boxes.at(-1);
      const caption = text.slice(above?.end ?? current.start, item.start).match(/^[^\s].*/gm)?.at(-1);
      const isCaption = caption !== undefined && /^\*\*[^*]+\*\*:?\s*$|^[^.]{1,40}:\s*$/.test(caption);
      current.boxes.push({ ...item, mark, caption: isCaption ? caption : caption ? "" : above?.caption ?? "" });
      continue;
    }
    current.end = item.start;
    let parent = current;
    for (; parent.parent && parent.level >= item.level; parent = parent.parent) parent.outerEnd = item.start;
    const title = item.title.replace(/ #+$/, "").replaceAll("**", "").trim();
    current = {
      title,
      level: item.level,
      parent,
      headingStart: item.start,
      start: item.end,
      end: text.length,
      outerEnd: text.length,
      boxes: [],
    };
    sections.push(current);
  }
  return sections;
}

/** A section, then those that hold it. */
export function lineage(section: SourceSection | undefined): SourceSection[] {
  return section ? [section, ...lineage(section.parent)] : [];
}

export function isTicked(mark: string): boolean {
  return /^[x✓✔✅]/iu.test(mark);
}

/** The first paragraph of plain prose in a text, on one line. */
export function firstParagraph(text: string): string {
  const paragraphs = text.replace(/<!--[^]*?(-->|$)|^ *```[^]*?(^ *```|$(?![^]))/gm, "").split(
    /\n\s*\n|\n(?= *[-*+] )/,
  );
  const prose = paragraphs.map((paragraph) => paragraph.trim()).find((paragraph) =>
    /^(?![-*+] |\d+[.)] |[|>[<]|---|\*\*(input|prerequisites|tests|organization)\b).*\p{L}/iu.test(paragraph)
  );
  return (prose ?? "").replace(/^\*\*(purpose|goal|objective|objetivo):?\*\*:? */i, "").replace(/\n\*\*[^]*/, "")
    .replace(/\s+/g, " ");
}
