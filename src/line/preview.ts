import { resolveCommits } from "../git/git.ts";
import { type Base, findBase } from "../history/base.ts";
import { LINES } from "../history/line_refs.ts";
import { details } from "../plan/details.ts";
import type { Subtask } from "../plan/milestone.ts";
import { buildOrder } from "../plan/pick.ts";
import type { Project } from "../project/project.ts";
import { lineSettings, requireChecks } from "../settings/line_settings.ts";
import { OpsError } from "../text/errors.ts";
import { confirmDecision, currentSituation, withFetchedWork } from "./current_situation.ts";
import { decide, type Decision, type Question, refuseBroken, surroundingsOf } from "./decide.ts";
import { recoverableClaims } from "./recoverable.ts";

/** What a run would build, in order, and on which base. It changes nothing, and throws what would stop the run. */
export async function previewLine(
  project: Project,
  question: Question,
): Promise<{ decision: Decision; subtasks: Subtask[]; base?: Base }> {
  const assumed = decide(await currentSituation(project), question);
  refuseBroken(assumed);
  if (!assumed.milestone) return { decision: assumed, subtasks: [] };
  const [base, decision] = await Promise.all([
    requireRunnable(project, question.line),
    confirmDecision(project, assumed).then((confirmed) => withFetchedWork(project, confirmed)),
  ]);
  const [{ survey }, recoverable] = [decision, await recoverableClaims(project, decision)];
  const ready = [
    ...survey.ready,
    ...survey.taken.filter((subtask) => recoverable.has(details(subtask).claim?.token ?? "")),
  ];
  return { decision, subtasks: buildOrder({ ...survey, ready }, surroundingsOf(decision)), base };
}

/** Refuses settings and branches that a line can't be run with, and gives its base. */
export async function requireRunnable(project: Project, line: string): Promise<Base> {
  requireChecks(lineSettings(project.settings, line), line);
  const base = await findBase(project, line);
  if (!(await resolveCommits(project.git, [`refs/heads/${LINES}`]))[0]) return base;
  throw new OpsError(`a branch named \`${LINES}\` keeps git from making any under ${LINES}/`, {
    fix: `git branch -m ${LINES} <another name>`,
  });
}
