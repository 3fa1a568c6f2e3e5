import { appendFileSync, statSync } from "node:fs";
import { join } from "node:path";
import type * as z from "zod/mini";
import { listIfExists, parseJson, readIfExists, removeIfExists, writeByRename } from "../system/files.ts";

const LONGEST_FILE = 16_000;
const REMEMBERED = 100;
/** A run looks at its queue and its claims far more often than they change. */
const lastRead = new Map<string, { text: string; record: unknown }>();

/** Whatever knows where a project's locks, journal and logs are. */
export interface StateHome {
  stateFolder: string;
}

/** The journal is folders of JSON files, one a record, whose last whole line counts. One that doesn't fit its schema says nothing. */
export interface Records<T> {
  path(name: string): string;
  read(name: string): T | undefined;
  /** Of those that can't be read too. */
  names(): string[];
  all(): T[];
  write(name: string, record: T): void;
  /** For a record that changes often, and has one writer at a time. Replacing a file would wait for the disk. */
  amend(name: string, record: T): void;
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

/**
 * Give a schema as `z.lazy`: most commands read no record, and shouldn't pay for building it. Readers of a kind that
 * `isReadOften` share one object, so none may change it.
 */
export function records<T>(
  home: StateHome,
  kind: string,
  schema: z.ZodMiniType<T>,
  { isReadOften = false } = {},
): Records<T> {
  const folder = journalFolder(home, kind);
  const path = (name: string): string => join(folder, `${name}.json`);
  // A full disk leaves one half-written line after another.
  const parse = (text: string): T | undefined => {
    for (const state of text.split("\n").reverse()) {
      const record = parseRecord(state, schema);
      if (record !== undefined) return record;
    }
    return undefined;
  };
  const read = (name: string): T | undefined => {
    const [file, text = ""] = [path(name), readIfExists(path(name))];
    if (!isReadOften) return parse(text);
    if (lastRead.size > REMEMBERED) lastRead.clear();
    if (lastRead.get(file)?.text !== text) lastRead.set(file, { text, record: parse(text) });
    return lastRead.get(file)?.record as T | undefined;
  };
  const write = (name: string, record: T): void => writeByRename(path(name), JSON.stringify(record));
  const names = (): string[] =>
    listIfExists(folder).flatMap((name) => name.endsWith(".json") ? [name.slice(0, -5)] : []);
  return {
    path,
    read,
    names,
    all: () => names().flatMap((name) => read(name) ?? []),
    write,
    amend(name, record) {
      const size = statSync(path(name), { throwIfNoEntry: false })?.size ?? Infinity;
      if (size > LONGEST_FILE) write(name, record);
      else appendFileSync(path(name), `\n${JSON.stringify(record)}`);
    },
    remove: (name) => removeIfExists(path(name)),
  };
}

export function track<T>(kind: Records<T>, name: string, current: T): Tracked<T> {
  return {
    get current() {
      return current;
    },
    update: (changes) => kind.amend(name, current = { ...current, ...changes }),
  };
}

export function parseRecord<T>(text: string | undefined, schema: z.ZodMiniType<T>): T | undefined {
  const value = parseJson(text);
  return value === undefined ? undefined : schema.safeParse(value).data;
}
