import * as z from "zod/mini";
import { answeringMs } from "../../src/git/contact.ts";
import type { Git } from "../../src/git/git.ts";
import { gitAsPerson } from "../../src/git/identity.ts";
import { type Records, records } from "../../src/journal/records.ts";
import { claimRecords, runRecords } from "../../src/journal/runs.ts";
import type { EventBody } from "../../src/logs/events.ts";
import { outlasting, sharedStoreOf } from "../../src/project/project.ts";
import { lineSettings } from "../../src/settings/line_settings.ts";
import {
  type HeldLeases,
  isOverdue,
  LEASE_DIGITS,
  leaseOf,
  leaseState,
  planSuffix,
} from "../../src/store/shared/lease_state.ts";
import { type RemoteState, StateRefused } from "../../src/store/shared/remote_state.ts";
import type { SharedBranch } from "../../src/store/shared/shared_branch.ts";
import { awakeNow } from "../../src/system/clock.ts";
import { isAlive, thisProcess } from "../../src/system/process_identity.ts";
import { randomToken } from "../../src/system/token.ts";
import { formatDuration } from "../../src/text/format.ts";
import { oneLine, shortList } from "../../src/text/plain.ts";
import type { Host } from "../../src/workspace/host.ts";

const [RENEWALS_PER_TERM, LOOKS_PER_TERM] = [4, 8];

export const LEASE_LAPSED = "Its lease lapsed while this machine was away";

const ownSchema = z.object({
  id: z.string(),
  run: z.string(),
  process: z.string(),
  lines: z.optional(z.array(z.string())),
});

/** `lapsed` is said once, when its claims have just been freed. An `overdue` lease has missed two renewals. */
export type LeaseStanding = { kind: "none" | "lapsed" | "live" } | { kind: "overdue"; by: string; leftMs: number };

interface LeasingRun {
  readonly id: string;
  readonly host: Host;
  emit(event: EventBody): void;
  /** Ends the claims of a lapsed lease, and gives the subtasks that this freed. */
  endClaimsOf(host: Host, lease: string, reason: string): Promise<string[]>;
}

/**
 * A run's sign of life on the plan's remote, and its watch on the others'. A lease lapses when this process has seen it
 * stand still for its whole term while the remote answered, so no two clocks are ever compared for that.
 */
export class Leases {
  readonly id: string = randomToken(LEASE_DIGITS / 2);
  /** See `planSuffix`. */
  readonly suffix: string;
  /** Says whether the run has a place in some queue, which needs the lease as a claim does. */
  readonly users: Set<() => boolean> = new Set();
  readonly #run: LeasingRun;
  readonly #git: Git;
  readonly #state: RemoteState<HeldLeases>;
  readonly #lines: string[];
  readonly #sightings = new Map<string, { serial?: number; since: number; hasMoved?: boolean }>();
  #own: { renewed: number; asked: number; timer: NodeJS.Timeout } | undefined;
  #looked = -Infinity;
  #serial = 0;
  #tokens = 0;
  /** How many tokens had been given out when the lease last went a whole term without a renewal. */
  #lapsedAfter = 0;
  #isRefused = false;
  #isClosed = false;

  /** A plan that isn't shared has no leases. */
  static async open(run: LeasingRun, lines: readonly string[]): Promise<Leases | undefined> {
    const { project } = run.host;
    const branch = sharedStoreOf(project)?.branch;
    if (!branch) return undefined;
    const git = project.store.carriesCode ? project.git : await gitAsPerson(branch);

    return new Leases(run, { git, branch }, lines);
  }

  constructor(run: LeasingRun, { git, branch }: { git: Git; branch: SharedBranch }, lines: readonly string[]) {
    this.#run = run;
    this.#git = git;
    this.#lines = [...lines];
    this.#state = leaseState(branch, git);
    this.suffix = planSuffix(branch);
  }

