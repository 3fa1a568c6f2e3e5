import { join } from "node:path";
import { resolveCommits } from "../src/git/git.ts";
import { lineBranch, lineRef, remoteLineRef } from "../src/history/line_refs.ts";
import { fetchTips, readTips } from "../src/history/tips.ts";
import { ownChecksOf } from "../src/line/closing.ts";
import { readSituation } from "../src/line/situation.ts";
import { details } from "../src/plan/details.ts";
import type { Files } from "../src/plan/files.ts";
import { findMilestone, findSubtask } from "../src/plan/find_milestone.ts";
import { isCancelled, type Milestone } from "../src/plan/milestone.ts";
import type { Caller, Progress } from "../src/project/caller.ts";
import { type Project, readFiles, writableProjectOf } from "../src/project/project.ts";
import { type LineCommit, readLineCommits } from "../src/review/line_commits.ts";
import { findStrays, nameOfStray, type Stray } from "../src/review/strays.ts";
import { addRemoval, recordKeeping } from "../src/review/unwanted_code.ts";
import { removeIfExists } from "../src/system/files.ts";
import { restated } from "../src/text/errors.ts";
import type { Failure } from "../src/text/failure.ts";
import { shellWord, shortList } from "../src/text/plain.ts";
import { type Cancelled, markCancelled } from "../src/tracker/cancel.ts";
import { openForChange } from "../src/tracker/open_milestone.ts";
import { openHost } from "../src/workspace/host.ts";
import { lineLog } from "./queue/checker.ts";
import { openLine } from "./queue/line.ts";
import { inTurn } from "./queue/place.ts";
import { landRevert } from "./queue/revert.ts";

export interface CancelOptions extends Progress {
  /** One subtask. The default is the whole milestone. */
  id?: string;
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
  const commits = await commitsOnLine(project, milestone);
  const straysIn = (files: Files): Stray[] =>
    findStrays(readSituation(files, project.settings), commits).filter(({ milestone, subtask, remover }) =>
      milestone?.slug === slug && (id === undefined || subtask?.id === id) && (keepCode || !remover)
    );

  const subtasks = id === undefined ? milestone.subtasks : [findSubtask(milestone, id)];
  const isMarked = subtasks.every(({ state }) =>
    state === "-" || (id === undefined && state === "x" && isCancelled(milestone))
  );
  const onLine = subtasks.filter((subtask) =>
    commits.some(({ id, isInBase }) => !isInBase && id.startsWith(details(subtask).commit ?? "-"))
  );
  const result: Cancelled = isMarked && straysIn(await readFiles(project)).length > 0
    ? { hito: slug, cancelled: [], leftovers: [] }
    : await markCancelled(project, slug, { id, reason, seenTo: new Set(onLine.map(({ id }) => id)) });
  const strays = commits.length > 0 ? straysIn(await readFiles(project)) : [];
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
  if (typeof outcome === "string") return { ...result, revert: outcome };
  const task = await addRemoval(project, { slug, strays, commits, failure: outcome });
  return { ...result, removal: { task, line, why: outcome.why } };
}

async function commitsOnLine(project: Project, { line, text }: Milestone): Promise<LineCommit[]> {
  if (!project.repository) return [];
  if (text.includes(" via ops ")) await fetchTips(project, line);
  const hasLine = (await resolveCommits(project.git, [lineRef(line), remoteLineRef(line)])).some(Boolean);
  return hasLine ? readLineCommits(project.git, await readTips(project, line)) : [];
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
  try {
    removeIfExists(lineLog({ name, logFolder }));
    const line = await openLine(name, { id: "cancel", host, logFolder, options: {}, emit() {} });
    return await inTurn(
      line,
      () => landRevert(line, { commits: strays.map(({ commit }) => commit), title, further, signal }),
      signal,
    );
  } finally {
    await host.close();
  }
}
