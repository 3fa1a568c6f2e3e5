import { type AgentRequest, type AgentResult, type Session, wasFree } from "../../src/agents/agent.ts";
import { callAgent } from "../../src/agents/call_agent.ts";
import { stopwatch } from "../../src/system/clock.ts";
import { backoffMs, sleep } from "../../src/system/sleep.ts";
import { OpsError } from "../../src/text/errors.ts";
import { type Failure, failure, lastLines } from "../../src/text/failure.ts";
import { addCall } from "../../src/text/format.ts";
import { oneLine } from "../../src/text/plain.ts";
import { captureTree } from "../../src/workspace/capture.ts";
import { prepareForAgent } from "../../src/workspace/prepare.ts";
import type { Workspace } from "../../src/workspace/workspace.ts";
import { type Attempt, contextOf, type Job } from "./job.ts";
import { planPrompt } from "./prompt.ts";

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

/** Gets one answer from the agent, waiting out usage limits and outages, which are no fault of the subtask. */
export async function askAgent(job: Job, attempt: Attempt, ask: Ask): Promise<{ answer: Answer; session?: Session }> {
  const { agent, usage } = job;
  let session = ask.phase === "build" ? attempt.session : undefined;
  await job.worker.takeBack(job.signal);
  for (let setbacks = 0, outages = 0, neededUsd = 0;; setbacks++) {
    await waitUntil(job, usage.limitedUntil.get(agent.name) ?? 0, "a usage limit");
    const share = await usage.budget.share(job.line.settings.budgetUsd, neededUsd, job.signal);
    if (!share) return { answer: { kind: "over-budget" } };
    const { capUsd = Infinity, isAll } = share;
    const result = await callAndCount(job, attempt.number, { ...ask, session, budgetUsd: share.capUsd }).finally(
      share.release,
    );
    job.signal.throwIfAborted();
    if (ask.phase === "build") session = result.session;
    // A call that got some work done starts the backing off afresh.
    if (result.tokens?.output) setbacks = outages = 0;
    const backoff = Date.now() + backoffMs(setbacks, LONGEST_BACKOFF_MS);
    // A command has no other way to say that it stopped at its cap.
    switch (result.status === "failed" && (result.costUsd ?? 0) >= capUsd ? "over-budget" : result.status) {
      case "done":
      case "satisfied":
        return { answer: { kind: "finished", text: result.text, isSatisfied: result.status === "satisfied" }, session };
      case "blocked":
        return { answer: { kind: "blocked", question: result.text } };
      case "over-budget":
        if (isAll) return { answer: { kind: "over-budget" } };
        neededUsd = 2 * capUsd;
        continue;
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
        const retry = reset > Date.now() - MINUTE_MS ? Date.now() + backoffMs(setbacks, 4000) : backoff;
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
  { workspace, ...ask }: Ask & Pick<AgentRequest, "session" | "budgetUsd">,
): Promise<AgentResult> {
  const { usage, record, line: { settings } } = job;
  job.emit({ type: "phase", phase: ask.phase, attempt });
  const elapsed = stopwatch();
  const result = await callAgent(job.agent, {
    ...ask,
    model: job.model,
    context: contextOf(job, attempt, workspace),
    onActivity: (text) => job.emit({ type: "activity", text }),
  });
  const { status, costUsd, tokens } = result;
  if (!wasFree(result)) {
    usage.budget.count(costUsd);
    record.update({ cost: addCall(record.current.cost, costUsd) });
    if (costUsd === undefined && settings.budgetUsd !== undefined) {
      job.host.project.warn("the agent reports no cost, so budgetUsd can't be enforced");
    }
  }
  job.emit({
    type: "agent-finished",
    phase: ask.phase,
    model: job.model ?? (typeof settings.agent === "string" ? job.agent.name : "command"),
    status,
    durationMs: elapsed(),
    costUsd,
    tokens,
  });
  return result;
}

async function waitUntil(job: Job, time: number, why: string): Promise<void> {
  if (time <= Date.now()) return job.signal.throwIfAborted();
  job.emit({ type: "waiting", why, until: new Date(Math.min(time, 8e15)).toISOString() });
  // What is behind it mustn't wait for that too.
  await job.place.leave();
  // In short steps, since a timer doesn't count the time that a laptop sleeps.
  while (time > Date.now() && !job.signal.aborted) await sleep(Math.min(time - Date.now(), 1000), job.signal);
  job.signal.throwIfAborted();
}
