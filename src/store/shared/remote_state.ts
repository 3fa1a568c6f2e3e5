import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type * as z from "zod/mini";
import { isRemoteDown, remoteFailure } from "../../git/contact.ts";
import { commitTree, type Git } from "../../git/git.ts";
import { fetchRefs, FRUITLESS_TRIES, isMissingRef, push, type PushResult, type RefUpdate } from "../../git/remote.ts";
import type { Repository } from "../../git/repository.ts";
import { parseRecord } from "../../journal/records.ts";
import { withLock } from "../../system/lock.ts";
import { sleep } from "../../system/sleep.ts";
import { OpsError } from "../../text/errors.ts";

const FETCH_MS = 30_000;
/** Of many machines that push at once, one wins each time, so nobody loses this often unless something is wrong. */
const MOST_RACES = 100;

/** The remote takes no such ref from this clone. */
export class StateRefused extends OpsError {}

interface Shape<T> {
  schema: z.ZodMiniType<T>;
  /** What no ref stands for. */
  empty: T;
  isEmpty(value: T): boolean;
  /** Commits that travel with the value. */
  commitsOf?(value: T): string[];
}

/**
 * A small value that machines share, as the message of the commit at a ref under `refs/ops/`, which no clone fetches and
 * no branch holds. It changes by compare-and-swap, and the ref goes when the value is empty.
 */
export class RemoteState<T> {
  value: T;
  readonly #git: Git;
  readonly #ref: string;
  readonly #tracking: string;
  readonly #lock: string;
  readonly #shape: Shape<T>;
  #commit = "";
  #emptyTree: string | undefined;
  #inHand: Promise<unknown> = Promise.resolve();

  constructor({ git, repository }: { git: Git; repository: Repository }, name: string, shape: Shape<T>) {
    this.#git = git;
    this.#ref = `refs/ops/${name}`;
    this.#tracking = `refs/ops/seen/${name}`;
    this.#lock = join(repository.commonFolder, "ops", "locks", `seen-${name.replaceAll("/", "-")}`);
    this.#shape = shape;
    this.value = shape.empty;
  }

  fetch(): Promise<void> {
    return this.#inOrder(() => this.#fetch());
  }

  /** `change` may run again, on a newer value or on its own result. `onSaved` runs as `value` takes the result. */
  update(change: (value: T) => T, onSaved?: () => void): Promise<void> {
    return this.#inOrder(async () => {
      for (let races = 0, fruitless = 0;; races++) {
        const [from, next] = [this.#commit, JSON.parse(JSON.stringify(change(this.value))) as T];
        if (isDeepStrictEqual(next, this.value)) {
          // That proves nothing about an old value.
          if (races > 0) return onSaved?.();
          await this.#fetch();
          continue;
        }
        const outcome = await this.#save(next);
        if (outcome.kind === "pushed") return onSaved?.();
        if (outcome.kind !== "refused") {
          if (races > 1) await sleep(Math.random() * Math.min(20 * 2 ** races, 1000));
          await this.#fetch();
          fruitless = this.#commit === from ? fruitless + 1 : 0;
          if (fruitless < FRUITLESS_TRIES && races < MOST_RACES) continue;
        }
        const error = remoteFailure(this.#git, `push ${this.#ref}`, outcome.cause);
        throw isRemoteDown(error) ? error : new StateRefused(error.summary, error.details);
      }
    });
  }

  /** Makes a push of other refs fail if this one has moved. It takes a new commit, as git checks no ref that stays. */
  async unchangedUpdate(): Promise<RefUpdate> {
    return { ref: this.#ref, to: await this.#commitOf(this.value), from: this.#commit };
  }

  async #save(next: T): Promise<PushResult> {
    const pushTo = async (to: string): Promise<PushResult> => {
      const outcome = await push(this.#git, [{ ref: this.#ref, to, from: this.#commit }]);
      if (outcome.kind === "pushed") [this.#commit, this.value] = [to, to ? next : this.#shape.empty];
      return outcome;
    };
    if (this.#shape.isEmpty(next)) {
      const outcome = await pushTo("");
      if (outcome.kind !== "refused") return outcome;
    }
    return pushTo(await this.#commitOf(next));
  }

  /** On top of the last, since some servers allow neither a forced push nor a deletion. */
  async #commitOf(next: T): Promise<string> {
    const parents = [...new Set([this.#commit, ...this.#shape.commitsOf?.(next) ?? []])].filter(Boolean);
    const tree = this.#emptyTree ??= await this.#git.run(["mktree"], { input: "" });
    return commitTree(this.#git, tree, { parents, message: `${JSON.stringify(next)}\n` });
  }

  /** Under a lock, so that another process's older answer can't replace this one's. */
  #fetch(): Promise<void> {
    return withLock(this.#lock, async () => {
      const cause = await fetchRefs(this.#git, [`+${this.#ref}:${this.#tracking}`], { timeoutMs: FETCH_MS });
      if (cause && !isMissingRef(cause)) throw remoteFailure(this.#git, `fetch ${this.#ref}`, cause);
      const found = cause
        ? ""
        : await this.#git.run(["for-each-ref", "--format=%(objectname)%0a%(contents)", this.#tracking]);
      const [commit = "", text] = found.split("\n");
      [this.#commit, this.value] = [commit, parseRecord(text, this.#shape.schema) ?? this.#shape.empty];
    });
  }

  #inOrder(action: () => Promise<void>): Promise<void> {
    return this.#inHand = this.#inHand.then(action, action);
  }
}
