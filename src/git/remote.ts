import { join } from "node:path";
import { listIfExists } from "../system/files.ts";
import { sleep } from "../system/sleep.ts";
import { OpsError } from "../text/errors.ts";
import { shellWord } from "../text/plain.ts";
import { noteContact } from "./contact.ts";
import { type Git, type GitOptions, type GitResult, NO_ANSWER } from "./git.ts";
import { remotesOf } from "./remote_name.ts";
import { findRepository, type Repository } from "./repository.ts";

const NETWORK_MS = 120_000;
const LISTING_MS = 30_000;
const UPLOAD_MS = 3_600_000;
/** How often a push may fail while its ref stands still, before that is no race and no passing fault. */
export const FRUITLESS_TRIES = 4;
/** What git and the big hosts say when another push got to the ref first. */
const LOST_RACE =
  /\((fetch first|non-fast-forward|stale info|failed to update ref|atomic transaction failed|incorrect old value provided|reference already exists)\)|cannot lock ref|failed to lock/;

export type PushResult =
  | { kind: "pushed" }
  /** Another push moved one of the refs first. `behind` are those known to have moved. */
  | { kind: "raced"; behind: string[]; cause: string }
  /** The remote said no, as a protected branch does. */
  | { kind: "refused"; cause: string }
  /** No answer came, so the push may or may not have arrived. */
  | { kind: "unknown"; cause: string };

/** Sets a ref of the remote to the commit `to`, or with `""` deletes it. */
export interface RefUpdate {
  ref: string;
  to: string;
  /**
   * Where the ref must still be, `""` for absent. Without it any fast-forward will do, even on a branch that was
   * rewound, which brings back what was taken off it.
   */
  from?: string;
}

/** Pushes all the updates or none, and nothing else: no tags, no submodules, no hooks. */
export async function push(git: Git, updates: readonly RefUpdate[]): Promise<PushResult> {
  const flags = ["--porcelain", "--no-verify", "--no-follow-tags", "--recurse-submodules=no"];
  for (const { ref, from } of updates) if (from !== undefined) flags.push(`--force-with-lease=${ref}:${from}`);
  if (updates.length > 1) flags.push("--atomic");
  const tracking = updates.map(({ ref }) => ref.replace("refs/heads/", `refs/remotes/${git.remote}/`));
  const args = ["push", ...flags, git.remote, ...updates.map(({ ref, to }) => `${to}:${ref}`)];
  const result = await transfer(git, args, { what: `push ${tracking}`, timeoutMs: NETWORK_MS, updates: tracking });
  const rejected = [...result.stdout.matchAll(/^!\t\S*:(\S+)\t\[(?:remote )?rejected\] (.*)/gm)];
  noteContact(git, result.code === 0 || rejected.length > 0);
  if (result.code === 0) return { kind: "pushed" };
  const cause = [causeOf(result), ...rejected.map(([, ref, why]) => `${ref} ${why}`)].filter(Boolean).join("\n");
  if (rejected.length === 0) return { kind: "unknown", cause };
  // An atomic push fails every ref for the sake of one, and that one has the reason.
  const own = rejected.map(([, , why = ""]) => why).filter((why) => !/atomic/.test(why));
  if (
    !LOST_RACE.test(own.length > 0 ? cause.replaceAll("(atomic transaction failed)", "") : cause) ||
    /Permission denied|No space left|Read-only/.test(cause)
  ) {
    return { kind: "refused", cause };
  }
  return {
    kind: "raced",
    cause,
    behind: rejected.flatMap(([, ref = "", why = ""]) => /atomic/.test(why) ? [] : [ref]),
  };
}

/** Fetches refspecs, and gives the cause when that fails. `FETCH_HEAD` is the person's, and stays as it is. */
export async function fetchRefs(
  git: Git,
  refspecs: readonly string[],
  options: { remote?: string; timeoutMs?: number; signal?: AbortSignal } = {},
): Promise<string | undefined> {
  const flags = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-maintenance"];

  for (let tries = 1;; tries++) {
    const args = ["fetch", ...flags, options.remote ?? git.remote, ...refspecs];
    const result = await transfer(git, args, {
      what: `fetch ${refspecs}`,
      timeoutMs: options.timeoutMs ?? NETWORK_MS,
      signal: options.signal,
      updates: refspecs.filter((refspec) => refspec.includes(":")).map((refspec) =>
        refspec.slice(refspec.indexOf(":") + 1).replace("*", "")
      ),
    });
    const isLocked = /cannot lock ref|unable to update local ref/.test(result.stderr);
    // Git exits 1 when it has the remote's answer and won't take it.
    if (!options.remote) noteContact(git, result.code <= 1 || isLocked || isMissingRef(result.stderr));
    if (result.code === 0) return undefined;
    // Another fetch or push in this clone was updating the same ref.
    if (tries === 5 || !isLocked) {
      return causeOf(result) || "git fetch failed";
    }
    await sleep(20 * tries);
  }
}

/** How often in a row each transfer has run out of time. */
const timeouts = new Map<string, number>();

/** One that ran out of time gets twice as long, up to eight times, or a large one on a slow line would never end. */
async function transfer(
  git: Git,
  args: string[],
  { what, ...options }: GitOptions & { what: string; timeoutMs: number },
): Promise<GitResult> {
  const earlier = timeouts.get(what) ?? 0;
  const result = await git.attempt(args, {
    ...options,
    isRemote: true,
    timeoutMs: options.timeoutMs * 2 ** Math.min(earlier, 3),
  });
  if (result.stderr === NO_ANSWER) timeouts.set(what, earlier + 1);
  else timeouts.delete(what);
  return result;
}

export function isMissingRef(cause: string): boolean {
  return cause.includes("couldn't find remote ref");
}

/** Throws when there are several and none is the one to use, since going on alone would ignore the others' claims. */
export async function hasRemote(git: Git): Promise<boolean> {
  const remotes = [...remotesOf(findRepository(git.cwd)).keys()];
  // Git also reads other files, and the environment.
  if (remotes.includes(git.remote) || (await git.attempt(["config", "--get", `remote.${git.remote}.url`])).code === 0) {
    return true;
  }
  if (remotes.length === 0) return false;
  throw new OpsError(`cannot tell which remote to use: the base follows none of ${remotes.join(", ")}`, {
    "run one of": remotes.map((name) => `git remote rename ${shellWord(name)} ${git.remote}`).join("\n"),
  });
}

function causeOf({ stderr }: GitResult): string {
  const lines = stderr.split("\n").map((line) => line.trim());
  return lines.filter((line) =>
    line && !/^(hint:|error: failed to push some refs|Please make sure|and the repository exists)/.test(line)
  )
    .slice(0, 6).join("\n").replace(/\/\/[^/@\s]+@/g, "//");
}

/** Uploads the LFS files of a commit, which the hook that `push` skips would have. Gives the cause when that fails. */
export async function pushLargeFiles(
  { git, repository }: { git: Git; repository: Repository },
  commit: string,
): Promise<string | undefined> {
  if (listIfExists(join(repository.commonFolder, "lfs", "objects")).length === 0) return undefined;
  const result = await git.attempt(["lfs", "push", git.remote, commit], { timeoutMs: UPLOAD_MS, isRemote: true });
  return result.code === 0 ? undefined : causeOf(result) || "git lfs push failed";
}

export function listRemote(git: Git, args: readonly string[]): Promise<GitResult> {
  return git.attempt(["ls-remote", ...args], { timeoutMs: LISTING_MS, isRemote: true });
}
