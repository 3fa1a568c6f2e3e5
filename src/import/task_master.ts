import { isMapping, type YamlMapping } from "../text/yaml.ts";
import { fieldNotes, idsOf, listOf, scalar, taskRecords } from "./records.ts";
import type { ReadPlan } from "./source_plan.ts";
import { readStatus } from "./statuses.ts";
import { linkTracked } from "./tracked_tasks.ts";

const STEP_BOXES: Record<string, string> = { done: "x", dropped: "-", deferred: "-" };
const USED = ["id", "title", "status", "dependencies", "subtasks", "priority", "parentId", "parentTaskId"];

/** The tags of Task Master's `tasks.json`, each with its tasks. Its older files are one tag with no name. */
export function taskMasterTags(data: YamlMapping): [string, YamlMapping][] {
  const tags = Array.isArray(data.tasks) ? [["master", data] as const] : Object.entries(data);
  return tags.filter((tag): tag is [string, YamlMapping] => isMapping(tag[1]) && Array.isArray(tag[1].tasks));
}

export function readTaskMasterTag(file: string, [tag, { tasks, metadata, meta }]: [string, YamlMapping]): ReadPlan {
  const about = [metadata, meta].find(isMapping) ?? {};
  const leftOut: string[] = [];
  const rank = ({ priority }: YamlMapping): number => ({ critical: 0, high: 1, low: 3 })[scalar(priority)] ?? 2;
  const records = taskRecords(file, tasks, "title").sort((a, b) => rank(a) - rank(b));
  const ids = new Set(records.map(({ id }) => scalar(id)));
  const tracked = records.map((record) => {
    const id = scalar(record.id);
    const steps = listOf(record.subtasks).map((step) => isMapping(step) ? step : { title: step });
    const named = idsOf(`${file}: task ${id}`, record.dependencies);
    // A step's bare number is a sibling; `7.2` is a step of task 7, and so that task.
    const ofSteps = steps.flatMap((step) => idsOf(`${file}: task ${id}`, step.dependencies));
    const waitsFor = [...named, ...ofSteps.filter((other) => other.includes("."))]
      .map((other) => ids.has(other) ? other : other.replace(/\..*/, "")).filter((other) => other !== id);
    return {
      id: id || undefined,
      title: `${/^\d+$/.test(id) ? `Task ${id}: ` : ""}${scalar(record.title)}`,
      status: scalar(record.status),
      notes: [fieldNotes(record, USED), ...steps.map(stepNote)].filter(Boolean).join("\n"),
      waitsFor,
    };
  });
  const title = tag === "master" ? scalar(about.projectName) || "Task Master" : tag;
  return {
    title,
    slug: title,
    objective: scalar(about.description).replace(/^Tasks for \S+ context$|^Tag created on .*/, ""),
    criteria: [],
    background: "",
    companions: ["../docs/prd.md", "../docs/prd.txt"],
    phases: tracked.length > 0 ? [{ tasks: linkTracked(file, tracked, leftOut) }] : [],
    leftOut,
  };
}

function stepNote(step: YamlMapping): string {
  const box = STEP_BOXES[readStatus(scalar(step.status)) ?? ""] ?? " ";
  return `- [${box}] ${scalar(step.title)}\n${fieldNotes(step, USED).replace(/^(?=.)/gm, "  ")}`.trim();
}
