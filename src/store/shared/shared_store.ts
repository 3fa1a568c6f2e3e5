import type { Git } from "../../git/git.ts";
import type { Draft } from "../../plan/draft.ts";
import type { Files } from "../../plan/files.ts";
import { slugOf } from "../../plan/parse_milestone.ts";
import { type CommitRules, commitRules } from "../../settings/line_settings.ts";
import { errorMessage } from "../../text/errors.ts";
import { formatDuration } from "../../text/format.ts";
import { diskFiles } from "../disk_files.ts";
import { withStoreLock } from "../local_store.ts";
import type { Location } from "../locate.ts";
import type { Change, ChangeOptions, Reading, Store } from "../store.ts";
import { absentGates, gateWarnings } from "./differing_gates.ts";
import { followRenumbering } from "./follow_renumbering.ts";
import { type KnownBases, type Overlay, overlay } from "./overlay.ts";
import { pushChange, type PushOptions } from "./push_change.ts";
import { isMilestonePath, NO_REMOTE_FILES, readRemoteFiles } from "./remote_files.ts";
import { type SeenTip, SharedBranch, type SyncSettings } from "./shared_branch.ts";
import { holdsOnlyPlan, isCheckedOut, writeBack } from "./write_back.ts";

export async function sharedStore(
  location: Location & { git: Git },
  settings: SyncSettings,
  { rules, warn }: { rules: CommitRules; warn(text: string): void },
): Promise<SharedStore | undefined> {
  const branch = await SharedBranch.open(location, settings);
  return branch && new SharedStore(branch, rules, warn);
}

/** The plan on a branch of the remote. A fast-forward push is its lock. */
export class SharedStore implements Store {
  readonly isShared = true;
  readonly shared: SharedStore = this;
  readonly carriesCode: boolean;
  readonly branch: SharedBranch;
  /** The code's rules hold for all of its repository. */
  readonly commitRules: CommitRules;
  readonly #warn: (text: string) => void;
  #remote = NO_REMOTE_FILES;
  readonly #bases: KnownBases = new Map();
  readonly #told = new Set<string>();
  #users = 0;
  #fetching: Promise<void> | undefined;
  /** The last fetch, when it failed. */
  #failure: { at: number; error: unknown } | undefined;

  constructor(branch: SharedBranch, rules: CommitRules, warn: (text: string) => void) {
    this.#warn = warn;
    this.branch = branch;
    this.carriesCode = !branch.location.centralStore;
    this.commitRules = this.carriesCode ? rules : commitRules();
  }

  read({ maxAgeMs = 0, waits = true } = {}): Promise<Reading & { files: Overlay; seen?: SeenTip }> {
    return this.session(async () => {
      const asked = Math.max(this.branch.noted()?.at ?? 0, this.#failure?.at ?? 0);
      if (asked === 0 || Date.now() - asked >= maxAgeMs) {
        this.#fetching ??= this.#fetchQuietly().finally(() => this.#fetching = undefined);
        if (waits) await this.#fetching;
      }
      const noted = this.branch.noted();
      const seen = noted && noted.tip === this.#remote.commit ? noted : await this.branch.lastSeen();
      const files = await this.view(seen);
      const isOffline = this.#failure && this.#failure.at > (seen?.at ?? 0);
      const stale = isOffline ? [staleness(this.branch, seen, this.#failure?.error)] : [];
      return {
        files,
        seen,
        failure: isOffline ? this.#failure?.error : undefined,
        warnings: [...stale, ...divergences(files), ...gateWarnings(files)],
      };
    });
  }

  change<T>(change: Change<T>, options: ChangeOptions<T> & PushOptions): Promise<{ result: T; draft: Draft }> {
    return this.exclusive(() => pushChange(this, change, options));
  }

  /** Puts the pending gates of a reading on the disk, since messages send people to them. Says which it couldn't. */
  async bringGates(files: Files): Promise<string[]> {
    const [absent, seen] = [absentGates(files as Overlay), this.branch.noted()];
    if (absent.length === 0 || !seen) return [];
    const isGits = await isCheckedOut(this.branch, seen);
    // On a code branch, a new file would stand in the way of a pull or a switch.
    if (!isGits && await this.session(() => holdsOnlyPlan(this.branch, seen))) {
      const writing = this.exclusive(async () => {
        const now = this.branch.noted() ?? seen;
        const wanted = (path: string): boolean => absent.includes(path);
        await writeBack(this.branch, { view: await this.view(now), seen: now }, { published: new Map(), wanted });
      });
      // A project that can't be written to still gets its answer.
      if (await writing.then(() => true, () => false)) return [];
    }
    const command = isGits && this.carriesCode ? "git pull" : "ops team pull";
    return absent.map((path) =>
      `${files.shown(path)} is pending on ${this.branch.git.remote}/${seen.branch}; to get that file: ${command}`
    );
  }

  /** Fetches once, and keeps unpublished files with their subtasks. Call it under the store's lock. */
  async fetch(): Promise<SeenTip> {
    const earlier = await this.branch.lastSeen();
    const now = await this.branch.fetch();
    const notices = earlier ? await followRenumbering(this.branch, (seen) => this.view(seen), { earlier, now }) : [];
    for (const notice of notices) this.#warn(notice);
    return now;
  }

  /** The files of a tip, under this clone's hand edits. */
  async view(seen: SeenTip | undefined, prefer?: Parameters<typeof overlay>[2]): Promise<Overlay> {
    const remote = seen ? await readRemoteFiles(this.branch, seen.tip, this.#remote) : NO_REMOTE_FILES;
    this.#remote = remote;
    const view = await overlay(
      this.branch,
      { disk: diskFiles(this.branch.location), remote, bases: this.#bases },
      prefer,
    );
    // Here, since any change may write over the file.
    for (const [path, { keepsStates }] of view.shared) {
      if (!keepsStates || this.#told.has(path)) continue;
      this.#told.add(path);
      this.#warn(
        `${view.shown(path)} lacks a subtask's published state, as an old copy would, so that state stays; ` +
          "to take it back: ops milestone release, or ops rework",
      );
    }
    return view;
  }

  exclusive<T>(action: () => Promise<T>): Promise<T> {
    return this.session(() => withStoreLock(this.branch.location, action));
  }

  /** Lets the branch's reader end when nobody is using it, so that the process can. */
  async session<T>(action: () => Promise<T>): Promise<T> {
    this.#users++;
    try {
      return await action();
    } finally {
      if (--this.#users === 0) this.branch.objects.close();
    }
  }

  async #fetchQuietly(): Promise<void> {
    try {
      await this.exclusive(() => this.fetch());
      this.#failure = undefined;
    } catch (error) {
      this.#failure = { at: Date.now(), error };
    }
  }
}

function staleness({ git }: SharedBranch, seen: SeenTip | undefined, error: unknown): string {
  const age = !seen
    ? "this shows only this clone's own files"
    : seen.at === 0
    ? `this is the plan as of git's last fetch of ${git.remote}/${seen.branch}, of unknown age`
    : `this is the plan as it was ${formatDuration(Date.now() - seen.at)} ago`;
  return `${age}: ${errorMessage(error)}`;
}

function divergences(files: Overlay): string[] {
  return [...files.shared].filter(([, { state }]) => state === "diverged").map(([path, { conflicts, isInDoubt }]) => {
    const name = isMilestonePath(path) ? ` ${slugOf(path)}` : "";
    const what = `${files.shown(path)} ${isInDoubt ? "may be an old copy" : `has diverged at ${conflicts.join(", ")}`}`;
    return `${what}, so your edits to it don't count yet; see: ops team check${name}`;
  });
}
