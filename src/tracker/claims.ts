import { type Claim, details, hoursHeld, STALE_HOURS } from "../plan/details.ts";
import type { Milestone, Subtask } from "../plan/milestone.ts";
import type { Caller } from "../project/caller.ts";
import { projectOf } from "../project/project.ts";
import { oneLine, shellWord } from "../text/plain.ts";
import { openMilestone } from "./open_milestone.ts";

/** The lock on a `[>]` subtask. */
export interface HeldClaim {
  /** The subtask's `X.Y`. */
  id: string;
  /** The holder as the lock spells it, which for a runner includes its token. */
  handle: string;
  /** `YYYY-MM-DD HH:MM` on the holder's clock. */
  time: string;
  /** Whole hours since it was taken; null when the lock has no time. */
  hours: number | null;
  /** Whether a run holds it, and not a person. */
  isRunner: boolean;
}

/** Who holds each `[>]` subtask of a milestone. */
export async function listClaims(caller: Caller, name: string): Promise<HeldClaim[]> {
  const project = await projectOf(caller);
  return claimsOf((await openMilestone(project, name)).milestone, new Date());
}

/** The claims of a milestone that have been held for at least `hours`, by default 24. */
export async function staleClaims(caller: Caller, name: string, hours = STALE_HOURS): Promise<HeldClaim[]> {
  return (await listClaims(caller, name)).filter((claim) => claim.hours !== null && claim.hours >= hours);
}

export function claimsOf(milestone: Milestone, now: Date): HeldClaim[] {
  return milestone.subtasks.filter(({ state }) => state === ">").flatMap((subtask) => heldClaim(subtask, now) ?? []);
}

export function heldClaim(subtask: Subtask, now: Date): HeldClaim | undefined {
  const claim = subtask.state === ">" ? details(subtask).claim : undefined;
  if (!claim) return undefined;
  const hours = hoursHeld(claim, now);
  return { id: subtask.id, handle: holderOf(claim), time: claim.time, hours, isRunner: claim.token !== undefined };
}

export function holderOf({ handle, token }: Claim): string {
  return token ? `${handle} via ops ${token}` : handle;
}

/** A runner's claim is the runner's, even when the same person started it. */
export function isOwnClaim(subtask: Subtask, handle: string | undefined): boolean {
  const claim = subtask.state === ">" ? details(subtask).claim : undefined;
  return claim !== undefined && claim.token === undefined && claim.handle === handle;
}

/** Whether a subtask is locked by a runner or by another person. */
export function isAnothers(subtask: Subtask, handle: string | undefined): boolean {
  return subtask.state === ">" && details(subtask).claim !== undefined && !isOwnClaim(subtask, handle);
}

/** What to say of another's claim that has been held too long, and the command that frees it. */
export function staleAdvice(subtask: Subtask): { text: string; command: string } | undefined {
  const claim = heldClaim(subtask, new Date());
  if (!claim || (claim.hours ?? 0) < STALE_HOURS) return undefined;
  return {
    text: `${subtask.id} is stale: ${oneLine(claim.handle)} has held it for ${claim.hours} h`,
    command: `ops milestone release ${shellWord(subtask.hito)} ${subtask.id} --force`,
  };
}
