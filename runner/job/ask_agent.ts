import {
  type Agent,
  type AgentPhase,
  type AgentReport,
  type AgentRequest,
  type AgentResult,
  type Session,
  wasFree,
} from "../../src/agents/agent.ts";
import { callAgent } from "../../src/agents/call_agent.ts";
import type { Choice } from "../../src/agents/choose_agent.ts";
import { reminder } from "../../src/agents/reminder.ts";
import type { Tracked } from "../../src/journal/records.ts";
import type { TaskRecord } from "../../src/journal/tasks.ts";
import type { TaskEventBody } from "../../src/logs/events.ts";
import { stopwatch } from "../../src/system/clock.ts";
import { backoffMs, sleep } from "../../src/system/sleep.ts";
import { OpsError } from "../../src/text/errors.ts";
import { type Failure, failure, lastLines } from "../../src/text/failure.ts";
import { addCall, localMinute } from "../../src/text/format.ts";
import { oneLine } from "../../src/text/plain.ts";
import type { WorkspaceContext } from "../../src/workspace/execute.ts";
import type { Line } from "../queue/line.ts";
import type { Place } from "../queue/place.ts";
import type { Budget } from "./budget.ts";
import type { Worker } from "./workers.ts";

const MINUTE_MS = 60_000;
const LONGEST_BACKOFF_MS = 10 * MINUTE_MS;
/** About an hour of backing off. */
const OUTAGE_TRIES = 14;

export type Answer =
  | { kind: "finished"; status: "done" | "satisfied" | "split"; text: string; report: AgentReport }
  | { kind: "blocked"; question: string }
  | { kind: "over-budget" }
  | Failure;

/** What asking takes: a job, or the validation of a milestone. */
export interface Asker {
  readonly line: Line;
  /** As they were at its start, since a conversation can't change them. */
  readonly agents: readonly Choice[];
  readonly usage: Usage;
  readonly worker: Worker;
  readonly signal: AbortSignal;
  /** Its place in the line's queue, which others mustn't wait for while it waits for a model. */
  readonly place?: Place;
  readonly record?: Tracked<TaskRecord>;
  emit(event: TaskEventBody): void;
}

/** A conversation goes on only with the same agent and kind of model. */
export interface OpenConversation {
  with: string;
  session: Session;
}

export interface Ask {
  phase: AgentPhase;
  attempt: number;
  complexity?: "simple" | "complejo";
  context: WorkspaceContext;
  /** `isTakingOver` says that another agent was at work on it until a limit. */
  prompt(agent: Agent, isTakingOver: boolean): string;
  conversation?: OpenConversation;
}

/** Gets one answer from an agent, going round or waiting out usage limits and outages, which are no fault of the work. */
export async function askAgent(asker: Asker, ask: Ask): Promise<{ answer: Answer; conversation?: OpenConversation }> {
  const { usage, signal } = asker;
  let { conversation } = ask;
  let [first, unreported]: [Choice?, AgentResult?] = [];
  await asker.worker.takeBack(signal);
  for (let setbacks = 0, outages = 0, neededUsd = 0;; setbacks++) {
    const choice = await availableAgent(asker, ask);
    const { agent } = choice;
    first ??= choice;
    const share = await usage.budget.share(asker.line.settings.budgetUsd, neededUsd, signal);
    if (!share) return { answer: { kind: "over-budget" } };
    const { capUsd = Infinity, isAll } = share;
    const partner = `${asker.agents.indexOf(choice)} ${ask.complexity}`;
    const session = conversation?.with === partner ? conversation.session : undefined;
    const prompt: string = unreported && session
      ? reminder(unreported, agent.reporting(ask.phase))
      : ask.prompt(agent, choice !== first);
    const result: AgentResult = await callAndCount(asker, { ...ask, choice }, {
      prompt,
      session,
      budgetUsd: share.capUsd,
    }).finally(
      share.release,
    );
    signal.throwIfAborted();
    conversation = result.session && { with: partner, session: result.session };
    // A call that got some work done starts the backing off afresh.
    if (result.tokens?.output) setbacks = outages = 0;
    const backoff = Date.now() + backoffMs(setbacks, LONGEST_BACKOFF_MS);
    // A command has no other way to say that it stopped at its cap.
    const status = result.status === "failed" && (result.costUsd ?? 0) >= capUsd ? "over-budget" : result.status;
    switch (status) {
      case "done":
      case "satisfied":
      case "split": {
        // The answer to a reminder may be the status alone.
        const { text, report = {} } = result.text || !unreported ? result : unreported;
        return { answer: { kind: "finished", status, text, report }, conversation };
      }
      case "unreported":
        if (!unreported && conversation) {
          unreported = result;
          continue;
        }
        return {
          answer: failure(`the agent ${result.how ?? unreported?.how ?? "stopped"}, and didn't report`, result.text),
        };
      case "blocked":
        return { answer: { kind: "blocked", question: result.text || unreported?.text || "" } };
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
        return { answer: failure(`the agent ${result.how ?? "failed"}`, result.text), conversation };
      case "limited":
        usage.limitedUntil.set(
          limitOf(asker, choice, ask),
          endOfLimit(result, { setbacks, hasOthers: asker.agents.length > 1 }),
        );
        continue;
      case "outage":
        if (++outages > OUTAGE_TRIES) {
          throw new OpsError(`${agent.name} is still unreachable`, { cause: lastLines(result.text) });
        }
        await waitUntil(asker, backoff, `an outage: ${oneLine(result.text, 120)}`);
        continue;
      case "unusable":
        throw new OpsError(`the agent can't be used: ${agent.name}`, {
          cause: lastLines(result.text),
          "to see why": "ops doctor",
        });
    }
  }
}

