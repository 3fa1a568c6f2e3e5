import { isAbsolute, join } from "node:path";
import type { Writable } from "node:stream";
import type { Environment, Stream } from "../system/child.ts";
import { homeFolder } from "../system/environment.ts";
import { parseJson } from "../system/files.ts";
import { findProgram } from "../system/find_program.ts";
import { OpsError } from "../text/errors.ts";
import { plainText } from "../text/plain.ts";
import { copyLocalFiles } from "../workspace/local_files.ts";
import type { AgentFolder } from "../workspace/sandbox/agent_folders.ts";
import { type AgentSettings, type CliUse, localServers, serverFiles } from "../workspace/sandbox/agent_settings.ts";
import type { AgentNeeds } from "../workspace/sandbox/confine.ts";
import type { Agent, AgentRequest, AgentResult, Tokens } from "./agent.ts";
import { runProgram } from "./call_agent.ts";
import { addTokens, type CliReport, conclude } from "./conclude.ts";
import { REPORTING, SPLITTING } from "./last_message.ts";
import { toolProcesses } from "./tool_processes.ts";

export const MESSAGE_LIMIT = 2 ** 20;
const STDERR_KEPT = 16_000;
/** For a CLI that has reported to save its conversation and exit. */
const LINGER_MS = 3000;

/** What sets one coding CLI apart. All of them print one JSON event a line. */
export interface Cli {
  npmPackage?: string;
  /** Whether its cost and tokens cover a resumed conversation from its start. */
  hasRunningTotals: boolean;
  folders(env: Environment): AgentFolder[];
  /**
   * What else is its own: variables by name, hosts that it talks to unless told otherwise, and files by their paths.
   * Its settings may name more of each, so a project's are the checkout's, which no build can write.
   */
  owns(use: CliUse): { variables: RegExp; hosts: string[]; files: string[]; settings: AgentSettings[] };
  command(request: AgentRequest): CliCommand;
  /** Notes what an event tells, and says what the agent is doing if it tells that. */
  readEvent(event: unknown, report: CliReport): string | undefined;
  /** The HTTP status that an exit code stands for. */
  httpStatusOf?(exitCode: number): number | undefined;
  /** Gives those of the lines that could explain a failure. */
  readStderr?(lines: string, report: CliReport): string;
  /** Changes while its subagents are at work. */
  subagentActivity?(request: AgentRequest, report: CliReport): string;
  /** How to ask it what its subagents have spent since a time, and to read the answer. */
  subagentSpending?(ids: string[], sinceMs: number): {
    args: string[];
    read(output: string): { costUsd: number; tokens: Tokens } | undefined;
  };
}

/** How a CLI is started for one call. */
export interface CliCommand {
  args: string[];
  env?: Environment;
  /** In place of the prompt on its stdin: a whole exchange, which notes how it went and never rejects. */
  talk?(stdin: Writable, cwd: string, report: CliReport): Promise<void>;
  /** Runs once the CLI has ended, and may add to the report. */
  afterwards?(report: CliReport): void | Promise<void>;
}

export function cliAgent(name: string, cli: Cli): Agent {
  return {
    name,
    reporting: (phase) => REPORTING[phase],
    splitting: SPLITTING,
    install: installCommand(cli.npmPackage),
    locate: () => requireProgram(name, cli.npmPackage),
    call: (request) => callCli(name, cli, request),
  };
}

/** From version 12, npm runs no install script unless told to, and some CLIs are then only a stub. */
export function installCommand(npmPackage: string | undefined): string | undefined {
  return npmPackage && `npm install --global --allow-scripts=${npmPackage} ${npmPackage}`;
}

export function requireProgram(name: string, npmPackage?: string): string {
  const program = isAbsolute(name) ? findProgram(name, "/") : findProgram(name);
  if (program) return program;
  const install = installCommand(npmPackage) ?? "install it";
  throw new OpsError(`the agent \`${name}\` isn't installed, or isn't on PATH`, {
    fix: `${install}\nor set another \`agent\` in .milestones/config.yml`,
  });
}

