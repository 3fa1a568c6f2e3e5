import * as z from "zod/mini";
import { records } from "../../journal/records.ts";
import { digest } from "../../system/digest.ts";
import type { SharedBranch } from "./shared_branch.ts";

/** Forgetting one only costs a question. */
const BASES_REMEMBERED = 20;

/**
 * The oldest copy of a file that an editor here may hold: the version at `commit`, or the `text` that a person saved and
 * that was published as that. Whatever they had before, they saved over it themselves.
 */
export interface Since {
  commit: string;
  text?: string;
}

/** A local file when it was last synced. Whatever differs from `base` is a hand edit that isn't published yet. */
export interface Synced {
  base: string;
  /** That time, in epoch milliseconds, and the checkout's HEAD then. */
  at: number;
  head?: string;
  since?: Since;
  /** Marks of the last bases that the file had, this one included. */
  had?: string[];
  /** Present while the file is being rewritten: if it still holds `local`, the rewrite never happened. */
  interrupted?: { local: string; synced?: Synced };
}

export type SyncedFiles = Record<string, Synced>;

const syncedSchema: z.ZodMiniType<Synced> = z.object({
  base: z.string(),
  at: z.number(),
  head: z.optional(z.string()),
  since: z.optional(z.object({ commit: z.string(), text: z.optional(z.string()) })),
  had: z.optional(z.array(z.string())),
  interrupted: z.optional(z.object({ local: z.string(), synced: z.optional(z.lazy(() => syncedSchema)) })),
});
const filesSchema = z.record(z.string(), syncedSchema);

export function readSynced({ location }: SharedBranch): SyncedFiles {
  return records(location, "shared", filesSchema).read("synced") ?? {};
}

export function writeSynced({ location }: SharedBranch, synced: SyncedFiles): void {
  records(location, "shared", filesSchema).write("synced", synced);
}

export function markOf(base: string): string {
  return digest(base).slice(0, 12);
}

/** The `had` of a file whose base becomes `base`. */
export function hadWith(synced: Synced | undefined, base: string): string[] {
  const earlier = synced ? synced.had ?? [markOf(synced.base)] : [];
  return [...new Set([markOf(base), ...earlier])].slice(0, BASES_REMEMBERED);
}

export function syncedAs(synced: Synced | undefined, local: string | undefined): Synced | undefined {
  return synced?.interrupted && synced.interrupted.local === local ? synced.interrupted.synced : synced;
}
