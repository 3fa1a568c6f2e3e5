import { createHash } from "node:crypto";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { isPaused, loadQueue } from "../../src/journal/queues.ts";
import { journalFolder } from "../../src/journal/records.ts";
import { liveRuns } from "../../src/journal/runs.ts";
import { eventsFile, loggedRuns } from "../../src/logs/run_log.ts";
import { type Files, isDataFile, MILESTONES, textOf } from "../../src/plan/files.ts";
import type { Project } from "../../src/project/project.ts";
import type { Location } from "../../src/store/locate.ts";
import { ifExists, listIfExists } from "../../src/system/files.ts";
import type { AccountOf } from "./accounts.ts";
import { NOTES_KIND } from "./review_notes.ts";

/** Changes whenever a plan, a gate, the settings, a branch or the set of live runs does. It parses no plan and starts no process. */
export function planVersion(location: Project, files: Files): string {
  const hash = createHash("sha1").update(location.settingsText ?? "");
  const gateFolders = files.gateFolders.flatMap(({ checkpoints, planning }) => [
    checkpoints,
    planning,
    `${planning}/checkpoints`,
    `${planning}/human`,
  ]);
  for (const folder of [MILESTONES, ...gateFolders]) {
    for (const name of (files.list(folder) ?? []).filter(isDataFile)) {
      hash.update(`${folder}/${name}\0${textOf(files, `${folder}/${name}`)}\0`);
    }
  }
  const runs = liveRuns(location).map((
    { id, lines },
  ) => [id, lines.map((line) => isPaused(loadQueue(location, line)))]);
  return hash.update([...refPlaces(location).map(stamp), ...runs, loggedRuns(location).at(-1)].join()).digest("hex");
}

/** Git moves a ref by renaming a file, which shows on its folder. A name with a slash has a folder of its own. */
function refPlaces({ repository }: Location): string[] {
  if (!repository) return [];
  const inGit = (path: string): string => join(repository.commonFolder, path);
  return [...["packed-refs", "reftable"].map(inGit), ...["refs/heads", "refs/remotes"].map(inGit).flatMap(foldersIn)];
}

function foldersIn(folder: string): string[] {
  const entries = ifExists(() => readdirSync(folder, { withFileTypes: true })) ?? [];
  return [
    folder,
    ...entries.filter((entry) => entry.isDirectory()).flatMap(({ name }) => foldersIn(join(folder, name))),
  ];
}

/** Changes with each event, and every second while an agent works. */
export function runsVersion(location: Location, accountOf: AccountOf): string {
  const live = liveRuns(location).map(({ id }) => id);
  const isBusy = live.some((run) =>
    [...accountOf(run).claims.values()].some(({ outcome }) => outcome === "unfinished")
  );
  const runs = [...live, ...loggedRuns(location).slice(-1)];
  const clock = isBusy ? Math.floor(Date.now() / 1000) : 0;
  return [clock, ...runs.map((run) => `${run} ${stamp(eventsFile(location, run))}`)].join();
}

export function notesVersion(location: Location): string {
  const folder = journalFolder(location, NOTES_KIND);
  return listIfExists(folder).map((name) => stamp(join(folder, name))).join();
}

function stamp(path: string): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  return `${stats?.mtimeMs} ${stats?.size} ${stats?.ino}`;
}
