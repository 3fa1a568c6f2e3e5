import { liveRuns } from "../../src/journal/runs.ts";
import { addEvent, type ClaimAccount, emptyAccount, type RunAccount } from "../../src/logs/account.ts";
import { latestRuns } from "../../src/logs/read_logs.ts";
import { claimFile, eventsFile, parseEvents } from "../../src/logs/run_log.ts";
import { endOfFile, followFile } from "../../src/logs/tail.ts";
import type { Project } from "../../src/project/project.ts";
import { hasCli, lineSettings } from "../../src/settings/line_settings.ts";
import { formatCost, formatDuration, sumCosts } from "../../src/text/format.ts";
import { plainText, plural } from "../../src/text/plain.ts";

const CLAIMS_SHOWN = 200;
const OUTPUT_BYTES = 8000;

interface RunView {
  run: string;
  isLive: boolean;
  summary: string;
  /** The newest ones. One that is being built has its `output`. */
  claims: (ClaimAccount & { duration: string; output?: string })[];
}

/** Gives the function that tells of the live runs, else the last. It reads only the events that are new to it. */
export function openRunsView(project: Project): () => RunView[] {
  const followed = new Map<string, { account: RunAccount; read(): string }>();
  return () => {
    const live = new Set(liveRuns(project).map(({ id }) => id));
    const runs = latestRuns(project, live);
    for (const run of followed.keys()) if (!runs.includes(run)) followed.delete(run);
    return runs.map((run) => {
      const log = followed.get(run) ?? { account: emptyAccount(run), read: followFile(eventsFile(project, run)) };
      followed.set(run, log);
      for (const event of parseEvents(log.read())) addEvent(log.account, event);
      return runView(project, log.account, live.has(run));
    });
  };
}

function runView(project: Project, account: RunAccount, isLive: boolean): RunView {
  const all = [...account.claims.values()];
  const isBusy = ({ outcome }: ClaimAccount): boolean => isLive && outcome === "unfinished";
  const claims = all.filter((claim, index) => index >= all.length - CLAIMS_SHOWN || isBusy(claim)).map((claim) => {
    const end = isBusy(claim) ? Date.now() : claim.end;
    const spans = claim.spans.map((span, index) => index === claim.spans.length - 1 ? { ...span, end } : span);
    const output = isBusy(claim) ? outputOf(project, claim) : undefined;
    return { ...claim, end, spans, duration: formatDuration(end - claim.start), output };
  });
  const cost = sumCosts(all.flatMap(({ spans }) => spans));
  const summary = [
    `${plural(all.filter(({ outcome }) => outcome === "landed").length, "subtask")} landed`,
    formatDuration((all.some(isBusy) ? Date.now() : account.end) - account.start),
    cost && `cost ${formatCost(cost)}`,
    all.length > claims.length && `the last ${claims.length} are shown`,
    ...account.lines.map(({ line, error }) => error && `${line} failed: ${error.split("\n")[0]}`),
  ];
  return { run: account.run, isLive, summary: summary.filter(Boolean).join(" · "), claims };
}

function outputOf(project: Project, claim: ClaimAccount): string {
  // The agent CLIs print JSON, so what they are doing reads better than what they print.
  const printsJson = hasCli(lineSettings(project.settings, claim.line)) &&
    !["prepare", "fix", "verify", "retest"].includes(claim.spans.at(-1)?.phase ?? "");
  return plainText(endOfFile(claimFile(project, claim, printsJson ? "activity" : "log"), OUTPUT_BYTES)).trim();
}