  get #termMs(): number {
    const { settings } = this.#run.host.project;
    return Math.round(Math.min(...this.#lines.map((line) => lineSettings(settings, line).leaseMinutes)) * 60_000);
  }

  newToken(): string {
    return this.id + (++this.#tokens).toString(16).padStart(2, "0");
  }

  /** Whether others may have taken this claim for lapsed. */
  mayHaveLost(token: string): boolean {
    return this.#hasLapsed() || parseInt(token.slice(this.id.length), 16) <= this.#lapsedAfter;
  }

  /** Call it before a claim or a place is taken. False means that the remote takes no lease. */
  async ensure(): Promise<boolean> {
    if (this.#own) this.#own.asked = Date.now();
    const isFresh = this.#own && Date.now() - this.#own.renewed < this.#termMs / 2;
    if (!isFresh && !this.#isRefused) await outlasting(this.#run.host.project, () => this.#renew());
    return !this.#isRefused;
  }

  /** How another run's lease stands. One that has lapsed loses its claims here and now. */
  async standingOf(id: string, { isFresh = false } = {}): Promise<LeaseStanding> {
    const termMs = this.#state.value[id]?.termMs ?? this.#termMs;
    if (isFresh || !this.#sightings.has(id) || awakeNow() - this.#looked > termMs / LOOKS_PER_TERM) {
      await outlasting(this.#run.host.project, () => this.#state.fetch());
      if (!this.#sightings.has(id)) this.#sightings.set(id, { since: 0 });
      if ((await this.#endLapsed()).includes(id)) return { kind: "lapsed" };
    }
    const [lease, sighting] = [this.#state.value[id], this.#sightings.get(id)];
    if (!lease || !sighting) return { kind: "none" };
    const stillMs = sighting.serial === lease.serial ? answeringMs(this.#git) - sighting.since : 0;
    return isOverdue(lease, stillMs) || (!sighting.hasMoved && isOverdue(lease))
      ? { kind: "overdue", by: lease.by, leftMs: lease.termMs - stillMs }
      : { kind: "live" };
  }

  /** The leases of this checkout's dead runs, which needn't be waited for. */
  deadHere(): { id: string; lines?: string[] }[] {
    const { project } = this.#run.host;
    return this.#journal().all().filter(({ run, process }) => !isAlive(process, runRecords(project).path(run)));
  }

  /** Ends a lease of this checkout's, unless claims still count on it to lapse. It is tried again by a later run. */
  async giveUp(id: string): Promise<void> {
    if (this.#hasClaims(id)) return;
    await this.#state.update(({ [id]: _, ...others }) => others).then(() => this.#journal().remove(id), (error) => {
      if (error instanceof StateRefused) this.#journal().remove(id);
    });
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    if (this.#journal().read(this.id)) await this.#rest();
  }

  #rest(): Promise<void> {
    clearInterval(this.#own?.timer);
    this.#own = undefined;
    return this.giveUp(this.id);
  }

  async #renew(): Promise<void> {
    const [{ id: run, host: { project, identity } }, termMs, renewed] = [this.#run, this.#termMs, Date.now()];
    const lease = { by: identity.handle, termMs, serial: ++this.#serial, renewed };
    const note = (): void =>
      this.#journal().write(this.id, { id: this.id, run, process: thisProcess(), lines: this.#lines });
    try {
      await this.#state.update((held) => (note(), { ...held, [this.id]: lease }));
    } catch (error) {
      if (!(error instanceof StateRefused)) throw error;
      this.#isRefused = !this.#own;
      const what = this.#own
        ? "the remote won't renew this run's lease, so its claims may lapse"
        : "the remote takes no lease, so if this machine vanishes its claims wait for a person";
      return project.warn(`${what}: ${error.details.cause}`);
    }
    if (this.#hasLapsed()) this.#lapsedAfter = this.#tokens;
    clearInterval(this.#own?.timer);
    if (this.#isClosed) return;
    this.#own = { renewed, asked: this.#own?.asked ?? renewed, timer: this.#startTimer(termMs / RENEWALS_PER_TERM) };
  }

  /** A renewal that fails is made good by the next. */
  #startTimer(periodMs: number): NodeJS.Timeout {
    let isBusy = false;
    return setInterval(async () => {
      if (isBusy || !this.#own) return;
      isBusy = true;
      const isNeeded = Date.now() - this.#own.asked < 2 * periodMs || this.#hasClaims(this.id) ||
        [...this.users].some((isUsing) => isUsing());
      await (isNeeded ? this.#renew() : this.#rest()).catch(() => {});
      isBusy = false;
    }, periodMs).unref();
  }

  /** Call it with a value that has just come from the remote. */
  async #endLapsed(): Promise<string[]> {
    this.#looked = awakeNow();
    const now = answeringMs(this.#git);
    const lapsed = Object.entries(this.#state.value).filter(([id, { serial, termMs }]) => {
      const last = this.#sightings.get(id);
      if (last?.serial === serial) return id !== this.id && now - last.since > termMs;
      this.#sightings.set(id, { serial, since: now, hasMoved: last?.serial !== undefined });
      return false;
    });
    for (const [id, { by, serial, termMs }] of lapsed) {
      const reason = `its runner gave no sign of life for ${formatDuration(termMs)}`;
      const freed = await this.#run.endClaimsOf(this.#run.host, id, reason);
      if (freed.length > 0) {
        this.#run.emit({ type: "note", text: `took ${shortList(freed, 10)} from ${oneLine(by, 80)}: ${reason}` });
      }
      await outlasting(
        this.#run.host.project,
        () =>
          this.#state.update(({ [id]: lease, ...others }) =>
            !lease || lease.serial === serial ? others : { ...others, [id]: lease }
          ),
      )
        .catch((error) => error instanceof StateRefused || Promise.reject(error));
    }
    return lapsed.map(([id]) => id);
  }

  #hasLapsed(): boolean {
    return this.#own !== undefined && Date.now() - this.#own.renewed > this.#termMs;
  }

  #hasClaims(id: string): boolean {
    return claimRecords(this.#run.host.project).names().some((token) => leaseOf(token) === id);
  }

  #journal(): Records<z.infer<typeof ownSchema>> {
    return records(this.#run.host.project, "leases", ownSchema);
  }
}

export function overdueNotice(what: string, { by, leftMs }: Extract<LeaseStanding, { kind: "overdue" }>): string {
  return `${what} waits for the runner of ${oneLine(by, 80)}, which has gone quiet; its lease lapses in ${
    formatDuration(leftMs)
  }`;
}
