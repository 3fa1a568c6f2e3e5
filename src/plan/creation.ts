// When a milestone was made: `created` gives the day, and `sequence` its place among that day's.
import { localMinute } from "../text/format.ts";
import type { MilestoneHead } from "./milestone.ts";

/** The furthest that another time zone's clock can be ahead of this one's. */
const ZONES_MS = 26 * 3_600_000;

type Made = Pick<MilestoneHead, "created" | "sequence">;

/** Absent sorts last. */
export function dayOf({ created }: Made): string {
  return created.slice(0, 10) || "~";
}

/** The fields that put a new milestone after those made so far, a teammate's in a later time zone too. */
export function nextCreation(others: readonly Made[], now: Date): { created: string; sequence?: string } {
  const [today = "", latest = ""] = [0, ZONES_MS].map((ahead) => localMinute(new Date(+now + ahead)).slice(0, 10));
  const created = others.map(dayOf).filter((day) => /^\d{4}-\d\d-\d\d$/.test(day) && day <= latest)
    .reduce((a, b) => a > b ? a : b, today);
  const last = others.filter((other) => dayOf(other) === created).reduce(
    (most, other) => Math.max(most, other.sequence),
    0,
  );
  return { created, ...last > 0 && { sequence: String(last + 1) } };
}
