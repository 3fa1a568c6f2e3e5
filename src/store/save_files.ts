import { chmodSync, realpathSync, renameSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { TEMPORARY } from "../gates/own_paths.ts";
import { encode } from "../plan/files.ts";
import { flushFile, ifExists, inFolder, removeIfExists } from "../system/files.ts";
import { type DiskFiles, diskPath } from "./disk_files.ts";
import type { Location } from "./locate.ts";

/** Files that are written beside their places first, so that a full disk leaves none of them changed. */
export class StagedFiles {
  readonly #steps: { path: string; target: string; temporary?: string }[] = [];

  /** Unless it is to `flush` at once, call `flushed` before `putInPlace`. In any case, call `discard` last. */
  stage(location: Location, writes: ReadonlyMap<string, string | null>, { flush = false } = {}): void {
    for (const [path, text] of writes) {
      const named = diskPath(location, path);
      if (text === null) {
        this.#steps.push({ path, target: named });
        continue;
      }
      const target = ifExists(() => realpathSync.native(named)) ?? named;
      const temporary = join(dirname(target), `.${basename(target)}${TEMPORARY}`);
      this.#steps.push({ path, target, temporary });
      inFolder(temporary, () => writeFileSync(temporary, encode(text), { flush }));
    }
  }

  async flushed(): Promise<void> {
    for (const { temporary } of this.#steps) if (temporary) await flushFile(temporary);
  }

  /** An editor takes no lock, so nothing changes, and the answer is false, when a file no longer reads as in `before`. */
  putInPlace(before: DiskFiles): boolean {
    for (const { target, temporary } of this.#steps) {
      const mode = statSync(target, { throwIfNoEntry: false })?.mode;
      if (temporary && mode !== undefined) chmodSync(temporary, mode);
    }
    if (!before.isCurrent(this.#steps.map(({ path }) => path))) return false;
    for (const step of this.#steps) {
      if (step.temporary) renameSync(step.temporary, step.target);
      else removeIfExists(step.target);
      step.temporary = undefined;
    }
    return true;
  }

  discard(): void {
    for (const { temporary } of this.#steps) if (temporary) removeIfExists(temporary);
  }
}

/** Writes files by rename, in one step that nothing else in this process can come between. See `putInPlace`. */
export function saveFiles(location: Location, writes: ReadonlyMap<string, string | null>, before: DiskFiles): boolean {
  const staged = new StagedFiles();
  try {
    staged.stage(location, writes, { flush: true });
    return staged.putInPlace(before);
  } finally {
    staged.discard();
  }
}
