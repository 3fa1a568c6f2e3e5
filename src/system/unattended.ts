import { spawn } from "node:child_process";
import { openSync } from "node:fs";
import { detachedEnvironment } from "./environment.ts";
import { sleep } from "./sleep.ts";

// The shell keeps the time limit, since ops may be gone by then. `kill 0` reaches only the new session's group.
const WATCHDOG = '(sleep "$2"; kill -9 0) </dev/null & sh -c "$1"; kill -9 0';

/** Starts a shell command that ops needn't outlive, and says whether it ended within `waitMs`. */
export async function startUnattended(
  command: string,
  options: { cwd: string; input: string; limitSeconds: number; waitMs: number },
): Promise<boolean> {
  const child = spawn("sh", ["-c", WATCHDOG, "sh", command, String(options.limitSeconds)], {
    cwd: options.cwd,
    env: detachedEnvironment(),
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  const ended = new AbortController();
  child.on("error", () => ended.abort()).on("exit", () => ended.abort());
  child.stdin?.on("error", () => {}).end(options.input);
  await sleep(options.waitMs, ended.signal);
  child.unref();
  return ended.signal.aborted;
}

/** Starts a program that goes on after ops exits, with its output in `logFile`. Gives its pid. */
export function startDetached(
  argv: readonly string[],
  options: { cwd: string; logFile?: string; onExit?(code: number): void },
): number | undefined {
  const output = options.logFile ? openSync(options.logFile, "a") : "ignore";
  const child = spawn(argv[0] ?? "", argv.slice(1), {
    cwd: options.cwd,
    detached: true,
    stdio: ["ignore", output, output],
  });
  child.on("error", () => {}).on("exit", (code) => options.onExit?.(code ?? 1)).unref();
  return child.pid;
}
