import { isCancelled, isClosed, type Milestone, type MilestoneHead } from "./milestone.ts";

/** By `order` with absent last, then `created`, then slug. */
export function compareMilestones(a: MilestoneHead, b: MilestoneHead): number {
  return compare(a.order ?? Infinity, b.order ?? Infinity) || compare(a.created || "~", b.created || "~") ||
    compare(a.slug, b.slug);
}

/** The milestone that a line works on, given the line's milestones in order. */
export function currentMilestone(milestones: Iterable<Milestone>): Milestone | undefined {
  for (const milestone of milestones) if (!isClosed(milestone) && !isCancelled(milestone)) return milestone;
  return undefined;
}

function compare<T extends number | string>(a: T, b: T): number {
  return a < b ? -1 : a > b ? 1 : 0;
}
