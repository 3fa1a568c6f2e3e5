import { MILESTONES } from "../plan/files.ts";
import type { Milestone } from "../plan/milestone.ts";
import { type Project, sharedStoreOf } from "../project/project.ts";
import { diskFiles } from "../store/disk_files.ts";
import { OpsError } from "../text/errors.ts";
import { localMinute } from "../text/format.ts";
import { oneLine } from "../text/plain.ts";

type Publishers = Map<string, { by: string; at: string }>;

/** Who published each of the milestones that this clone has no file of, and when. */
export function onlyOnRemote(
  project: Project,
  milestones: readonly Pick<Milestone, "file" | "slug">[],
): Promise<Publishers> {
  if (!project.store.isShared) return Promise.resolve(new Map());
  const local = new Set(diskFiles(project).list(MILESTONES)?.map((name) => `${MILESTONES}/${name}`));
  return publishersOf(project, milestones.filter(({ file }) => !local.has(file)).map(({ slug }) => slug));
}

/** Refuses a name that someone has published, and says who and when. */
export async function refusePublished(project: Project, slug: string | undefined): Promise<void> {
  const publisher = slug && (await publishersOf(project, [slug])).get(slug);
  if (!publisher) return;
  throw new OpsError(`the milestone ${slug} already exists: ${publisher.by} published it on ${publisher.at}`, {
    "to resume it": `ops milestone show ${slug}`,
    otherwise: "give another name",
  });
}

async function publishersOf(project: Project, slugs: readonly string[]): Promise<Publishers> {
  const store = sharedStoreOf(project);
  const published = store && slugs.length > 0
    ? await (await import("../history/plan_history.ts")).publishedMilestones(store)
    : undefined;
  return new Map(slugs.flatMap((slug) => {
    const found = published?.get(slug);
    return found ? [[slug, { by: oneLine(found.createdBy), at: localMinute(new Date(found.createdAt)) }]] : [];
  }));
}
