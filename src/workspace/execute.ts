import type { Writable } from "node:stream";
import type { CheckResult } from "../journal/landings.ts";
import { type Project, workFolder } from "../project/project.ts";
import { type LineSettings, lineSettings } from "../settings/line_settings.ts";
import { type Environment, hasSucceeded, type ProcessExit, runChild, type Stream } from "../system/child.ts";
import { stopwatch } from "../system/clock.ts";
import { detachedEnvironment } from "../system/environment.ts";
import { type Failure, failure } from "../text/failure.ts";
import { formatDuration } from "../text/format.ts";
import { codeSpan, oneLine } from "../text/plain.ts";
import { confinementIn, slotOf } from "./confinement.ts";
import { type AgentNeeds, confine, type Confined, type Invocation } from "./sandbox/confine.ts";
import { expandVariables } from "./sandbox/variables.ts";
import { copiedFiles, findSecrets, type Secrets } from "./secrets.ts";
import { openTranscript } from "./transcript.ts";
import type { Workspace } from "./workspace.ts";

/** Where, and under which settings, code that ops didn't write is run. */
export interface ExecutionContext {
  cwd: string;
  env: Environment;
  secrets: Secrets;
  settings: LineSettings;
  signal?: AbortSignal;
  /** Both are absent in the person's own folder, where nothing is confined or logged. */
  workspace?: Workspace;
  logFile?: string;
}

export type WorkspaceContext = ExecutionContext & { workspace: Workspace; logFile: string };

/** What a command is told of the work that it is part of. */
export interface Purpose {
  line: string;
  task?: string;
  attempt?: number;
}

export interface Execution {
  /** Names the call in the log. */
  heading: string;
  /** An agent is held to the idle limit, and may write its own conversation files. */
  agent?: AgentNeeds;
  /** A function gets the open stdin, and the working folder as the program sees it. */
  input?: string | ((stdin: Writable, cwd: string) => void);
  signOfLife?(pid: number): string;
  env?: Environment;
  onLines?(lines: string, stream: Stream): void;
  /** A service has no time limit. It is told of a process in its network just before it starts. */
  onServiceStart?(networkPid: number | "self"): void;
}

export interface Checked {
  results: CheckResult[];
  failure?: Failure;
  /** Every command passed, and the failure is a file that they rewrote. */
  isStale?: boolean;
}

const TIMED_OUT = 124;
const NOT_FOUND = 127;

export function contextIn(
  workspace: Workspace,
  { logFile, signal, ...purpose }: Purpose & { logFile: string; signal?: AbortSignal },
): WorkspaceContext {
  const { cwd, host: { project, env, secrets } } = workspace;
  const settings = lineSettings(project.settings, purpose.line);
  return {
    cwd,
    env: { ...env, PWD: cwd, OPS_SLOT: slotOf(workspace), ...variablesOf(purpose) },
    secrets,
    settings,
    workspace,
    logFile,
    signal,
  };
}

/** The person's own folder and environment, as if they had typed the command. */
export function contextInPlace(project: Project, line: string): ExecutionContext {
  const env = { ...detachedEnvironment(), ...variablesOf({ line }) };
  const settings = lineSettings(project.settings, line);
  return {
    cwd: workFolder(project),
    env,
    secrets: findSecrets(env, copiedFiles(project)),
    settings,
    signal: project.signal,
  };
}

/** Runs an agent, `setup` or a check: confined when the settings say so, within the time limits, masked and logged. */
export async function execute(
  context: ExecutionContext,
  argv: readonly string[],
  execution: Execution,
): Promise<{ exit: ProcessExit; tail: string; refusals?: string }> {
  const { cwd, secrets, settings, signal, logFile } = context;
  const log = { file: logFile, heading: execution.heading, onLogged: context.workspace?.host.project.onOutput };
  const transcript = openTranscript(log, secrets, execution.onLines);
  const { command, confined } = await invocationIn(context, argv, execution);
  execution.onServiceStart?.(confined?.networkPid ?? "self");
  const { input, signOfLife } = execution;
  const exit = await runChild(command.argv, {
    cwd,
    env: command.env,
    input: typeof input === "function" ? (stdin) => input(stdin, command.env.PWD ?? cwd) : input,
    signOfLife,
    signal,
    timeoutMs: execution.onServiceStart ? undefined : settings.taskMinutes * 60_000,
    idleMs: execution.agent ? settings.idleMinutes * 60_000 : undefined,
    onOutput: transcript.write,
  }).finally(() => confined?.end());
  const tail = transcript.close();
  const refusals = hasSucceeded(exit) || exit.kind === "aborted" ? undefined : confined?.explain(tail);
  return { exit, tail, refusals: refusals && secrets.mask(refusals) };
}

/** A command with the variables of `env`, and confined when the settings say so. */
export async function invocationIn(
  { env, settings, workspace }: ExecutionContext,
  argv: readonly string[],
  { env: own, agent }: Pick<Execution, "env" | "agent"> = {},
): Promise<{ command: Invocation; confined?: Confined }> {
  const given = { ...workspace && expandVariables(settings.env, env), ...own };
  const plain = { argv, env: { ...env, ...given } };
  if (!workspace || !settings.sandbox) return { command: plain };
  const confined = await confine(plain, {
    ...confinementIn(workspace, env.OPS_TASK ?? ""),
    settings,
    given: Object.keys(given),
    agent,
  });
  return { command: confined, confined };
}

/** Runs shell commands in turn, up to the first that fails. Throws when the context's signal aborts. */
export async function runCommands(
  context: ExecutionContext,
  commands: readonly string[],
  onFinished?: (result: CheckResult & { durationMs: number }) => void,
): Promise<Checked> {
  const results: CheckResult[] = [];
  for (const command of commands) {
    const elapsed = stopwatch();
    const { exit, tail, refusals } = await execute(context, ["sh", "-c", command], { heading: `$ ${command}` });
    context.signal?.throwIfAborted();
    const code = exit.kind === "exited" ? exit.code : exit.kind === "unstartable" ? NOT_FOUND : TIMED_OUT;
    results.push({ command, code });
    onFinished?.({ command, code, durationMs: elapsed() });
    if (code === 0) continue;
    return {
      results,
      failure: failure(
        `${codeSpan(oneLine(command, 200))} ${describeExit(exit, context.settings)}`,
        [tail, refusals].filter(Boolean).join("\n\n"),
      ),
    };
  }
  return { results };
}

const NOT_INSTALLED = " (a program isn't installed)";

/** Whether the shell couldn't find a program. Then the machine is the first thing to mend, and not the code. */
export function lacksProgram({ why }: Failure): boolean {
  return why.includes(NOT_INSTALLED);
}

/** Completes a sentence about a process that failed. */
export function describeExit(exit: ProcessExit, limits: Pick<LineSettings, "taskMinutes" | "idleMinutes">): string {
  switch (exit.kind) {
    case "exited":
      return `exited ${exit.code}${exit.code === NOT_FOUND ? NOT_INSTALLED : ""}`;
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

function variablesOf({ line, task = "", attempt }: Purpose): Environment {
  return { OPS_TASK: task, OPS_LINE: line, ...attempt && { OPS_ATTEMPT: String(attempt) } };
}
