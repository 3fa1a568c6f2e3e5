import { formatDetails } from "../../../src/text/errors.ts";
import { flagsOf } from "./arguments.ts";
import type { Command, Listed } from "./command.ts";

export function usageOf(name: string, command: Command): string {
  return ["ops", name, command.args, "[options]"].filter(Boolean).join(" ");
}

export function commandHelp(name: string, command: Command, commands: Record<string, Listed>): string {
  const flags = Object.entries(flagsOf(command)).map(([flag, { short, value, help }]) => [
    `${short ? `-${short}, ` : ""}--${flag}${value ? ` <${value}>` : ""}`,
    help,
  ]);
  const own = Object.entries(commands).filter(([other]) => other.startsWith(`${name} `));
  const summary = commands[name]?.summary ?? "";
  return [
    `${summary.charAt(0).toUpperCase()}${summary.slice(1)}.`,
    `Usage: ${usageOf(name, command)}`,
    command.details,
    own.length > 0 && `Commands:${summaries(own)}`,
    `Options:${formatDetails(Object.fromEntries(flags))}`,
    `Example:\n  ${command.example.replaceAll("\n", "\n  ")}`,
  ].filter(Boolean).join("\n\n");
}

export function overview(commands: Record<string, Listed>): string {
  return [
    "Works through a Markdown plan unattended, and tracks its milestones.",
    "Usage: ops <command> [options]",
    `Commands:${summaries(Object.entries(commands).filter(([name, { summary }]) => summary && !name.includes(" ")))}`,
    "Every command takes --help and --json. `ops --version` gives the version.",
    "Example:\n  ops init && ops autobuild",
  ].join("\n\n");
}

function summaries(commands: [string, Listed][]): string {
  return formatDetails(Object.fromEntries(commands.map(([name, { summary }]) => [name, summary])));
}
