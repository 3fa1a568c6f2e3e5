import { describeTaken, type LineReport } from "../../../src/line/line_report.ts";
import type { Waiting } from "../../../src/review/waiting.ts";
import type { Context } from "../../../src/status/context.ts";

/** Long lists are cut: agents read this on every turn, and `--json` has it all. */
const ROWS_SHOWN = 5;

export const WAITING_LABELS: Record<Waiting["kind"], string> = {
  stop: "STOP",
  gate: "GATE",
  review: "REVIEW",
  "human-action": "ANSWER",
  approval: "APPROVE",
  manual: "MANUAL",
};

export function row(label: string, text: string): string {
  return `${label.padEnd(8)} ${text}`;
}

/** Every blocker of a line, each with its way out. */
export function blockerRows(report: LineReport): string[] {
  const halts = report.halts.flatMap(({ file, why, wayOut }) => [
    row("BLOCKED", `awaiting-review — ${file}: ${why}`),
    row("", `to go on: ${wayOut}`),
  ]);
  const actions = report.humanActions.flatMap(({ task, why, wayOut }) => [
    report.blocked ? row("BLOCKED", `blocked-on-human — ${task}: ${why}`) : row("HUMAN", `${task}: ${why}`),
    row("", `to go on: ${wayOut}`),
  ]);
  return [...halts, ...actions];
}

/** The open subtasks that can't be started, and why. */
export function pendingRows(report: LineReport): string[] {
  // Waiting for what is simply next says nothing, unless nothing is ready.
  const waits = report.waiting.filter(({ isOpen }) => !report.task || !isOpen);
  return [
    ...report.taken.map((taken) => row("TAKEN", describeTaken(taken))),
    ...cut("WAIT", waits, ({ id, on, why }) => `${id} waits for ${on}: ${why}`),
    ...cut("MANUAL", report.manual, ({ id, title }) => `${id} ${title}`),
  ];
}

export function runRow({ pid, lines, building }: Context["runs"][number]): string {
  const work = building.length > 0 ? `building ${building.join(", ")}` : "between subtasks";
  return row("RUN", `pid ${pid} on ${lines.join(", ")}: ${work}`);
}

export function cut<T>(
  label: string,
  items: readonly T[],
  describe: (item: T) => string,
  shown = ROWS_SHOWN,
): string[] {
  const more = items.length > shown ? [row(label, `and ${items.length - shown} more`)] : [];
  return [...items.slice(0, shown).map((item) => row(label, describe(item))), ...more];
}
