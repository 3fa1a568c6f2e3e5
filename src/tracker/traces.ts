import { LABELS } from "../line/evidence.ts";
import { claimedAt, details, notesOf } from "../plan/details.ts";
import { bulletOf, type Entry } from "../plan/entries.ts";
import { textOf } from "../plan/files.ts";
import { fullId, type Milestone, type Subtask } from "../plan/milestone.ts";
import { groupBy } from "../text/group_by.ts";
import { lazy } from "../text/lazy.ts";
import { indentedBlockEnd } from "../text/outline.ts";
import { headAtClaim } from "./claim_point.ts";
import { isOwnClaim } from "./claims.ts";
import { planOf } from "./next_step.ts";
import { reuseOf } from "./number_reuse.ts";
import { entryFinder, HAND_LABELS } from "./subtask_entries.ts";
import { type EvidenceSources, isOnDisk, type RecentCommit } from "./working_copy.ts";

/** What git, the disk and the Contexto show of one subtask. Commits are newest first. */
export interface Traces {
  entries: Entry[];
  /** The commits that its entries record. */
  recorded: RecentCommit[];
  /** Commits that the milestone doesn't mention yet: those that name it, and the person's since they claimed it. */
  naming: RecentCommit[];
  sinceClaim: RecentCommit[];
  /** The files that its text, notes or plan name, by whether they are on the disk. */
  present: string[];
  missing: string[];
  /** The files that its entries say were touched. */
  touched: string[];
  /** The uncommitted changes, unless they are the very ones that another subtask recorded. */
  changed: string[];
  /** Whether its newest entry already saw those changes. */
  isUnchanged: boolean;
}

const PATH = /`([\w@.][^`\s*<>{}:]{0,200}\.[a-z]\w{0,5})`/gi;
const MINUTE = 60_000;

/** What all subtasks of a milestone share. Most need none of it, so each part is worked out when it is asked for. */
function groundsOf(sources: EvidenceSources, milestone: Milestone) {
  const work = lazy(() => sources.copy.commits.filter((commit) => commit.files.length > 0));
  const mentioned = lazy(() => commitsMentioned(milestone.text));
  // A runner's commit is the runner's to record, and its number may be another subtask's by now.
  const isUnrecorded = ({ id, isRunners }: RecentCommit): boolean => !isRunners && !mentioned().has(id.slice(0, 7));
  return {
    sources,
    milestone,
    isUnrecorded,
    work,
    mayNameFiles: lazy(() => {
      const { text, subtasks } = milestone;
      const last = subtasks.at(-1);
      const end = last ? indentedBlockEnd(milestone.plain, last) : 0;
      return text.slice(subtasks[0]?.start, end).includes("`");
    }),
    entriesAbout: lazy(() => entryFinder(milestone)),
    byPrefix: lazy(() => new Map(work().map((commit) => [commit.id.slice(0, 7), commit]))),
    byTask: lazy(() =>
      groupBy(work().flatMap((commit) => commit.tasks.map((task) => ({ task, commit }))), ({ task }) => task)
    ),
    reuse: lazy(() => reuseOf(sources.project, milestone.slug)),
    isSeen: lazy(() => sources.fingerprint !== undefined && milestone.text.includes(sources.fingerprint)),
  };
}

export function traceFinder(sources: EvidenceSources, milestone: Milestone): (subtask: Subtask) => Traces {
  const grounds = groundsOf(sources, milestone);
  return (subtask) => new SubtaskTraces(grounds, subtask);
}

class SubtaskTraces implements Traces {
  readonly #grounds: ReturnType<typeof groundsOf>;
  readonly #subtask: Subtask;
  #named: { present: string[]; missing: string[] } | undefined;

  constructor(grounds: ReturnType<typeof groundsOf>, subtask: Subtask) {
    this.#grounds = grounds;
    this.#subtask = subtask;
  }

  get entries(): Entry[] {
    return this.#grounds.entriesAbout()(this.#subtask);
  }

