import { Buffer } from "node:buffer";
import { spawn } from "node:child_process";
import process from "node:process";
import type { Writable } from "node:stream";
import { timeLimit } from "./clock.ts";
import { killMarked, MARK, newMark, signalProcess } from "./descendants.ts";
import { sleep } from "./sleep.ts";

export type Environment = Record<string, string | undefined>;

export interface ChildOptions {
  cwd: string;
  env: Environment;
  /** Written to the child's stdin, which is then closed. A function gets it open. */
  input?: string | Uint8Array | ((stdin: Writable) => void);
  signal?: AbortSignal;
  timeoutMs?: number;
  /** Ends a child that prints nothing for this long. */
  idleMs?: number;
  /** A change in this counts as printing something. */
  signOfLife?(pid: number): string;
  /** For git: its helpers, such as a credential cache, may stay. */
  sparesDescendants?: boolean;
  /** It gets this process's own input and output, and is told when the terminal's size changes. */
  isAttached?: boolean;
  onOutput(chunk: Buffer, stream: Stream): void;
}

export type ProcessExit =
  | { kind: "exited"; code: number }
  | { kind: "timeout" | "idle" | "aborted" }
  | { kind: "unstartable"; cause: string };

const GRACE_MS = 1000;
const LOOKS_PER_IDLE_LIMIT = 5;
/** Pids can't have wrapped all the way round within a call this short. */
const SHORT_CALL_MS = 1000;
const SIGNAL_NUMBERS: Record<string, number> = { SIGHUP: 1, SIGINT: 2, SIGABRT: 6, SIGKILL: 9, SIGSEGV: 11 };

/**
 * Runs a program to its end, after which none of its descendants is left. It gets a session of its own, so it has no
 * terminal to wait on and Ctrl-C reaches only ops.
 */
export async function runChild(argv: readonly string[], options: ChildOptions): Promise<ProcessExit> {
  if (options.signal?.aborted) return { kind: "aborted" };
  const [program = "", ...args] = argv;
  const mark = newMark();
  const started = performance.now();
  const child = spawn(program, args, {
    cwd: options.cwd,
    env: { ...options.env, [MARK]: mark },
    detached: true,
    stdio: options.isAttached ? "inherit" : [options.input === undefined ? "ignore" : "pipe", "pipe", "pipe"],
  });
  const pid = child.pid;
  if (pid === undefined) {
    return new Promise((resolve) =>
      child.on("error", ({ message }) => resolve({ kind: "unstartable", cause: message }))
    );
  }

  let cut: ProcessExit | undefined;
  let killTimer: NodeJS.Timeout | undefined;
  const cutShort = (kind: "timeout" | "idle" | "aborted") => (): void => {
    cut ??= { kind };
    signalProcess(-pid, "SIGTERM");
    killTimer ??= setTimeout(() => signalProcess(-pid, "SIGKILL"), GRACE_MS);
  };
  const abort = cutShort("aborted");
  const wholeLimit = options.timeoutMs ? timeLimit(options.timeoutMs, cutShort("timeout")) : undefined;
  const idleLimit = options.idleMs ? timeLimit(options.idleMs, cutShort("idle")) : undefined;
  let lastSign = "";
  const watch = idleLimit && options.signOfLife && setInterval(() => {
    const sign = options.signOfLife?.(pid) ?? "";
    if (sign !== lastSign) idleLimit.restart();
    lastSign = sign;
  }, (options.idleMs ?? 0) / LOOKS_PER_IDLE_LIMIT);
  options.signal?.addEventListener("abort", abort);
  const resize = (): void => signalProcess(pid, "SIGWINCH");
  if (options.isAttached) process.on("SIGWINCH", resize);

  for (const stream of ["stdout", "stderr"] as const) {
    child[stream]?.on("data", (chunk: Buffer) => {
      idleLimit?.restart();
      options.onOutput(chunk, stream);
    });
  }
  // A child may exit without reading its input.
  const stdin = child.stdin?.on("error", () => {});
  if (typeof options.input !== "function") stdin?.end(options.input);
  else if (stdin) options.input(stdin);
  const closed = new AbortController();
  child.on("close", () => closed.abort("closed"));
  const code = await new Promise<number>((resolve) =>
    child.on("exit", (code, signal) => resolve(code ?? 128 + (SIGNAL_NUMBERS[signal ?? ""] ?? 15)))
  );

  for (const limit of [wholeLimit, idleLimit]) limit?.cancel();
  clearInterval(watch);
  clearTimeout(killTimer);
  options.signal?.removeEventListener("abort", abort);
  if (options.isAttached) process.off("SIGWINCH", resize);
  if (cut || !options.sparesDescendants) {
    signalProcess(-pid, "SIGKILL");
    await killMarked(mark, performance.now() - started < SHORT_CALL_MS ? pid : 0);
  }
  await sleep(options.sparesDescendants ? 5 * GRACE_MS : GRACE_MS, closed.signal);
  for (const stream of [child.stdin, child.stdout, child.stderr]) stream?.destroy();
  return cut ?? { kind: "exited", code };
}

export type Stream = "stdout" | "stderr";

/** As `runChild`, for a program whose whole output is wanted, unless `onStdout` takes it. */
export async function outputOf(
  argv: readonly string[],
  options: Omit<ChildOptions, "onOutput"> & { onStdout?(chunk: Buffer): void },
): Promise<{ exit: ProcessExit } & Record<Stream, Buffer>> {
  const chunks: Record<Stream, Buffer[]> = { stdout: [], stderr: [] };
  const takers = {
    stdout: options.onStdout ?? ((chunk) => chunks.stdout.push(chunk)),
    stderr: (chunk: Buffer) => chunks.stderr.push(chunk),
  };
  const exit = await runChild(argv, { ...options, onOutput: (chunk, stream) => takers[stream](chunk) });
  return { exit, stdout: Buffer.concat(chunks.stdout), stderr: Buffer.concat(chunks.stderr) };
}

export function hasSucceeded(exit: ProcessExit): boolean {
  return exit.kind === "exited" && exit.code === 0;
}
