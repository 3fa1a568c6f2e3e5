// The only module that imports the YAML library.
import { EVENT_ID, FAILSAFE_SCHEMA, getScalarValue, loadAll, parseEvents, YAMLException } from "js-yaml";
import type { Problem } from "../fault.ts";
import { lineFinder } from "./lines.ts";

export type YamlMapping = Record<string, unknown>;

/** Reads a YAML mapping with every scalar as a string, so that `no` and `2027` stay names. */
export function parseYaml(text: string): { data: YamlMapping } | { problem: Problem } {
  let documents: unknown[];
  try {
    documents = loadAll(text, { schema: FAILSAFE_SCHEMA }).filter((document) => document !== "");
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const fix = error.reason.includes("duplicated")
      ? "keep one of the repeated keys"
      : "write `key: value`, indent with spaces, and quote a value that holds `: ` or starts with a symbol";
    return { problem: { line: (error.mark?.line ?? 0) + 1, message: `broken YAML: ${error.reason}`, fix } };
  }
  const [data = {}, second] = documents;
  if (second === undefined && typeof data === "object" && !Array.isArray(data)) return { data: data as YamlMapping };
  return {
    problem: { line: 1, message: "broken YAML: not one set of keys", fix: "write a `key: value` on each line" },
  };
}

/** The line of the deepest key along `path` in a valid document. */
export function lineOfKey(text: string, path: readonly PropertyKey[]): number {
  const open: { isMapping: boolean; children: number; key?: string }[] = [];
  let offset = 0;
  for (const event of parseEvents(text, {})) {
    const parent = open.at(-1);
    if (event.type === EVENT_ID.POP) open.pop();
    else if (parent?.isMapping && parent.children++ % 2 === 0 && event.type === EVENT_ID.SCALAR) {
      parent.key = getScalarValue(text, event);
      if (open.every((level, depth) => level.key === path[depth])) offset = event.valueStart;
    }
    if (event.type === EVENT_ID.MAPPING || event.type === EVENT_ID.SEQUENCE) {
      open.push({ isMapping: event.type === EVENT_ID.MAPPING, children: 0 });
    }
  }
  return lineFinder(text)(offset);
}

/** Writes text as a one-line YAML scalar that every reader takes for that same string. */
export function yamlString(text: string): string {
  if (/^[a-z][\w./-]*( [\w./-]+)*$/i.test(text) && !/^(y|n|yes|no|on|off|true|false|null)$/i.test(text)) return text;
  const escape = (char: string) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(text).replace(/[\u007f-\u009f\u2028\u2029\ufffe\uffff]/g, escape);
}
