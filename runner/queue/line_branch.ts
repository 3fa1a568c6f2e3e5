import * as z from "zod/mini";
import { remoteFailure } from "../../src/git/contact.ts";
import { commitTree, isAncestor, mergeTrees, outputLines, shortCommit } from "../../src/git/git.ts";
import { moveBranch } from "../../src/git/move_branch.ts";
import {
  fetchRefs,
  FRUITLESS_TRIES,
  hasRemote,
  isMissingRef,
  push,
  pushLargeFiles,
  type RefUpdate,
} from "../../src/git/remote.ts";
import { lineBranch, lineRef, remoteLineRef } from "../../src/history/line_refs.ts";
import { readTips } from "../../src/history/tips.ts";
import { workIn } from "../../src/history/work_in.ts";
import { type Records, records } from "../../src/journal/records.ts";
import { outlasting, type Project } from "../../src/project/project.ts";
import { lineSettings } from "../../src/settings/line_settings.ts";
import { OpsError } from "../../src/text/errors.ts";
import type { Host } from "../../src/workspace/host.ts";

/** How many of the commits that a run saw on a line it remembers. Forgetting one only costs a git call. */
const REMEMBERED = 10_000;

export async function isLinePushed(project: Project, line: string): Promise<boolean> {
  return lineSettings(project.settings, line).allowPush && await hasRemote(project.git);
}

/** The branch where a line lands. With `isPushed`, the remote's copy is the landing point and the local one follows. */
export class LineBranch {
  readonly name: string;
  readonly ref: string;
  readonly isPushed: boolean;
  /** Commits known to be in the branch as it was last seen. They are forgotten when someone else moves it. */
  readonly known: Set<string> = new Set();
  readonly #host: Host;
  readonly #line: string;
  /** Where the remote's copy was, `""` for absent, when each tip was seen. It is never ahead of that tip. */
  readonly #remoteUnder = new Map<string | undefined, string>();
  #seen: string | undefined;
  #fetched = { at: 0, isAbsent: false };

  constructor(host: Host, line: string, isPushed: boolean) {
    this.#host = host;
    this.#line = line;
    this.name = lineBranch(line);
    this.ref = lineRef(line);
    this.isPushed = isPushed;
  }

  /** The line's newest commit. A remote's is fetched, unless that was done within `maxAgeMs`. */
  async tip(maxAgeMs = 0): Promise<string | undefined> {
    // The local one first: a landing in between must not look like a commit that the remote has lost.
    const [local, remote] = await outlasting(this.#host.project, async () => [
      await this.#host.objects.resolve(this.ref),
      this.isPushed ? await this.#fetch(maxAgeMs) : undefined,
    ]);
    const tip = await this.#newerOf(local, remote).catch((error) => maxAgeMs > 0 ? null : Promise.reject(error));
    // A push doesn't move the tracking ref of a clone that follows one branch.
    if (tip === null) return this.tip();
    if (this.isPushed) this.#remoteUnder.set(tip, remote ?? "");
    if (tip !== this.#seen || this.known.size > REMEMBERED) this.known.clear();
    if (tip) this.known.add(tip);
    return this.#seen = tip;
  }

