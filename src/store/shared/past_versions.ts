import { outputLines } from "../../git/git.ts";
import { withLineFeeds } from "../../text/lines.ts";
import type { Stay } from "./checkout_history.ts";
import { hadWith, markOf, type Since, type Synced } from "./last_synced.ts";
import { stampOf } from "./possible_bases.ts";
import type { SharedBranch } from "./shared_branch.ts";

const VERSIONS = 1000;

export interface Version {
  text: string;
  blob?: string;
  /** Whether an editor here may have it. */
  mayBeHeld: boolean;
}

interface Search {
  tip: string;
  path: string;
  since: Since | undefined;
}

/** A file's versions, newest first, as far back as `base` and as a copy with this `stamp` may date from. */
export async function pastVersions(
  branch: SharedBranch,
  search: Search,
  { base, stamp }: { base: string | undefined; stamp: string | undefined },
): Promise<Version[]> {
  const versions: Version[] = [];
  let [hasBase, hasStamp] = [false, false];
  for await (const version of eachVersion(branch, search)) {
    const isStamped = stampOf(version.text) === stamp;
    if (hasBase && hasStamp && (!isStamped || (!version.mayBeHeld && stamp === undefined))) break;
    versions.push(version);
    hasBase ||= version.text === base;
    hasStamp ||= isStamped;
  }
  return versions;
}

async function* eachVersion(branch: SharedBranch, { tip, path, since }: Search): AsyncGenerator<Version> {
  async function* versionsIn(range: string[], mayBeHeld: boolean): AsyncGenerator<Version> {
    const only = `:(literal)${branch.pathOf(path)}`;
    const { stdout } = await branch.git.attempt(["rev-list", `--max-count=${VERSIONS}`, ...range, "--", only]);
    for (const commit of outputLines(stdout)) {
      const version = await versionAt(branch, commit, branch.pathOf(path));
      if (version) yield { ...version, mayBeHeld };
    }
  }
  // A branch that was rewritten may have lost that commit.
  const first = await versionAt(branch, since?.commit, branch.pathOf(path));
  if (!since || !first) return yield* versionsIn([tip], true);
  if (since.commit !== tip) yield* versionsIn([tip, `^${since.commit}`], true);
  yield { ...first, mayBeHeld: true };
  if (since.text !== undefined) yield { text: since.text, mayBeHeld: true };
  yield* versionsIn([since.commit], false);
}

/** Rules out the versions that never reached this disk, as far back as the record and the reflog's `stays` can tell. */
export function withoutSkipped(versions: Version[], synced: Synced | undefined, stays: readonly Stay[]): Version[] {
  // A version with a person's own commits in it is in no list.
  if (stays.some(({ isOwn }) => isOwn) || (!synced && stays.length === 0)) return versions;
  const checkedOut = new Set(stays.map(({ blob }) => blob));
  const toCome = new Set(synced && hadWith(synced, synced.base));
  return versions.map((version) => {
    const isForgotten = synced !== undefined && toCome.size === 0;
    const wasHere = toCome.delete(markOf(version.text)) || (version.blob && checkedOut.has(version.blob));
    return wasHere || isForgotten ? version : { ...version, mayBeHeld: false };
  });
}

export async function textAt(
  branch: SharedBranch,
  commit: string | undefined,
  path: string,
): Promise<string | undefined> {
  return (await versionAt(branch, commit, path))?.text;
}

async function versionAt(
  { objects }: SharedBranch,
  commit: string | undefined,
  path: string,
): Promise<Omit<Version, "mayBeHeld"> | undefined> {
  const blob = commit ? await objects.read(`${commit}:${path}`) : undefined;
  return blob && { text: withLineFeeds(blob.bytes.toString()), blob: blob.id };
}
