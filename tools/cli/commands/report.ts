import { type Report, report, type Tally } from "../../../src/status/report.ts";
import { formatCost, formatDuration, localMinute } from "../../../src/text/format.ts";
import { oneLine, plural } from "../../../src/text/plain.ts";
import { type Command, defineCommand } from "../usage/command.ts";

const FLAKES_SHOWN = 10;

export const command: Command = defineCommand({
  details: [
    "From this machine's runs, however old. Workers' times add up.",
    "The first-time rate is of the subtasks that landed or failed an attempt.",
  ].join("\n"),
  example: "ops report --since 7d",
  flags: { since: { value: "when", help: "only the work since then: 12h, 7d, 2w or a date" } },
  async run({ flags, caller }) {
    const json = await report(caller, flags);
    return { json, text: reportText(json) };
  },
});

function reportText({ since, total, milestones, models, causes, flakes }: Report): string {
  const period = since ? ` since ${localMinute(new Date(since))}` : "";
  if (total.subtasks === 0) return `No run has worked on a subtask here${period}.`;
  const spent = (
    { durationMs, cost }: Pick<Tally, "durationMs" | "cost">,
  ): string[] => [formatDuration(durationMs), formatCost(cost)];
  const rate = ({ firstTimeRate }: Tally): string =>
    firstTimeRate === null ? "-" : `${Math.round(100 * firstTimeRate)}%`;
  const tallied = (
    name: string,
    tally: Tally,
  ): string[] => [name, `${tally.subtasks}`, `${tally.landed}`, rate(tally), ...spent(tally)];
  const heads = ["Subtasks", "Landed", "First time", "Time", "Cost"];
  return [
    `${total.landed} of ${plural(total.subtasks, "subtask")} landed${period}; first time ${rate(total)}; ${
      spent(total).join("; cost ")
    }.`,
    columns(["Milestone", ...heads], milestones.map((row) => tallied(row.hito, row))),
    columns(["Model", ...heads], models.map((row) => tallied(row.model, row))),
    columns(
      ["What went wrong", "Times", "Time", "Cost"],
      causes.map((row) => [`${row.cause}${row.isCharged ? "" : " (no attempt)"}`, `${row.count}`, ...spent(row)]),
    ),
    columns(["Flaky check", "Times"], flakes.slice(0, FLAKES_SHOWN).map(({ why, count }) => [why, `${count}`])),
  ].filter(Boolean).join("\n\n");
}

/** A name, then figures to the right. */
function columns(heads: string[], rows: string[][]): string {
  const cells = [heads, ...rows].map((row) => row.map((cell) => oneLine(cell, 80)));
  const widths = heads.map((_, column) => cells.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0));
  const lines = cells.map((row) =>
    row.map((cell, column) => cell[column === 0 ? "padEnd" : "padStart"](widths[column] ?? 0)).join("  ")
  );
  return rows.length > 0 ? lines.join("\n") : "";
}
