import { isJudging, mayAct, wasFree } from "../agents/agent.ts";
import type { RunEvent } from "../logs/events.ts";
import { readLedger } from "../logs/ledger.ts";
import type { Caller } from "../project/caller.ts";
import { projectOf, refuseNoProject } from "../project/project.ts";
import { diskFiles } from "../store/disk_files.ts";
import { UsageError } from "../text/errors.ts";
import { addCall, type Cost, localMinute, NO_COST, sumCosts } from "../text/format.ts";
import { groupBy } from "../text/group_by.ts";

const UNIT_MS: Record<string, number> = { m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

/** What some subtasks took, and how they fared. */
export interface Tally {
  /** How many were worked on. */
  subtasks: number;
  /** How many of those landed. */
  landed: number;
  /** The share that landed on their first attempt, of those that landed or failed one; null when there are none. */
  firstTimeRate: number | null;
  /** Workers' times add up. */
  durationMs: number;
  /** Of every attempt, lost ones too. */
  cost: Cost;
}

/** The answer of `ops report`. */
export interface Report {
  /** The start of the period, in ISO 8601; null for all that is on record. */
  since: string | null;
  /** Over every milestone. */
  total: Tally;
  /** Each that was worked on in the period. */
  milestones: (Tally & { hito: string })[];
  /** A subtask counts for each model that worked on it, and in the first-time rate of the first. */
  models: (Tally & { model: string })[];
  /** The time and cost are those of the attempts that were lost. `isCharged` is false where that cost no attempt. */
  causes: { cause: string; count: number; durationMs: number; cost: Cost; isCharged: boolean }[];
  /** The checks that failed and then passed on the same tree, the most frequent first. */
  flakes: { why: string; count: number }[];
}

/** One stretch of work on a subtask, up to its landing, its release, or the agent being asked again. */
interface Stint {
  subtask: string;
  hito: string;
  model?: string;
  end: number;
  durationMs: number;
  cost: Cost;
  landedAfter?: number;
  cause?: string;
  isCharged?: boolean;
  /** It tried a milestone's criteria, so it has a time and a cost but is no subtask. */
  isTrial?: boolean;
}

/** What this machine's runs built, what that cost, and what went wrong. `since` is as `7d`, `12h` or a date. */
export async function report(caller: Caller, options: { since?: string } = {}): Promise<Report> {
  const since = options.since === undefined ? 0 : startOf(options.since);
  const project = await projectOf({ ...caller, toleratesFaults: true });
  refuseNoProject(project, diskFiles(project));
  const runs = [...readLedger(project, since)];
  const stints = runs.flatMap(stintsOf).filter(({ end }) => end >= since);
  const flakes = runs.flat().flatMap((event) =>
    event.type === "flake" && Date.parse(event.time) >= since ? [event.why] : []
  );
  const bySubtask = [...groupBy(stints.filter(({ subtask }) => subtask), ({ subtask }) => subtask).values()];
  const byModel = bySubtask.flatMap((own) =>
    [...groupBy(own, ({ model = own.findLast(({ model }) => model)?.model ?? "none" }) => model)]
      .map(([model, stints], index) => ({ model, stints, isFirst: index === 0 }))
  );
  const mostFirst = <Row extends { count: number }>(rows: Row[]): Row[] => rows.sort((a, b) => b.count - a.count);
  return {
    since: since > 0 ? new Date(since).toISOString() : null,
    total: tally(bySubtask),
    milestones: [...groupBy(bySubtask, ([first]) => first?.hito ?? "")].map(([hito, all]) => ({ hito, ...tally(all) })),
    models: [...groupBy(byModel, ({ model }) => model)].map(([model, all]) => ({
      model,
      ...tally(all.map(({ stints }) => stints)),
      firstTimeRate: tally(all.filter(({ isFirst }) => isFirst).map(({ stints }) => stints)).firstTimeRate,
    })),
    causes: mostFirst(
      [...groupBy(stints.filter(({ cause }) => cause), ({ cause, isCharged }) => `${cause}${isCharged}`).values()].map((
        all,
      ) => (
        { cause: all[0]?.cause ?? "", count: all.length, ...spent(all), isCharged: all[0]?.isCharged ?? false }
      )),
    ),
    flakes: mostFirst([...groupBy(flakes, (why) => why)].map(([why, all]) => ({ why, count: all.length }))),
  };
}

function stintsOf(events: readonly RunEvent[]): Stint[] {
  const all: Stint[] = [];
  const latest = new Map<string, Stint>();
  function begin(key: string, start: Pick<Stint, "subtask" | "hito" | "end" | "isTrial">): Stint {
    const stint = {
      subtask: start.subtask,
      hito: start.hito,
      end: start.end,
      isTrial: start.isTrial,
      durationMs: 0,
      cost: NO_COST,
    };
    all.push(stint);
    latest.set(key, stint);
    return stint;
  }
  for (const event of events) {
    const time = Date.parse(event.time);
    if (event.type === "claimed" || event.type === "validating") {
      const hito = event.task.slice(0, event.task.lastIndexOf("/"));
      begin(event.token, {
        subtask: event.type === "claimed" ? event.key : event.token,
        hito,
        end: time,
        isTrial: event.type === "validating",
      });
    }
    if (event.type === "outage" && event.state === "started") {
      begin(event.line, { subtask: "", hito: "", end: time }).cause = "outage";
    }
    const key = "token" in event ? event.token : event.type === "outage" ? event.line : "";
    const stint = latest.get(key);
    if (!stint) continue;
    Object.assign(stint, { durationMs: stint.durationMs + Math.max(0, time - stint.end), end: time });
    if (event.type === "agent-finished" && !wasFree(event)) stint.cost = addCall(stint.cost, event.costUsd);
    if (event.type === "agent-finished" && mayAct(event.phase)) stint.model = event.model;
    if (event.type === "agent-finished" && event.status === "blocked" && !isJudging(event.phase)) {
      stint.cause = "question";
    }
    if (event.type === "landed") stint.landedAfter = event.attempts;
    if (event.type === "attempt-failed" || event.type === "conflict") {
      Object.assign(stint, event.type === "conflict" ? { cause: "conflict" } : { cause: event.cause, isCharged: true });
      begin(key, stint);
    }
  }
  return all;
}

function tally(subtasks: readonly Stint[][]): Tally {
  const count = (holds: (stint: Stint) => unknown): number => subtasks.filter((own) => own.some(holds)).length;
  const judged = count(({ landedAfter, isCharged }) => landedAfter || isCharged);
  return {
    subtasks: count(({ isTrial }) => !isTrial),
    landed: count(({ landedAfter }) => landedAfter),
    firstTimeRate: judged > 0 ? count(({ landedAfter }) => landedAfter === 1) / judged : null,
    ...spent(subtasks.flat()),
  };
}

function spent(stints: readonly Stint[]): Pick<Tally, "durationMs" | "cost"> {
  return { durationMs: stints.reduce((sum, { durationMs }) => sum + durationMs, 0), cost: sumCosts(stints) ?? NO_COST };
}

function startOf(since: string): number {
  const [, amount, unit = ""] = /^(\d{1,5}) ?([mhdw])$/i.exec(since.trim()) ?? [];
  const start = amount
    ? Date.now() - Number(amount) * (UNIT_MS[unit.toLowerCase()] ?? 0)
    : Date.parse(`${since}T00:00`);
  // A day that the month lacks would roll over.
  if (amount || localMinute(new Date(start)) === `${since} 00:00`) return start;
  throw new UsageError(
    `since is a span such as 12h, 7d or 2w, or a date such as 2027-01-31, not ${JSON.stringify(since)}`,
  );
}
