import { type Fault, warningIn } from "../text/fault.ts";
import { groupBy } from "../text/group_by.ts";
import { readOutline } from "../text/outline.ts";
import { oneLine } from "../text/plain.ts";
import { details, endsInRoles } from "./details.ts";
import { findHours } from "./hours.ts";
import type { Milestone, Subtask } from "./milestone.ts";

const NESTED_NUMBER = /[\r\n][ \t]+[-*+] ?\[.?\] ?\**\d+\.\d/;

/** What a run can live with and a reader shouldn't have to. Without `roles`, any role will do. */
export function styleFaults(milestones: readonly Milestone[], roles: readonly string[] | undefined): Fault[] {
  const faults: Fault[] = [];
  const isListed = (role: string): boolean => Boolean(roles?.includes(role));
  for (const milestone of milestones) {
    const warn = (offset: number, message: string, fix: string): void => {
      faults.push(warningIn(milestone.file, { line: milestone.lineAt(offset), message, fix }));
    };
    const update = `ops milestone update ${milestone.slug}`;
    for (const { subtask, expected } of numberingGaps(milestone)) {
      warn(subtask.start, `a gap in the numbers: ${subtask.id} where ${expected} should be`, `renumber: ${update}`);
    }
    for (const subtask of milestone.subtasks) {
      const estimate = findHours(subtask.body);
      if (estimate) {
        const message = `${subtask.id} has hours on its line (${estimate.hours})`;
        warn(subtask.start, message, `move them to a note: ${update}`);
      }
      if (!roles || !subtask.body.includes("[") || endsInRoles(subtask, isListed)) continue;
      for (const role of details(subtask).roles.filter((role) => !isListed(role))) {
        const fix = `write one of ${roles.join(", ")}, or add it to \`roles\` in the settings`;
        warn(subtask.start, `${subtask.id} has an unknown role, ${oneLine(role, 60)}`, fix);
      }
    }
    for (const offset of nestedNumbers(milestone)) {
      const message = "this numbered checkbox is indented under a subtask, so it is a note and is never built alone";
      warn(offset, message, "move it to the margin to make it a subtask, or drop its number");
    }
  }
  return faults;
}

/** Each phase's subtasks, by position. */
export function byPhase(milestone: Milestone): Subtask[][] {
  const phases = [...groupBy(milestone.subtasks, ({ phase }) => phase).values()];
  // Nearly all are in order, and a sort has a high price of entry.

  return phases.map((subtasks) =>
    subtasks.every(isInPlace) ? subtasks : subtasks.sort((a, b) => a.position - b.position)
  );
}

/** Whether a subtask's number agrees with its place in its phase. */
export function isInPlace({ position }: Subtask, index: number): boolean {
  return position === index + 1;
}

function numberingGaps(milestone: Milestone): { subtask: Subtask; expected: string }[] {
  const gaps = [];
  for (const subtasks of byPhase(milestone)) {
    let previous = 0;
    for (const subtask of subtasks) {
      if (subtask.position > previous + 1) gaps.push({ subtask, expected: `${subtask.phase}.${previous + 1}` });
      previous = subtask.position;
    }
  }
  return gaps;
}

function nestedNumbers({ plain: text, subtasks, sections }: Milestone): number[] {
  const [first] = subtasks;
  if (!first) return [];
  const list = text.slice(0, Math.max(sections.subtasks?.end ?? 0, subtasks.at(-1)?.end ?? 0));
  if (!NESTED_NUMBER.test(list)) return [];
  const starts = new Set(subtasks.map(({ start }) => start));
  return readOutline(list, first.start).items
    .filter((item) => item.kind === "bullet" && item.box !== undefined && item.indent > 0 && !starts.has(item.start))
    .filter(({ start, end }) => NESTED_NUMBER.test(`\n${text.slice(start, end)}`)).map(({ start }) => start);
}
