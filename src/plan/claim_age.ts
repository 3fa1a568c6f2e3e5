import type { Claim } from "./details.ts";

export const STALE_HOURS = 24;

/** When a claim was taken, in epoch milliseconds. Without a commit to tell, its text is read on this machine's clock. */
export function claimedAt(claim: Claim): number {
  return claim.committedAt ?? Date.parse(claim.time.replace(" ", "T"));
}

/** The whole hours since a claim was taken, or null when its lock has no time. */
export function hoursHeld(claim: Claim, now: Date): number | null {
  const age = now.getTime() - claimedAt(claim);
  return Number.isNaN(age) ? null : Math.max(0, Math.floor(age / 3_600_000));
}
