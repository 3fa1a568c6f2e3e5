import { outputLines } from "../../git/git.ts";
import { withLineFeeds } from "../../text/lines.ts";
import type { Since } from "./last_synced.ts";
import { stampOf } from "./possible_bases.ts";
import type { SharedBranch } from "./shared_branch.ts";

const VERSIONS = 1000;

/** `mayBeHeld` says that it is no older than the oldest copy which an editor here is known to have been given. */
export interface Version {
  text: string;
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
      const text = await textAt(branch, commit, branch.pathOf(path));
      if (text !== undefined) yield { text, mayBeHeld };
    }
  }
  // A branch that was rewritten may have lost that commit.
  const first = await textAt(branch, since?.commit, branch.pathOf(path));
  if (!since || first === undefined) return yield* versionsIn([tip], true);
  if (since.commit !== tip) yield* versionsIn([tip, `^${since.commit}`], true);
  for (const text of new Set([first, since.text ?? first])) yield { text, mayBeHeld: true };
  yield* versionsIn([since.commit], false);
}

export async function textAt(
  { objects }: SharedBranch,
  commit: string | undefined,
  path: string,
): Promise<string | undefined> {
  const blob = commit ? await objects.read(`${commit}:${path}`) : undefined;
  return blob && withLineFeeds(blob.bytes.toString());
}
