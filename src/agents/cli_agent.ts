import { isAbsolute, join } from "node:path";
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
import type { Agent, AgentRequest } from "./agent.ts";
import { runProgram } from "./call_agent.ts";
import { type CliReport, conclude } from "./conclude.ts";
import { REPORTING, SPLITTING } from "./last_message.ts";

const STDERR_KEPT = 16_000;

/** What sets one coding CLI apart. All of them take the prompt on stdin and print one JSON event a line. */
export interface Cli {
  npmPackage: string;
  /** Whether its cost and tokens cover a resumed conversation from its start. */
  hasRunningTotals: boolean;
  folders(env: Environment): AgentFolder[];
  /**
   * What else is its own: variables by name, hosts that it talks to unless told otherwise, and files by their paths.
   * Its settings may name more of each, so a project's are the checkout's, which no build can write.
   */
  owns(use: CliUse): { variables: RegExp; hosts: string[]; files: string[]; settings: AgentSettings[] };
  command(request: AgentRequest): { args: string[]; env?: Environment; tidyUp?(): void };
  /** Notes what an event tells, and says what the agent is doing if it tells that. */
  readEvent(event: unknown, report: CliReport): string | undefined;
  /** The HTTP status that an exit code stands for. */
  httpStatusOf?(exitCode: number): number | undefined;
  readStderr?(lines: string, report: CliReport): void;
}

export function cliAgent(name: string, cli: Cli): Agent {
  return {
    name,
    reporting: (phase) => REPORTING[phase],
    splitting: SPLITTING,
    locate() {
      const program = findProgram(name);
      if (program) return program;
      throw new OpsError(`the agent \`${name}\` isn't installed, or isn't on PATH`, {
        fix: `npm install --global ${cli.npmPackage}\nor set another \`agent\` in .milestones/config.yml`,
      });
    },
    async call(request) {
      const { context, model } = request;
      await copyLocalFiles(context.workspace);
      const { args, env, tidyUp } = cli.command(request);
      const report: CliReport = { message: "", stderr: "" };
      const { exit, how, refusals } = await runProgram(request, {
        // By its path, since a build's PATH leaves out what is installed in the checkout.
        argv: [findProgram(name) ?? name, ...args],
        env,
        needs: needsOf(cli, { env: context.env, root: context.workspace.host.project.root, model }),
        read(lines, stream, stop) {
          const activity = readOutput(cli, { lines, stream }, report);
          if (report.isStuck) stop();
          return activity;
        },
      });
      tidyUp?.();
      if (report.error && exit.kind === "exited") report.error.httpStatus ??= cli.httpStatusOf?.(exit.code);
      const result = conclude(report, { request, exit, hasRunningTotals: cli.hasRunningTotals });
      return { ...result, text: [result.text, refusals].filter(Boolean).join("\n\n"), how };
    },
  };
}

/** Its own login and endpoints, and those of the providers and MCP servers that the person has set it up with. */
export function needsOf(cli: Cli, use: CliUse): Omit<AgentNeeds, "onlyReads"> {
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
  report.stderr = (report.stderr + plainText(lines)).slice(-STDERR_KEPT);
  cli.readStderr?.(lines, report);
  return undefined;
}

/** A tool call as a few words: its name, and the command or file that it is about. */
export function describeTool(name: string, input: Record<string, unknown> = {}): string {
  const subject = ["command", "file_path", "filePath", "pattern", "path", "url", "description"]
    .map((key) => input[key]).find((value) => typeof value === "string");
  return subject ? `${name} ${subject}` : name;
}
