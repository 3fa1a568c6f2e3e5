import { statSync } from "node:fs";
import { basename } from "node:path";
import { isStopName, readGate } from "../../gates/read_gates.ts";
import { isAncestor, outputLines } from "../../git/git.ts";
import { entriesOf } from "../../plan/entries.ts";
import { MILESTONES } from "../../plan/files.ts";
import { parseMilestone } from "../../plan/parse_milestone.ts";
import { successorsIn } from "../../plan/subtask_keys.ts";
import { withLineFeeds } from "../../text/lines.ts";
import { diskPath } from "../disk_files.ts";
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

  /** The last synced version, unless git has written the file since; then the merge base's. */
  async function recordedBase(
    { path, synced }: Differing,
    head: string,
    committed: string,
  ): Promise<{ base: string | undefined; isInDoubt?: boolean }> {
    const fork = await forkOf(head);
    const isPublished = await branch.objects.resolve(`${tip}:${branch.pathOf(path)}`) !== undefined;
    // Where the plan has a branch or a folder of its own, a copy that is committed with the code dates from before that.
    const isRelic = !fork || branch.pathOf(path) !== branch.checkoutPathOf(path);
    const forked = { base: isRelic ? (isPublished ? committed : undefined) : await committedAt(fork, path) };
    if (!synced?.head) return forked;
    // Git never writes in place, so a file that is older than the sync has only been edited.
    const born = statSync(diskPath(branch.location, path), { throwIfNoEntry: false })?.birthtimeMs;
    if ((born && born <= synced.at) || committed === synced.base) return { base: synced.base };
    const then = await committedAt(synced.head, path);
    if (committed === then) return await wasRestored(branch, path, synced) ? forked : { base: synced.base };
    const isOwnCommit = await isAncestor(branch.git, synced.head, head).catch(() => false) &&
      await committedAt(await forkOf(synced.head), path) === await committedAt(fork, path);
    // A commit doesn't tell whether the changes that the file had before it were kept or set aside.
    return isOwnCommit ? { base: synced.base, isInDoubt: then !== synced.base } : forked;
  }

  return async (file) => {
    const { path, local, synced } = file;
    const head = await branch.objects.resolve("HEAD");
    const committed = await committedAt(head, path);
    const { base, isInDoubt } = head && committed !== undefined
      ? await recordedBase(file, head, committed)
      : { base: synced?.base };
    const isCommitted = committed === local;
    // One stop reads much like another, so being like an old one doesn't make it old.
    const isNewStop = !isCommitted && isStopName(basename(path)) && !readGate(path, local).isResolved;
    if (base === local || isNewStop) return { base, isCommitted };

    const versions = await publishedVersions(branch, { tip, path });
    const age = base === undefined ? versions.length : versions.indexOf(base);
    // The shell helper's `pull` leaves a later version, exactly.
    if (versions.slice(0, Math.max(0, age)).includes(local)) return { base: local, isCommitted };
    const older = versions.slice(age + 1);
    const isOlder = base !== undefined && (isInDoubt || showsAge(path, local, { base, older }));
    return { base: isOlder ? nearest(local, [base, ...older]) : base, isCommitted };
  };
}

/** Whether git has put a tracked file back since it was synced, as `restore` and `stash` do. */
async function wasRestored(branch: SharedBranch, path: string, synced: Synced): Promise<boolean> {
  // The index notes when the file last was as git has it.
  const tracked = branch.checkoutPathOf(path);
  const { stdout } = await branch.git.attempt(["ls-files", "--stage", "--debug", "--", `:(literal)${tracked}`]);
  const [, blob, seconds, nanoseconds] = /^\d+ (\w+)[^]*?mtime: (\d+):(\d+)/.exec(stdout) ?? [];
  return Number(seconds) * 1000 + Number(nanoseconds) / 1e6 > synced.at &&
    blob === await branch.objects.resolve(`HEAD:${tracked}`);
}

/** Whether `local` shows that it dates from before `base`: by an old `updated`, or by lacking a state or an entry. */
function showsAge(path: string, local: string, { base, older }: { base: string; older: readonly string[] }): boolean {
  if (!path.startsWith(MILESTONES)) return readGate(path, local).isResolved;
  const [mine, known] = [local, base].map((text) => parseMilestone(path, text));
  if (mine?.kind !== "milestone" || known?.kind !== "milestone") return false;
  const updatedIn = (text: string): string | undefined => /^updated *:.*/m.exec(text)?.[0];
  if (mine.updated !== known.updated && older.some((text) => updatedIn(text) === updatedIn(local))) return true;
  const successors = successorsIn(mine, known);
  return [...entriesOf(mine)].length < [...entriesOf(known)].length ||
    known.subtasks.some((subtask) => {
      const now = successors.get(subtask)?.state;
      return now !== undefined && now !== "-" && " >-~x".indexOf(now) < " >-~x".indexOf(subtask.state);
    });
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
