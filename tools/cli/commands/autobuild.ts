import { autobuild } from "../../../runner/autobuild.ts";
import { projectOf } from "../../../src/project/project.ts";
import { UsageError } from "../../../src/text/errors.ts";
import { printJson } from "../screen/output.ts";
import { runSummary } from "../screen/run_summary.ts";
import { openScreen } from "../screen/screen.ts";
import { numberFlag } from "../usage/arguments.ts";
import { type Command, defineCommand } from "../usage/command.ts";

export const command: Command = defineCommand({
  args: "[line]",
  details: [
    "Each subtask is claimed, built by the agent, checked, and landed as one commit on the branch line/<line>.",
    "Exit: 0 finished, reached its checkpoint or --max; 1 failed; 3 halted by a gate; 4 work is left that it can't start.",
  ].join("\n"),
  example: "ops autobuild admin --jobs 3",
  flags: {
    line: { value: "name", help: "the line to work; the default is x on the branch line/x, else main" },
    all: { help: "work every line, sharing the workers" },
    milestone: { value: "slug", help: "work this milestone alone" },
    jobs: { value: "n", help: "how many subtasks to build at once" },
    max: { value: "n", help: "take at most this many subtasks" },
    watch: { help: "wait at gates, and go on when they open" },
    "allow-red": { help: "go on although the checks fail before any change" },
    "dry-run": { help: "say what would be built, and change nothing" },
    detach: { help: "go on in the background, once the run is under way" },
  },
  async run({ args: [named], flags, interruption, caller }) {
    if (named !== undefined && (flags.line ?? named) !== named) {
      throw new UsageError(`two lines were given: ${named} and ${flags.line}`);
    }
    const options = {
      line: named ?? flags.line,
      all: flags.all,
      milestone: flags.milestone,
      jobs: numberFlag("jobs", flags.jobs),
      max: numberFlag("max", flags.max),
      watch: flags.watch,
      allowRed: flags["allow-red"],
      dryRun: flags["dry-run"],
    };
    if (flags.detach && !options.dryRun) {
      return (await import("./detached_run.ts")).detachedRun(await projectOf(caller));
    }
    const screen = flags.json ? undefined : await openScreen();
    const result = await autobuild(caller, { ...options, signal: interruption(), onEvent: screen?.show ?? printJson })
      .finally(() => screen?.close());
    return { text: flags.json ? undefined : runSummary(result), exitCode: result.exitCode };
  },
});
