import { join } from "node:path";
import { type Release, tryLock } from "../../src/system/lock.ts";
import type { Host } from "../../src/workspace/host.ts";
import { holdsUnsavedWork, Workspace, workspaceLock, workspacesFolder } from "../../src/workspace/workspace.ts";

/** One of a run's `--jobs` places to build. */
export interface Worker {
  number: number;
  /** Its worktree, which is locked against other processes from the first call until the run ends. */
  workspace(): Promise<Workspace>;
  /** Leaves the worktree as it is, because it holds the only copy of some work. */
  abandonWorkspace(): void;
  free(): void;
}

export interface WorkerPool {
  /** Waits for a free worker. Lines are served in the order that they asked. */
  take(): Promise<Worker>;
  close(): void;
}

export function openWorkerPool(host: Host, size: number): WorkerPool {
  const root = workspacesFolder(host.project);
  const releases: Release[] = [];
  const waiting: ((worker: Worker) => void)[] = [];
  const idle: Worker[] = [];
  let hired = 0;

  async function lockWorkspace(): Promise<Workspace> {
    for (let number = 1;; number++) {
      const folder = join(root, `build-${number}`);
      const release = await tryLock(workspaceLock(host.project, `build-${number}`));
      if (!release) continue;
      releases.push(release);
      if (!holdsUnsavedWork(host.project, folder)) return new Workspace(host, folder);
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
    close: () => releases.splice(0).forEach((release) => release()),
  };
}
