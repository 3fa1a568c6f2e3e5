import { isDeepStrictEqual } from "node:util";
import { isRemoteDown, remoteFailure } from "../../src/git/contact.ts";
import { pushLargeFiles } from "../../src/git/remote.ts";
import { lineBranch } from "../../src/history/line_refs.ts";
import { type Queue, type QueueEntry, queueSchema } from "../../src/journal/queues.ts";
import { outlasting } from "../../src/project/project.ts";
import { RemoteState, StateRefused } from "../../src/store/shared/remote_state.ts";
import { awakeNow } from "../../src/system/clock.ts";
import { groupBy } from "../../src/text/group_by.ts";
import type { Host } from "../../src/workspace/host.ts";
import { type Leases, overdueNotice } from "../fleet/leases.ts";
import { type LandingQueue, LocalQueue, queueChanged } from "./landing_queue.ts";
import type { LineRun } from "./line.ts";
import { type QueueEvent, reduce } from "./order.ts";

/** It asks the remote more rarely the longer nothing has changed, between these bounds. */
const [SOONEST_POLL_MS, LATEST_POLL_MS] = [150, 5000];

/**
 * One line's queue on the remote, where candidates stack across machines. Its commit carries them, so one fetch brings
 * both. While a run of this checkout is paused, its runs queue apart, in the journal: one machine's dead database must
 * not hold up the others.
 */
export class FleetQueue implements LandingQueue {
  readonly #run: LineRun;
  readonly #line: string;
  readonly #leases: Leases;
  readonly #local: LocalQueue;
  readonly #remote: RemoteState<Queue>;
  readonly #onSeen: (queue: Queue) => void;
  /** Events that count here already, and have yet to reach the remote. */
  readonly #unsent: QueueEvent[] = [];
  #sending: Promise<void> | undefined;
  #polling: Promise<void> | undefined;
  #poll = { next: 0, changed: 0 };
  #failure: { error: unknown } | undefined;
  #isRefused = false;
  readonly #awaited = new Set<string>();

