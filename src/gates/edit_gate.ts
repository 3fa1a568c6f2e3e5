import type { Draft } from "../plan/draft.ts";
import { OpsError } from "../text/errors.ts";
import { localMinute } from "../text/format.ts";
import { setFields } from "../text/front_matter.ts";
import { applySplices, type Splice } from "../text/lines.ts";
import type { Versions } from "../text/merge_keyed.ts";
import { blockQuote } from "../text/plain.ts";
import { bodyOf, type Gate, RESOLVED } from "./gate.ts";
import { BARE_STATUS, isStopName, readGate } from "./read_gates.ts";

/** Sets fields of a gate to values that are already YAML, and adds a paragraph. Every other byte stays. */
export function editGate(gate: Gate, fields: Record<string, string>, paragraph?: string): string {
  if (gate.problem && !gate.isBare) {
    throw new OpsError(`${gate.file}:${gate.problem.line}: ${gate.problem.message}`, { fix: gate.problem.fix });
  }
  const end = gate.text.length;
  const gap = /[\r\n]$/.test(gate.text) ? "\n" : "\n\n";
  const addition = paragraph ? [{ start: end, end, text: `${gap}${paragraph}\n` }] : [];
  return applySplices(gate.text, [...fieldSplices(gate, fields), ...addition]);
}

export function frontMatterText(fields: Record<string, string>): string {
  return `---\n${Object.entries(fields).map(([key, value]) => `${key}: ${value}`.trimEnd()).join("\n")}\n---\n\n`;
}

function fieldSplices(gate: Gate, fields: Record<string, string>): Splice[] {
  if (gate.frontMatter) return setFields(gate.frontMatter, fields);
  const status = isStopName(`${gate.name}.md`) ? BARE_STATUS.exec(gate.text) : null;
  if (status && fields.status) return [{ start: status[1]?.length ?? 0, end: status[0].length, text: fields.status }];
  const start = gate.text.startsWith("\ufeff") ? 1 : 0;
  return [{ start, end: start, text: frontMatterText(fields) }];
}

export function stopSignature(by: string, now: Date): string {
  return `Stopped by ${by} on ${localMinute(now)}.`;
}

export function stopSignatureIn(text: string): string | undefined {
  return /^Stopped by .+ on \d{4}-.+\.$/m.exec(text)?.[0];
}

/** Opens a gate, and records who did and when. */
export function resolveGate(
  draft: Draft,
  gate: Gate,
  record: { by: string; verb?: string; note?: string; fields?: Record<string, string> },
): void {
  const signature = `${record.verb ?? "Resolved"} by ${record.by} on ${localMinute(draft.now)}`;
  const paragraph = record.note?.trim() ? `${signature}:\n\n${blockQuote(record.note)}` : `${signature}.`;
  draft.write(gate.file, editGate(gate, { status: RESOLVED, ...record.fields }, paragraph));
}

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
