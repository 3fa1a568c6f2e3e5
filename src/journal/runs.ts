import * as z from "zod/mini";
import { isAlive } from "../system/process_identity.ts";
import { landingSchema } from "./landings.ts";
import { type Records, records, type StateHome } from "./records.ts";

const runSchema = z.lazy(() =>
  z.object({ id: z.string(), process: z.string(), lines: z.array(z.string()), started: z.string() })
);

/** A run, from its start until it ends or is recovered. */
export type RunRecord = z.infer<typeof runSchema>;

export const claimSchema = z.lazy(() =>
  z.object({
    token: z.string(),
    run: z.string(),
    process: z.string(),
    line: z.string(),
    hito: z.string(),
    id: z.string(),
    text: z.string(),
    /** Names the subtask's attempts and kept work. */
    taskKey: z.string(),
    started: z.string(),
    /** The patterns of its `(allow: ...)`. */
    allow: z.optional(z.array(z.string())),
    /** Names the last request to start afresh. Kept work counts only if it came after that. */
    fresh: z.optional(z.string()),
    /** Where an agent may have written, and the commit that it started from. */
    workspace: z.optional(z.pipe(
      z.object({ folder: z.string(), tree: z.optional(z.string()), parent: z.string() }),
      // Format 1 had every worktree's files in `tree`.
      z.transform(({ folder, tree = `${folder}/tree`, parent }) => ({ folder, tree, parent })),
    )),
    /** Set just before the line is moved. */
    landing: z.optional(landingSchema),
  })
);

/** A runner's claim. It is written before the plan says `[>]`, and removed after the plan says what became of it. */
export type ClaimRecord = z.infer<typeof claimSchema>;

export function runRecords(home: StateHome): Records<RunRecord> {
  return records(home, "runs", runSchema);
}

export function claimRecords(home: StateHome): Records<ClaimRecord> {
  return records(home, "claims", claimSchema, { isReadOften: true });
}

/** Claims that the plan no longer showed when they ended. `git stash pop` may yet bring one back. */
export function lostClaimRecords(home: StateHome): Records<ClaimRecord> {
  return records(home, "lost-claims", claimSchema);
}

export function liveRuns(home: StateHome): RunRecord[] {
  const runs = runRecords(home);
  return runs.all().filter((run) => isAlive(run.process, runs.path(run.id)));
}

/** The claims on this machine, by whether their run still goes on. */
export function journaledClaims(home: StateHome): { live: ClaimRecord[]; dead: ClaimRecord[] } {
  // Claims are read first: a run is recorded before any of its claims.
  const claims = claimRecords(home).all();
  const running = new Set(claims.length > 0 ? liveRuns(home).map((run) => run.id) : []);
  return { live: claims.filter(({ run }) => running.has(run)), dead: claims.filter(({ run }) => !running.has(run)) };
}
