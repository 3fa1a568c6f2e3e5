import { resolveCommits } from "../git/git.ts";
import { squashedInto } from "../history/squashed_work.ts";
import { tipsOfLine } from "../history/work_on_line.ts";
import type { Project } from "../project/project.ts";
import type { RecordedWork } from "./recorded_work.ts";

/** Of the work that git can't find in a line or its base, the commits that a squash has brought there all the same. */
export async function squashedOnLine(
  project: Project,
  line: string,
  works: readonly RecordedWork[],
): Promise<string[]> {
  if (works.length === 0 || !project.repository) return [];
  // A commit that is here has been compared, which is surer; but approved work may have been reworked on its way in.
  const here = await resolveCommits(project.git, works.map(({ commit }) => commit));
  const unsure = works.filter(({ subtask }, index) => !here[index] || subtask.state === "x");
  const found = unsure.length > 0 ? await squashedInto(project, unsure, await tipsOfLine(project, line)) : [];
  return found.map(({ commit }) => commit);
}
