import { loadQueue, type Queued } from "../../src/journal/queues.ts";
import { liveRuns } from "../../src/journal/runs.ts";
import type { ClaimAccount, RunAccount } from "../../src/logs/account.ts";
import { latestRuns } from "../../src/logs/read_logs.ts";
import { claimFile, loggedRuns } from "../../src/logs/run_log.ts";
import { linesFrom } from "../../src/logs/tail.ts";
import { ENDINGS, runState } from "../../src/logs/wording.ts";
import type { Project } from "../../src/project/project.ts";
import { hasCli, lineSettings } from "../../src/settings/line_settings.ts";
import { OpsError } from "../../src/text/errors.ts";
import { formatCost, formatDuration, sumCosts } from "../../src/text/format.ts";
import { oneLine, plainText, plural, printedText } from "../../src/text/plain.ts";
import type { AccountOf } from "./accounts.ts";

const CLAIMS_SHOWN = 200;

export interface ClaimView extends Omit<ClaimAccount, "outcome"> {
  outcome: Exclude<ClaimAccount["outcome"], "unfinished"> | "in progress" | "cut short";
  /** The agent CLIs print JSON, so they also have an account of what they are doing. */
  hasActivity: boolean;
}

export interface RunView {
  run: string;
  lines: string[];
  isLive: boolean;
  /** As `ops logs` says it. */
  state: string;
  summary: string;
  endings: { text: string; isFailure: boolean }[];
  /** The newest ones, and all that are in progress. */
  claims: ClaimView[];
}

export interface RunsView {
  /** The live ones, else the last. */
  runs: RunView[];
  queues: { line: string; entries: Queued[] }[];
}

/** `also` names runs that the page still needs, though they may have ended. */
export function runsView(project: Project, accountOf: AccountOf, also: readonly string[]): RunsView {
  const records = liveRuns(project);
  const live = new Set(records.map(({ id }) => id));
  const queues = [...new Set(records.flatMap(({ lines }) => lines))].map((line) => {
    const own = loadQueue(project, line).entries.map(({ task, state }) => ({ task, state }));
    // A fleet's queue is on the remote, where only a run looks.
    const told = records.map(({ id }) => accountOf(id).queues?.[line] ?? []).find((entries) => entries.length > 0);
    return { line, entries: own.length > 0 ? own : told ?? [] };
  });
  const wanted = [...latestRuns(project, live), ...also];
  return {
    runs: loggedRuns(project).filter((run) => wanted.includes(run)).map((run) =>
      runView(project, accountOf(run), live.has(run))
    ),
    queues: queues.filter(({ entries }) => entries.length > 0),
  };
}

/** A subtask's claims in every run that is kept, oldest first. */
export function claimsOn(project: Project, accountOf: AccountOf, task: string): ClaimView[] {
  const live = new Set(liveRuns(project).map(({ id }) => id));
  return loggedRuns(project).flatMap((run) =>
    [...accountOf(run).claims.values()].filter((claim) => claim.task === task)
      .map((claim) => claimView(project, claim, live.has(run)))
  );
}

/** What a claim's log has gained from byte `from` on. A negative one counts from the end. */
export function outputView(
  project: Project,
  { run = "", token = "", kind, from }: Record<string, string>,
): ReturnType<typeof linesFrom> {
  if (!loggedRuns(project).includes(run) || !/^\w+$/.test(token)) throw new OpsError("there is no such log");
  const file = claimFile(project, { run, token }, kind === "activity" ? kind : "log");
  const lines = linesFrom(file, Math.trunc(Number(from)) || 0);
  return { ...lines, text: printedText(lines.text) };
}

export function endingText({ line, ending, error }: RunAccount["lines"][number]): string {
  return `Line ${line} ${ending ? ENDINGS[ending] : "was cut short"}${error ? `: ${plainText(error)}` : "."}`;
}

function runView(project: Project, account: RunAccount, isLive: boolean): RunView {
  const all = [...account.claims.values()];
  const isBusy = ({ outcome }: ClaimAccount): boolean => isLive && outcome === "unfinished";
  const claims = all.filter((claim, index) => index >= all.length - CLAIMS_SHOWN || isBusy(claim));
  const cost = sumCosts(all.flatMap(({ spans }) => spans));
  const summary = [
    `${plural(all.filter(({ outcome }) => outcome === "landed").length, "subtask")} landed`,
    formatDuration((all.some(isBusy) ? Date.now() : account.end) - account.start),
    cost && `cost ${formatCost(cost)}`,
    all.length > claims.length && `the last ${claims.length} are shown`,
    isLive && account.remoteOutage && `waits for the remote: ${oneLine(account.remoteOutage, 300)}`,
  ];
  return {
    ...{ run: account.run, isLive, state: runState({ ...account, isLive }) },
    lines: account.lines.map(({ line }) => line),
    summary: summary.filter(Boolean).join(" · "),
    endings: account.lines.filter(({ ending }) => ending || !isLive).map((line) => (
      { text: endingText(line), isFailure: !line.ending || line.ending === "failed" }
    )),
    claims: claims.map((claim) => claimView(project, claim, isLive)),
  };
}

function claimView({ settings }: Project, claim: ClaimAccount, isLive: boolean): ClaimView {
  const outcome = claim.outcome !== "unfinished" ? claim.outcome : isLive ? "in progress" : "cut short";
  const end = outcome === "in progress" ? Date.now() : claim.end;
  const spans = claim.spans.map((span, index) => index === claim.spans.length - 1 ? { ...span, end } : span);
  return { ...claim, outcome, end, spans, hasActivity: hasCli(lineSettings(settings, claim.line)) };
}
