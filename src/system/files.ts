import {
  appendFileSync,
  chmodSync,
  closeSync,
  fsync,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  unlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";
import { errorCode } from "../text/errors.ts";

/** Runs `action`, and gives `undefined` when the file that it needs doesn't exist. */
export function ifExists<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (errorCode(error) === "ENOENT" || errorCode(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

/** Runs `action`, and gives `undefined` if it fails in any way. Only for what can be done without. */
export function ifPossible<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

export function realPath(path: string): string | undefined {
  return ifPossible(() => realpathSync.native(path));
}

/** The real path, or the given one where there is none yet. */
export function resolvedPath(path: string): string {
  return realPath(path) ?? path;
}

export function isWithin(path: string, folder: string): boolean {
  return `${path}/`.startsWith(folder.endsWith("/") ? folder : `${folder}/`);
}

export function readIfExists(path: string): string | undefined {
  return ifExists(() => readFileSync(path, "utf8"));
}

/** Never a link, a pipe or a device that a build left under that name. */
export function readIfRegular(path: string): string | undefined {
  return ifPossible(() => lstatSync(path).isFile() ? readFileSync(path, "utf8") : undefined);
}

/**
 * Names the state of a file, since no program can write one and leave its change time as it was. A file that changed
 * within the last tick of its disk's clock has none, as a second change in that tick wouldn't show.
 */
export function fileStamp(path: string): string | undefined {
  const stats = ifPossible(() => statSync(path, { throwIfNoEntry: false }));
  if (!stats) return "absent";
  const tickMs = stats.ctimeMs % 1000 === 0 ? 2000 : 30;
  return Date.now() - stats.ctimeMs > tickMs
    ? `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`
    : undefined;
}

/** Asking first is quicker than the error that a missing folder throws, and most are missing. */
export function listFolder(folder: string): string[] | undefined {
  return ifExists(() => statSync(folder, { throwIfNoEntry: false }) && readdirSync(folder));
}

export function listIfExists(folder: string): string[] {
  return listFolder(folder) ?? [];
}

export function removeIfExists(path: string): void {
  ifExists(() => unlinkSync(path));
}

/** Runs `write`, creating the folder of `path` first if it turns out to be missing. */
export function inFolder<T>(path: string, write: () => T): T {
  try {
    return write();
  } catch (error) {
    if (errorCode(error) !== "ENOENT") throw error;
    mkdirSync(dirname(path), { recursive: true });
    return write();
  }
}

/** Replaces a file of ops's own in one step, so that a crash leaves the old text or the new. */
export function writeByRename(path: string, text: string, options: { mode?: number } = {}): void {
  const temporary = `${path}.${process.pid}.tmp`;
  inFolder(path, () => writeFileSync(temporary, text, options));
  renameSync(temporary, path);
}

/** For a file that may be missing for a moment. It is quicker: ext4 flushes a file that replaces or truncates another. */
export function writeAnew(path: string, text: string): void {
  removeIfExists(path);
  writeByRename(path, text);
}

/** Waits until the disk has a file, while other jobs go on. */
export async function flushFile(path: string): Promise<void> {
  const descriptor = openSync(path, "r+");
  await new Promise<void>((resolve, reject) => fsync(descriptor, (error) => error ? reject(error) : resolve()))
    .finally(() => closeSync(descriptor));
}

/** The value of a JSON text, or `undefined` when it has none, as after a power cut. */
export function parseJson(text: string | undefined): unknown {
  return text ? ifPossible(() => JSON.parse(text)) : undefined;
}

/** A log that can't be written must not cost the work that it describes. */
export function appendToLog(file: string, text: string): void {
  ifPossible(() => inFolder(file, () => appendFileSync(file, text, { mode: 0o600 })));
}

/** Gives the owner back the rights that a build took from folders and files, such as a read-only module cache. */
export function openUp(path: string): void {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  const rights = stats?.isDirectory() ? 0o700 : stats?.isFile() ? 0o400 : 0;
  if (stats && (stats.mode & rights) !== rights) chmodSync(path, stats.mode | rights);
  if (stats?.isDirectory()) { for (const name of readdirSync(path)) openUp(`${path}/${name}`); }
}

/** Removes a folder that a build has written to, whatever modes it left there. */
export function removeTree(path: string): void {
  try {
    rmSync(path, { recursive: true, force: true });
  } catch {
    openUp(path);
    rmSync(path, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** Makes a file's time now, and an empty file if there is none. */
export function touch(path: string): void {
  inFolder(path, () => writeFileSync(path, "", { flag: "a" }));
  utimesSync(path, new Date(), new Date());
}

/** Adds whole lines to a file that holds `text`, whose last line may have no end. */
export function appendLines(path: string, text: string, lines: readonly string[]): void {
  appendFileSync(path, `${text === "" || text.endsWith("\n") ? "" : "\n"}${lines.join("\n")}\n`);
}
