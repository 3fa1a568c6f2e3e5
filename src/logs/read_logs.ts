import { liveRuns } from "../journal/runs.ts";
import type { Location } from "../store/locate.ts";
import { readIfExists } from "../system/files.ts";
import { OpsError } from "../text/errors.ts";
import { type Cost, sumCosts } from "../text/format.ts";
import { oneLine } from "../text/plain.ts";
import { addEvent, type ClaimAccount, emptyAccount, type PhaseTotal, phaseTotals, type RunAccount } from "./account.ts";
import { claimFile, eventsFile, loggedRuns, readEvents } from "./run_log.ts";

const RUNS_NAMED = 10;

/** The answer of `ops logs`. */
export interface Logs {
  /** Oldest first. */
  runs: (Omit<RunAccount, "claims"> & { isLive: boolean })[];
  /** `logFile` holds all that the agent and the checks printed. */
  claims: (ClaimAccount & { logFile: string })[];
  /** Time and cost by phase, in the order that the phases first came. */
  phases: PhaseTotal[];
  /** Absent when no agent was called. */
  cost?: Cost;
}

/** Which logs to read. */
export interface LogOptions {
  /** `<milestone>/<X.Y>`, a bare `X.Y`, or a milestone: its attempts in every run that is kept. */
  task?: string;
  /** A run's id, or the start of one. */
  run?: string;
}

/** The account of the live runs, else of the last one that did something; or that of one subtask. */
export function readLogs(location: Location, { task, run }: LogOptions = {}): Logs {
  const live = new Set(liveRuns(location).map(({ id }) => id));
  const ids = task === undefined && run === undefined ? latestRuns(location, live) : runsNamed(location, run);
  const accounts = ids.map((id) => {
    const account = emptyAccount(id);
    for (const event of readEvents(location, id)) addEvent(account, event);
    return account;
  });
  const all = accounts.flatMap((account) => [...account.claims.values()]);
  const claims = all.filter((claim) => task === undefined || isTask(claim.task, task));
  if (task !== undefined && claims.length === 0) {
    throw new OpsError(`no run on this machine has a log of ${oneLine(task, 80)}`, {
      "it has logs of": [...new Set(all.map((claim) => claim.task.split("/")[0]))].slice(-RUNS_NAMED).join(", "),
      "to see the last run": "ops logs",
    });
  }
  for (const claim of claims.filter(({ run, outcome }) => outcome === "unfinished" && live.has(run))) {
    claim.end = Object.assign(claim.spans.at(-1) ?? {}, { end: Date.now() }).end;
  }
  const told = new Set(claims.map(({ run }) => run));
  const phases = phaseTotals(claims);
  return {
    runs: accounts.filter(({ run }) => task === undefined || told.has(run))
      .map(({ claims: _, ...account }) => ({ ...account, isLive: live.has(account.run) })),
    claims: claims.map((claim) => ({ ...claim, logFile: claimFile(location, claim, "log") })),
    phases,
    cost: sumCosts(phases),
  };
}

export function isTask(fullId: string, wanted: string): boolean {
  return fullId === wanted || fullId.startsWith(`${wanted}/`) || fullId.endsWith(`/${wanted}`);
}

/** The live runs, else the newest that claimed something or failed: one that a gate halted at once has nothing to tell. */
export function latestRuns(location: Location, live: ReadonlySet<string>): string[] {
  const all = loggedRuns(location);
  if (all.some((id) => live.has(id))) return all.filter((id) => live.has(id));
  const didSomething = (id: string): boolean =>
    /"type":"claimed"|"ending":"failed"/.test(readIfExists(eventsFile(location, id)) ?? "");
  const last = all.findLast(didSomething) ?? all.at(-1);
  return last ? [last] : [];
}

function runsNamed(location: Location, name: string | undefined): string[] {
  const all = loggedRuns(location);
  const named = all.filter((id) => id.startsWith(name ?? ""));
  if (named.length > 0 || name === undefined) return named;
  throw new OpsError(`no run is named ${oneLine(name, 80)}`, { runs: all.slice(-RUNS_NAMED).join("\n") || "none yet" });
}
