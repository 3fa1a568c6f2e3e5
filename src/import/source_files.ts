import { lstatSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { decode, isDataFile, PLAN_LIMIT } from "../plan/files.ts";
import { ifExists, listIfExists } from "../system/files.ts";
import { OpsError } from "../text/errors.ts";
import { withLineFeeds, withPlainSpaces } from "../text/lines.ts";
import { plainText } from "../text/plain.ts";
import type { SourceFile } from "./source_plan.ts";

export type SourceOpener = (path: string) => SourceFile;

const NOT_SEARCHED = /^(node_modules|vendor|archive|templates?|\.(?!kiro$).*)$/;
const DEPTH = 5;

/** A source's text with line feeds, plain spaces, and no BOM, trailing space or escape sequence, or `undefined` when there is no such file. */
export function readSource(path: string): string | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) return undefined;
  if (stats.size > PLAN_LIMIT) throw new OpsError(`${path} is over the limit of ${PLAN_LIMIT / 2 ** 20} MB`);
  const text = decode(readFileSync(path));
  if (typeof text !== "string") throw new OpsError(`${path}: ${text.message}`, { fix: text.fix });
  // JSON may hold Unicode's line separators raw, inside a string.
  const separator = /\.jsonl?$/i.test(path) ? " " : "\n";
  const lines = withLineFeeds(text.replace(/^\ufeff/, "")).replace(/[\u2028\u2029]/g, separator).split("\n");
  return plainText(withPlainSpaces(lines.map((line) => line.trimEnd()).join("\n")).replaceAll("\u202f", " "));
}

/** A file that nobody named. A link isn't followed, since it could copy any of the person's files into a prompt. */
export function readCompanion(path: string): string | undefined {
  return ifExists(() => lstatSync(path))?.isFile() ? readSource(path) : undefined;
}

/** The Markdown files in a folder itself, by name. */
export function markdownIn(folder: string): string[] {
  return listIfExists(folder).filter(isDataFile).sort().map((name) => join(folder, name));
}

/** The `tasks.md` files in and below a folder, where spec-kit, Kiro and OpenSpec keep their lists. */
export function taskListsIn(folder: string, depth = DEPTH): string[] {
  return readdirSync(folder, { withFileTypes: true }).sort((a, b) => a.name < b.name ? -1 : 1).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (!entry.isDirectory()) return entry.name.toLowerCase() === "tasks.md" ? [path] : [];
    return depth > 0 && !NOT_SEARCHED.test(entry.name) ? taskListsIn(path, depth - 1) : [];
  });
}

/** Such as one for each sprint or phase. */
export function subfoldersOf(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isDirectory() && !NOT_SEARCHED.test(entry.name)).map(({ name }) => join(folder, name));
}
