import { firstIndex } from "./first_index.ts";

/** Replaces `start` up to `end` of a text. Every edit of a person's file is a list of these. */
export interface Splice {
  start: number;
  end: number;
  text: string;
}

/** Applies splices that don't overlap. A `\n` in new text becomes the line end that the file uses. */
export function applySplices(source: string, splices: readonly Splice[]): string {
  const lineEnd = /\r\n|\r|\n/.exec(source)?.[0] ?? "\n";
  let result = "";
  let copied = 0;
  for (const splice of [...splices].sort((a, b) => a.start - b.start)) {
    result += source.slice(copied, splice.start) + splice.text.replace(/\r\n|\r|\n/g, lineEnd);
    copied = splice.end;
  }
  return result + source.slice(copied);
}

export function splitLines(text: string): string[] {
  return text.split(/\r\n|\r|\n/);
}

/** Gives the number, from 1, of the line that holds an offset of `text`. */
export function lineFinder(text: string): (offset: number) => number {
  let ends: number[] | undefined;
  return (offset) => {
    ends ??= Array.from(text.matchAll(/\r\n|\r|\n/g), (match) => match.index);
    return firstIndex(ends, (end) => end >= offset) + 1;
  };
}

export function withLineFeeds(text: string): string {
  return text.includes("\r") ? text.replace(/\r\n?/g, "\n") : text;
}

/** `text` with the line ends of `model`. It is left alone when it already starts with those. */
export function withLineEndsOf(model: string | undefined, text: string): string {
  const [wanted, own] = [model, text].map((sample) => /\r\n|\r|\n/.exec(sample ?? "")?.[0]);
  return !wanted || wanted === own ? text : text.replace(/\r\n|\r|\n/g, wanted);
}

/** Web pages and word processors put no-break spaces where spaces were typed. Every offset stays the same. */
export function withPlainSpaces(text: string): string {
  return text.replaceAll("\u00a0", " ");
}
