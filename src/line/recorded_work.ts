import type { WorkMarks } from "../history/squashed_work.ts";
import { details } from "../plan/details.ts";
import { bulletOf, entriesOf, type Entry } from "../plan/entries.ts";
import type { Milestone, Subtask } from "../plan/milestone.ts";
import { readRunner } from "../plan/read_details.ts";
import { groupBy } from "../text/group_by.ts";
import { evidenceFinder, LABELS, landedAt } from "./evidence.ts";

/** The work of a `[~]` or an `[x]` that names a commit, as all its entries tell it. */
export interface RecordedWork extends WorkMarks {
  subtask: Subtask;
  /** Who built it, and on which branch. */
  owner?: string;
  branch?: string;
}

const finders = new WeakMap<Milestone, (subtask: Subtask) => RecordedWork | undefined>();

export function recordedWork(milestone: Milestone | undefined, subtask: Subtask): RecordedWork | undefined {
  if (!milestone || (subtask.state !== "~" && subtask.state !== "x")) return undefined;
  if (!finders.has(milestone)) finders.set(milestone, workFinder(milestone));
  return finders.get(milestone)?.(subtask);
}

function workFinder(milestone: Milestone): (subtask: Subtask) => RecordedWork | undefined {
  const evidenceOf = evidenceFinder(milestone);
  const commitOf = (entry: Entry) => landedAt({ commit: bulletOf(entry, LABELS.commit) });
  const all = [...entriesOf(milestone)];
  const byCommit = groupBy(all, (entry) => commitOf(entry).commit?.slice(0, 7));
  const namedBy = (subtask: Subtask) => details(subtask).commit ?? landedAt(evidenceOf(subtask)).commit;
  const accounted = new Set(milestone.subtasks.map((subtask) => namedBy(subtask)?.slice(0, 7)));
  // An `[x]` is tied to its entry by its title, so one that was reworded takes the entry left over under its number.
  const leftOver = groupBy(
    all.filter((entry) => commitOf(entry).commit && !accounted.has(commitOf(entry).commit?.slice(0, 7))),
    ({ summary }) => summary.split(" ", 1)[0],
  );
  return (subtask) => {
    const { commit: own, pending, pullRequests } = details(subtask);
    const [reworded] = evidenceOf(subtask).satisfied ? [] : leftOver.get(subtask.id) ?? [];
    const commit = subtask.state === "~" ? own : namedBy(subtask) ?? (reworded && commitOf(reworded).commit);
    if (!commit) return undefined;
    // An approval names the commit again, but only the oldest entry tells of the work.
    const entries = byCommit.get(commit.slice(0, 7)) ?? [];
    const built = entries.at(-1);
    const [by, files = ""] = [LABELS.by, LABELS.files].map((label) => built && bulletOf(built, label));
    const { handle = by, token } = readRunner(by);
    return {
      ...{ subtask, commit, pullRequests, token, owner: handle, file: milestone.file },
      branch: pending?.slice(0, -commit.length).trim() || (built && commitOf(built).branch),
      time: Date.parse(built?.time.replace(" ", "T") ?? ""),
      files: Array.from(files.matchAll(/`([^`]+)`/g), ([, path = ""]) => path),
      mergedAs: entries.map((entry) => landedAt({ commit: bulletOf(entry, LABELS.merged) }).commit).find(Boolean),
    };
  };
}
