import { createHash } from "node:crypto";
import { statSync } from "node:fs";
import { join } from "node:path";
import { LINES } from "../../src/history/line_refs.ts";
import { journaledClaims, liveRuns } from "../../src/journal/runs.ts";
import { eventsFile, loggedRuns } from "../../src/logs/run_log.ts";
import { type Files, isDataFile, MILESTONES, textOf } from "../../src/plan/files.ts";
import type { Project } from "../../src/project/project.ts";
import type { Location } from "../../src/store/locate.ts";

/** Git moves a ref by renaming a file, which shows on its folder. */
const refPlaces = (remote: string) => [
  "packed-refs",
  "reftable",
  ...["refs/heads", `refs/remotes/${remote}`].flatMap((folder) => [folder, `${folder}/${LINES}`]),
];

/** Changes whenever a plan, a gate, a branch or the set of live runs does. It parses no plan and starts no process. */
export function planVersion(location: Project, files: Files): string {
  const hash = createHash("sha1");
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
  const { repository } = location;
  const refs = repository
    ? refPlaces(location.git.remote).map((place) => stamp(join(repository.commonFolder, place)))
    : [];
  return hash.update([...refs, ...liveRuns(location).map(({ id }) => id)].join()).digest("hex");
}

/** Changes with each event, and every second while an agent works. */
export function runsVersion(location: Location): string {
  const runs = [...liveRuns(location).map(({ id }) => id), ...loggedRuns(location).slice(-1)];
  const clock = journaledClaims(location).live.length > 0 ? Math.floor(Date.now() / 1000) : 0;
  return [clock, ...runs.map((run) => `${run} ${stamp(eventsFile(location, run))}`)].join();
}

function stamp(path: string): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  return `${stats?.mtimeMs} ${stats?.size}`;
}
