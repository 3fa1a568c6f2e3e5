import { join } from "node:path";
import type { Location } from "../store/locate.ts";
import { listIfExists, readIfExists, removeIfExists, writeByRename } from "../system/files.ts";

/** The journal is folders of JSON files, one a record, under git's common directory. */
export interface Records<T> {
  path(name: string): string;
  read(name: string): T | undefined;
  all(): T[];
  write(name: string, record: T): void;
  remove(name: string): void;
}

export function journalFolder(location: Location, kind: string): string {
  return join(location.stateFolder, "journal", kind);
}

export function records<T>(location: Location, kind: string): Records<T> {
  const folder = journalFolder(location, kind);
  const path = (name: string): string => join(folder, `${name}.json`);
  const read = (name: string): T | undefined => parseRecord<T>(readIfExists(path(name)) ?? "");
  return {
    path,
    read,
    all: () => listIfExists(folder).flatMap((name) => name.endsWith(".json") ? read(name.slice(0, -5)) ?? [] : []),
    write: (name, record) => writeByRename(path(name), JSON.stringify(record)),
    remove: (name) => removeIfExists(path(name)),
  };
}

/** A power cut can leave a record empty or cut short, and then it says nothing. */
export function parseRecord<T>(text: string): T | undefined {
  try {
    return text ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}
