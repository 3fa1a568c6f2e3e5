import { statSync } from "node:fs";
import { basename } from "node:path";
import { isStopName, readGate } from "../../gates/read_gates.ts";
import { isAncestor } from "../../git/git.ts";
import { diskPath } from "../disk_files.ts";
import { isCarriedStop, newOwnStay, type Stay, staysOf, wasPulledSince, wasRestored } from "./checkout_history.ts";
import type { Since, Synced } from "./last_synced.ts";
import { pastVersions, textAt, type Version, withoutSkipped } from "./past_versions.ts";
import { possibleBases, sinceReworded, stampOf } from "./possible_bases.ts";
import { NONCE } from "./publish.ts";
import type { SharedBranch } from "./shared_branch.ts";

/** A local file that differs from the branch's. Its text has line feeds. */
export interface Differing {
  path: string;
  local: string;
  synced: Synced | undefined;
}

export interface Origin {
  /** What the file was edited from. Where that can't be known, all that it may have been, newest first. */
  bases: (string | undefined)[];
  /** Whether it is as HEAD has it. A stop that was committed here just now counts as written by hand. */
  isCommitted: boolean;
}

/** What ops or git last put on the disk. With `orRestored`, git may have put that older version back since. */
interface Given {
  base: string | undefined;
  orRestored?: string;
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
  /** Where the plan has a branch or a folder of its own, a copy that is committed with the code dates from before that. */
  const isRelic = async (path: string, head: string): Promise<boolean> =>
    branch.pathOf(path) !== branch.checkoutPathOf(path) || !await forkOf(head);

  /** The last synced version, unless git has written the file since; then the merge base's. */
  async function lastGiven({ path, synced }: Differing, head: string, committed: string): Promise<Given> {
    const fork = await forkOf(head);
    const isPublished = await branch.objects.resolve(`${tip}:${branch.pathOf(path)}`) !== undefined;
    const forked = await isRelic(path, head) ? (isPublished ? committed : undefined) : await committedAt(fork, path);
    if (!synced?.head) return { base: forked };
    const { base } = synced;
    // Git never writes in place, so a file that is older than the sync has only been edited.
    const born = statSync(diskPath(branch.location, path), { throwIfNoEntry: false })?.birthtimeMs;
    if ((born && born <= synced.at) || committed === base) return { base };
    if (await wasPulledSince(branch, path, { synced, tip })) return { base: forked };
    const then = await committedAt(synced.head, path);
    if (committed === then) {
      const restored = await wasRestored(branch, path, synced);
      return restored === "yes" ? { base: forked } : { base, orRestored: restored === "maybe" ? forked : undefined };
    }
    const isOwnCommit = await isAncestor(branch.git, synced.head, head).catch(() => false) &&
      await committedAt(await forkOf(synced.head), path) === await committedAt(fork, path);
    // A commit doesn't tell whether the changes that the file had before it were kept or set aside.
    return isOwnCommit ? { base, orRestored: then === base ? undefined : forked } : { base: forked };
  }

  /** For a file that came by git: the last version that was committed here and published, else the first of this clone. */
  async function checkedOutSince({ synced }: Differing, stays: readonly Stay[]): Promise<Since | undefined> {
    // After a sync, what was committed may be what ops wrote, which no editor need have seen.
    const own = synced ? undefined : stays.find(({ isOwn }) => isOwn)?.commits.at(-1);
    const first = own && await forkOf(own) === own ? own : stays.at(-1)?.commits.at(-1);
    return first ? { commit: await forkOf(first) } : undefined;
  }

  /** Whether HEAD's version has reached the branch in a commit that isn't ops's, as by a squash. */
  async function wasMergedSince(path: string): Promise<boolean> {
    const tracked = branch.checkoutPathOf(path);
    const flags = ["--format=%H", "--invert-grep", `--grep=^${NONCE}: `, `--find-object=HEAD:${tracked}`];
    return await branch.git.run(["log", ...flags, tip, "^HEAD", "--", `:(literal)${tracked}`]) !== "";
  }

  return async (file) => {
    const { path, local, synced } = file;
    const head = await branch.objects.resolve("HEAD");
    const committed = await committedAt(head, path);
    const isTracked = head !== undefined && committed !== undefined;
    const given = isTracked ? await lastGiven(file, head, committed) : { base: synced?.base };
    const mayComeByGit = isTracked && !await isRelic(path, head);
    const isCommitted = committed === local;
    // One stop reads much like another, so being like an old one doesn't make it old.
    if (isStopName(basename(path)) && !readGate(path, local).isResolved) {
      if (!isCommitted) return { bases: [given.base], isCommitted };
      const published = await textAt(branch, tip, branch.pathOf(path));
      if (await isCarriedStop(branch, file, published)) return { bases: [local], isCommitted };
      if (await newOwnStay(branch, path, synced)) {
        const base = !mayComeByGit ? synced?.base : await wasMergedSince(path) ? local : given.base;
        return { bases: [base], isCommitted: false };
      }
      // One that git brought is no relic if it was never published.
      if (!mayComeByGit && given.base === local) given.base = undefined;
    }
    if (given.base === local) return { bases: [local], isCommitted };

    const stays = mayComeByGit ? await staysOf(branch, path) : [];
    const since = synced?.since ?? await checkedOutSince(file, stays);
    const versions = await pastVersions(branch, { tip, path, since }, { base: given.base, stamp: stampOf(local) });
    return { bases: basesAmong(withoutSkipped(versions, synced, stays), file, given), isCommitted };
  };
}

function basesAmong(versions: Version[], { local, synced }: Differing, { base, orRestored }: Given): Origin["bases"] {
  const texts = versions.map(({ text }) => text);
  // The shell helper's `pull` leaves a later version, exactly.
  if (texts.slice(0, base === undefined ? undefined : Math.max(0, texts.indexOf(base))).includes(local)) return [local];
  if (base === undefined) return [base];

  const newest = texts.findIndex((text) => text === base || text === synced?.base);
  const past = newest < 0 ? [] : versions.slice(newest);
  const hasStamp = ({ text }: Version): boolean => stampOf(text) === stampOf(local);
  const isOlderStill = !past.some((version) => version.mayBeHeld && hasStamp(version)) && stampOf(local) !== undefined;
  const held = past.filter((version) =>
    version.mayBeHeld || version.text === base || (isOlderStill && hasStamp(version))
  );
  const possible = possibleBases(local, [...new Set([...held.map(({ text }) => text), base, orRestored ?? base])]);
  // What the disk had before git put an older version there counts only if the file shows it.
  return sinceReworded(local, possible.slice(Math.max(0, possible.indexOf(base))));
}
