import type { LineReport } from "../../../src/line/line_report.ts";
import { shellWord } from "../../../src/text/plain.ts";

/** Long lists are cut: agents read this on every turn, and `--json` has it all. */
const ROWS_SHOWN = 5;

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
  const taken = report.taken.map(({ id, hito, by, since, recoverable, isStale }) => {
    const stale = isStale &&
      `stale; to free it: ops milestone release ${shellWord(hito)} ${id.slice(hito.length + 1)} --force`;
    const remark = recoverable ? "recoverable: its runner died, and the next run resumes it" : stale;
    return `${id} by ${by}${since && ` since ${since}`}${remark ? ` — ${remark}` : ""}`;
  });
  // Waiting for what is simply next says nothing, unless nothing is ready.
  const waits = report.waiting.filter(({ isOpen }) => !report.task || !isOpen);
  return [
    ...taken.map((text) => row("TAKEN", text)),
    ...cut("WAIT", waits, ({ id, on, why }) => `${id} waits for ${on}: ${why}`),
    ...cut("MANUAL", report.manual, ({ id, title }) => `${id} ${title}`),
  ];
}

function cut<T>(label: string, items: readonly T[], describe: (item: T) => string): string[] {
  const more = items.length > ROWS_SHOWN ? [row(label, `and ${items.length - ROWS_SHOWN} more`)] : [];
  return [...items.slice(0, ROWS_SHOWN).map((item) => row(label, describe(item))), ...more];
}
