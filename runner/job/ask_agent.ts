import { type AgentRequest, type AgentResult, type Session, wasFree } from "../../src/agents/agent.ts";
import { callAgent, modelFor } from "../../src/agents/call_agent.ts";
import { details } from "../../src/plan/details.ts";
import type { LineSettings } from "../../src/settings/line_settings.ts";
import { sleep } from "../../src/system/sleep.ts";
import { OpsError } from "../../src/text/errors.ts";
import { type Failure, failure, lastLines } from "../../src/text/failure.ts";
import { addCall } from "../../src/text/format.ts";
import { oneLine } from "../../src/text/plain.ts";
import { captureTree } from "../../src/workspace/capture.ts";
import { prepareForAgent } from "../../src/workspace/prepare.ts";
import type { Workspace } from "../../src/workspace/workspace.ts";
import { type Attempt, contextOf, type Job, type Usage } from "./job.ts";
import { planPrompt } from "./prompt.ts";

const FIRST_BACKOFF_MS = 2000;
const MINUTE_MS = 60_000;
const LONGEST_BACKOFF_MS = 10 * MINUTE_MS;
/** About an hour of backing off. */
const OUTAGE_TRIES = 14;

export type Answer =
  | { kind: "finished"; text: string; isSatisfied: boolean }
  | { kind: "blocked"; question: string }
  | { kind: "over-budget" }
  | Failure;

/** With no `workspace`, the call is made in the job's own. */
type Ask = Pick<AgentRequest, "phase" | "prompt"> & { workspace?: Workspace };

export function budgetLeft({ budgetUsd }: LineSettings, { spent }: Usage): number | undefined {
  // Rounded, or ten calls of $0.10 would leave a sliver of $1.
  return budgetUsd === undefined ? undefined : Math.round((budgetUsd - spent.usd) * 1e8) / 1e8;
}

/** Gets one answer from the agent, waiting out usage limits and outages, which are no fault of the subtask. */
export async function askAgent(job: Job, attempt: Attempt, ask: Ask): Promise<{ answer: Answer; session?: Session }> {
  const { agent, usage } = job;
  let session = ask.phase === "build" ? attempt.session : undefined;
  for (let setbacks = 0, outages = 0;; setbacks++) {
    await waitUntil(job, usage.limitedUntil.get(agent.name) ?? 0, "a usage limit");
    if ((budgetLeft(job.line.settings, usage) ?? 1) <= 0) return { answer: { kind: "over-budget" } };
    const result = await callAndCount(job, attempt.number, { ...ask, session });
    job.signal.throwIfAborted();
    if (ask.phase === "build") session = result.session;
    // A call that got some work done starts the backing off afresh.
    if (result.tokens?.output) setbacks = outages = 0;
    const backoff = Date.now() + Math.min(FIRST_BACKOFF_MS * 2 ** setbacks, LONGEST_BACKOFF_MS);
    switch (result.status) {
      case "done":
      case "satisfied":
        return { answer: { kind: "finished", text: result.text, isSatisfied: result.status === "satisfied" }, session };
      case "blocked":
        return { answer: { kind: "blocked", question: result.text } };
      case "over-budget":
        return { answer: { kind: "over-budget" } };
      case "forgotten":
        setbacks--;
        continue;
      case "overflow":
        return { answer: failure("the agent's conversation outgrew the model's context", result.text) };
      case "failed":
      case "aborted":
        return { answer: failure(`the agent ${result.how ?? "failed"}`, result.text), session };
      case "limited": {
        const { resetsAt = 0 } = result;
        // A time that large can only be in milliseconds already.
        const reset = resetsAt > 1e11 ? resetsAt : resetsAt * 1000;
        // A reset may be told only to the minute, or by a clock that is a little off.
        const retry = reset > Date.now() - MINUTE_MS ? Math.min(backoff, Date.now() + 2 * FIRST_BACKOFF_MS) : backoff;
        usage.limitedUntil.set(agent.name, reset > Date.now() ? reset : retry);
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

/** Whatever a call for a plan wrote all the same is undone. */
export async function askForPlan(job: Job, attempt: Attempt): Promise<Answer> {
  const { workspace } = job;
  const before = await captureTree(workspace, attempt.parent);
  try {
    return (await askAgent(job, attempt, { phase: "plan", prompt: planPrompt(job) })).answer;
  } finally {
    if (await captureTree(workspace, attempt.parent) !== before) {
      await prepareForAgent({ ...contextOf(job, attempt.number), signal: undefined }, {
        tree: before,
        head: attempt.parent,
      });
    }
  }
}

async function callAndCount(
  job: Job,
  attempt: number,
  { workspace, ...ask }: Ask & { session?: Session },
): Promise<AgentResult> {
  const { usage, record, line: { settings } } = job;
  job.emit({ type: "phase", phase: ask.phase, attempt });
  const started = Date.now();
  const result = await callAgent(job.agent, {
    ...ask,
    model: modelFor(settings, details(job.subtask).complexity),
    budgetUsd: budgetLeft(settings, usage),
    context: contextOf(job, attempt, workspace),
    onActivity: (text) => job.emit({ type: "activity", text }),
  });
  const { status, costUsd, tokens } = result;
  if (!wasFree(result)) {
    usage.spent = addCall(usage.spent, costUsd);
    record.update({ cost: addCall(record.current.cost, costUsd) });
    if (costUsd === undefined && settings.budgetUsd !== undefined) {
      job.host.project.warn("the agent reports no cost, so budgetUsd can't be enforced");
    }
  }
  job.emit({ type: "agent-finished", phase: ask.phase, status, durationMs: Date.now() - started, costUsd, tokens });
  return result;
}

async function waitUntil(job: Job, time: number, why: string): Promise<void> {
  if (time > Date.now()) job.emit({ type: "waiting", why, until: new Date(Math.min(time, 8e15)).toISOString() });
  // In short steps, since a timer doesn't count the time that a laptop sleeps.
  while (time > Date.now() && !job.signal.aborted) await sleep(Math.min(time - Date.now(), 1000), job.signal);
  job.signal.throwIfAborted();
}
