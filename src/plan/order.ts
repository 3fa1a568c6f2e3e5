import { isCancelled, isClosed, type Milestone } from "./milestone.ts";

/** By `order` with absent last, then `created`, then slug. */
export function compareMilestones(a: Milestone, b: Milestone): number {
  return compare(a.order ?? Infinity, b.order ?? Infinity) || compare(a.created || "~", b.created || "~") ||
    compare(a.slug, b.slug);
}

/** The milestone that a line works on, given the line's milestones in order. */
export function currentMilestone(milestones: readonly Milestone[]): Milestone | undefined {
  return milestones.find((milestone) => !isClosed(milestone) && !isCancelled(milestone));
}

function compare<T extends number | string>(a: T, b: T): number {
  return a < b ? -1 : a > b ? 1 : 0;
}
