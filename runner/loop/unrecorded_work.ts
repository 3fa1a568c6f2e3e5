import { projectPrefix } from "../../src/gates/own_paths.ts";
import { type Landing, landingsOf, recordLanding } from "../../src/journal/landings.ts";
import { details } from "../../src/plan/details.ts";
import { fullId, type Milestone } from "../../src/plan/milestone.ts";
import { NO_COST } from "../../src/text/format.ts";
import { commitSubject } from "../queue/candidate.ts";
import type { Line } from "./run.ts";

/**
 * Adds to the journal the line's commits for subtasks that the plan shows as not started, as when they landed on another
 * machine and the plan was then overwritten. Says whether there were any; they are restored, not built again.
 */
export async function journalUnrecordedWork(
  line: Line,
  milestone: Milestone,
  range: { tip: string; base: string },
): Promise<boolean> {
  const { project } = line.run;
  const format =
    "--format=%H%x00%an%x00%s%x00%(trailers:key=Task,valueonly,separator=)%x00%(trailers:key=Claim,valueonly,separator=)";
  const log = await project.git.run([
    "log",
    "--no-show-signature",
    "--reverse",
    "-F",
    `--grep=Task: ${milestone.slug}/`,
    format,
    range.tip,
    `^${range.base}`,
    "--",
    `:(literal)${projectPrefix(project) || "."}`,
  ]);
  const known = new Set(landingsOf(project, milestone.slug).map(({ token }) => token));
  const fresh = new Map(
    milestone.subtasks.filter(({ state }) => state === " ").map((subtask) => [fullId(subtask), subtask]),
  );
  const landings = log.split("\n").flatMap((row): Landing[] => {
    const [commit = "", handle = "", subject, task = "", token = ""] = row.split("\0");
    const subtask = fresh.get(task);
    if (!subtask || !token || known.has(token) || subject !== commitSubject(subtask)) return [];
    const { hito, id } = subtask;
    const nothingKnown = {
      diffstat: { files: 0, added: 0, removed: 0 },
      files: [],
      alteredTests: [],
      checks: [],
      attempts: 0,
      cost: NO_COST,
    };
    return [{
      ...nothingKnown,
      token,
      handle,
      line: line.name,
      hito,
      id,
      text: details(subtask).text,
      commit,
      isSatisfied: false,
    }];
  });
  for (const landing of landings) recordLanding(project, landing);
  return landings.length > 0;
}
