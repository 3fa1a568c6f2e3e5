import { type AgentPhase, wasFree } from "../../src/agents/agent.ts";
import { callAgent, modelFor } from "../../src/agents/call_agent.ts";
import { details } from "../../src/plan/details.ts";
import { sleep } from "../../src/system/sleep.ts";
import { OpsError } from "../../src/text/errors.ts";
import { addCall } from "../../src/text/format.ts";
import { oneLine } from "../../src/text/plain.ts";
import { lastLines } from "../../src/workspace/verify.ts";
import { type Failure, failure, type Job, type Line } from "../loop/run.ts";
import { enterPhase, saveRecord, siteOf } from "./job.ts";

const FIRST_BACKOFF_MS = 2000;
const MINUTE_MS = 60_000;
const LONGEST_BACKOFF_MS = 10 * MINUTE_MS;
/** About an hour of backing off. */
const OUTAGE_TRIES = 14;

export type Answer = { kind: "done" | "satisfied" | "blocked"; text: string } | { kind: "over-budget" } | Failure;

export function budgetLeft({ run, settings }: Line): number | undefined {
  // Rounded, or ten calls of $0.10 would leave a sliver of $1.
  return settings.budgetUsd === undefined ? undefined : Math.round((settings.budgetUsd - run.spent.usd) * 1e8) / 1e8;
}

/** Gets one answer from the agent, waiting out usage limits and outages, which are no fault of the subtask. */
export async function askAgent(job: Job, phase: AgentPhase, prompt: string): Promise<Answer> {
  const { run, agent } = job.line;
  for (let setbacks = 0, outages = 0;; setbacks++) {
    await waitUntil(job, run.limitedUntil.get(agent.name) ?? 0, "a usage limit");
    if ((budgetLeft(job.line) ?? 1) <= 0) return { kind: "over-budget" };
    const result = await callAndCount(job, phase, prompt);
    job.signal.throwIfAborted();
    // A call that got some work done starts the backing off afresh.
    if (result.tokens?.output) setbacks = outages = 0;
    const backoff = Date.now() + Math.min(FIRST_BACKOFF_MS * 2 ** setbacks, LONGEST_BACKOFF_MS);
    switch (result.status) {
      case "done":
      case "satisfied":
      case "blocked":
        return { kind: result.status, text: result.text };
      case "over-budget":
        return { kind: "over-budget" };
      case "forgotten":
        setbacks--;
        continue;
      case "overflow":
        job.session = undefined;
        return failure("the agent's conversation outgrew the model's context", result.text);
      case "failed":
      case "aborted":
        return failure(`the agent ${result.how}`, result.text);
      case "limited": {
        const { resetsAt = 0 } = result;
        // A time that large can only be in milliseconds already.
        const reset = resetsAt > 1e11 ? resetsAt : resetsAt * 1000;
        // A reset may be told only to the minute, or by a clock that is a little off.
        const retry = reset > Date.now() - MINUTE_MS ? Math.min(backoff, Date.now() + 2 * FIRST_BACKOFF_MS) : backoff;
        run.limitedUntil.set(agent.name, reset > Date.now() ? reset : retry);
        continue;
      }
      case "outage":
        if (++outages > OUTAGE_TRIES) {
          throw new OpsError(`${agent.name} is still unreachable`, { cause: lastLines(result.text) });
        }
        await waitUntil(job, backoff, `an outage: ${oneLine(result.text, 120)}`);
        continue;
      case "unusable":
        throw new OpsError(`the agent can't be used: ${agent.name}`, {
          cause: lastLines(result.text),
          "to see why": "ops doctor",
        });
    }
  }
}

async function callAndCount(job: Job, phase: AgentPhase, prompt: string): ReturnType<typeof callAgent> {
  const { run, agent, settings } = job.line;
  const request = {
    phase,
    prompt,
    model: modelFor(settings, details(job.subtask).complexity),
    budgetUsd: budgetLeft(job.line),
    session: phase === "build" ? job.session : undefined,
  };
  enterPhase(job, phase);

  const started = Date.now();
  const result = await callAgent(agent, request, {
    ...siteOf(job),
    onActivity: (text) => job.emit({ type: "activity", text }),
  });
  const { status, costUsd, tokens } = result;
  if (phase === "build") job.session = result.session;
  if (!wasFree(result)) {
    run.spent = addCall(run.spent, costUsd);
    job.record.cost = addCall(job.record.cost, costUsd);
    if (costUsd) saveRecord(job);
    if (costUsd === undefined && settings.budgetUsd !== undefined) {
      run.warn("the agent reports no cost, so budgetUsd can't be enforced");
    }
  }
  job.emit({ type: "agent-finished", phase, status, durationMs: Date.now() - started, costUsd, tokens });
  return result;
}

async function waitUntil(job: Job, time: number, why: string): Promise<void> {
  if (time > Date.now()) job.emit({ type: "waiting", why, until: new Date(Math.min(time, 8e15)).toISOString() });
  // In short steps, since a timer doesn't count the time that a laptop sleeps.
  while (time > Date.now() && !job.signal.aborted) await sleep(Math.min(time - Date.now(), 1000), job.signal);
  job.signal.throwIfAborted();
}
