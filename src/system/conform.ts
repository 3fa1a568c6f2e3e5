import { Buffer } from "node:buffer";
import { lstatSync, mkdirSync, readdirSync, readFileSync, type Stats, writeFileSync } from "node:fs";
import { join } from "node:path";
import { removeTree } from "./files.ts";

/** A file's content, a folder's entries, nothing, or `SPARED` for whatever is there. */
export type Contents = string | Buffer | { [name: string]: Contents } | undefined | typeof SPARED;
export const SPARED = Symbol();

/**
 * Makes `path` hold exactly `contents`, whatever a build left there, and follows no link. What is right already stays,
 * since freeing a disk's blocks takes longer than reading them.
 */
export function conform(path: string, contents: Contents): void {
  if (contents === SPARED) return;
  if (contents === undefined) return removeTree(path);
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (typeof contents === "string" || Buffer.isBuffer(contents)) {
    const bytes = typeof contents === "string" ? Buffer.from(contents) : contents;
    const mayStay = stats?.isFile() && stats.nlink === 1 && stats.size === bytes.length && hasRights(stats, 0o600);
    if (mayStay && readFileSync(path).equals(bytes)) return;
    if (stats) removeTree(path);
    return writeFileSync(path, bytes, { flag: "wx" });
  }
  if (!stats?.isDirectory() || !hasRights(stats, 0o700)) {
    removeTree(path);
    mkdirSync(path, { recursive: true });
  }
  for (const name of readdirSync(path)) if (!Object.hasOwn(contents, name)) removeTree(join(path, name));
  for (const [name, entry] of Object.entries(contents)) conform(join(path, name), entry);
}

function hasRights({ mode }: Stats, rights: number): boolean {
  return (mode & rights) === rights;
}
