import { join } from "node:path";
import type { Failure, Line } from "../../runner/loop/run.ts";
import { shortCommit } from "../git/git.ts";
import type { CheckResult } from "../journal/landings.ts";
import { OpsError } from "../text/errors.ts";
import { excerpt } from "../text/excerpt.ts";
import { runCommands, type Site } from "./execute.ts";
import { prepare } from "./prepare.ts";

const OUTPUT_LINES_SHOWN = 20;

/** Runs `setup` and then `checks` on exactly one commit, in a worktree that no agent has written to. */
export async function verifyCommit(
  site: Site,
  { commit, checks }: { commit: string; checks: readonly string[] },
  onFinished?: Parameters<typeof runCommands>[2],
): Promise<{ results: CheckResult[]; failure?: Failure }> {
  const failure = await prepare(site, { tree: commit, head: commit });
  return failure
    ? { results: [], failure: { ...failure, why: `setup ${failure.why}` } }
    : runCommands(site, checks, onFinished);
}

/** Checks the line's untouched tip, so that no agent is paid to fight a failure that isn't its own. */
export async function verifyBaseline(line: Line, commit: string, signal: AbortSignal): Promise<void> {
  const { run, settings, name } = line;
  const checks = settings.verify ?? [];
  if (checks.length + settings.setup.length + settings.copy.length === 0) return;
  run.emit({ type: "baseline", line: name, commit, state: "started" });
  const logFile = join(run.logFolder, `line-${name}.log`);
  const site = {
    host: run,
    settings,
    workspace: run.pool.checking(name),
    logFile,
    env: { OPS_TASK: "", OPS_LINE: name },
    signal,
  };
  const { failure } = await verifyCommit(site, { commit, checks });
  line.isRed = failure !== undefined;
  run.emit({ type: "baseline", line: name, commit, state: failure ? "red" : "green" });
  if (!failure) return;
  const message = `${line.branch.name} is red before any change, at ${shortCommit(commit)}: ${failure.why}`;
  if (run.options.allowRed) return run.warn(`${message}; going on because of --allow-red`);
  throw new OpsError(message, {
    output: lastLines(failure.output),
    "to go on":
      `fix it on ${line.base.name}, or on ${line.branch.name} if the base alone is green, or correct \`verify\` and \`setup\` in .milestones/config.yml\n` +
      `if the first subtask is to fix it: ops autobuild ${name} --allow-red`,
  });
}

export function lastLines(output: string): string {
  return excerpt(output, OUTPUT_LINES_SHOWN).join("\n");
}
