import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { decode, isDataFile, PLAN_LIMIT } from "../plan/files.ts";
import { listIfExists } from "../system/files.ts";
import { OpsError } from "../text/errors.ts";
import { plainText } from "../text/plain.ts";

const NOT_SEARCHED = /^(node_modules|vendor|archive|templates?|\.(?!kiro$).*)$/;
const DEPTH = 5;

/** A source's text with line feeds, and no BOM or escape sequence, or `undefined` when there is no such file. */
export function readSource(path: string): string | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) return undefined;
  if (stats.size > PLAN_LIMIT) throw new OpsError(`${path} is over the limit of ${PLAN_LIMIT / 2 ** 20} MB`);
  const text = decode(readFileSync(path));
  if (typeof text !== "string") throw new OpsError(`${path}: ${text.message}`, { fix: text.fix });
  return plainText(text.replace(/^\ufeff/, "").replace(/\r\n?|[\u2028\u2029]/g, "\n"));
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
