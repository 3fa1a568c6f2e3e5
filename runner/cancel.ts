import { join } from "node:path";
import { resolveCommits } from "../src/git/git.ts";
import { lineBranch, lineRef, remoteLineRef } from "../src/history/line_refs.ts";
import { fetchTips, readTips, type Tips } from "../src/history/tips.ts";
import { ownChecksOf } from "../src/line/closing.ts";
import { readSituation } from "../src/line/situation.ts";
import type { EventBody } from "../src/logs/events.ts";
import { findMilestone, findSubtask } from "../src/plan/find_milestone.ts";
import { isCancelled, type Milestone } from "../src/plan/milestone.ts";
import { readPlan } from "../src/plan/read_plan.ts";
import type { Caller, Progress } from "../src/project/caller.ts";
import { type Project, readFiles, writableProjectOf } from "../src/project/project.ts";
import { readLineCommits } from "../src/review/line_commits.ts";
import { builtByRuns, findStrays, nameOfStray, type Stray } from "../src/review/strays.ts";
import { addRemoval, recordKeeping } from "../src/review/unwanted_code.ts";
import { removeIfExists } from "../src/system/files.ts";
import { restated } from "../src/text/errors.ts";
import type { Failure } from "../src/text/failure.ts";
import { shellWord, shortList } from "../src/text/plain.ts";
import { type Cancelled, markCancelled, withFollowUps } from "../src/tracker/cancel.ts";
import { openForChange } from "../src/tracker/open_milestone.ts";
import { openHost } from "../src/workspace/host.ts";
import { Leases } from "./fleet/leases.ts";
import { lineLog } from "./queue/checker.ts";
import { endClaimsOf } from "./queue/lapsed_claims.ts";
import { openLine } from "./queue/line.ts";
import { inTurn } from "./queue/place.ts";
import { landRevert } from "./queue/revert.ts";

/** What `cancel` gives up, and what becomes of its code. */
export interface CancelOptions extends Progress {
  /** One subtask. The default is the whole milestone. */
  id?: string;
  /** Goes into the milestone's Contexto. */
  reason?: string;
  /** Leaves what a run built on the line, to be merged with the rest, and records that. */
  keepCode?: boolean;
}

/**
 * Sets a subtask to `[-]`, or a milestone and all of it that isn't `[x]`, and takes what a run built for it off the
 * line. For one that is cancelled already, as by hand, it does only the latter.
 */
export async function cancel(caller: Caller, name: string, options: CancelOptions = {}): Promise<Cancelled> {
  const project = await writableProjectOf(caller, options);
  const { id, reason, keepCode } = options;
  const { milestone } = await openForChange(project, name);
  const { slug, line } = milestone;
  const subtasks = id === undefined ? milestone.subtasks : withFollowUps(milestone, findSubtask(milestone, id));
  const tips = await tipsOf(project, milestone);
  const commits = tips ? await readLineCommits(project.git, tips, readPlan(await readFiles(project))) : [];
  async function straysNow(): Promise<Stray[]> {
    if (!tips?.line) return [];
    const situation = readSituation(await readFiles(project), project.settings);
    const found = await findStrays(project.git, situation, {
      commits,
      milestones: [findMilestone(situation.files, slug)],
      tip: tips.line,
    });
    return found.filter(({ milestone, subtask, remover }) =>
      milestone?.slug === slug && (id === undefined || subtasks.some(({ id }) => id === subtask?.id)) &&
      (keepCode || !remover)
    );
  }

  const isMarked = subtasks.every(({ state }) =>
    state === "-" || (id === undefined && state === "x" && isCancelled(milestone))
  );
  const built = tips?.line ? [...builtByRuns(milestone)] : [];
  const here = await resolveCommits(project.git, built.map(([, { commit }]) => commit));
  const seenTo = new Set(built.flatMap(([{ id }], index) => here[index] ? [id] : []));
  const result: Cancelled = isMarked && (await straysNow()).length > 0
    ? { hito: slug, cancelled: [], leftovers: [] }
    : await markCancelled(project, slug, { id, reason, seenTo });
  const strays = await straysNow();
  if (strays.length === 0) return result;
  if (keepCode) {
    await recordKeeping(project, slug, strays);
    return {
      ...result,
      leftovers: [
        ...result.leftovers,
        ...strays.map((stray) => `${nameOfStray(stray)} stays on ${lineBranch(line)}, on record`),
      ],
    };
  }

  const outcome = await revert(project, { slug, line, strays }).catch((error) => {
    const again = `ops milestone cancel ${shellWord(slug)} ${id ?? "--yes"}`;
    throw restated(
      error,
      `${id ? `${slug}/${id}` : slug} is cancelled, but its code is still on ${lineBranch(line)}: `,
      { "to take it off": again },
    );
  });
  const [proposal] = await resolveCommits(project.git, [`refs/heads/review/${slug}`]);
  if (proposal) {
    project.warn(
      `review/${slug} still holds that code; to update its pull request: ops review ${shellWord(slug)} --pr`,
    );
  }
  if (typeof outcome === "string") return { ...result, revert: outcome };
  const task = await addRemoval(project, { slug, strays, commits, failure: outcome });
  return { ...result, removal: { task, line, why: outcome.why } };
}

/** Nothing when no run has worked the line. */
async function tipsOf(project: Project, { line, text }: Milestone): Promise<Tips | undefined> {
  if (!project.repository) return undefined;
  if (text.includes(" via ops ")) await fetchTips(project, line);
  const hasLine = (await resolveCommits(project.git, [lineRef(line), remoteLineRef(project.git, line)])).some(Boolean);
  return hasLine ? readTips(project, line) : undefined;
}

async function revert(
  project: Project,
  { slug, line: name, strays }: { slug: string; line: string; strays: Stray[] },
): Promise<string | Failure> {
  const { signal = new AbortController().signal, stateFolder } = project;
  const title = `Revert ${shortList(strays.map(nameOfStray), 3)}, which ${
    strays.length > 1 ? "were" : "was"
  } cancelled`;
  const further = ownChecksOf(findMilestone(await readFiles(project), slug));
  project.onProgress?.(`checking ${lineBranch(name)} without ${shortList(strays.map(nameOfStray), 10)}`);
  const [host, logFolder] = [await openHost(project), join(stateFolder, "logs")];
  const run = {
    id: "cancel",
    host,
    logFolder,
    options: {},
    emit: (event: EventBody) => void (event.type === "note" && project.onProgress?.(event.text)),
  };
  const leases = await Leases.open({ ...run, endClaimsOf }, [name]);
  try {
    removeIfExists(lineLog({ name, logFolder }));
    const line = await openLine(name, { ...run, leases });
    return await inTurn(
      line,
      () => landRevert(line, { strays, title, further, signal }),
      signal,
    );
  } finally {
    await leases?.close();
    await host.close();
  }
}
