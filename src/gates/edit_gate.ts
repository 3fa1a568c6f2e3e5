import type { Draft } from "../plan/draft.ts";
import { OpsError } from "../text/errors.ts";
import { localMinute } from "../text/format.ts";
import { setFields } from "../text/front_matter.ts";
import { applySplices, type Splice } from "../text/lines.ts";
import { blockQuote } from "../text/plain.ts";
import { type Gate, RESOLVED } from "./gate.ts";
import { BARE_STATUS, isStopName } from "./read_gates.ts";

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
