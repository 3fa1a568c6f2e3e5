import { LABELS } from "../line/evidence.ts";
import { claimedAt, details, notesOf } from "../plan/details.ts";
import { bulletOf, type Entry } from "../plan/entries.ts";
import { textOf } from "../plan/files.ts";
import { fullId, type Milestone, type Subtask } from "../plan/milestone.ts";
import { groupBy } from "../text/group_by.ts";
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

export function traceFinder(sources: EvidenceSources, milestone: Milestone): (subtask: Subtask) => Traces {
  const { files, copy, fingerprint } = sources;
  const entriesAbout = entryFinder(milestone);
  const mentioned = commitsMentioned(milestone.text);
  const work = copy.commits.filter((commit) => commit.files.length > 0);
  const byPrefix = new Map(work.map((commit) => [commit.id.slice(0, 7), commit]));
  // A runner's commit is the runner's to record, and its number may be another subtask's by now.
  const unrecorded = work.filter(({ id, isRunners }) => !isRunners && !mentioned.has(id.slice(0, 7)));
  const mentions = unrecorded.flatMap((commit) => commit.tasks.map((task) => ({ task, commit })));
  const byTask = groupBy(mentions, ({ task }) => task);
  const reuse = reuseOf(sources.project, milestone.slug);
  const isSeen = fingerprint !== undefined && milestone.text.includes(fingerprint);
  return (subtask) => {
    const entries = entriesAbout(subtask);
    const bullets = (label: string): string => entries.map((entry) => bulletOf(entry, label) ?? "").join("\n");
    const plan = planOf(files, milestone, subtask);
    const said = [details(subtask).text, notesOf(milestone, subtask), plan ? textOf(files, plan.file) : ""].join("\n");
    const named = [...new Set(Array.from(said.matchAll(PATH), ([, path = ""]) => path.replace(/^\.\//, "")))];
    const present = named.filter((path) => isOnDisk(copy, path));
    const sawChanges = (entry: Entry | undefined) => entry && bulletOf(entry, HAND_LABELS.fingerprint) === fingerprint;
    return {
      entries,
      recorded: [...commitsMentioned(bullets(LABELS.commit))].flatMap((prefix) => byPrefix.get(prefix) ?? []),
      naming: byTask.get(fullId(subtask))?.map(({ commit }) => commit)
        .filter(({ time }) => time > (reuse[subtask.id] ?? 0)) ?? [],
      sinceClaim: isOwnClaim(subtask, sources.identity.handle) ? commitsSinceClaim(sources, subtask, unrecorded) : [],
      present,
      // `user.name` may be a symbol; only a path with a folder is sure to be a file.
      missing: named.filter((path) => path.includes("/") && !present.includes(path)),
      touched: [...new Set(Array.from(bullets(LABELS.files).matchAll(/`([^`]+)`/g), ([, path = ""]) => path))],
      changed: isSeen && !entries.some(sawChanges) ? [] : copy.changed,
      isUnchanged: Boolean(sawChanges(entries[0])),
    };
  };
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
