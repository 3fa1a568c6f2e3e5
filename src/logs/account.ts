import { wasFree } from "../agents/agent.ts";
import type { Queued } from "../journal/queues.ts";
import { addCall, type Cost, NO_COST, sumCosts } from "../text/format.ts";
import type { JobStep, LineEnding, RunEvent } from "./events.ts";

/** The time that a claim spent in one phase. Times are epoch milliseconds. */
export interface PhaseSpan {
  /** `wait` is time spent waiting, for what `notes` says. */
  phase: JobStep | "wait";
  /** Counted from 1. */
  attempt: number;
  /** When it entered the phase. */
  start: number;
  /** When it left the phase, or was last heard of. */
  end: number;
  /** Absent when no agent was called. */
  cost?: Cost;
  /** Each check's exit code, or what was waited for. */
  notes: string[];
  /** When a wait is to end. */
  until?: number;
  /** Why the attempt failed in this phase. */
  failure?: string;
}

/** What became of one claim on a subtask. Times are epoch milliseconds. */
export interface ClaimAccount {
  /** The id of the run that took it. */
  run: string;
  /** Names the claim and its log. */
  token: string;
  /** The line that it was built for. */
  line: string;
  /** The subtask's full id when it was claimed, or `<milestone>/acceptance` for a trial of the criteria. */
  task: string;
  /** The subtask's title when it was claimed. */
  title: string;
  /** The worker that had it, counted from 1. */
  worker: number;
  /** When it was taken. */
  start: number;
  /** When it was last heard of, which is now while a live run has it. */
  end: number;
  /** `unfinished` in a run that is no longer live means that the run was killed. */
  outcome: "unfinished" | "landed" | "released" | "validated";
  /** Absent unless it landed. */
  commit?: string;
  /** Why it was released, or what the trial found. */
  why?: string;
  /** The ref that holds work that didn't land. */
  keptRef?: string;
  /** Its phases, oldest first. */
  spans: PhaseSpan[];
}

/** What a run did, folded from its events. */
export interface RunAccount {
  /** Its id. */
  run: string;
  /** The time of its first event, in epoch milliseconds. */
  start: number;
  /** The time of its latest event, in epoch milliseconds. */
  end: number;
  /** Absent while it is live, and when it was killed. */
  exitCode?: number;
  /** A line has no `ending` until it has ended. */
  lines: { line: string; ending?: LineEnding; error?: string }[];
  /** The checkpoint files that it wrote. */
  checkpoints: string[];
  /** The text of each `warning` event. */
  warnings: string[];
  /** @internal By line: the queue as it last told it, with other machines' entries. */
  queues?: Record<string, Queued[]>;
  /** Why it is waiting for the remote, while it is. */
  remoteOutage?: string;
  /** By token. */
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
  if (event.type === "queue") account.queues = { ...account.queues, [event.line]: event.entries };
  if (event.type === "remote") account.remoteOutage = event.state === "down" ? event.why : undefined;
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
  const enter = (phase: PhaseSpan["phase"], attempt: number, more?: Partial<PhaseSpan>): void =>
    void claim.spans.push({ phase, attempt, start: time, end: time, notes: [], ...more });
  switch (event.type) {
    case "phase":
      return enter(event.phase, event.attempt);
    case "waiting":
      return enter("wait", span?.attempt ?? 1, { notes: [event.why], until: Date.parse(event.until) });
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

/** What some claims spent in one phase. */
export interface PhaseTotal {
  /** A `JobStep`, or `wait`. */
  phase: string;
  /** Workers' times add up. */
  durationMs: number;
  /** Absent when no agent was called. */
  cost?: Cost;
}

/** Time and cost by phase, in the order that the phases first came. Workers' times add up. */
export function phaseTotals(claims: readonly ClaimAccount[]): PhaseTotal[] {
  const totals = new Map<string, PhaseTotal>();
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
