import { describeTaken } from "../../../src/line/line_report.ts";
import { type LineStatus, type Status, status } from "../../../src/review/status.ts";
import { formatCost, localMinute } from "../../../src/text/format.ts";
import { oneLine, plural, shellWord, shortList } from "../../../src/text/plain.ts";
import { cut, row, runRow, WAITING_LABELS } from "../screen/line_text.ts";
import { type Command, defineCommand } from "../usage/command.ts";

/** Each list is cut, so that the whole fits a screen. `--json` has it all. */
const [LINES_SHOWN, WAITING_SHOWN, NAMES_SHOWN] = [8, 6, 6];

export const command: Command = defineCommand({
  details: "Each line's state and milestone, the live runs or else the last, and all that waits for a person.\n" +
    "It changes nothing, and exits 0 whatever it finds.",
  example: "ops status",
  async run({ caller }) {
    const answer = await status(caller);
    return { json: answer, text: statusText(answer), warnings: answer.warnings };
  },
});

function statusText({ lines, runs, lastRun, waiting }: Status): string {
  const active = lines.filter(({ state }) => state !== "finished");
  const finished = lines.filter(({ state }) => state === "finished").map(({ line }) => line);
  const width = active.slice(0, LINES_SHOWN).reduce((widest, { line }) => Math.max(widest, line.length), 0);
  const building = new Set(runs.flatMap((run) => run.building));
  const taken = lines.flatMap((line) => line.taken).filter(({ id }) => !building.has(id));
  const ready = lines.filter(({ state }) => state === "ready").map(({ line }) => line);
  const more = waiting.length - WAITING_SHOWN;
  return [
    ...cut("LINE", active, (line) => `${line.line.padEnd(width)}  ${lineText(line)}`, LINES_SHOWN),
    finished.length > 0 && row("LINE", `${shortList(finished, NAMES_SHOWN)}: no open milestone`),
    ...runs.map(runRow),
    lastRun && row("LAST RUN", lastRunText(lastRun)),
    ...lastRun?.errors.map((error) => row("", oneLine(error, 200))) ?? [],
    ...cut("TAKEN", taken, describeTaken),
    ...waiting.slice(0, WAITING_SHOWN).flatMap(({ kind, name, why, next }) => [
      row(WAITING_LABELS[kind], `${name} — ${oneLine(why, 100)}`),
      row("", `to go on: ${next}`),
    ]),
    more > 0 && row("", `and ${more} more: ops review`),
    waiting.length === 0 && row("WAITING", "nothing waits for you"),
    ready.length > 0 && row("TO BUILD", `ops autobuild ${ready.length > 1 ? "--all" : shellWord(ready[0] ?? "")}`),
  ].filter(Boolean).join("\n");
}

function lineText({ state, why, milestone, progress, queued, task }: LineStatus): string {
  const inHand = progress &&
    `${milestone} ${progress.built}/${progress.total}${queued > 0 ? ` (+${queued} queued)` : ""}`;
  const next = task && `next: ${task.id.slice(task.hito.length + 1)} ${oneLine(task.title, 50)}`;
  return `${state.padEnd(7)}  ${[inHand, why ? oneLine(why, 200) : next].filter(Boolean).join(" — ")}`.trimEnd();
}

function lastRunText({ ended, exitCode, landed, cost }: NonNullable<Status["lastRun"]>): string {
  return [
    `${localMinute(new Date(ended))}: ${plural(landed, "subtask")} landed`,
    cost && `cost ${formatCost(cost)}`,
    exitCode === null ? "killed" : exitCode !== 0 && `exit ${exitCode}`,
  ].filter(Boolean).join(", ");
}
