import { dirname, join } from "node:path";
import { groupBy } from "../text/group_by.ts";
import type { YamlMapping } from "../text/yaml.ts";
import { fieldNotes, idsOf, readYaml, scalar, taskRecords } from "./records.ts";
import { readCompanion } from "./source_files.ts";
import type { ReadPlan, SourceFile, SourceTask } from "./source_plan.ts";
import { linkTracked } from "./tracked_tasks.ts";

const SETTINGS = ".ralphy/config.yaml";
const NEEDS = ["depends_on", "dependsOn", "dependencies"];

/** Reads ralphy's task list, in YAML or JSON. A `parallel_group` runs together, once all before it is done. */
export function readRalphy({ path, shown }: SourceFile, data: YamlMapping): ReadPlan {
  const leftOut: string[] = [];
  const records = taskRecords(shown, data.tasks, "title");
  const tracked = records.map((record) => {
    const stated = NEEDS.map((key) => record[key]).find(Boolean);
    return {
      id: scalar(record.id) || undefined,
      title: scalar(record.title),
      status: scalar(record.completed ?? record.done ?? record.status),
      notes: fieldNotes(record, ["id", "title", "completed", "done", "status", "parallel_group", ...NEEDS]),
      waitsFor: stated ? idsOf(`${shown}: ${scalar(record.title)}`, stated) : undefined,
    };
  });
  const tasks = linkTracked(shown, tracked, leftOut);
  // A task in no group, or in group 0, runs alone.
  const groups = groupBy(tasks.entries(), ([index, task]) => Number(records[index]?.parallel_group) || task);
  const rounds = [...groups.values()].map((members) => members.map(([, task]) => task));
  let earlier: SourceTask[] = [];
  for (const open of rounds.map((round) => round.filter(({ state }) => state === " "))) {
    if (open.length > 1) { for (const task of open) task.needs = [...earlier, ...task.needs ?? []]; }
    if (open.length > 0) earlier = open;
  }
  const settings = [".", ".."].map((up) => readCompanion(join(dirname(path), up, SETTINGS))).find(Boolean);
  return {
    title: scalar(data.name),
    objective: scalar(data.description),
    criteria: [],
    background: [
      fieldNotes(data, ["tasks", "name", "description"]),
      settings && fieldNotes(readYaml(SETTINGS, settings), ["capabilities", "notifications"]),
    ].filter(Boolean).join("\n"),
    phases: tasks.length > 0 ? [{ tasks: rounds.flat() }] : [],
    leftOut,
  };
}