  constructor(run: LineRun, { line, leases }: { line: string; leases: Leases }, onSeen: (queue: Queue) => void) {
    this.#run = run;
    this.#line = line;
    this.#leases = leases;
    this.#onSeen = onSeen;
    this.#local = new LocalQueue(run.host.project, line, () => {});
    this.#remote = remoteQueue(run.host.project, leases, line);
    leases.users.add(() => !this.#failure && this.#own(this.#shared()).length > 0);
  }

  get isShared(): boolean {
    return !this.#isRefused && !this.#local.read().entries.some(({ state }) => state === "paused");
  }

  read(): Queue {
    const queue = this.isShared ? this.#shared() : this.#local.read();
    this.#onSeen(queue);
    return queue;
  }

  limit(checkJobs: number): number {
    const others = new Map(this.read().entries.map(({ machine }) => [machine?.lease, machine?.checkJobs ?? 0]));
    others.delete(this.#leases.id);
    return [...others.values()].reduce((sum, jobs) => sum + jobs, checkJobs);
  }

  async dispatch(event: QueueEvent): Promise<void> {
    if (event.type === "entered" && !await this.#leases.ensure()) this.#isRefused = true;
    if (!this.isShared || (event.type === "entered" && event.state === "paused")) await this.#local.dispatch(event);
    if (this.isShared) this.#send(event);
    await this.#leaveTheOther();
    this.read();
    // A check needn't wait for the others to hear of it.
    if (event.type !== "stacked" && event.type !== "checked") {
      await Promise.all([this.#sending, this.#failure && this.#polling]);
    }
    if (this.#failure) throw this.#failure.error;
  }

  async until<T>(find: (queue: Queue) => T | undefined, signal: AbortSignal): Promise<T> {
    for (;;) {
      await this.#leaveTheOther();
      signal.throwIfAborted();
      if (this.#failure) throw this.#failure.error;
      const queue = this.read();
      const found = find(queue);
      if (found !== undefined) return found;
      if (!this.isShared) await this.#local.waitForChange(queue, signal);
      else {
        if (this.#othersAhead().length > 0 && awakeNow() >= this.#poll.next) {
          this.#polling ??= this.#look().catch((error) => this.#fail(error)).finally(() => this.#polling = undefined);
        }
        await queueChanged.wait(SOONEST_POLL_MS / 3, signal);
      }
    }
  }

  #shared(): Queue {
    return this.#unsent.reduce(reduce, this.#remote.value);
  }

  #own({ entries }: Queue): QueueEntry[] {
    return entries.filter(({ machine }) => machine?.lease === this.#leases.id);
  }

  /** Nothing that is behind all of this run's entries can change them. */
  #othersAhead(): QueueEntry[] {
    const queue = this.#shared();
    const own = this.#own(queue);
    const last = queue.entries.findLastIndex((entry) => own.includes(entry));
    return queue.entries.filter((entry, index) => index < last && !own.includes(entry));
  }

  /** An owner who finds its entry gone enters again, in the queue that counts now. */
  async #leaveTheOther(): Promise<void> {
    if (!this.isShared) { for (const { token } of this.#own(this.#shared())) this.#send({ type: "left", token }); }
    else for (const { token } of this.#own(this.#local.read())) await this.#local.dispatch({ type: "left", token });
  }

  #send(event: QueueEvent): void {
    this.#unsent.push(event);
    this.#poll = { next: Math.min(this.#poll.next, awakeNow() + SOONEST_POLL_MS), changed: awakeNow() };
    queueChanged.ring();
    if (!this.#failure) this.#sending ??= this.#sendAll();
  }

  async #sendAll(): Promise<void> {
    const { project } = this.#run.host;
    try {
      while (this.#unsent.length > 0) {
        const events = [...this.#unsent];
        await outlasting(project, async () => {
          for (const event of events) {
            const cause = event.type === "stacked" && await pushLargeFiles(project, event.commit);
            if (cause) throw remoteFailure(project.git, `push the LFS files of ${lineBranch(this.#line)}`, cause);
          }
          await this.#remote.update(
            (queue) => events.reduce(reduce, queue),
            () => this.#unsent.splice(0, events.length),
          );
        });
        queueChanged.ring();
      }
    } catch (error) {
      if (!(error instanceof StateRefused) || this.#own(this.#remote.value).length > 0) return await this.#fail(error);
      this.#isRefused = true;
      this.#unsent.length = 0;
      project.warn(`the remote takes no shared queue, so machines may repeat their checks: ${error.details.cause}`);
    } finally {
      this.#sending = undefined;
      queueChanged.ring();
    }
  }

  /** Fetches the queue, and takes out the entries of runs that are gone. */
  async #look(): Promise<void> {
    const before = this.#remote.value;
    await outlasting(this.#run.host.project, () => this.#remote.fetch());
    const now = awakeNow();
    const changed = isDeepStrictEqual(before, this.#remote.value) ? this.#poll.changed : now;
    this.#poll = { changed, next: now + Math.min(Math.max((now - changed) / 8, SOONEST_POLL_MS), LATEST_POLL_MS) };
    queueChanged.ring();
    for (const [lease = "", entries] of groupBy(this.#othersAhead(), ({ machine }) => machine?.lease)) {
      if (await this.#isGone(lease)) { for (const { token } of entries) this.#send({ type: "left", token }); }
    }
  }

  async #isGone(lease: string): Promise<boolean> {
    if (this.#leases.deadHere().some(({ id }) => id === lease)) return true;
    let standing = await this.#leases.standingOf(lease);
    // It may have been taken since the last look.
    if (standing.kind === "none") standing = await this.#leases.standingOf(lease, { isFresh: true });
    if (standing.kind === "overdue" && !this.#awaited.has(lease)) {
      this.#awaited.add(lease);
      this.#run.emit({ type: "note", line: this.#line, text: overdueNotice("the queue", standing) });
    }
    return standing.kind === "none" || standing.kind === "lapsed";
  }

  /**
   * The error is thrown to whoever uses the queue next. The run may go on with other lines and keep its lease, so its
   * entries must go now.
   */
  async #fail(error: unknown): Promise<void> {
    this.#failure ??= { error };
    queueChanged.ring();
    if (isRemoteDown(error)) return;
    await outlasting(this.#run.host.project, () => takeOut(this.#remote, this.#leases.id)).catch(() => {});
  }
}

export function remoteQueue(project: Host["project"], { suffix }: Leases, line: string): RemoteState<Queue> {
  return new RemoteState<Queue>(project, `queues${suffix}/${line}`, {
    schema: queueSchema,
    empty: { entries: [] },
    isEmpty: ({ entries }) => entries.length === 0,
    commitsOf: ({ tip, entries }) =>
      [tip, ...entries.map(({ stack }) => stack?.commit)].filter((commit) => commit !== undefined),
  });
}

/** Takes every entry that is under a lease out of a queue. */
export function takeOut(remote: RemoteState<Queue>, lease: string): Promise<void> {
  return remote.update((queue) =>
    queue.entries.filter(({ machine }) => machine?.lease === lease)
      .reduce((rest, { token }) => reduce(rest, { type: "left", token }), queue)
  );
}
