import { join } from "node:path";
import { Draft } from "../plan/draft.ts";
import { withLock } from "../system/lock.ts";
import { sleep } from "../system/sleep.ts";
import { OpsError } from "../text/errors.ts";
import { diskFiles } from "./disk_files.ts";
import type { Location } from "./locate.ts";
import { StagedFiles } from "./save_files.ts";
import type { Store } from "./store.ts";

const SAVE_TRIES = 200;

export function withStoreLock<T>(location: Location, action: () => Promise<T>): Promise<T> {
  return withLock(join(location.stateFolder, "locks", "store"), action);
}

/** The files on this machine's disk: changed under a lock, written by rename. */
export function localStore(location: Location): Store {
  return {
    isShared: false,
    carriesCode: false,
    read: () => Promise.resolve({ files: diskFiles(location), warnings: [] }),
    change: (change, options) =>
      withStoreLock(location, async () => {
        for (let tries = 0; tries < SAVE_TRIES; tries++) {
          const before = diskFiles(location);
          const draft = new Draft(before, new Date());
          let result;
          try {
            result = change(draft);
          } catch (error) {
            // An editor that saves in place leaves the file empty or cut for a moment.
            await sleep(5);
            if (before.isCurrent()) throw error;
            continue;
          }
          await options.beforeSaving?.(result);
          const staged = new StagedFiles();
          try {
            staged.stage(location, draft.writes);
            await staged.flushed();
            if (staged.putInPlace(before)) return { result, draft };
          } finally {
            staged.discard();
          }
        }
        throw new OpsError(`cannot ${options.summary}: another program keeps changing the plan`);
      }),
  };
}
