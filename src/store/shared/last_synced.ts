import { records } from "../../journal/records.ts";
import { isAncestor, outputLines } from "../../system/git.ts";
import { withLineFeeds } from "../../text/lines.ts";
import type { SharedBranch } from "./shared_branch.ts";

/** A local file when it was last synced. Whatever differs from `base` is a hand edit that isn't published yet. */
export interface Synced {
  base: string;
  /** The shared branch and the checkout's HEAD at that time. */
  tip: string;
  head?: string;
  /** Present while the file is being rewritten: if it still holds `local`, the rewrite never happened. */
  interrupted?: { local: string; synced?: Synced };
}

export type SyncedFiles = Record<string, Synced>;

export function readSynced({ location }: SharedBranch): SyncedFiles {
  return records<SyncedFiles>(location, "shared").read("synced") ?? {};
}

export function writeSynced({ location }: SharedBranch, synced: SyncedFiles): void {
  records<SyncedFiles>(location, "shared").write("synced", synced);
}

export function syncedAs(synced: Synced | undefined, local: string | undefined): Synced | undefined {
  return synced?.interrupted && synced.interrupted.local === local ? synced.interrupted.synced : synced;
}

/** A file's text in a commit of the checkout. */
function committedText(branch: SharedBranch, commit: string | undefined, path: string): Promise<string | undefined> {
  return textAt(branch, commit, branch.checkoutPathOf(path));
}

async function textAt(
  { objects }: SharedBranch,
  commit: string | undefined,
  path: string,
): Promise<string | undefined> {
  const blob = commit ? await objects.read(`${commit}:${path}`) : undefined;
  return blob && withLineFeeds(blob.bytes.toString());
}

/**
 * Finds the version that a local file was edited from. Git may have moved the file since it was synced, by a pull, a
 * stash or a switch, and none of those is an edit: taking one for an edit would undo other people's work.
 */
export function baseFinder(
  branch: SharedBranch,
  tip: string,
): (path: string, local: string, synced?: Synced) => Promise<string | undefined> {
  const forks = new Map<string, Promise<string>>();
  const atFork = async (commit: string, path: string): Promise<string | undefined> => {
    if (!forks.has(commit)) {
      forks.set(
        commit,
        commit === tip
          ? Promise.resolve(tip)
          : branch.git.attempt(["merge-base", commit, tip]).then(({ stdout }) => stdout.trim()),
      );
    }
    return textAt(branch, await forks.get(commit), branch.pathOf(path));
  };

  return async (path, local, synced) => {
    if (synced && await wasPulledSince(branch, { path, local, range: `${synced.tip}..${tip}` })) return local;
    const head = await branch.objects.resolve("HEAD");
    const committed = await committedText(branch, head, path);
    if (!head || committed === undefined) return synced?.base;
    // Where the plan has a branch of its own, a copy that is committed with the code dates from before the move.
    const isRelic = async (): Promise<boolean> =>
      !await forks.get(head) && await textAt(branch, tip, branch.pathOf(path)) !== undefined;
    const fork = await atFork(head, path) ?? (await isRelic() ? committed : undefined);
    if (!synced?.head) return fork;
    const then = await committedText(branch, synced.head, path);
    if (local === then) return fork;
    if (committed === then) return synced.base;
    const isOwnCommit = await isAncestor(branch.git, synced.head, head).catch(() => false) &&
      await atFork(synced.head, path) === await atFork(head, path);
    return isOwnCommit ? synced.base : fork;
  };
}

/** Whether the file is one of the branch's later versions, as after the shell helper's `pull`. */
async function wasPulledSince(
  branch: SharedBranch,
  { path, local, range }: { path: string; local: string; range: string },
): Promise<boolean> {
  const { stdout } = await branch.git.attempt([
    "rev-list",
    "--max-count=200",
    range,
    "--",
    `:(literal)${branch.pathOf(path)}`,
  ]);
  const versions = await Promise.all(outputLines(stdout).map((commit) => textAt(branch, commit, branch.pathOf(path))));
  return versions.includes(local);
}
