import { type Published, publishedMilestones } from "../history/plan_history.ts";
import { readPlan } from "../plan/read_plan.ts";
import type { Project } from "../project/project.ts";
import { sharedStoreOf } from "./shared_store_of.ts";

/** The milestones on the shared branch, with who published each and when; `undefined` when the project is solo. */
export async function teamIndex(project: Project): Promise<Published[] | undefined> {
  const store = sharedStoreOf(project);
  if (!store) return undefined;
  const { files, warnings } = await store.read();
  project.warnings.push(...warnings);
  const published = await publishedMilestones(store);
  const { milestones, broken } = readPlan(files);
  return [...milestones, ...broken].flatMap(({ slug }) => published.get(slug) ?? []).sort((a, b) =>
    a.slug < b.slug ? -1 : 1
  );
}
