import type { Problem } from "./fault.ts";
import { lineFinder, type Splice, withPlainSpaces } from "./lines.ts";
import { parseYaml, type YamlMapping } from "./yaml.ts";

/** The YAML between two `---` lines at the top of a file. Its keys are in lower case. */
export interface FrontMatter {
  /** Tells it from one that is absent or broken. */
  kind: "present";
  /** Every scalar is a string, and an absent value an empty one. */
  fields: YamlMapping;
  /** Its text, with plain spaces. */
  yaml: string;
  /** The offset of the line after the opening `---`. */
  start: number;
  /** The offset of the closing `---`. */
  end: number;
  /** The offset after the closing `---`. */
  bodyStart: number;
}

export type FrontMatterReading = FrontMatter | { kind: "absent" } | { kind: "broken"; problem: Problem; yaml: string };

/** The fields of each front matter read so far, by its very text, so that no entry can be stale. */
export const KNOWN_FRONT_MATTER: Map<string, YamlMapping> = new Map();

const KNOWN_LIMIT = 50_000;
const OPENING = /^\s*---[ \t]*(?:\r\n|\r|\n)/;
const CLOSING = /^---[ \t]*$/gm;

export function readFrontMatter(text: string): FrontMatterReading {
  const start = OPENING.exec(text)?.[0].length;
  if (start === undefined) return { kind: "absent" };
  CLOSING.lastIndex = start;
  const closing = CLOSING.exec(text);
  const yaml = withPlainSpaces(text.slice(start, closing?.index));
  const broken = (problem: Problem): FrontMatterReading => ({
    kind: "broken",
    yaml,
    problem: { ...problem, line: problem.line + lineFinder(text)(start) - 1 },
  });
  if (!closing) {
    return broken({ line: 0, message: "the front matter is never closed", fix: "end it with a `---` line" });
  }

  const known = KNOWN_FRONT_MATTER.get(yaml);
  const parsed = known ? { fields: known } : readFields(yaml);
  if ("problem" in parsed) return broken(parsed.problem);
  const { fields } = parsed;
  return { kind: "present", fields, yaml, start, end: closing.index, bodyStart: closing.index + closing[0].length };
}

function readFields(yaml: string): { fields: YamlMapping } | { problem: Problem } {
  const parsed = parseYaml(yaml);
  if ("problem" in parsed) return parsed;
  const fields: YamlMapping = {};
  for (const written in parsed.data) {
    const key = written.trim().toLowerCase();
    if (Object.hasOwn(fields, key)) {
      return { problem: { line: 1, message: `the key \`${key}\` is repeated`, fix: "keep one of them" } };
    }
    fields[key] = parsed.data[written] ?? "";
  }
  if (KNOWN_FRONT_MATTER.size >= KNOWN_LIMIT) KNOWN_FRONT_MATTER.clear();
  KNOWN_FRONT_MATTER.set(yaml, fields);
  return { fields };
}

/** A field's text, or `undefined` when it is absent or holds a list or a mapping. */
export function textField(frontMatter: FrontMatter, key: string): string | undefined {
  const value = frontMatter.fields[key];
  return typeof value === "string" ? value.trim() : undefined;
}

/** The value on the only line for `key` in YAML that doesn't parse as a whole. */
export function salvageField(yaml: string, key: string): string | undefined {
  const [only, second] = yaml.match(new RegExp(`^${key}[ \\t]*:.*$`, "gim")) ?? [];
  const parsed = only !== undefined && second === undefined ? parseYaml(only) : undefined;
  const value = parsed && "data" in parsed ? Object.values(parsed.data)[0] ?? "" : undefined;
  return typeof value === "string" ? value : undefined;
}

/** Sets fields to values that are already YAML. A comment after a plain value stays. */
export function setFields(frontMatter: FrontMatter, values: Record<string, string>): Splice[] {
  return Object.entries(values).map(([key, value]) => {
    const field = findField(frontMatter, key);
    if (!field) return { start: frontMatter.end, end: frontMatter.end, text: `${key}: ${value}\n` };
    const [whole, name = "", written = ""] = field;
    const start = frontMatter.start + field.index + name.length;
    const plain = /^\s*[^\s"'[{|>#].*?(?=[ \t]#|$)/.exec(written)?.[0].trimEnd();
    const isOneLine = whole.length === name.length + written.length;
    const length = isOneLine && plain !== undefined ? plain.length : whole.trimEnd().length - name.length;
    return { start, end: start + length, text: ` ${value}` };
  });
}

export function lineOfField(text: string, frontMatter: FrontMatter, key: string): number {
  return lineFinder(text)(frontMatter.start + (findField(frontMatter, key)?.index ?? 0));
}

/** Matches a key, its value, and the deeper lines or list items that continue it. */
function findField({ yaml }: FrontMatter, key: string): RegExpExecArray | null {
  const indent = /^ *(?=[^\s#])/m.exec(yaml)?.[0] ?? "";
  const continuation = `(?:[\\r\\n]+${indent}(?:[ \\t]+[^\\s#]|- ).*)*`;
  return new RegExp(`^(${indent}["']?${key}["']?[^\\S\\r\\n]*:)(.*)${continuation}`, "im").exec(yaml);
}
