import { readFileSync, readlinkSync, statSync } from "node:fs";
import { ifPossible } from "./files.ts";
import { lateBuiltin } from "./late_builtin.ts";

/**
 * Names one process for all time, as `<pid>_<start>_<boot>_<space>`. A pid alone won't do: pids are reused, and
 * mean nothing after a reboot or in another container.
 */
export type ProcessId = string;

/** A process that can't be seen from here counts as dead once it hasn't touched its file for this long. */
export const HEARTBEAT_TIMEOUT_MS = 30_000;

const hasProc = process.platform === "linux";
let self: ProcessId | undefined;

export function thisProcess(): ProcessId {
  return self ??= [process.pid, startTime(process.pid), ...(hasProc ? linuxWorld() : ["0", "0"])].join("_");
}

/** Says whether a process still runs. `heartbeatFile` decides for one in another container. */
export function isAlive(id: ProcessId, heartbeatFile: string): boolean {
  if (id === thisProcess()) return true;
  const [pid, start, boot, space] = id.split("_");
  const [, , ownBoot, ownSpace] = thisProcess().split("_");
  if (boot === ownBoot && space === ownSpace) return startTime(Number(pid)) === start;
  const touched = statSync(heartbeatFile, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return Date.now() - touched < HEARTBEAT_TIMEOUT_MS;
}

export function pidOf(id: ProcessId): number {
  return parseInt(id);
}

/** The fields of `/proc/<pid>/stat` from the state on, or none when the process is gone. */
export function procStat(pid: number): string[] {
  const stat = ifPossible(() => readFileSync(`/proc/${pid}/stat`, "latin1"));
  return stat?.slice(stat.lastIndexOf(")") + 2).split(" ") ?? [];
}

/** Runs `ps`, where there is no `/proc`. */
export function ps(...args: string[]): string {
  const { spawnSync } = lateBuiltin<typeof import("node:child_process")>("node:child_process");
  const env = { PATH: "/bin:/usr/bin", LC_ALL: "C", TZ: "UTC" };
  return spawnSync("ps", args, { encoding: "utf8", env, maxBuffer: 2 ** 28 }).stdout;
}

function startTime(pid: number): string | undefined {
  if (hasProc) {
    const stat = procStat(pid);
    return stat[0] === "Z" ? undefined : stat[19];
  }
  const [, state, started] = /(\S+)\s+(.+)/.exec(ps("-o", "state=,lstart=", "-p", String(pid))) ?? [];
  return state?.startsWith("Z") ? undefined : started?.replace(/\W/g, "");
}

function linuxWorld(): string[] {
  const boot = readFileSync("/proc/sys/kernel/random/boot_id", "latin1").slice(0, 8);
  return [boot, readlinkSync("/proc/self/ns/pid").replace(/\D/g, "")];
}
