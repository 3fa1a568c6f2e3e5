import { realpathSync } from "node:fs";
import { join, posix, relative } from "node:path";
import * as z from "zod/mini";
import { remoteFailure } from "../../git/contact.ts";
import { type Git, openGit, outputLines } from "../../git/git.ts";
import { type ObjectReader, openObjectReader } from "../../git/object_reader.ts";
import { fetchRefs, hasRemote, isMissingRef, listRemote } from "../../git/remote.ts";
import { findRepository, projectPrefix, type Repository } from "../../git/repository.ts";
import { records } from "../../journal/records.ts";
import { MILESTONES } from "../../plan/files.ts";
import type { Settings } from "../../settings/schema.ts";
import { OpsError } from "../../text/errors.ts";
import type { Location } from "../locate.ts";

export type SyncSettings = NonNullable<Settings["milestone_sync"]>;

/** `at` is in epoch milliseconds; 0 when only git's own fetch or clone has seen it. */
const seenSchema = z.object({ branch: z.string(), tip: z.string(), at: z.number() });

/** The shared branch as this clone last saw it. */
export type SeenTip = z.infer<typeof seenSchema>;

const FETCH_MS = 30_000;

/** The branch on the remote that holds the plan. */
export class SharedBranch {
  readonly location: Location;
  /** The project's repository, or in central mode the central one. */
  readonly repository: Repository;
  readonly git: Git;
  readonly objects: ObjectReader;
  /** Without a `branch` setting, only a fetch can tell which branch it is. */
  readonly isNamed: boolean;
  readonly #tracking: string;
  readonly #settings: SyncSettings;
  /** The folder of the milestones, in the checkout and on the branch. */
  readonly #usualFolder: string;
  readonly #folder: string;

  /** Gives `undefined` where there is no git or no remote, and so nobody to share with. */
  static async open(location: Location & { git: Git }, settings: SyncSettings): Promise<SharedBranch | undefined> {
    const repository = location.centralStore
      ? findRepository(realpathSync(location.centralStore))
      : location.repository;
    const git = repository && location.centralStore
      ? openGit(repository.top, { interruption: location.git.interruption })
      : location.git;
    return repository && await hasRemote(git) ? new SharedBranch(location, { repository, git }, settings) : undefined;
  }

  constructor(location: Location, { repository, git }: { repository: Repository; git: Git }, settings: SyncSettings) {
    this.location = location;
    this.repository = repository;
    this.git = git;
    this.#tracking = `refs/remotes/${git.remote}/`;
    this.objects = openObjectReader(repository.top);
    this.isNamed = settings.branch !== undefined;
    this.#settings = settings;
    this.#usualFolder = location.centralStore
      ? relative(repository.top, realpathSync(location.centralStore))
      : projectPrefix(location) + MILESTONES;
    this.#folder = posix.normalize(`${settings.path ?? this.#usualFolder}/`).slice(0, -1);
    if (/^(\/|\.\.?(\/|$))|(^|\/)\.git(\/|$)/.test(this.#folder)) {
      throw new OpsError(`milestone_sync.path can't be ${settings.path}`, {
        fix: `write a folder of the repository, such as ${MILESTONES}`,
      });
    }
  }

  /** Where a path of the store is on the branch. */
  pathOf(path: string, folder = this.#folder): string {
    if (path.startsWith(MILESTONES)) return folder + path.slice(MILESTONES.length);
    return this.location.centralStore ? join(folder, path) : projectPrefix(this.location) + path;
  }

  checkoutPathOf(path: string): string {
    return this.pathOf(path, this.#usualFolder);
  }

  /** What this clone knows without asking the remote. */
  async lastSeen(): Promise<SeenTip | undefined> {
    const noted = this.noted();
    if (noted && await this.objects.resolve(`${noted.tip}^{commit}`)) return noted;
    const branch = await this.#knownName();
    const tip = branch && await this.objects.resolve(this.#tracking + branch);
    return branch && tip ? { branch, tip, at: 0 } : undefined;
  }

  /** The last tip that ops itself saw. Reading it starts no process. */
  noted(): SeenTip | undefined {
    return records(this.location, "shared", seenSchema).read(this.#noteName());
  }

  note(branch: string, tip: string): SeenTip {
    const seen = { branch, tip, at: Date.now() };
    records(this.location, "shared", seenSchema).write(this.#noteName(), seen);
    return seen;
  }

  /** Fetches once. Call it under the store's lock, so that an older answer can't replace a newer one. */
  async fetch(): Promise<SeenTip> {
    const guess = await this.#knownName() ?? await this.#askName();
    // A pattern may match nothing, so the same fetch can look for a `develop` that has appeared.
    const patterns = this.isNamed || guess === "develop" ? [guess] : [guess, "develop*"];
    const cause = await fetchRefs(this.git, patterns.map((name) => `+refs/heads/${name}:${this.#tracking}${name}`), {
      timeoutMs: FETCH_MS,
    });
    if (cause && isMissingRef(cause)) {
      throw new OpsError(`the shared branch \`${guess}\` doesn't exist on ${this.git.remote}`, {
        "to go on": "correct `milestone_sync.branch`, or create the branch with: ops init --team",
      });
    }
    if (cause) throw remoteFailure(this.git, `reach ${this.git.remote} for the shared plan`, cause);
    const branch = this.#settings.branch ??
      (await this.objects.resolve(`${this.#tracking}develop`) ? "develop" : guess);
    return this.note(branch, await this.objects.resolve(this.#tracking + branch) ?? "");
  }

  async #knownName(): Promise<string | undefined> {
    if (this.#settings.branch) return this.#settings.branch;
    if (await this.objects.resolve(`${this.#tracking}develop`)) return "develop";
    const { stdout } = await this.git.attempt(["symbolic-ref", "--quiet", `${this.#tracking}HEAD`]);
    return stdout.trim().slice(this.#tracking.length) || this.noted()?.branch;
  }

  async #askName(): Promise<string> {
    const listed = await listRemote(this.git, ["--symref", this.git.remote, "HEAD", "refs/heads/develop"]);
    if (listed.code !== 0) throw remoteFailure(this.git, `reach ${this.git.remote} for the shared plan`, listed.stderr);
    if (outputLines(listed.stdout).some((row) => row.endsWith("\trefs/heads/develop"))) return "develop";
    return /^ref: refs\/heads\/(\S+)/m.exec(listed.stdout)?.[1] ?? "main";
  }

  #noteName(): string {
    return `tip-${encodeURIComponent(this.#settings.branch ?? "")}`;
  }
}
