import * as z from "zod/mini";
import type { Git } from "../../git/git.ts";
import { MILESTONES } from "../../plan/files.ts";
import { digest } from "../../system/digest.ts";
import { RemoteState } from "./remote_state.ts";
import type { SharedBranch } from "./shared_branch.ts";

export const LEASE_DIGITS = 10;

/** `renewed` is by the holder's clock, which decides only whether a run waits to see the lease lapse. */
const leaseSchema = z.object({ by: z.string(), termMs: z.number(), serial: z.number(), renewed: z.number() });
type Lease = z.infer<typeof leaseSchema>;

/** Each working runner's lease, by its id. */
export type HeldLeases = Record<string, Lease>;

/** A runner's token starts with its lease, so a claim needs nothing more in the plan. */
export function leaseOf(token: string): string {
  return token.slice(0, LEASE_DIGITS);
}

/** Ends the names of a plan's refs where one repository may hold several plans, as a central one does. */
export function planSuffix(branch: SharedBranch): string {
  const folder = branch.pathOf(MILESTONES);
  return folder === MILESTONES ? "" : `-${digest(folder).slice(0, 8)}`;
}

export function leaseState(branch: SharedBranch, git: Git = branch.git): RemoteState<HeldLeases> {
  return new RemoteState<HeldLeases>({ git, repository: branch.repository }, `leases${planSuffix(branch)}`, {
    schema: z.record(z.string(), leaseSchema),
    empty: {},
    isEmpty: (held) => Object.keys(held).length === 0,
  });
}

/** Whether it has missed two renewals, by its age, or else by its date. */
export function isOverdue({ termMs, renewed }: Lease, ageMs: number = Math.abs(Date.now() - renewed)): boolean {
  return ageMs > termMs / 2;
}
