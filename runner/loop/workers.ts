import { join } from "node:path";
import { claimRecords } from "../../src/journal/runs.ts";
import type { Location } from "../../src/store/locate.ts";
import { type Release, tryLock } from "../../src/system/lock.ts";
import { Workspace, workspacesFolder } from "../../src/workspace/workspace.ts";
import type { Host } from "./run.ts";

/** One of a run's `--jobs` places to build. */
export interface Worker {
  number: number;
  /** Its worktree, which is locked against other processes from the first call until the run ends. */
  workspace(): Promise<Workspace>;
  /** Leaves the worktree as it is, because it holds the only copy of some work. */
  abandonWorkspace(): void;
  free(): void;
}

export interface WorkspacePool {
  /** Waits for a free worker. Lines are served in the order that they asked. */
  take(): Promise<Worker>;
  /** The worktree where a line's candidates are checked. Hold the line's landing lock to use it. */
  checking(line: string): Workspace;
  close(): void;
}

export function workspaceLock(host: { project: Location }, name: string): string {
  return join(host.project.stateFolder, "locks", name);
}

export function openPool(host: Host, size: number): WorkspacePool {
  const root = workspacesFolder(host.project);
  const releases: Release[] = [];
  const waiting: ((worker: Worker) => void)[] = [];
  const checkers = new Map<string, Workspace>();
  const idle: Worker[] = [];
  let hired = 0;

  async function lockWorkspace(): Promise<Workspace> {
    for (let number = 1;; number++) {
      const folder = join(root, `build-${number}`);
      const release = await tryLock(workspaceLock(host, `build-${number}`));
      if (!release) continue;
      releases.push(release);
      // A claim that still names it has work there that isn't saved yet.
      if (!claimRecords(host.project).all().some((claim) => claim.workspace?.folder === folder)) {
        return new Workspace(host, folder);
      }
    }
  }

  function hire(): Worker {
    let workspace: Promise<Workspace> | undefined;
    const worker: Worker = {
      number: ++hired,
      workspace: () => workspace ??= lockWorkspace(),
      abandonWorkspace: () => void (workspace = undefined),
      free: () => void (waiting.length > 0 ? waiting.shift()?.(worker) : idle.push(worker)),
    };
    return worker;
  }

  return {
    take() {
      const worker = idle.pop() ?? (hired < size ? hire() : undefined);
      return worker ? Promise.resolve(worker) : new Promise((resolve) => waiting.push(resolve));
    },
    checking(line) {
      const workspace = checkers.get(line) ?? new Workspace(host, join(root, `check-${line}`));
      checkers.set(line, workspace);
      return workspace;
    },
    close: () => releases.splice(0).forEach((release) => release()),
  };
}
