import { wasFree } from "../agents/agent.ts";
import { addCall, type Cost, NO_COST, sumCosts } from "../text/format.ts";
import type { JobStep, LineEnding, RunEvent } from "./events.ts";

/** The time that a claim spent in one phase. Times are epoch milliseconds. */
export interface PhaseSpan {
  phase: JobStep | "wait";
  attempt: number;
  start: number;
  end: number;
  /** Absent when no agent was called. */
  cost?: Cost;
  /** Each check's exit code, or what was waited for. */
  notes: string[];
  /** Why the attempt failed in this phase. */
  failure?: string;
}

export interface ClaimAccount {
  run: string;
  token: string;
  line: string;
  task: string;
  title: string;
  worker: number;
  start: number;
  end: number;
  /** `unfinished` in a run that is no longer live means that the run was killed. */
  outcome: "unfinished" | "landed" | "released" | "validated";
  commit?: string;
  why?: string;
  keptRef?: string;
  spans: PhaseSpan[];
}

/** What a run did, folded from its events. */
export interface RunAccount {
  run: string;
  start: number;
  end: number;
  exitCode?: number;
  lines: { line: string; ending?: LineEnding; error?: string }[];
  checkpoints: string[];
  warnings: string[];
  claims: Map<string, ClaimAccount>;
}

export function emptyAccount(run: string): RunAccount {
  return { run, start: 0, end: 0, lines: [], checkpoints: [], warnings: [], claims: new Map() };
}

export function addEvent(account: RunAccount, event: RunEvent): void {
  const time = account.end = Date.parse(event.time);
  account.start ||= time;
  if (event.type === "run-started") account.lines = event.lines.map((line) => ({ line }));
  if (event.type === "run-finished") account.exitCode = event.exitCode;
  if (event.type === "checkpoint") account.checkpoints.push(event.file);
  if (event.type === "warning") account.warnings.push(event.text);
  if (event.type === "line-finished") {
    const { line, ending, error } = event;
    account.lines = account.lines.map((other) => other.line === line ? { line, ending, error } : other);
  }
  if (event.type === "claimed" || event.type === "validating") {
    const { token, line, task, title, worker } = event;
    const claim = { run: account.run, token, line, task, title, worker, start: time, end: time };
    account.claims.set(token, { ...claim, outcome: "unfinished", spans: [] });
  }
  const claim = "token" in event && account.claims.get(event.token);
  if (claim) addToClaim(claim, event, time);
}

function addToClaim(claim: ClaimAccount, event: RunEvent, time: number): void {
  const span = claim.spans.at(-1);
  claim.end = time;
  if (span) span.end = time;
  const enter = (phase: PhaseSpan["phase"], attempt: number, notes: string[] = []): void =>
    void claim.spans.push({ phase, attempt, start: time, end: time, notes });
  switch (event.type) {
    case "phase":
      return enter(event.phase, event.attempt);
    case "waiting":
      return enter("wait", span?.attempt ?? 1, [event.why]);
    case "agent-finished":
      if (span && !wasFree(event)) span.cost = addCall(span.cost ?? NO_COST, event.costUsd);
      return;
    case "check-finished":
      return void span?.notes.push(`${event.command}: exit ${event.code}`);
    case "conflict":
      return void span?.notes.push(event.why);
    case "attempt-failed":
      return void Object.assign(span ?? {}, { failure: event.why });
    case "landed":
      return void Object.assign(claim, { outcome: "landed", commit: event.commit });
    case "validated":
      return void Object.assign(claim, { outcome: "validated", why: event.why });
    case "released":
      return void Object.assign(claim, { outcome: "released", why: event.why, keptRef: event.ref });
  }
}

/** Time and cost by phase, in the order that the phases first came. Workers' times add up. */
export function phaseTotals(claims: readonly ClaimAccount[]): { phase: string; durationMs: number; cost?: Cost }[] {
  const totals = new Map<string, { phase: string; durationMs: number; cost?: Cost }>();
  for (const { phase, start, end, cost } of claims.flatMap(({ spans }) => spans)) {
    const total = totals.get(phase);
    totals.set(phase, {
      phase,
      durationMs: (total?.durationMs ?? 0) + end - start,
      cost: sumCosts([total ?? {}, { cost }]),
    });
  }
  return [...totals.values()];
}