  get recorded(): RecentCommit[] {
    return [...commitsMentioned(this.#bullets(LABELS.commit))].flatMap((prefix) =>
      this.#grounds.byPrefix().get(prefix) ?? []
    );
  }

  get naming(): RecentCommit[] {
    const { byTask, isUnrecorded, reuse } = this.#grounds;
    return byTask().get(fullId(this.#subtask))?.map(({ commit }) => commit)
      .filter((commit) => isUnrecorded(commit) && commit.time > (reuse()[this.#subtask.id] ?? 0)) ?? [];
  }

  get sinceClaim(): RecentCommit[] {
    const { sources, work, isUnrecorded } = this.#grounds;
    return isOwnClaim(this.#subtask, sources.identity.handle)
      ? commitsSinceClaim(sources, this.#subtask, work().filter(isUnrecorded))
      : [];
  }

  get present(): string[] {
    return this.#namedFiles().present;
  }

  get missing(): string[] {
    return this.#namedFiles().missing;
  }

  get touched(): string[] {
    return [...new Set(Array.from(this.#bullets(LABELS.files).matchAll(/`([^`]+)`/g), ([, path = ""]) => path))];
  }

  get changed(): string[] {
    const { isSeen, sources } = this.#grounds;
    return isSeen() && !this.entries.some((entry) => this.#sawChanges(entry)) ? [] : sources.copy.changed;
  }

  get isUnchanged(): boolean {
    return this.#sawChanges(this.entries[0]);
  }

  #sawChanges(entry: Entry | undefined): boolean {
    return entry !== undefined && bulletOf(entry, HAND_LABELS.fingerprint) === this.#grounds.sources.fingerprint;
  }

  #bullets(label: string): string {
    return this.entries.map((entry) => bulletOf(entry, label) ?? "").join("\n");
  }

  #namedFiles(): { present: string[]; missing: string[] } {
    if (this.#named) return this.#named;
    const [{ sources: { files, copy }, milestone, mayNameFiles }, subtask] = [this.#grounds, this.#subtask];
    const plan = planOf(files, milestone, subtask);
    if (!plan && !mayNameFiles()) return this.#named = { present: [], missing: [] };
    const said = [details(subtask).text, notesOf(milestone, subtask), plan ? textOf(files, plan.file) : ""].join("\n");
    const named = [...new Set(Array.from(said.matchAll(PATH), ([, path = ""]) => path.replace(/^\.\//, "")))];
    const present = named.filter((path) => isOnDisk(copy, path));
    // `user.name` may be a symbol; only a path with a folder is sure to be a file.
    return this.#named = { present, missing: named.filter((path) => path.includes("/") && !present.includes(path)) };
  }
}

/** The first seven digits of all that could be a commit's id. */
export function commitsMentioned(text: string): Set<string> {
  return new Set(Array.from(text.matchAll(/\b([0-9a-f]{7})[0-9a-f]*\b/g), ([, prefix = ""]) => prefix));
}

function commitsSinceClaim(
  { project, copy, identity }: EvidenceSources,
  subtask: Subtask,
  unrecorded: RecentCommit[],
): RecentCommit[] {
  const { claim } = details(subtask);
  const [start, time] = [headAtClaim(project, subtask), claim ? claimedAt(claim) : NaN];
  const before = new Set([start]);
  for (const { id, parents } of copy.commits) if (before.has(id)) parents.forEach((parent) => before.add(parent));
  const isStartKnown = copy.commits.some(({ id }) => id === start);
  const isSince = (commit: RecentCommit): boolean =>
    isStartKnown
      ? !before.has(commit.id) && commit.time >= time
      : commit.time >= time + MINUTE && commit.parents.length > 0;
  const isAnothers = ({ tasks }: RecentCommit): boolean =>
    tasks.some((task) => task.startsWith(`${subtask.hito}/`)) && !tasks.includes(fullId(subtask));
  return unrecorded.filter((commit) => commit.email === identity.email && isSince(commit) && !isAnothers(commit));
}
