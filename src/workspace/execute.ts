import { type Failure, failure, type Host } from "../../runner/loop/run.ts";
import type { AgentFolder } from "../agents/agent.ts";
import type { CheckResult } from "../journal/landings.ts";
import type { LineSettings } from "../settings/line_settings.ts";
import { type Environment, type ProcessExit, runChild } from "../system/child.ts";
import { formatDuration } from "../text/format.ts";
import { codeSpan, oneLine } from "../text/plain.ts";
import { confine } from "./sandbox/confine.ts";
import { openTranscript, type Stream } from "./transcript.ts";
import type { Workspace } from "./workspace.ts";

/** Where, and under which settings, code that ops didn't write is run. */
export interface Site {
  host: Host;
  settings: LineSettings;
  workspace: Workspace;
  logFile: string;
  /** `OPS_TASK` and its kin. */
  env: Environment;
  signal?: AbortSignal;
}

export interface Execution {
  /** Names the call in the log. */
  heading: string;
  /** An agent is held to the idle limit, and may write its own conversation files. */
  agent?: { folders: AgentFolder[]; onlyReads: boolean };
  input?: string;
  env?: Environment;
  onLines?(lines: string, stream: Stream): void;
}

const TIMED_OUT = 124;
const NOT_FOUND = 127;

/** Runs an agent, `setup` or a check: confined when the settings say so, within the time limits, and logged. */
export async function execute(
  site: Site,
  argv: readonly string[],
  execution: Execution,
): Promise<{ exit: ProcessExit; tail: string }> {
  const { host, settings, workspace } = site;
  const transcript = openTranscript(
    { file: site.logFile, heading: execution.heading },
    host.secrets,
    execution.onLines,
  );
  const plain = { argv, env: { ...host.env, PWD: workspace.cwd, ...site.env, ...execution.env } };
  const command = settings.sandbox ? await confine(plain, site, execution) : plain;
  const exit = await runChild(command.argv, {
    cwd: workspace.cwd,
    env: command.env,
    input: execution.input,
    signal: site.signal,
    timeoutMs: settings.taskMinutes * 60_000,
    idleMs: execution.agent ? settings.idleMinutes * 60_000 : undefined,
    onOutput: transcript.write,
  });
  return { exit, tail: transcript.close() };
}

/** Runs shell commands in turn, up to the first that fails. Throws when the site's signal aborts. */
export async function runCommands(
  site: Site,
  commands: readonly string[],
  onFinished?: (result: CheckResult & { durationMs: number }) => void,
): Promise<{ results: CheckResult[]; failure?: Failure }> {
  const results: CheckResult[] = [];
  for (const command of commands) {
    const started = Date.now();
    const { exit, tail } = await execute(site, ["sh", "-c", command], { heading: `$ ${command}` });
    site.signal?.throwIfAborted();
    const code = exit.kind === "exited" ? exit.code : exit.kind === "unstartable" ? NOT_FOUND : TIMED_OUT;
    results.push({ command, code });
    onFinished?.({ command, code, durationMs: Date.now() - started });
    if (code === 0) continue;
    return {
      results,
      failure: failure(`${codeSpan(oneLine(command, 200))} ${describeExit(exit, site.settings)}`, tail),
    };
  }
  return { results };
}

/** Completes a sentence about a process that failed. */
export function describeExit(exit: ProcessExit, limits: Pick<LineSettings, "taskMinutes" | "idleMinutes">): string {
  switch (exit.kind) {
    case "exited":
      return `exited ${exit.code}${exit.code === NOT_FOUND ? " (a program isn't installed)" : ""}`;
    case "timeout":
      return `was ended at the time limit of ${formatDuration(limits.taskMinutes * 60_000)} (taskMinutes)`;
    case "idle":
      return `was ended after printing nothing for ${formatDuration(limits.idleMinutes * 60_000)} (idleMinutes)`;
    case "aborted":
      return "was interrupted";
    case "unstartable":
      return `couldn't be started: ${exit.cause}`;
  }
}
