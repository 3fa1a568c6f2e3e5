// When a milestone was made: `created` gives the day, and `sequence` its place among that day's.
import { localMinute } from "../text/format.ts";
import { textField } from "../text/front_matter.ts";
import type { MilestoneHead } from "./milestone.ts";

/** The furthest that another time zone's clock can be ahead of this one's. */
const ZONES_MS = 26 * 3_600_000;

/** Absent sorts last. */
export function dayOf({ created }: MilestoneHead): string {
  return created.slice(0, 10) || "~";
}

export function sequenceOf({ frontMatter }: MilestoneHead): number {
  return Number(textField(frontMatter, "sequence")) || 1;
}

/** The fields that put a new milestone after those made so far, a teammate's in a later time zone too. */
export function nextCreation(others: readonly MilestoneHead[], now: Date): { created: string; sequence?: string } {
  const [today = "", latest = ""] = [0, ZONES_MS].map((ahead) => localMinute(new Date(+now + ahead)).slice(0, 10));
  const created = others.map(dayOf).filter((day) => /^\d{4}-\d\d-\d\d$/.test(day) && day <= latest)
    .reduce((a, b) => a > b ? a : b, today);
  const last = others.filter((other) => dayOf(other) === created).reduce(
    (most, other) => Math.max(most, sequenceOf(other)),
    0,
  );
  return { created, ...last > 0 && { sequence: String(last + 1) } };
}