/** The first that isn't at a usage limit, once there is one. */
async function availableAgent(asker: Asker, ask: Ask): Promise<Choice> {
  const { agents, usage, line } = asker;
  for (;;) {
    const resets = agents.map((choice) => usage.limitedUntil.get(limitOf(asker, choice, ask)) ?? 0);
    const choice = agents.find((_, index) => (resets[index] ?? 0) <= Date.now());
    if (choice && choice !== agents[0]) {
      const until = localMinute(new Date(Math.min(resets[0] ?? 0, 8e15)));
      line.host.project.warn(`${agents[0]?.label} is at a usage limit until ${until}, so ${choice.label} takes over`);
    }
    if (choice) return choice;
    await waitUntil(asker, Math.min(...resets), "a usage limit");
  }
}

/** Two entries of a list may be one program with two accounts. */
function limitOf({ agents }: Asker, choice: Choice, { complexity }: Ask): string {
  return `${agents.indexOf(choice)} ${choice.agent.name} ${choice.modelFor(complexity)}`;
}

function endOfLimit(
  { resetsAt = 0 }: AgentResult,
  { setbacks, hasOthers }: { setbacks: number; hasOthers: boolean },
): number {
  // A time that large can only be in milliseconds already.
  const reset = resetsAt > 1e11 ? resetsAt : resetsAt * 1000;
  if (reset > Date.now()) return reset;
  // A reset may be told only to the minute, or by a clock that is a little off.
  if (reset > Date.now() - MINUTE_MS) return Date.now() + backoffMs(setbacks, 4000);
  return Date.now() + Math.max(backoffMs(setbacks, LONGEST_BACKOFF_MS), hasOthers ? MINUTE_MS : 0);
}

async function callAndCount(
  { usage, record, line, emit }: Asker,
  { phase, attempt, context, complexity, choice }: Ask & { choice: Choice },
  request: Pick<AgentRequest, "prompt" | "session" | "budgetUsd">,
): Promise<AgentResult> {
  emit({ type: "phase", phase, attempt });
  const [elapsed, model] = [stopwatch(), choice.modelFor(complexity)];
  const onActivity = (text: string): void => emit({ type: "activity", text });
  const result = await callAgent(choice.agent, { ...request, phase, model, context, onActivity });
  const { status, costUsd, tokens } = result;
  if (!wasFree(result)) {
    usage.budget.count(costUsd);
    record?.update({ cost: addCall(record.current.cost, costUsd) });
    if (costUsd === undefined && line.settings.budgetUsd !== undefined) {
      line.host.project.warn("the agent reports no cost, so budgetUsd can't be enforced");
    }
  }
  emit({ type: "agent-finished", phase, model: model ?? choice.label, status, durationMs: elapsed(), costUsd, tokens });
  return result;
}

async function waitUntil({ signal, place, emit }: Asker, time: number, why: string): Promise<void> {
  if (time <= Date.now()) return signal.throwIfAborted();
  emit({ type: "waiting", why, until: new Date(Math.min(time, 8e15)).toISOString() });
  await place?.leave();
  // In short steps, since a timer doesn't count the time that a laptop sleeps.
  while (time > Date.now() && !signal.aborted) await sleep(Math.min(time - Date.now(), 1000), signal);
  signal.throwIfAborted();
}

/** What a run has used up. Its lines and jobs share one. */
export interface Usage {
  /** How many subtasks it has claimed. */
  taken: number;
  budget: Budget;
  /** When each agent's usage limit resets, in epoch milliseconds. */
  limitedUntil: Map<string, number>;
}
