import { Buffer } from "node:buffer";
import { closeSync, constants, fstatSync, openSync, readFileSync, readSync } from "node:fs";
import {
  CHECKPOINTS,
  decode,
  type Files,
  MILESTONES,
  PLANNING,
  sizeLimit,
  tooLarge,
  type Unreadable,
} from "../plan/files.ts";
import { fileStamp, listFolder } from "../system/files.ts";
import { errorCode, errorMessage } from "../text/errors.ts";
import type { Location } from "./locate.ts";

/** Files read from the disk, each once. */
export interface DiskFiles extends Files {
  /** Whether every file that was read still has the text that it had. */
  isCurrent(paths?: Iterable<string>): boolean;
}

/** Where a path of the store is on the disk. */
export function diskPath(location: Location, path: string): string {
  if (path.startsWith("/")) return path;
  if (!location.centralStore) return `${location.root}/${path}`;
  return location.centralStore + (path.startsWith(MILESTONES) ? path.slice(MILESTONES.length) : `/${path}`);
}

export function diskFiles(location: Location): DiskFiles {
  const texts = new Map<string, string | Unreadable | undefined>();
  const listings = new Map<string, string[] | undefined>();
  const readNow = (path: string) => readText(diskPath(location, path), path);
  return {
    gateFolders: [{ checkpoints: CHECKPOINTS, planning: PLANNING }, ...location.otherGateFolders],
    list(folder) {
      if (!listings.has(folder)) listings.set(folder, listFolder(diskPath(location, folder))?.sort());
      return listings.get(folder);
    },
    read(path) {
      if (!texts.has(path)) texts.set(path, readNow(path));
      return texts.get(path);
    },
    stamp: (path) => texts.has(path) ? undefined : fileStamp(diskPath(location, path)),
    shown(path) {
      const absolute = diskPath(location, path);
      return absolute.startsWith(`${location.root}/`) ? absolute.slice(location.root.length + 1) : absolute;
    },
    isCurrent(paths = texts.keys()) {
      return [...paths].every((path) => typeof texts.get(path) === "object" || texts.get(path) === readNow(path));
    },
  };
}

/** Most files fit here, which saves asking for their size. */
const scratch = Buffer.allocUnsafeSlow(2 ** 17);

function readText(absolute: string, path: string): string | Unreadable | undefined {
  let descriptor: number | undefined;
  try {
    // Not blocking, or a named pipe would hang every command.
    descriptor = openSync(absolute, constants.O_RDONLY | constants.O_NONBLOCK);
    const length = readSync(descriptor, scratch, 0, scratch.length, 0);
    if (length < scratch.length) return decode(scratch.subarray(0, length));
    const stats = fstatSync(descriptor);
    return !stats.isFile() || stats.size > sizeLimit(path) ? tooLarge(path) : decode(readFileSync(descriptor));
  } catch (error) {
    if (errorCode(error) === "ENOENT" || errorCode(error) === "ENOTDIR") return undefined;
    return { message: `the file can't be read: ${errorMessage(error).split(",")[0]}`, fix: "make it a readable file" };
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
