import { liveRuns } from "../../../src/journal/runs.ts";
import { followLogs } from "../../../src/logs/follow_logs.ts";
import { type LogOptions, type Logs, readLogs } from "../../../src/logs/read_logs.ts";
import { type Project, projectOf } from "../../../src/project/project.ts";
import { readIfExists } from "../../../src/system/files.ts";
import { printedText } from "../../../src/text/plain.ts";
import { describeEvent } from "../screen/describe_event.ts";
import { claimText, runsText, totalsText } from "../screen/logs_text.ts";
import { printJson, printText, STDOUT } from "../screen/output.ts";
import { type Colors, terminalOf } from "../screen/terminal.ts";
import { type Command, defineCommand } from "../usage/command.ts";

export const command: Command = defineCommand({
  args: "[task]",
  details: [
    "With no task: the live runs, else the last one that did something.",
    "A task is <milestone>/<X.Y>, X.Y or a milestone: its attempts in every run, with all that was printed.",
  ].join("\n"),
  example: "ops logs orders/1.2 -f",
  flags: {
    follow: { short: "f", help: "print as it happens, until no run is live; with --json, one event a line" },
    run: { value: "id", help: "an earlier run, by its id or the start of it" },
  },
  async run({ args: [task], flags, caller }) {
    // Broken settings may be the very reason to look at a log.
    const project = await projectOf({ ...caller, toleratesFaults: true });
    const { colors } = await terminalOf(STDOUT);
    const options = { task, run: flags.run };
    const isFollowed = flags.follow && liveRuns(project).some(({ id }) => id.startsWith(flags.run ?? ""));
    const followed = isFollowed ? await follow(project, options, flags.json ? undefined : colors) : undefined;
    if (followed && flags.json) return {};
    const logs = readLogs(project, followed?.length === 1 ? { task, run: followed[0] } : options);
    if (followed) return { text: `\n${totalsText(logs, colors)}` };
    const warnings = flags.follow ? ["no run is live, so there is nothing to follow"] : [];
    if (flags.json) return { json: logs, warnings };
    if (logs.runs.length === 0) return { text: "Nothing has run here yet. To start: ops autobuild", warnings };
    if (task !== undefined) printClaims(logs, colors);
    return { text: task === undefined ? runsText(logs, colors) : totalsText(logs, colors), warnings };
  },
});

/** One at a time, since each may have printed megabytes. */
function printClaims({ claims, runs }: Logs, colors: Colors): void {
  for (const claim of claims) {
    const isLive = runs.some(({ run, isLive }) => run === claim.run && isLive);
    printText(STDOUT, `${claimText(claim, isLive, colors)}\n${printedText(readIfExists(claim.logFile) ?? "")}`);
  }
}

/** Prints events as they come, as JSON when there are no `colors`. Gives the runs that it saw start. */
async function follow(project: Project, options: LogOptions, colors: Colors | undefined): Promise<string[]> {
  const runs: string[] = [];
  for await (const event of followLogs(project, options)) {
    if (event.type === "run-started") runs.push(event.run);
    if (!colors) printJson(event);
    else {
      const text = event.type === "output" ? printedText(event.text).trimEnd() : describeEvent(event, colors);
      if (text) printText(STDOUT, text);
    }
  }
  return runs;
}
