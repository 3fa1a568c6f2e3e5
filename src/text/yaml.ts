// The only module that imports the YAML library. Its 4.x line reads a front matter in half the time of 5.x.
// @ts-types="@types/js-yaml"
import { FAILSAFE_SCHEMA, loadAll, Type, YAMLException } from "js-yaml";
import type { Problem } from "./fault.ts";
import { withPlainSpaces } from "./lines.ts";

/** A YAML mapping whose values are yet to be checked. */
export type YamlMapping = Record<string, unknown>;

const MERGE_KEY = new Type("tag:yaml.org,2002:merge", { kind: "scalar", resolve: (text) => text === "<<" });
const AS_STRINGS = { schema: FAILSAFE_SCHEMA.extend({ implicit: [MERGE_KEY] }) };

/** Reads a YAML mapping with every scalar as a string, so that `no` and `2027` stay names. An absent value is null. */
export function parseYaml(text: string): { data: YamlMapping } | { problem: Problem } {
  let documents: unknown[];
  try {
    documents = loadAll(withPlainSpaces(text), null, AS_STRINGS).filter((document) => document !== null);
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const fix = error.reason.includes("duplicated")
      ? "keep one of the repeated keys"
      : /^\s*```/.test(text)
      ? "remove the ``` lines around it"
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
  const keys: { name: unknown; line: number; depth: number }[] = [];
  const colon = /[ 	]*:/y;
  let depth = 0;
  loadAll(withPlainSpaces(text), null, {
    ...AS_STRINGS,
    listener(event, { input, position, result, line }) {
      depth += event === "open" ? 1 : -1;
      colon.lastIndex = position;
      if (event === "close" && colon.test(input)) keys.push({ name: result, line: line + 1, depth });
    },
  });
  let [found, inside] = [{ line: 1 }, keys];
  for (const name of path) {
    const level = inside[0]?.depth ?? 0;
    const at = inside.findIndex((key) => key.name === name && key.depth === level);
    if (at < 0) break;
    const next = inside.findIndex((key, index) => index > at && key.depth <= level);
    [found, inside] = [inside[at] ?? found, inside.slice(at + 1, next < 0 ? undefined : next)];
  }
  return found.line;
}

/** Writes text as a one-line YAML scalar that every reader takes for that same string. */
export function yamlString(text: string): string {
  if (/^[a-z][\w./-]*( [\w./-]+)*$/i.test(text) && !/^(y|n|yes|no|on|off|true|false|null)$/i.test(text)) return text;
  const escape = (char: string) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(text).replace(/[\u007f-\u009f\u2028\u2029\ufffe\uffff]/g, escape);
}

export function isMapping(value: unknown): value is YamlMapping {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
