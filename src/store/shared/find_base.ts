import { basename } from "node:path";
import { isStopName, readGate } from "../../gates/read_gates.ts";
import { isAncestor, outputLines } from "../../git/git.ts";
import { MILESTONES } from "../../plan/files.ts";
import { withLineFeeds } from "../../text/lines.ts";
import type { Synced } from "./last_synced.ts";
import type { SharedBranch } from "./shared_branch.ts";

/** How many of a file's published versions are looked through. */
const VERSIONS = 200;

/** A local file that differs from the branch's. Its text has line feeds. */
export interface Differing {
  path: string;
  local: string;
  synced: Synced | undefined;
}

/** What a local file was edited from, and whether it is as HEAD has it. */
export interface Origin {
  base: string | undefined;
  isCommitted: boolean;
}

/**
 * Finds the version that a local file was edited from. Git may have moved the file since it was synced, and an editor
 * may have saved an old buffer over it. Neither is an edit: taking one for an edit would undo other people's work.
 */
export function baseFinder(branch: SharedBranch, tip: string): (file: Differing) => Promise<Origin> {
  const forks = new Map<string, Promise<string>>();
  const forkOf = (commit: string): Promise<string> => {
    const fork = forks.get(commit) ??
      branch.git.attempt(["merge-base", commit, tip]).then(({ stdout }) => stdout.trim());
    forks.set(commit, fork);
    return fork;
  };
  const committedAt = (commit: string | undefined, path: string) => textAt(branch, commit, branch.checkoutPathOf(path));

  /** The last synced version, unless git has brought in another since; then the merge base's. */
  async function presumedBase(
    { path, local, synced }: Differing,
    head: string,
    committed: string,
  ): Promise<string | undefined> {
    const fork = await forkOf(head);
    const isPublished = await branch.objects.resolve(`${tip}:${branch.pathOf(path)}`) !== undefined;
    // Where the plan has a branch or a folder of its own, a copy that is committed with the code dates from before that.
    const isRelic = !fork || branch.pathOf(path) !== branch.checkoutPathOf(path);
    const forked = isRelic ? (isPublished ? committed : undefined) : await committedAt(fork, path);
    const then = await committedAt(synced?.head, path);
    if (!synced?.head || local === then) return forked;
    if (committed === then) return synced.base;
    const isOwnCommit = await isAncestor(branch.git, synced.head, head).catch(() => false) &&
      await committedAt(await forkOf(synced.head), path) === await committedAt(fork, path);
    return isOwnCommit ? synced.base : forked;
  }

  return async (file) => {
    const { path, local, synced } = file;
    const head = await branch.objects.resolve("HEAD");
    const committed = await committedAt(head, path);
    const presumed = head && committed !== undefined ? await presumedBase(file, head, committed) : synced?.base;
    const isCommitted = committed === local;
    if (presumed === local) return { base: local, isCommitted };

    // One stop reads much like another, so being like an old one doesn't make it old.
    if (!isCommitted && isStopName(basename(path)) && !readGate(path, local).isResolved) {
      return { base: presumed, isCommitted };
    }

    const versions = await publishedVersions(branch, { tip, path });
    const age = presumed === undefined ? versions.length : versions.indexOf(presumed);
    // The shell helper's `pull` leaves a later version, exactly.
    if (versions.slice(0, Math.max(0, age)).includes(local)) return { base: local, isCommitted };
    const mayBeOlder = presumed !== undefined && (committed !== undefined || undoesWork(path, presumed, local));
    return { base: mayBeOlder ? nearest(local, [presumed, ...versions.slice(age + 1)]) : presumed, isCommitted };
  };
}

/** Whether going from `base` to `local` takes away a state or an entry, or opens a gate. */
function undoesWork(path: string, base: string, local: string): boolean {
  if (!path.startsWith(MILESTONES)) return readGate(path, local).isResolved;
  const lines = new Set(local.split("\n"));
  return base.split("\n").some((line) => /^(\s*[-*+] ?\[[^ ]\]|### )/.test(line) && !lines.has(line));
}

/** The candidate that differs from `text` in the fewest lines; the first on a tie. */
function nearest(text: string, candidates: readonly string[]): string | undefined {
  const own = new Set(text.split("\n"));
  const distances = candidates.map((candidate) => {
    const lines = new Set(candidate.split("\n"));
    return own.size + lines.size - 2 * [...lines].filter((line) => own.has(line)).length;
  });
  return candidates[distances.indexOf(Math.min(...distances))];
}

/** Newest first. */
async function publishedVersions(
  branch: SharedBranch,
  { tip, path }: { tip: string; path: string },
): Promise<string[]> {
  const only = `:(literal)${branch.pathOf(path)}`;
  const { stdout } = await branch.git.attempt(["rev-list", `--max-count=${VERSIONS}`, tip, "--", only]);
  const versions = await Promise.all(outputLines(stdout).map((commit) => textAt(branch, commit, branch.pathOf(path))));
  return versions.filter((text) => text !== undefined);
}

export async function textAt(
  { objects }: SharedBranch,
  commit: string | undefined,
  path: string,
): Promise<string | undefined> {
  const blob = commit ? await objects.read(`${commit}:${path}`) : undefined;
  return blob && withLineFeeds(blob.bytes.toString());
}
