import { OpsError } from "../text/errors.ts";
import { oneLine } from "../text/plain.ts";
import { isMapping, type YamlMapping } from "../text/yaml.ts";
import { fieldNotes, idsOf, listOf, scalar, taskRecords } from "./records.ts";
import type { ReadPlan } from "./source_plan.ts";
import { readStatus } from "./statuses.ts";
import { linkTracked } from "./tracked_tasks.ts";

const NAMES = ["project", "projectName", "name", "title"];
const TITLES = ["title", "name", "description"];
const USED = ["id", "passes", "status", "priority", "dependsOn", "depends_on", "dependencies"];
const CRITERIA = ["acceptanceCriteria", "successCriteria"];

/** The key of the list whose entries say whether they pass. Most call it `userStories`. */
export function storiesKey(file: string, data: YamlMapping): string | undefined {
  const passes = (entry: unknown): boolean => isMapping(entry) && "passes" in entry;
  const keys = Object.keys(data).filter((key) => key === "userStories" || listOf(data[key]).some(passes));
  if (keys.length < 2) return keys[0];
  throw new OpsError(`${file} has several lists of stories: ${oneLine(keys.join(", "), 200)}`, { fix: "keep one" });
}

/** Reads Ralph's `prd.json`. Its loop takes one story at a time, by priority. */
export function readRalph(file: string, data: YamlMapping, key: string): ReadPlan {
  const leftOut: string[] = [];
  const titleKey = TITLES.find((name) => listOf(data[key]).some((story) => isMapping(story) && name in story)) ??
    "title";
  const rank = ({ priority }: YamlMapping): number => Number(/\d+(\.\d+)?/.exec(scalar(priority))?.[0] ?? Infinity);
  const stories = taskRecords(file, data[key], titleKey).sort((a, b) => rank(a) - rank(b) || 0);
  const tracked = stories.map((story) => {
    const stated = story.dependsOn ?? story.depends_on ?? story.dependencies;
    return {
      id: scalar(story.id) || undefined,
      title: [story.id, story[titleKey]].map(scalar).filter(Boolean).join(": "),
      status: statusOf(story),
      notes: fieldNotes(story, [titleKey, ...USED]),
      waitsFor: stated === undefined ? undefined : idsOf(`${file}: ${scalar(story.id)}`, stated),
    };
  });
  const name = NAMES.map((name) => scalar(data[name])).find(Boolean) ?? "";
  const feature = scalar(data.branchName).replace(/^(main|master)$|.*\//, "");
  return {
    title: name || feature,
    slug: feature || name,
    objective: scalar(data.description),
    criteria: CRITERIA.flatMap((name) => listOf(data[name]).map(scalar)).filter(Boolean),
    background: fieldNotes(data, [key, "branchName", "description", "metadata", ...NAMES]),
    phases: tracked.length > 0 ? [{ tasks: linkTracked(file, tracked, leftOut) }] : [],
    leftOut,
  };
}

/** The loop goes by `passes` alone. Some add a `status`, which can only say why a story doesn't pass. */
function statusOf({ passes, status }: YamlMapping): string {
  const isOverruled = passes === true || (passes === false && readStatus(scalar(status)) === "done");
  return scalar(isOverruled ? passes : status ?? passes);
}
