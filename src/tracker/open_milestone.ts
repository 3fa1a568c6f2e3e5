import { identityOf } from "../git/identity.ts";
import { dateClaims } from "../history/date_claims.ts";
import { type Landing, milestonesWithLandings } from "../journal/landings.ts";
import { details } from "../plan/details.ts";
import { Draft } from "../plan/draft.ts";
import { type Files, milestoneFile } from "../plan/files.ts";
import { findMilestone } from "../plan/find_milestone.ts";
import { fullId, type Milestone, type Subtask } from "../plan/milestone.ts";
import { type Project, readFiles } from "../project/project.ts";
import { OpsError } from "../text/errors.ts";

export interface Opened {
  files: Files;
  /** As a run would see it: with the records of `forgotten` restored in memory. */
  milestone: Milestone;
  /** Landings that the file has lost, as after `git stash`. */
  forgotten: Landing[];
}

/** Reads one milestone. An exact slug reads only that file. */
export async function openMilestone(project: Project, name: string): Promise<Opened> {
  const files = await readFiles(project);
  const opened = await withLandings(project, files, findMilestone(files, name));
  await dateClaims(project, [opened.milestone]);
  return opened;
}

/** As `openMilestone`, for a change that will read the newest files anyway: a known slug waits for no remote. */
export async function openForChange(project: Project, name: string): Promise<Opened> {
  const { files } = await project.store.read({ maxAgeMs: Infinity });
  const isKnown = /^[\w-]+$/.test(name) && files.read(milestoneFile(name)) !== undefined;
  return isKnown ? withLandings(project, files, findMilestone(files, name)) : openMilestone(project, name);
}

/** Finds a subtask again in a newer text, whatever its number is now. Throws when someone changed it meanwhile. */
export function sameSubtask(milestone: Milestone, before: Subtask): Subtask {
  const marks = (subtask: Subtask): string => {
    const { text, claim, commit } = details(subtask);
    return JSON.stringify([subtask.state, text, claim?.handle, claim?.token, claim?.time, commit]);
  };
  const wanted = marks(before);
  const inPlace = milestone.byId.get(before.id);
  const found = inPlace && marks(inPlace) === wanted
    ? [inPlace]
    : milestone.subtasks.filter((one) => marks(one) === wanted);
  if (found[0] && found.length === 1) return found[0];
  throw new OpsError(`${fullId(before)} was changed meanwhile, so nothing was recorded`, {
    "to see it": `ops milestone show ${before.hito}`,
  });
}

export async function withLandings(project: Project, files: Files, milestone: Milestone): Promise<Opened> {
  if (!milestonesWithLandings(project).has(milestone.slug)) return { files, milestone, forgotten: [] };
  const { forgottenLandings, restoreLandings } = await import("../line/restore.ts");
  const plan = { find: (slug: string) => slug === milestone.slug ? milestone : undefined };
  const forgotten = await forgottenLandings(project, plan);
  const [restored = milestone] = restoreLandings(new Draft(files, new Date()), forgotten);
  return { files, milestone: restored, forgotten };
}

/** A milestone that is being opened, with the handle of the person who acts on it. */
export async function withHandle({ git }: Project, opening: Promise<Opened>): Promise<Opened & { handle: string }> {
  const [{ handle }, opened] = await Promise.all([identityOf(git), opening]);
  return { ...opened, handle };
}
