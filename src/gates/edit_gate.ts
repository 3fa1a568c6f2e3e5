import { OpsError } from "../text/errors.ts";
import { setFields } from "../text/front_matter.ts";
import { applySplices, type Splice } from "../text/lines.ts";
import type { Gate } from "./gate.ts";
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
  if (gate.frontMatter) return setFields(gate.text, gate.frontMatter, fields);
  const status = isStopName(`${gate.name}.md`) ? BARE_STATUS.exec(gate.text) : null;
  if (status && fields.status) return [{ start: status[1]?.length ?? 0, end: status[0].length, text: fields.status }];
  const start = gate.text.startsWith("\ufeff") ? 1 : 0;
  return [{ start, end: start, text: frontMatterText(fields) }];
}
