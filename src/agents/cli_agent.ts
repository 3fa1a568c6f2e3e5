import { parseRecord } from "../journal/records.ts";
import type { Environment } from "../system/child.ts";
import { findProgram } from "../system/find_program.ts";
import { OpsError } from "../text/errors.ts";
import { plainText } from "../text/plain.ts";
import type { Agent, AgentFolder, AgentPlace, AgentRequest } from "./agent.ts";
import { type CliReport, conclude } from "./conclude.ts";
import { REPORTING } from "./last_message.ts";

const STDERR_KEPT = 16_000;

/** What sets one coding CLI apart. All of them take the prompt on stdin and print one JSON event a line. */
export interface Cli {
  npmPackage: string;
  /** Whether its cost and tokens cover a resumed conversation from its start. */
  hasRunningTotals: boolean;
  folders(env: Environment): AgentFolder[];
  command(request: AgentRequest, place: AgentPlace): { args: string[]; env?: Environment; tidyUp?(): void };
  /** Notes what an event tells, and says what the agent is doing if it tells that. */
  readEvent(event: unknown, report: CliReport): string | undefined;
  /** The HTTP status that an exit code stands for. */
  httpStatusOf?(exitCode: number): number | undefined;
  readStderr?(lines: string, report: CliReport): void;
}

export function cliAgent(name: string, cli: Cli): Agent {
  return {
    name,
    folders: cli.folders,
    reporting: (phase) => REPORTING[phase],
    locate() {
      const program = findProgram(name);
      if (program) return program;
      throw new OpsError(`the agent \`${name}\` isn't installed, or isn't on PATH`, {
        fix: `npm install --global ${cli.npmPackage}\nor set another \`agent\` in .milestones/config.yml`,
      });
    },
    start(request, place) {
      const { args, env, tidyUp } = cli.command(request, place);
      const report: CliReport = { message: "", stderr: "" };
      return {
        // By its path, since a build's PATH leaves out what is installed in the checkout.
        argv: [findProgram(name) ?? name, ...args],
        env,
        read(lines, stream, stop) {
          let activity: string | undefined;
          if (stream === "stderr") {
            report.stderr = (report.stderr + plainText(lines)).slice(-STDERR_KEPT);
            cli.readStderr?.(lines, report);
          } else {
            for (const line of lines.split("\n")) {
              if (line.startsWith("{")) activity = cli.readEvent(parseRecord(line), report) || activity;
            }
          }
          if (report.isStuck) stop();
          return activity;
        },
        result(exit) {
          tidyUp?.();
          if (report.error && exit.kind === "exited") report.error.httpStatus ??= cli.httpStatusOf?.(exit.code);
          return conclude(report, { request, exit, hasRunningTotals: cli.hasRunningTotals });
        },
      };
    },
  };
}

/** A tool call as a few words: its name, and the command or file that it is about. */
export function describeTool(name: string, input: Record<string, unknown> = {}): string {
  const subject = ["command", "file_path", "filePath", "pattern", "path", "url", "description"]
    .map((key) => input[key]).find((value) => typeof value === "string");
  return subject ? `${name} ${subject}` : name;
}
