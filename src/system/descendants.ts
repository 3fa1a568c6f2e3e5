import { existsSync, readdirSync, readFileSync } from "node:fs";
import { ifPossible } from "./files.ts";
import { type ProcessId, procStat, ps, thisProcess } from "./process_identity.ts";
import { sleep } from "./sleep.ts";

/**
 * Every child inherits this variable, as `<process>/<call>/`. It finds descendants that left their process group,
 * and those of a runner that was killed before it could note their pids.
 */
export const MARK = "OPS_CALL";

/** Up to this many pids are quicker to try than `/proc` is to list. */
const FEW_PIDS = 50;

let calls = 0;

export function newMark(): string {
  return `${thisProcess()}/${++calls}/`;
}

/** Signals a pid, or a group when negative. One that is gone, or no longer ours, is fine. */
export function signalProcess(pid: number, signal: NodeJS.Signals): void {
  ifPossible(() => process.kill(pid, signal));
}

/** Ends what a dead process left running. SIGTERM comes first so that git removes its own lock files. */
export async function endLeftovers(dead: ProcessId): Promise<void> {
  const mark = `${dead}/`;
  const leftovers = findMarked(mark);
  if (leftovers.length === 0) return;
  for (const { group } of leftovers) signalProcess(-group, "SIGTERM");
  for (let waits = 0; waits < 25 && findMarked(mark).length > 0; waits++) await sleep(20);
  for (const { group } of leftovers) signalProcess(-group, "SIGKILL");
  await killMarked(mark);
}

export function endOwnChildren(): Promise<void> {
  return killMarked(`${thisProcess()}/`);
}

/** Kills every process that carries `mark`. `firstPid` skips the processes that are known to be older. */
export async function killMarked(mark: string, firstPid = 0): Promise<void> {
  for (let round = 0; round < 200; round++) {
    const marked = findMarked(mark, firstPid);
    if (marked.length === 0) return;
    for (const { group } of marked) signalProcess(-group, "SIGKILL");
    await sleep(5);
  }
}

function findMarked(mark: string, firstPid = 0): { group: number }[] {
  const needle = `${MARK}=${mark}`;
  if (process.platform !== "linux") {
    const rows = ps("-axEww", "-o", "pgid=,command=").split("\n");
    return rows.filter((row) => row.includes(needle)).map((row) => ({ group: parseInt(row) }));
  }
  const newestPid = Number(readFileSync("/proc/loadavg", "latin1").split(" ")[4]);
  const from = newestPid >= firstPid ? firstPid : 0;
  const count = newestPid - from + 1;
  return (count <= FEW_PIDS
    ? Array.from({ length: count }, (_, offset) => from + offset)
    : readdirSync("/proc").map(Number))
    .filter((pid) => pid >= from && pid !== process.pid && environmentOf(pid).includes(needle))
    .map((pid) => ({ group: Number(procStat(pid)[2]) }))
    .filter(({ group }) => group > 1);
}

function environmentOf(pid: number): string {
  return existsSync(`/proc/${pid}`) && ifPossible(() => readFileSync(`/proc/${pid}/environ`, "latin1")) || "";
}
