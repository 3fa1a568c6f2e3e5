import { parse, type ParseError, printParseErrorCode } from "jsonc-parser";
import { OpsError } from "../text/errors.ts";
import { lineFinder } from "../text/lines.ts";
import { isMapping, parseYaml, type YamlMapping } from "../text/yaml.ts";

/** Who, when and where in its tool's own lists: nothing that a builder needs. */
const BOOKKEEPING =
  /^(created|updated|closed|completed|started|deleted|compacted)_?(at|by|date)$|^(owner|assignee|reporter|ordinal|content_hash|source_repo|_type|\w+_count)$/i;

/** `firstLine` is where `text` starts in its file. */
export function readJson(file: string, text: string, firstLine = 1): unknown {
  const errors: ParseError[] = [];
  const value = parse(text, errors, { allowTrailingComma: true });
  const [first] = errors;
  if (!first) return value;
  const line = firstLine + lineFinder(text)(first.offset) - 1;
  if (/^(<{7}|={7}|>{7})/m.test(text)) {
    throw new OpsError(`${file}:${line}: a conflict marker`, { fix: "finish the merge of this file" });
  }
  const cause = printParseErrorCode(first.error).replace(/\B[A-Z]/g, " $&").toLowerCase();
  throw new OpsError(`${file}:${line}: broken JSON: ${cause}`, { fix: "mend it, or export it again" });
}

export function readYaml(file: string, text: string): YamlMapping {
  const parsed = parseYaml(text);
  if ("data" in parsed) return parsed.data;
  throw new OpsError(`${file}:${parsed.problem.line}: ${parsed.problem.message}`, { fix: parsed.problem.fix });
}

/** A scalar as text. Anything else is empty. */
export function scalar(value: unknown): string {
  return typeof value === "object" || value === undefined ? "" : String(value).trim();
}

export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : value === undefined || value === null || value === "" ? [] : [value];
}

/** Ids, from a list or from text with commas. */
export function idsOf(where: string, value: unknown): string[] {
  const items = listOf(value);
  if (items.some((item) => typeof item === "object")) throw new OpsError(`${where}: its dependencies aren't ids`);
  return items.flatMap((item) => scalar(item).split(/\s*,\s*/)).filter(Boolean);
}

/** A list of tasks. One entry without `titleKey` refuses them all. */
export function taskRecords(file: string, value: unknown, titleKey: string): YamlMapping[] {
  return listOf(value).map((record, index) => {
    if (isMapping(record) && scalar(record[titleKey])) return record;
    throw new OpsError(`${file}: task ${index + 1} of the list has no \`${titleKey}\`, so the file isn't understood`, {
      fix: "give it one, or take it out",
    });
  });
}

/** A record's fields as Markdown, other than those in `used`: a field that no reader knows is carried, not lost. */
export function fieldNotes(record: YamlMapping, used: readonly string[]): string {
  // YAML's aliases can repeat a value without end.
  const seen = new Set<unknown>([record]);
  const bullet = (lead: string, value: unknown): string[] => {
    const text = shown(value).replace(/\n(?=.)/g, "\n  ");
    const isBelow = lead !== "" && (typeof value === "object" || text.includes("\n"));
    return text ? [`-${lead}${isBelow ? "\n  " : " "}${text}`] : [];
  };
  const fields = (mapping: YamlMapping, left: readonly string[]): string =>
    Object.entries(mapping).filter(([key]) => !left.includes(key) && !BOOKKEEPING.test(key))
      .flatMap(([key, value]) => bullet(` ${labelOf(key)}:`, value)).join("\n");
  function shown(value: unknown): string {
    if (typeof value !== "object" || value === null) return scalar(value);
    if (seen.has(value)) return "(as above)";
    seen.add(value);
    return isMapping(value) ? fields(value, []) : listOf(value).flatMap((item) => bullet("", item)).join("\n");
  }
  const description = used.includes("description") ? "" : shown(record.description);
  return [description, fields(record, [...used, "description"])].filter(Boolean).join("\n");
}

/** `testStrategy` and `test_strategy` as "Test strategy". */
function labelOf(key: string): string {
  return key.replace(/(?<=[a-z])(?=[A-Z])|_/g, " ").toLowerCase().replace(/^./, (letter) => letter.toUpperCase());
}

/** Numbers by their value, so that `task-2` comes before `task-10`. */
export function byNumbers(a: string, b: string): number {
  const [left, right] = [a, b].map((text) => text.toLowerCase().replace(/\d+/g, (digits) => digits.padStart(12, "0")));
  return left === right ? 0 : (left ?? "") < (right ?? "") ? -1 : 1;
}
