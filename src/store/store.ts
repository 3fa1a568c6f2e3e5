import type { RefUpdate } from "../git/remote.ts";
import type { Draft } from "../plan/draft.ts";
import type { Files } from "../plan/files.ts";

/** A pure function from old files to new. A store may run it again on newer files, so it must do nothing else. */
export type Change<T> = (draft: Draft) => T;

export interface ChangeOptions<T> {
  /** What the change is, for the commit of a shared store: `claim orders 1.2`. */
  summary: string;
  /** It only adds text that the person has just typed, so a file that lacks that text later was edited, and isn't old. */
  isTyped?: boolean;
  /** Runs under the store's lock, once the change has its result and before that is saved. */
  beforeSaving?(result: T): Promise<void>;
  /** Refs that a shared store pushes together with the change, all or none. */
  alsoPush?: readonly RefUpdate[];
  /** Give the same list when a change is tried again: it holds the pushes that may have arrived though git didn't say so. */
  unanswered?: Unanswered<T>[];
}

export interface Unanswered<T> {
  commit: string;
  result: T;
  draft: Draft;
  finish(): Promise<{ result: T; draft: Draft }>;
}

export interface Reading {
  files: Files;
  /** Anything that makes `files` less than current, such as an unreachable remote. */
  warnings: string[];
  /** Why the remote couldn't be asked. */
  failure?: unknown;
}

/** The one way to read and change plans and gates. */
export interface Store {
  isShared: boolean;
  /** The shared store itself, which a copy with a `read` of its own still leads to. */
  shared?: unknown;
  /** Whether it pushes to the project's own remote, so that `alsoPush` can carry code. */
  carriesCode: boolean;
  /** A shared store fetches first, unless its last fetch is younger than `maxAgeMs`; `waits: false` doesn't await it. */
  read(options?: { maxAgeMs?: number; waits?: boolean }): Promise<Reading>;
  change<T>(change: Change<T>, options: ChangeOptions<T>): Promise<{ result: T; draft: Draft }>;
}

/** Thrown by a change whose `alsoPush` or `beforeSaving` found that another writer had moved its ref. */
export class RefMoved extends Error {}

/** How old a shared store's last fetch may be while a run only looks for news. */
export const REMOTE_POLL_MS = 15_000;