  /** The remote's copy, whatever this clone's has. */
  remoteTip(): Promise<string | undefined> {
    return outlasting(this.#host.project, () => this.#fetch(0));
  }

  async existingTip(): Promise<string> {
    const tip = await this.tip();
    if (tip) return tip;
    throw new OpsError(`${this.name} was deleted during the run`, { "to go on": "run this again" });
  }

  /** Compare-and-swap. False means that someone else moved the line first. */
  move(from: string | undefined, to: string): Promise<boolean> {
    return outlasting(this.#host.project, () => this.tryToMove(from, to));
  }

  /** As `move`, for a caller that holds a lock, and so can't wait for the remote. `also` goes in the same push. */
  async tryToMove(from: string | undefined, to: string, also: readonly RefUpdate[] = []): Promise<boolean> {
    const hasMoved =
      await (this.isPushed ? this.#push(from, to, also) : moveBranch(this.#host.project, this.name, { from, to }));
    if (hasMoved) await this.moved(from, to);
    return hasMoved;
  }

  /** Readies the push that moves the line from the tip `from` to its descendant `to`, unless the remote's copy has moved since. */
  async remoteUpdate(from: string | undefined, to: string): Promise<RefUpdate> {
    const cause = await pushLargeFiles(this.#host.project, to);
    if (cause) throw remoteFailure(this.#host.project.git, `push the LFS files of ${this.name}`, cause);
    return { ref: this.ref, to, from: this.#remoteUnder.get(from) ?? from };
  }

  /** Notes a move that has happened, and lets the local branch follow the remote's. */
  async moved(from: string | undefined, to: string): Promise<void> {
    if (this.#seen === from) this.#seen = to;
    this.known.add(to).add(shortCommit(to));
    if (!this.isPushed) return;
    this.#remoteUnder.delete(from);
    const { project, objects } = this.#host;
    this.#pushed().write(this.#line, to);
    const local = await objects.resolve(this.ref);
    if (local && !await isAncestor(project.git, local, to)) return;
    // The work is safe on the remote, so a checkout that can't follow now stops nothing.
    await moveBranch(project, this.name, { from: local, to }).catch((error) => project.warn(error.message));
  }

  /** The tree that results from making the change of `commit`, whose parent is `parent`, on top of `on`: `tip`, or a candidate above that. */
  async replay(
    work: { commit: string; parent: string },
    tip: string,
    on = tip,
  ): Promise<{ tree: string; conflicts: string[] }> {
    const { git } = this.#host.project;
    // A line that a person rewrote no longer descends from `parent`, and git would merge from an older commit.
    const descends = this.known.has(tip) && this.known.has(work.parent);
    const ours = descends ? on : await commitTree(git, `${on}^{tree}`, { parents: [work.parent], message: this.name });
    return mergeTrees(git, ours, work.commit);
  }

  /** The commit that this clone last moved each line to, on the remote. */
  #pushed(): Records<string> {
    return records(this.#host.project, "pushed", z.string());
  }

  async #push(from: string | undefined, commit: string, also: readonly RefUpdate[]): Promise<boolean> {
    const { git } = this.#host.project;
    const update = await this.remoteUpdate(from, commit);
    for (let tries = 1;; tries++) {
      const outcome = await push(git, [update, ...also]);
      if (outcome.kind === "pushed") return true;
      if (outcome.kind !== "refused") {
        const remote = await this.#fetch(0);
        if (remote && await isAncestor(git, commit, remote)) return true;
        if ((remote ?? "") !== update.from) return false;
        if (outcome.kind === "raced" && outcome.behind.some((ref) => ref !== this.ref)) return false;
      }
      if (outcome.kind === "refused" || tries === FRUITLESS_TRIES) {
        throw remoteFailure(git, `push ${this.name}`, outcome.cause);
      }
    }
  }

  async #fetch(maxAgeMs: number): Promise<string | undefined> {
    const tracking = remoteLineRef(this.#host.project.git, this.#line);
    if (Date.now() - this.#fetched.at >= maxAgeMs) {
      const cause = await fetchRefs(this.#host.project.git, [`+${this.ref}:${tracking}`]);
      if (cause && !isMissingRef(cause)) throw remoteFailure(this.#host.project.git, `fetch ${this.name}`, cause);
      this.#fetched = { at: Date.now(), isAbsent: cause !== undefined };
    }
    // Git leaves the tracking ref of a branch that was deleted.
    return this.#fetched.isAbsent ? undefined : this.#host.objects.resolve(tracking);
  }

  /** Whether the base has all that only this clone's line has, as after a squash whose branch was deleted. */
  async #isSpent(local: string, remote: string): Promise<boolean> {
    const { project } = this.#host;
    const { target } = await readTips(project, this.#line);
    const own = outputLines(await project.git.run(["rev-list", "--no-merges", local, `^${remote}`, `^${target}`]));
    return (await workIn(project.git, own, [target])).size === own.length;
  }

  /** Commits that only this clone has, such as a person's fix, go out with the next landing. */
  async #newerOf(local: string | undefined, remote: string | undefined): Promise<string | undefined> {
    const { git } = this.#host.project;
    if (!local || !remote || await isAncestor(git, local, remote)) return remote ?? local;
    const pushed = this.#pushed().read(this.#line);
    if (pushed === local && await this.#isSpent(local, remote)) {
      await moveBranch(this.#host.project, this.name, { from: local, to: remote });
      return remote;
    }
    if (pushed && await isAncestor(git, pushed, local) && !await isAncestor(git, pushed, remote)) {
      const theirs = `${git.remote}/${this.name}`;
      throw new OpsError(`commits were taken off ${theirs}, and this clone's ${this.name} still has them`, {
        "to follow": `git branch -f ${this.name} ${theirs}`,
        "to bring them back": `git push ${git.remote} ${this.name}`,
      });
    }
    if (await isAncestor(git, remote, local)) return local;
    throw new OpsError(`${this.name} and ${git.remote}/${this.name} each have commits that the other lacks`, {
      "to go on": `git switch ${this.name} && git merge ${git.remote}/${this.name} && git switch -`,
    });
  }
}
