import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import dotenv from "dotenv";
import type { Project } from "../project/project.ts";
import type { Environment } from "../system/child.ts";
import { listIfExists } from "../system/files.ts";
import { type ErrorDetails, restated } from "../text/errors.ts";
import { isNamedSecret, passwordIn, SECRET_SHAPES } from "../text/secret_shapes.ts";

/** Anything shorter is too likely to be an ordinary word. */
const SHORTEST = 8;
/** A line from further down a key. */
const KEY_LINE = /^(?=.*[a-z])(?=.*[A-Z])[A-Za-z0-9+/]{64,76}\r?$/;
const WHOLE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----[^]{0,8000}?-----END [A-Z ]*-----/;
const LOOKS_RANDOM = /^(?!.*\.[a-z]{2,6}$)(?=.*\d)(?=.*[a-z])(?=.*([a-z\d]{16}|-[a-f\d]{12}$))[\w+=.-][\w+/=.-]{19,}$/i;
const SETTING = /([\w.-]{1,80})["']?[ \t]*[:=>][ \t]*["']?([^\s"',<{[]+)/g;
const COPIED_LIMIT = 2 ** 20;

const SECRET_FILE = /(^|\/)([\w.-]*\.env(\.[\w.-]+)?|id_(rsa|dsa|ecdsa|ed25519)|[^/]+\.(p12|pfx))$/i;
const SETTINGS_FILE = /secret|credential|local|^\.\w+rc$/i;
const TEMPLATE =
  /(^|[./_-])(example|sample|template|dist|defaults?|schema)(\.[^/]*)?$|\.([cm]?[jt]sx?|py|go|rs|rb|java|md|snap)$/i;

/** The secrets that a build can see: in its environment, and in the files that `copy` gives it. */
export interface Secrets {
  /** The variables that hold one. */
  names: string[];
  values: string[];
  /** Those of them that only look random. */
  guesses: string[];
  mask(text: string): string;
}

/** `copied` are the texts of files with names and values. */
export function findSecrets(env: Environment, copied: readonly string[] = []): Secrets {
  const found = Object.entries(env).map(([name, value = ""]) => ({ name, values: secretParts(name, value) }))
    .filter(({ values }) => values.length > 0);
  const settings = copied.flatMap(settingsIn);
  const named = [
    ...found.flatMap(({ values }) => values),
    ...settings.flatMap(([name, value]) => secretParts(name, value)),
  ];
  // People name the variables of such a file freely.
  const guesses = settings.map(([, value]) => value).filter((value) =>
    LOOKS_RANDOM.test(value) && !named.includes(value)
  );
  const values = [...new Set([...named, ...guesses])];
  // Agents print JSON, where a secret may be escaped. The longest comes first, in case one holds another.
  const spellings = [...new Set(values.flatMap((value) => [value, JSON.stringify(value).slice(1, -1)]))]
    .sort((a, b) => b.length - a.length).map((value) => value.replace(/[^\w]/g, "\\$&"));
  const pattern = new RegExp([WHOLE_KEY.source, ...spellings, SECRET_SHAPES, KEY_LINE.source].join("|"), "gm");
  return { names: found.map(({ name }) => name).sort(), values, guesses, mask: (text) => text.replace(pattern, "***") };
}

/** The texts of the files that any line's `copy` names, or that are right inside a folder that it names, and that may hold secrets. */
export function copiedFiles({ root, settings }: Pick<Project, "root" | "settings">): string[] {
  const named = [settings.runner, ...Object.values(settings.lines ?? {})].flatMap((own) => own?.copy ?? []);
  const inside = (path: string): string[] =>
    listIfExists(path).filter((name) => isSecretPath(name) || SETTINGS_FILE.test(name)).map((name) => join(path, name));
  return named.map((path) => join(root, path)).flatMap((path) => [path, ...inside(path)]).flatMap((path) => {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats?.isFile() && stats.size <= COPIED_LIMIT ? [readFileSync(path, "utf8")] : [];
  });
}

/** The names and values of a `.env` file, or of JSON, YAML, TOML, INI or XML. `apiKey` reads as `api_Key`. */
function settingsIn(text: string): [name: string, value: string][] {
  const lines = text.replaceAll(":_", " _");
  const others = Array.from(
    lines.matchAll(SETTING),
    ([, name = "", value = ""]): [string, string] => [name.replace(/(?<=[a-z])(?=[A-Z])|[.-]/g, "_"), value],
  );
  return [...Object.entries(dotenv.parse(text)), ...others];
}

function secretParts(name: string, value: string): string[] {
  const parts = isNamedSecret(name, value) ? value.split("\n") : [passwordIn(value) ?? ""];
  return parts.map((part) => part.trim()).filter((part) => part.length >= SHORTEST && !part.startsWith("-----"));
}

export function isSecretPath(path: string): boolean {
  return SECRET_FILE.test(path) && !TEMPLATE.test(path);
}

/** An error as an event tells it: whole and in its parts, all masked. */
export function maskedError(
  thrown: unknown,
  { mask }: Secrets,
): { error: string; summary: string; details: ErrorDetails } {
  const { message, summary, details } = restated(thrown, "");
  const masked = Object.entries(details).map(([label, text]) => [label, text && mask(text)]);
  return { error: mask(message), summary: mask(summary), details: Object.fromEntries(masked) };
}
