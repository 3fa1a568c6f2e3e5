import { Buffer } from "node:buffer";
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import type { Readable } from "node:stream";
import type { Environment } from "./child.ts";
import { MARK, newMark, signalProcess } from "./descendants.ts";
import { detachedEnvironment } from "./environment.ts";
import { randomToken } from "./token.ts";

const KILLED = 128 + 9;

export interface Finished {
  code: number;
  stdout: Buffer;
  stderr: Buffer;
}

/**
 * Small shells that start short, trusted programs on ops's behalf. Node starts a child by copying itself, which blocks
 * it for longer than most git commands take, and for longer still as it grows.
 */
export interface ShellPool {
  /** `env` adds to this process's environment. `input` holds no NUL. */
  run(
    argv: readonly string[],
    options: { cwd: string; env: Environment; input?: string; signal: AbortSignal },
  ): Promise<Finished>;
  close(): void;
}

export function openShellPool(): ShellPool {
  const idle = new Set<ChildProcessWithoutNullStreams>();
  const end = randomToken(16);
  let isClosed = false;

  function start(): ChildProcessWithoutNullStreams {
    const shell = spawn("/bin/sh", [], {
      cwd: "/",
      env: { ...detachedEnvironment(), LC_ALL: "C", [MARK]: newMark() },
      detached: true,
    });
    shell.on("error", () => {}).on("exit", () => idle.delete(shell)).stdin.on("error", () => {});
    return shell;
  }

  return {
    async run(argv, { cwd, env, input, signal }) {
      const [shell = start()] = idle;
      idle.delete(shell);
      const variables = Object.entries(env).map(([name, value = ""]) => `${name}=${quotedForShell(value)}`);
      const program = [...variables, ...argv.map(quotedForShell)].join(" ");
      const fed = input === undefined ? `${program} </dev/null` : `printf %s ${quotedForShell(input)} | ${program}`;
      shell.stdin.write(`cd ${quotedForShell(cwd)} && ${fed}; printf '%03d${end}' $?; printf 000${end} >&2\n`);
      const kill = (): void => void (shell.pid && signalProcess(-shell.pid, "SIGKILL"));
      signal.addEventListener("abort", kill);
      const [out, err] = await Promise.all([readUntil(shell.stdout, end), readUntil(shell.stderr, end)]);
      signal.removeEventListener("abort", kill);
      if (!out || !err) return { code: KILLED, stdout: Buffer.alloc(0), stderr: Buffer.from("its shell was killed") };
      // One that was killed just after it had answered mustn't get another command.
      if (isClosed || signal.aborted) shell.stdin.end();
      else idle.add(shell);
      return { code: Number(out.subarray(-3)), stdout: out.subarray(0, -3), stderr: err.subarray(0, -3) };
    },
    close() {
      isClosed = true;
      for (const shell of idle) shell.stdin.end();
      idle.clear();
    },
  };
}

/** Within single quotes no character means anything to a shell. */
export function quotedForShell(word: string): string {
  return `'${word.replaceAll("'", `'\\''`)}'`;
}

/** What comes before `end`, or `undefined` when the stream closes first. */
function readUntil(stream: Readable, end: string): Promise<Buffer | undefined> {
  return new Promise((resolve) => {
    const chunks: Buffer[] = [];
    let tail = "";
    const finish = (bytes?: Buffer): void => {
      stream.off("data", onData).off("close", onClose);
      resolve(bytes);
    };
    const onClose = (): void => finish();
    const onData = (chunk: Buffer): void => {
      chunks.push(chunk);
      tail = (tail + chunk.subarray(-end.length).toString("latin1")).slice(-end.length);
      if (tail === end) finish(Buffer.concat(chunks).subarray(0, -end.length));
    };
    stream.on("data", onData).on("close", onClose);
  });
}