/** One turn of a CLI. `more` is what it needs of the sandbox beyond what its own settings tell. */
export async function callCli(
  name: string,
  cli: Cli,
  request: AgentRequest,
  more: Partial<Pick<AgentNeeds, "endpoints" | "readable">> = {},
): Promise<AgentResult> {
  const { context, model, phase } = request;
  await copyLocalFiles(context.workspace);
  const { args, env, talk, afterwards } = cli.command(request);
  const needs = needsOf(cli, { env: { ...context.env, ...env }, root: context.workspace.host.project.root, model });
  needs.endpoints.push(...more.endpoints ?? []);
  needs.readable.push(...more.readable ?? []);
  // By its path, since a build's PATH leaves out what is installed in the checkout.
  const program = name.includes("/") ? name : findProgram(name) ?? name;
  const report: CliReport = { phase, message: "", stderr: "" };
  const [ender, started] = [new AbortController(), Date.now()];
  let lingering: NodeJS.Timeout | undefined;
  function endIfDue(): void {
    if (report.isStuck) ender.abort();
    if (!report.isOver) clearTimeout(lingering);
    lingering = report.isOver ? lingering ?? setTimeout(() => ender.abort(), LINGER_MS).unref() : undefined;
  }
  const { exit, how, refusals } = await runProgram(request, {
    argv: [program, ...args],
    env,
    needs,
    ender,
    input: talk && ((stdin, cwd) => void talk(stdin, cwd, report).then(endIfDue)),
    // Only in a tool, or a server that it left running would keep a hung agent alive.
    signOfLife: (pid) => report.isInTool ? toolProcesses(pid) + (cli.subagentActivity?.(request, report) ?? "") : "",
    read(lines, stream) {
      const activity = readOutput(cli, { lines, stream }, report);
      endIfDue();
      return activity;
    },
  });
  await afterwards?.(report);
  if (report.error && exit.kind === "exited") report.error.httpStatus ??= cli.httpStatusOf?.(exit.code);
  const result = conclude(report, { request, exit, hasRunningTotals: cli.hasRunningTotals });

  const question = report.subagents && cli.subagentSpending?.([...report.subagents], started);
  if (question) {
    let answer = "";
    const read = (lines: string, stream: Stream): undefined => void (stream === "stdout" && (answer += lines));
    await runProgram(request, { argv: [program, ...question.args], env, needs, input: "", read });
    const spent = question.read(answer);
    if (spent) result.tokens = addTokens(result.tokens, spent.tokens);
    if (spent?.costUsd) result.costUsd = (result.costUsd ?? 0) + spent.costUsd;
  }
  return { ...result, text: [result.text, refusals].filter(Boolean).join("\n\n"), how: result.how ?? how };
}

/** Its own login and endpoints, and those of the providers and MCP servers that the person has set it up with. */
export function needsOf(cli: Pick<Cli, "folders" | "owns">, use: CliUse): Omit<AgentNeeds, "onlyReads"> {
  const { env } = use;
  const [folders, { variables, hosts, files, settings: all }] = [cli.folders(env), cli.owns(use)];
  const [settings, servers] = [JSON.stringify(all), all.flatMap(localServers)];
  const referenced = new Set([
    ...settings.match(/(?<=env_(?:key|var)\W{1,5}|\{env:|"\$|\$\{)\w+/g) ?? [],
    ...servers.flatMap(({ variables }) => variables),
  ]);
  const own = Object.entries(env).filter(([name]) => variables.test(name) || referenced.has(name));
  const addresses = [settings, ...own.map(([name, value]) => `${name}=${value}`)].join("\n").match(
    /(?<=(?:base_?url|\burl|httpUrl|endpoint)\W{1,6})https?:\/\/[^\s"'\\]+/gi,
  );
  return {
    folders,
    variables: own.map(([name]) => name),
    endpoints: [...hosts.map((host) => `https://${host}`), ...addresses ?? []],
    readable: [
      ...files,
      ...servers.flatMap(({ argv }) => serverFiles(argv)),
      join(homeFolder(), ".agents"),
      ...own.flatMap(([name, value = ""]) => /CREDENTIALS$|_FILE$/.test(name) && isAbsolute(value) ? [value] : []),
    ],
  };
}

/** Notes in `report` what some lines of a CLI tell, and says what the agent is doing if they tell that. */
export function readOutput(
  cli: Cli,
  { lines, stream }: { lines: string; stream: Stream },
  report: CliReport,
): string | undefined {
  if (stream === "stdout") {
    const events = lines.split("\n").filter((line) => line.startsWith("{")).map(parseJson);
    return events.map((event) => cli.readEvent(event, report)).findLast(Boolean);
  }
  report.stderr = (report.stderr + plainText(cli.readStderr?.(lines, report) ?? lines)).slice(-STDERR_KEPT);
  return undefined;
}

/** A tool call as a few words: its name, and the command or file that it is about. */
export function describeTool(name: string, input: Record<string, unknown> = {}): string {
  const subject = ["command", "file_path", "filePath", "pattern", "path", "url", "description"]
    .map((key) => input[key]).find((value) => typeof value === "string");
  return subject ? `${name} ${subject}` : name;
}
