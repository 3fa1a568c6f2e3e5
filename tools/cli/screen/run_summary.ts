import { shortCommit } from "../../../src/git/git.ts";
import { lineBranch } from "../../../src/history/line_refs.ts";
import type { LineEnding, LineResult, RunResult } from "../../../src/logs/events.ts";
import { formatDetails } from "../../../src/text/errors.ts";
import { formatCost, formatDuration } from "../../../src/text/format.ts";
import { oneLine, plural, shellWord } from "../../../src/text/plain.ts";
import { blockerRows, pendingRows } from "./line_text.ts";

const LANDED_SHOWN = 20;
export const ENDINGS: Record<LineEnding, string> = {
  finished: "is finished",
  checkpoint: "reached its checkpoint",
  max: "reached --max",
  "dry-run": "was only looked at",
  halted: "is halted by a gate",
  stuck: "has work left that it can't start",
  budget: "has spent its budget",
  failed: "failed",
  interrupted: "was interrupted",
};

/** How a run ends: what landed, where, at what cost, and what to type next. */
export function runSummary({ lines, cost, durationMs }: RunResult): string {
  const told = lines.filter(({ ending }) => ending !== "dry-run");
  const wasBusy = cost.usd + cost.unknownCalls > 0 || lines.some(({ landed }) => landed.length > 0);
  return [...told.map(lineSummary), ...wasBusy ? [`Took ${formatDuration(durationMs)}; cost ${formatCost(cost)}.`] : []]
    .join("\n\n");
}

function lineSummary(result: LineResult): string {
  const { line, ending, landed, kept, report } = result;
  const shown = landed.slice(-LANDED_SHOWN).map(({ commit, id, title }) =>
    `${shortCommit(commit)} ${id} ${oneLine(title, 80)}`
  );
  const earlier = landed.length > LANDED_SHOWN ? [`(${landed.length - LANDED_SHOWN} earlier)`] : [];
  const what = landed.length > 0
    ? `${plural(landed.length, "subtask")} landed on ${lineBranch(line)}`
    : "nothing landed";
  const details = formatDetails({
    landed: [...earlier, ...shown].join("\n"),
    "work kept at": [...new Set(kept.map(({ task, ref }) => `${ref} (${task})`))].join("\n"),
    "still red": result.closingFailure && oneLine(result.closingFailure, 300),
    checkpoint: ending === "checkpoint" ? report?.checkpoints.join("\n") : undefined,
    next: nextCommands(result),
    or: ending === "checkpoint"
      ? `ops resolve ${shellWord(landed.at(-1)?.hito ?? "")}    (only lets the line go on)`
      : undefined,
  });
  const isBlocked = report && (ending === "halted" || ending === "stuck" || report.humanActions.length > 0);
  return [
    `Line ${line} ${ENDINGS[ending]}: ${what}.${details}`,
    ...isBlocked ? [...blockerRows(report), ...pendingRows(report)] : [],
  ].join("\n");
}

function nextCommands({ line, ending, landed, report, closingFailure }: LineResult): string | undefined {
  const hito = shellWord(landed.at(-1)?.hito ?? "");
  const again = `ops autobuild ${line}`;
  switch (ending) {
    case "checkpoint":
      if (closingFailure) return `ops review ${hito}\nops rework ${hito} <X.Y> "what to change"`;
      return `ops review ${hito}\nops accept ${hito}\n${again}`;
    case "finished":
      return landed.length > 0 ? `ops review ${hito}\nops accept ${hito}` : "ops milestone";
    case "budget":
      return `${again}    (budgetUsd is for one run)`;
    case "max":
    case "interrupted":
      return again;
    case "stuck":
      return report?.humanActions.length ? undefined : `${again} --watch    (waits until something is ready)`;
    default:
      return undefined;
  }
}
