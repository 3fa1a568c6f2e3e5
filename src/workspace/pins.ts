import { deleteRefs, type Git } from "../git/git.ts";
import type { Location } from "../store/locate.ts";
import { digest } from "../system/digest.ts";

/** Work that lands sooner than this isn't worth a git process: `git gc` takes longer to decide what to prune. */
const DELAY_MS = 250;

/** Keeps the trees and commits that worktrees are using, and no branch holds, from `git gc`. */
export interface Pins {
  /** In the place of that worktree's last. */
  set(worktree: string, object: string): void;
  release(): Promise<void>;
}

export function pinsOf(location: Location): string {
  return `refs/ops/pinned/${digest(location.stateFolder).slice(0, 8)}`;
}

export function openPins(git: Git, location: Location): Pins {
  const [timers, written] = [new Map<string, NodeJS.Timeout>(), new Set<string>()];
  let writing: Promise<unknown> = Promise.resolve();
  function write(ref: string, object: string): void {
    written.add(ref);
    // It is only a precaution, so a repository that refuses it stops nothing.
    writing = writing.then(() => git.attempt(["update-ref", ref, object], { updates: [ref] })).catch(() => {});
  }
  return {
    set(worktree, object) {
      clearTimeout(timers.get(worktree));
      timers.set(worktree, setTimeout(write, DELAY_MS, `${pinsOf(location)}/${worktree}`, object));
    },
    async release() {
      for (const timer of timers.values()) clearTimeout(timer);
      await writing;
      if (written.size > 0) await deleteRefs(git, [...written]);
    },
  };
}
