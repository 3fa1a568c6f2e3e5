import type { Versions } from "../text/merge_keyed.ts";
import { blockQuote } from "../text/plain.ts";
import { bodyOf } from "./gate.ts";
import { readGate } from "./read_gates.ts";

/** Merges two edited copies of a gate. It is pending if either is, clocks never decide, and nobody's words are lost. */
export function mergeGate(file: string, texts: Versions<string>): string {
  const [mine, theirs] = [readGate(file, texts.mine), readGate(file, texts.theirs)];
  const [standing, other] = theirs.isResolved && !mine.isResolved ? [mine, theirs] : [theirs, mine];
  const known = new Set(
    [standing.text, texts.base ?? ""].flatMap((text) =>
      text.split("\n").map((line) => line.replace(/^(> ?)+/, "").trim())
    ),
  );
  const added = bodyOf(other).split("\n").filter((line) => !known.has(line.replace(/^(> ?)+/, "").trim())).join("\n")
    .trim();
  return added
    ? `${standing.text.trimEnd()}\n\nFrom another copy of this file:\n\n${blockQuote(added)}\n`
    : standing.text;
}
