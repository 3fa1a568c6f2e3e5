import type { YamlMapping } from "../text/yaml.ts";
import { fieldNotes, idsOf, listOf, scalar, taskRecords } from "./records.ts";
import type { ReadPlan } from "./source_plan.ts";
import { readStatus } from "./statuses.ts";
import { linkTracked } from "./tracked_tasks.ts";

const NAMES = ["project", "projectName", "name", "title"];
const CRITERIA = ["acceptanceCriteria", "successCriteria"];

/** Reads Ralph's `prd.json`. Its loop takes one story at a time, by priority. */
export function readRalph(file: string, data: YamlMapping): ReadPlan {
  const leftOut: string[] = [];
  const rank = ({ priority }: YamlMapping): number => Number(/\d+(\.\d+)?/.exec(scalar(priority))?.[0] ?? Infinity);
  const stories = taskRecords(file, data.userStories, "title").sort((a, b) => rank(a) - rank(b) || 0);
  const tracked = stories.map((story) => {
    const stated = story.dependsOn ?? story.dependencies;
    return {
      id: scalar(story.id) || undefined,
      title: [story.id, story.title].map(scalar).filter(Boolean).join(": "),
      status: statusOf(story),
      notes: fieldNotes(story, ["id", "title", "passes", "status", "priority", "dependsOn", "dependencies"]),
      waitsFor: stated === undefined ? undefined : idsOf(`${file}: ${scalar(story.id)}`, stated),
    };
  });
  const name = NAMES.map((key) => scalar(data[key])).find(Boolean) ?? "";
  const feature = scalar(data.branchName).replace(/^(main|master)$|.*\//, "");
  return {
    title: name || feature,
    slug: feature || name,
    objective: scalar(data.description),
    criteria: CRITERIA.flatMap((key) => listOf(data[key]).map(scalar)).filter(Boolean),
    background: fieldNotes(data, ["userStories", "branchName", "description", "metadata", ...NAMES]),
    phases: tracked.length > 0 ? [{ tasks: linkTracked(file, tracked, leftOut) }] : [],
    leftOut,
  };
}

/** The loop goes by `passes` alone. Some add a `status`, which can only say why a story doesn't pass. */
function statusOf({ passes, status }: YamlMapping): string {
  const isOverruled = passes === true || (passes === false && readStatus(scalar(status)) === "done");
  return scalar(isOverruled ? passes : status ?? passes);
}
