import { join } from "node:path";
import type * as z from "zod/mini";
import { listIfExists, parseJson, readIfExists, removeIfExists, writeByRename } from "../system/files.ts";

/** Whatever knows where a project's locks, journal and logs are. */
export interface StateHome {
  stateFolder: string;
}

/** The journal is folders of JSON files, one a record. One that doesn't fit its schema says nothing. */
export interface Records<T> {
  path(name: string): string;
  read(name: string): T | undefined;
  /** Of those that can't be read too. */
  names(): string[];
  all(): T[];
  write(name: string, record: T): void;
  remove(name: string): void;
}

/** One record in its owner's hands. Every change reaches the journal. */
export interface Tracked<T> {
  readonly current: Readonly<T>;
  update(changes: Partial<T>): void;
}

export function journalFolder({ stateFolder }: StateHome, kind: string): string {
  return join(stateFolder, "journal", kind);
}

/** Give a schema as `z.lazy`: most commands read no record, and shouldn't pay for building it. */
export function records<T>(
  home: StateHome,
  kind: string,
  schema: z.ZodMiniType<T>,
): Records<T> {
  const folder = journalFolder(home, kind);
  const path = (name: string): string => join(folder, `${name}.json`);
  const read = (name: string): T | undefined => parseRecord(readIfExists(path(name)), schema);
  const names = (): string[] =>
    listIfExists(folder).flatMap((name) => name.endsWith(".json") ? [name.slice(0, -5)] : []);
  return {
    path,
    read,
    names,
    all: () => names().flatMap((name) => read(name) ?? []),
    write: (name, record) => writeByRename(path(name), JSON.stringify(record)),
    remove: (name) => removeIfExists(path(name)),
  };
}

export function track<T>(kind: Records<T>, name: string, current: T): Tracked<T> {
  return {
    get current() {
      return current;
    },
    update: (changes) => kind.write(name, current = { ...current, ...changes }),
  };
}

export function parseRecord<T>(text: string | undefined, schema: z.ZodMiniType<T>): T | undefined {
  const value = parseJson(text);
  return value === undefined ? undefined : schema.safeParse(value).data;
}
