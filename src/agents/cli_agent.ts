import { parseRecord } from "../journal/records.ts";
import type { Environment } from "../system/child.ts";
import { findProgram } from "../system/find_program.ts";
import { OpsError } from "../text/errors.ts";
import { plainText } from "../text/plain.ts";
import type { Agent, AgentFolder, AgentPlace, AgentRequest } from "./agent.ts";
import { conclude, type Heard } from "./conclude.ts";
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
  hear(event: unknown, heard: Heard): string | undefined;
  /** The HTTP status that an exit code stands for. */
  httpStatusOf?(exitCode: number): number | undefined;
  hearStderr?(lines: string, heard: Heard): void;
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
      const heard: Heard = { message: "", stderr: "" };
      return {
        // By its path, since a build's PATH leaves out what is installed in the checkout.
        argv: [findProgram(name) ?? name, ...args],
        env,
        read(lines, stream, stop) {
          let activity: string | undefined;
          if (stream === "stderr") {
            heard.stderr = (heard.stderr + plainText(lines)).slice(-STDERR_KEPT);
            cli.hearStderr?.(lines, heard);
          } else {
            for (const line of lines.split("\n")) {
              if (line.startsWith("{")) activity = cli.hear(parseRecord(line), heard) || activity;
            }
          }
          if (heard.isStuck) stop();
          return activity;
        },
        result(ending) {
          tidyUp?.();
          if (heard.error && ending.kind === "exited") heard.error.httpStatus ??= cli.httpStatusOf?.(ending.code);
          return conclude(heard, { request, ending, hasRunningTotals: cli.hasRunningTotals });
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
