import { shortCommit } from "../../../src/git/git.ts";
import type { ClaimAccount } from "../../../src/logs/account.ts";
import type { Logs } from "../../../src/logs/read_logs.ts";
import { ENDINGS, runState } from "../../../src/logs/wording.ts";
import { formatDetails } from "../../../src/text/errors.ts";
import { type Cost, formatCost, formatDuration, localMinute, sumCosts } from "../../../src/text/format.ts";
import { oneLine, plainText, plural, shellWord } from "../../../src/text/plain.ts";
import type { Colors } from "./terminal.ts";

/** Each run with its subtasks and how it ended, then the time and cost by phase. */
export function runsText(logs: Logs, colors: Colors): string {
  const runs = logs.runs.map((run) => {
    const duration = formatDuration((run.isLive ? Date.now() : run.end) - run.start);
    return [
      `${colors.bold(`Run ${run.run}`)} · ${localMinute(new Date(run.start))} · ${duration} · ${runState(run)}`,
      ...run.warnings.map((text) => `${colors.yellow("warning:")} ${plainText(text)}`),
      ...logs.claims.filter((claim) => claim.run === run.run).flatMap((claim) => [
        ...claimLines(claim, run.isLive, colors),
        ...claim.spans.filter(({ failure }) => failure).map(({ attempt, failure = "" }) =>
          colors.dim(`    attempt ${attempt} failed: ${oneLine(failure, 200)}`)
        ),
      ]),
      ...run.checkpoints.map((file) => `${colors.yellow("◆")} wrote ${oneLine(file)}`),
      ...run.lines.flatMap(({ line, ending, error }) =>
        ending ? [`Line ${line} ${ENDINGS[ending]}${error ? `: ${plainText(error)}` : "."}`] : []
      ),
    ].join("\n");
  });
  const example = logs.claims.findLast(({ outcome }) => outcome !== "landed") ?? logs.claims.at(-1);
  if (!example) return runs.join("\n\n");
  return [
    ...runs,
    totalsText(logs, colors),
    `For one subtask's attempts and output: ops logs ${shellWord(example.task)}`,
  ].join("\n\n");
}

/** One claim, phase by phase. */
export function claimText(claim: Logs["claims"][number], isLive: boolean, colors: Colors): string {
  const rows = claim.spans.flatMap(({ attempt, phase, start, end, cost, notes, failure }, index) => {
    // A failed check is the last note, and the failure says it better.
    const said = failure ? [...notes.slice(0, -1), `failed: ${failure}`] : notes;
    const row = `  ${phaseRow(phase, end - start, cost)}  ${colors.dim(oneLine(said.join("; "), 300))}`.trimEnd();
    return attempt === claim.spans[index - 1]?.attempt ? [row] : [`  Attempt ${attempt}`, row];
  });
  const where = formatDetails({
    started: `${localMinute(new Date(claim.start))}, in run ${claim.run}`,
    log: claim.logFile,
  });
  return [...claimLines(claim, isLive, colors), ...rows].join("\n") + where;
}

export function totalsText({ phases, cost }: Logs, colors: Colors): string {
  const durationMs = phases.reduce((sum, phase) => sum + phase.durationMs, 0);
  const rows = [...phases, { phase: "total", durationMs, cost }];
  return [colors.bold("By phase"), ...rows.map((row) => phaseRow(row.phase, row.durationMs, row.cost).trimEnd())].join(
    "\n",
  );
}

function claimLines(claim: ClaimAccount, isLive: boolean, { green, yellow, cyan, dim }: Colors): string[] {
  const [mark, how] = {
    landed: [green("✓"), `landed as ${shortCommit(claim.commit ?? "")}`],
    released: [yellow("■"), "released"],
    validated: [dim("·"), oneLine(claim.why ?? "")],
    unfinished: isLive ? [cyan("▸"), "in progress"] : [yellow("■"), "cut short"],
  }[claim.outcome];
  const cost = sumCosts(claim.spans);
  const attempts = new Set(claim.spans.map(({ attempt }) => attempt)).size;
  const facts = [
    how,
    plural(attempts, "attempt"),
    formatDuration(claim.end - claim.start),
    cost && `cost ${formatCost(cost)}`,
  ];
  return [
    `${mark} ${oneLine(claim.task)} ${oneLine(claim.title, 120)}`,
    ...[
      dim(facts.filter(Boolean).join(" · ")),
      claim.why && oneLine(claim.why, 500),
      claim.keptRef && `work kept at ${claim.keptRef}`,
    ]
      .filter(Boolean).map((text) => `    ${text}`),
  ];
}

function phaseRow(phase: string, durationMs: number, cost: Cost | undefined): string {
  return `  ${phase.padEnd(8)}${formatDuration(durationMs).padStart(7)}  ${(cost ? formatCost(cost) : "").padEnd(7)}`;
}
