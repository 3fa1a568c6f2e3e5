import { readdirSync } from "node:fs";
import process from "node:process";
import { procStat, ps } from "../system/process_identity.ts";

interface ProcessRow {
  pid: number;
  parent: number;
  group: number;
  /** The processor time that it has used, in any notation. */
  time: string;
}

/**
 * A text that changes while the commands that an agent runs come, go or compute. A CLI gives those a process group of
 * their own. Its own processes and its servers tick over even when it hangs, so they don't count.
 */
export function toolProcesses(agent: number): string {
  const all = allProcesses();
  const family = new Set([agent]);
  for (const member of family) for (const { pid, parent } of all) if (parent === member) family.add(pid);
  return all.filter(({ pid, group }) => family.has(pid) && group !== agent).map(({ pid, time }) => `${pid} ${time}`)
    .join();
}

function allProcesses(): ProcessRow[] {
  if (process.platform !== "linux") {
    return ps("-axo", "pid=,ppid=,pgid=,time=").split("\n").map((row) => {
      const [pid, parent, group, time = ""] = row.trim().split(/\s+/);
      return { pid: Number(pid), parent: Number(parent), group: Number(group), time };
    });
  }
  return readdirSync("/proc").map(Number).filter(Boolean).map((pid) => {
    const stat = procStat(pid);
    return { pid, parent: Number(stat[1]), group: Number(stat[2]), time: stat.slice(11, 15).join(" ") };
  });
}
