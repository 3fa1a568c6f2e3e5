import type { Environment } from "../system/child.ts";
import { type ErrorDetails, restated } from "../text/errors.ts";

const SECRET_NAME =
  /(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASS|PAT|CREDENTIALS?|AUTHTOKEN|WEBHOOK)S?(_|$)|PGPASSWORD/i;
/** Anything shorter is too likely to be an ordinary word. */
const SHORTEST = 8;
/** Tokens that their issuers made recognisable, wherever the agent got them. */
const KNOWN_SHAPES = String
  .raw`\b(?:sk-(?:ant|proj)-[\w-]{20,}|gh[pousr]_\w{30,}|github_pat_\w{30,}|xox[abprs]-[\w-]{20,})`;

const SECRET_FILE = /(^|\/)(\.env(\.[\w.-]+)?|id_(rsa|dsa|ecdsa|ed25519)|[^/]+\.(p12|pfx))$/i;
const TEMPLATE = /\.(example|sample|template|dist|defaults?|schema)(\.|$)|\.[jt]s$/i;

/** The secrets in the environment that agents inherit. */
export interface Secrets {
  /** The variables that hold one. */
  names: string[];
  values: string[];
  mask(text: string): string;
}

export function findSecrets(env: Environment): Secrets {
  const found = Object.entries(env).map(([name, value = ""]) => ({ name, values: secretParts(name, value) }))
    .filter(({ values }) => values.length > 0);
  const values = found.flatMap(({ values }) => values);
  // Agents print JSON, where a secret may be escaped. The longest comes first, in case one holds another.
  const spellings = [...new Set(values.flatMap((value) => [value, JSON.stringify(value).slice(1, -1)]))]
    .sort((a, b) => b.length - a.length).map((value) => value.replace(/[^\w]/g, "\\$&"));
  const pattern = new RegExp([...spellings, KNOWN_SHAPES].join("|"), "g");
  return { names: found.map(({ name }) => name).sort(), values, mask: (text) => text.replace(pattern, "***") };
}

function secretParts(name: string, value: string): string[] {
  const isSetting = /^GIT_CONFIG_KEY_|_(FILE|PATH|DIR)$/.test(name) || /^\/[\w.-]+\/[\w./-]*\.\w+$/.test(value);
  const parts = SECRET_NAME.test(name) && !isSetting
    ? value.split("\n")
    : [/:\/\/[^/:@\s]*:([^/@\s]+)@/.exec(value)?.[1] ?? ""];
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
