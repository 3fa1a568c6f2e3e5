import { type Environment, hasSucceeded, type ProcessExit, type Stream } from "../system/child.ts";
import { conform } from "../system/conform.ts";
import { oneLine } from "../text/plain.ts";
import { describeExit, execute, type Execution } from "../workspace/execute.ts";
import { forgetConversations } from "../workspace/sandbox/agent_folders.ts";
import type { AgentNeeds } from "../workspace/sandbox/confine.ts";
import { type Agent, type AgentRequest, type AgentResult, mayAct } from "./agent.ts";

const ACTIVITY_EVERY_MS = 200;

/** Gets one turn of an agent. What it says, and what it is seen to do, come back masked. */
export async function callAgent(agent: Agent, request: AgentRequest): Promise<AgentResult> {
  const { secrets, workspace, signal } = request.context;
  conform(workspace.temp, {});
  if (!request.session) forgetConversations(workspace);

  let latest: string | undefined;
  let pause: NodeJS.Timeout | undefined;
  const showLatest = (): void => {
    if (latest) request.onActivity?.(oneLine(secrets.mask(latest), 200));
    pause = latest ? setTimeout(showLatest, ACTIVITY_EVERY_MS) : undefined;
    latest = undefined;
  };
  const onActivity = (text: string): void => {
    latest = text;
    if (!pause) showLatest();
  };
  const result = await agent.call({ ...request, onActivity }).finally(() => clearTimeout(pause));
  return {
    ...result,
    status: signal?.aborted ? "aborted" : result.status,
    text: secrets.mask(result.text),
    report: result.report &&
      JSON.parse(JSON.stringify(result.report), (_, value) => typeof value === "string" ? secrets.mask(value) : value),
  };
}

/** A program that gets the prompt on its stdin, unless it has another `input`, and is read until it ends. */
interface AgentProgram extends Pick<Execution, "input" | "signOfLife"> {
  argv: string[];
  env?: Environment;
  needs?: Omit<AgentNeeds, "onlyReads">;
  /** Takes whole lines of output, and says what the agent is doing if they tell. */
  read(lines: string, stream: Stream): string | undefined;
  /** Ends a program that won't end by itself. */
  ender?: AbortController;
}

/** Runs an agent that is one program a turn. `tail` is the end of all that it printed. */
export async function runProgram(
  { phase, prompt, context, onActivity }: AgentRequest,
  { argv, env, needs, read, input = prompt, signOfLife, ender = new AbortController() }: AgentProgram,
): Promise<{ exit: ProcessExit; tail: string; how?: string; refusals?: string }> {
  const stop = (): void => ender.abort();
  if (context.signal?.aborted) stop();
  context.signal?.addEventListener("abort", stop);
  const { exit, tail, refusals } = await execute({ ...context, signal: ender.signal }, argv, {
    heading: `${phase}, attempt ${context.env.OPS_ATTEMPT}`,
    agent: { folders: [], variables: [], endpoints: [], readable: [], ...needs, onlyReads: !mayAct(phase) },
    input,
    signOfLife,
    env: { OPS_PHASE: phase, ...env },
    onLines(lines, stream) {
      const activity = read(lines, stream);
      if (activity) onActivity?.(activity);
    },
  }).finally(() => context.signal?.removeEventListener("abort", stop));
  const isOwnReport = exit.kind === "aborted" || hasSucceeded(exit);
  return { exit, tail, refusals, how: isOwnReport ? undefined : describeExit(exit, context.settings) };
}
