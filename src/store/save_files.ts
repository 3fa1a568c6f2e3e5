import { chmodSync, realpathSync, renameSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { TEMPORARY } from "../gates/own_paths.ts";
import { encode } from "../plan/files.ts";
import { ifExists, inFolder, removeIfExists } from "../system/files.ts";
import { type DiskFiles, diskPath } from "./disk_files.ts";
import type { Location } from "./locate.ts";

/**
 * Writes files by rename, under the store's lock. An editor takes no lock, so nothing is written, and the answer is
 * false, when one of them no longer reads as it did in `before`.
 */
export function saveFiles(location: Location, writes: ReadonlyMap<string, string | null>, before: DiskFiles): boolean {
  const steps: { target: string; temporary?: string }[] = [];
  try {
    // All are staged first, so that a full disk leaves none of them changed.
    for (const [path, text] of writes) {
      const named = diskPath(location, path);
      if (text === null) {
        steps.push({ target: named });
        continue;
      }
      const target = ifExists(() => realpathSync.native(named)) ?? named;
      const temporary = join(dirname(target), `.${basename(target)}${TEMPORARY}`);
      steps.push({ target, temporary });
      inFolder(temporary, () => writeFileSync(temporary, encode(text), { flush: true }));
      const mode = statSync(target, { throwIfNoEntry: false })?.mode;
      if (mode !== undefined) chmodSync(temporary, mode);
    }
    if (!before.isCurrent(writes.keys())) return false;
    for (const step of steps) {
      if (step.temporary) renameSync(step.temporary, step.target);
      else removeIfExists(step.target);
      step.temporary = undefined;
    }
    return true;
  } finally {
    for (const { temporary } of steps) if (temporary) removeIfExists(temporary);
  }
}
