import { shortCommit } from "../../../src/git/git.ts";
import { lineBranch } from "../../../src/history/line_refs.ts";
import { reworkCommand } from "../../../src/line/checkpoint.ts";
import type { LineResult, RunResult } from "../../../src/logs/events.ts";
import { ENDINGS } from "../../../src/logs/wording.ts";
import { type ErrorDetails, formatDetails } from "../../../src/text/errors.ts";
import { formatCost, formatDuration } from "../../../src/text/format.ts";
import { oneLine, plural, shellWord } from "../../../src/text/plain.ts";
import { blockerRows, pendingRows } from "./line_text.ts";

const LANDED_SHOWN = 20;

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
    ...nextCommands(result),
  });
  const isBlocked = report && (ending === "halted" || ending === "stuck" || report.humanActions.length > 0);
  return [
    `Line ${line} ${ENDINGS[ending]}: ${what}.${details}`,
    ...isBlocked ? [...blockerRows(report), ...pendingRows(report)] : [],
  ].join("\n");
}

/** Each line can be pasted as it is, so remarks go into the labels. */
function nextCommands({ line, ending, landed, report, closingFailure, toAccept = [] }: LineResult): ErrorDetails {
  const [hito, names] = [landed.at(-1)?.hito ?? "", toAccept.map(shellWord).join(" ")];
  const [again, decide] = [`ops autobuild ${line}`, names && `ops review ${names}\nops accept ${names}`];
  switch (ending) {
    case "checkpoint":
      return {
        next: closingFailure ? `ops review ${shellWord(hito)}\n${reworkCommand(hito)}` : `${decide}\n${again}`.trim(),
        "or only go on": `ops resolve ${shellWord(hito)}`,
      };
    case "finished":
      return { next: decide || "ops milestone" };
    case "budget":
      return { "to spend as much again": again };
    case "max":
    case "interrupted":
      return { next: again };
    case "stuck":
      return { "to wait for it": report?.humanActions.length ? undefined : `${again} --watch` };
    default:
      return {};
  }
}
