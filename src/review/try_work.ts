import { basename, join } from "node:path";
import process from "node:process";
import { lineBranch } from "../history/line_refs.ts";
import type { Caller, Progress } from "../project/caller.ts";
import { type Project, writableProjectOf } from "../project/project.ts";
import { runChild } from "../system/child.ts";
import { removeIfExists } from "../system/files.ts";
import { findProgram } from "../system/find_program.ts";
import { quotedForShell } from "../system/shell_pool.ts";
import { OpsError } from "../text/errors.ts";
import { lastLines } from "../text/failure.ts";
import { shortList } from "../text/plain.ts";
import { contextIn, describeExit, invocationIn } from "../workspace/execute.ts";
import { openHost } from "../workspace/host.ts";
import { exposePorts } from "../workspace/network/expose.ts";
import { prepare } from "../workspace/prepare.ts";
import type { Invocation } from "../workspace/sandbox/confine.ts";
import { isMac } from "../workspace/sandbox/programs.ts";
import { lockWorkspace } from "../workspace/workspace.ts";
import { combineWithBase } from "./combine.ts";
import { findWork, locateWork, namesOf, withEarlier, type Work } from "./locate_work.ts";
import { assess } from "./obstacle.ts";
import { nameOfStray } from "./strays.ts";

/** What `tryWork` runs in the copy. */
export interface TryOptions extends Progress {
  /** A program and its arguments, or one line for a shell. The default is the person's own shell. */
  command?: readonly string[];
  /** Gives the command a terminal of its own, for when this process's input and output are one. */
  hasTerminal?: boolean;
}

/**
 * Runs a command, on this process's input and output, in a prepared and confined copy of what accepting the milestones
 * would merge. Gives its exit code. The copy is filled afresh for the next.
 */
export async function tryWork(
  caller: Caller,
  hito: string | readonly string[],
  options: TryOptions = {},
): Promise<{ exitCode: number; commit: string }> {
  const project = await writableProjectOf(caller, options);
  const { onProgress, signal } = project;
  const work = await findWork(project, hito);
  const commit = await commitToTry(project, work);
  const host = await openHost(project);
  const { workspace, release } = await lockWorkspace(host, (number) => `try-${number}`);
  const ended = new AbortController();
  try {
    const logFile = join(project.stateFolder, "logs", `${basename(workspace.folder)}.log`);
    removeIfExists(logFile);
    const context = contextIn(workspace, { line: work.line, logFile, signal });
    onProgress?.(`preparing a copy of ${namesOf(work)}; nothing that you change in it is kept`);
    workspace.pin(commit);
    const failure = await prepare(context, { tree: commit, head: commit });
    if (failure) {
      throw new OpsError(`setup ${failure.why}`, { output: lastLines(failure.output), "all of it": logFile });
    }

    const { command, confined } = await invocationIn(context, argvOf(options.command));
    const network = host.networks.get(workspace.folder);
    const exposing = network &&
      exposePorts(network, (port, address) => onProgress?.(`port ${port} is at ${address}`), ended.signal);
    const { argv, env } = options.hasTerminal ? onOwnTerminal(command) : command;
    const exit = await runChild(argv, { cwd: context.cwd, env, signal, isAttached: true, onOutput() {} });
    confined?.end();
    ended.abort();
    await exposing;
    signal?.throwIfAborted();
    if (exit.kind !== "exited") throw new OpsError(`the command ${describeExit(exit, context.settings)}`);
    return { exitCode: exit.code, commit };
  } finally {
    ended.abort();
    await host.close();
    release();
  }
}

async function commitToTry(project: Project, work: Work): Promise<string> {
  const { pieces, tips, line } = work;
  if (!pieces.some(({ place }) => place !== "lost" && place !== "elsewhere")) {
    throw new OpsError(`${namesOf(work)} has no work here to try`, { "to see why": `ops review ${namesOf(work)}` });
  }
  const whole = work.earlier.length > 0 ? await locateWork(project, { ...work, milestones: withEarlier(work) }) : work;
  const [combined, { prefix }] = [await combineWithBase(project, whole), whole];
  const { strays } = await assess(project, whole, { keepCode: true });
  if (strays.length > 0) project.warn(`it still holds unwanted code, of ${shortList(strays.map(nameOfStray), 10)}`);
  if (combined.kind !== "conflict") return combined.kind === "merged" ? combined.commit : tips.target;
  project.warn(`it can't be merged with ${tips.base.name} as it is, so this is its last commit on ${lineBranch(line)}`);
  return prefix.replayed.at(-1)?.id ?? prefix.end ?? tips.target;
}

function argvOf([first, ...rest]: readonly string[] = []): string[] {
  if (first === undefined) return [process.env.SHELL || "sh"];
  return rest.length === 0 ? ["sh", "-c", first] : ["sh", "-c", 'exec "$@"', "sh", first, ...rest];
}

/** On the person's own terminal, confined code could type into their shell. Without `script` it just has no job control. */
function onOwnTerminal({ argv, env }: Invocation): Invocation {
  const script = findProgram("script");
  if (!script) return { argv, env };
  if (isMac) return { argv: [script, "-q", "/dev/null", ...argv], env };
  const line = ["exec", "env", `SHELL=${env.SHELL ?? "/bin/sh"}`, ...argv].map(quotedForShell).join(" ");
  return { argv: [script, "-qec", line, "/dev/null"], env: { ...env, SHELL: "/bin/sh" } };
}
