import { type Published, publishedMilestones } from "../history/plan_history.ts";
import { readPlan } from "../plan/read_plan.ts";
import type { Caller } from "../project/caller.ts";
import { projectOf, readFiles, sharedStoreOf } from "../project/project.ts";

/** The milestones on the shared branch, with who published each and when; `undefined` when the project is solo. */
export async function teamIndex(caller: Caller): Promise<Published[] | undefined> {
  const project = await projectOf(caller);
  const store = sharedStoreOf(project);
  if (!store) return undefined;
  const files = await readFiles(project);
  const published = await publishedMilestones(store);
  const { milestones, broken } = readPlan(files);
  return [...milestones, ...broken].flatMap(({ slug }) => published.get(slug) ?? []).sort((a, b) =>
    a.slug < b.slug ? -1 : 1
  );
}
