import { dateClaims } from "../history/date_claims.ts";
import { workOnLine } from "../history/work_on_line.ts";
import { Draft } from "../plan/draft.ts";
import type { Files } from "../plan/files.ts";
import { type Plan, readPlan } from "../plan/read_plan.ts";
import { type Project, readFiles } from "../project/project.ts";
import { decide, type Decision } from "./decide.ts";
import { quickSituation, withKnownFrontMatter } from "./quick_situation.ts";
import { recordedWork } from "./recorded_work.ts";
import { forgottenLandings, restoreLandings } from "./restore.ts";
import type { Situation } from "./situation.ts";

/** The plan and gates as a run would see them, with any forgotten landing restored in memory. */
export async function currentSituation(
  project: Project,
  options: { namesGates?: boolean; skims?: boolean } = {},
): Promise<Situation> {
  return restored(project, await readFiles(project, options), (files) => quickSituation(project, files, options));
}

/** As `currentSituation`, without the gates. */
export async function currentPlan(project: Project): Promise<{ files: Files; plan: Plan }> {
  const read = (files: Files) => withKnownFrontMatter(project, () => ({ files, plan: readPlan(files) }));
  return restored(project, await readFiles(project), read);
}

async function restored<Read extends { plan: Plan }>(
  project: Project,
  files: Files,
  read: (files: Files) => Read,
): Promise<Read> {
  const written = read(files);
  const { heads, find } = written.plan;
  const closed = new Set(heads.filter(({ gist }) => gist?.isClosed).map(({ slug }) => slug));
  const forgotten = await forgottenLandings(project, { find: (slug) => closed.has(slug) ? undefined : find(slug) });
  if (forgotten.length === 0) return written;
  const draft = new Draft(files, new Date());
  const names = restoreLandings(draft, forgotten).map(({ file }) => files.shown(file)).join(", ");
  project.warn(`${names} is older than the work that landed; the next run restores its records`);
  return read(draft);
}

/** All that a person may want to know of a line, gates or not. */
export async function lookAtLine(
  project: Project,
  situation: Situation,
  line: string,
  milestone?: string,
): Promise<Decision> {
  const assumed = decide(situation, { line, milestone, looksPastGates: true });
  const dating = assumed.milestone && dateClaims(project, [assumed.milestone]);
  return (await Promise.all([confirmDecision(project, assumed), dating]))[0];
}

/** Asks git about the commits that a decision assumed, but for the `known` ones, and decides again if one is missing. */
export async function confirmDecision(
  project: Project,
  decision: Decision,
  known: Set<string> = new Set(),
): Promise<Decision> {
  const unknown = decision.reliesOn.filter((commit) => !known.has(commit));
  const present = await workOnLine(project, decision.question.line, unknown);
  const missing = [...decision.namers].flatMap(([commit, subtask]) =>
    known.has(commit) || present.has(commit)
      ? []
      : recordedWork(decision.situation.plan.find(subtask.hito), subtask) ?? []
  );
  if (missing.length > 0) {
    const { squashedOnLine } = await import("./squashed_on_line.ts");
    for (const commit of await squashedOnLine(project, decision.question.line, missing)) present.add(commit);
  }
  for (const commit of present) known.add(commit);
  const question = { ...decision.question, hasWork: (commit: string) => present.has(commit) || known.has(commit) };
  return present.size === unknown.length ? { ...decision, question } : decide(decision.situation, question);
}

/** A run fetches the code before it decides. A query does so only when a confirmed decision found work missing. */
export async function withFetchedWork(project: Project, decision: Decision): Promise<Decision> {
  const { hasWork = () => true, ...question } = decision.question;
  if (!project.store.isShared || decision.reliesOn.every((commit) => hasWork(commit))) return decision;
  await (await import("../history/tips.ts")).fetchTips(project, question.line);
  return confirmDecision(project, decide(decision.situation, question));
}
