import { basename, dirname, join } from "node:path";
import { OpsError } from "../text/errors.ts";
import { groupBy } from "../text/group_by.ts";
import { plural } from "../text/plain.ts";
import { byNumbers, fieldNotes, idsOf, listOf, readYaml, scalar } from "./records.ts";
import { hasField, splitFields } from "./source_fields.ts";
import { markdownIn, readCompanion, type SourceOpener } from "./source_files.ts";
import type { ReadPlan, SourceFile } from "./source_plan.ts";
import { readStatus } from "./statuses.ts";
import { linkTracked, partOfNote } from "./tracked_tasks.ts";

const USED = ["id", "title", "status", "dependencies", "priority", "parent_task_id", "parent", "subtasks"];

export function isBacklogTask({ path, text }: SourceFile): boolean {
  return ["id", "title", "status"].every((key) => hasField(text, key)) &&
    (hasField(text, "created_date") || /^[a-z]+-[\d.]+ - /i.test(basename(path)));
}

/** The Backlog.md folder that `path` is, or whose `tasks/` it is. */
export function backlogFolder(path: string, open: SourceOpener): string | undefined {
  const holdsTasks = (folder: string): boolean => markdownIn(folder).some((file) => isBacklogTask(open(file)));
  if (["tasks", "completed"].some((name) => holdsTasks(join(path, name)))) return path;
  return basename(path) === "tasks" && holdsTasks(path) ? dirname(path) : undefined;
}

export function readBacklogFolder(folder: string, open: SourceOpener): ReadPlan {
  const files = ["completed", "tasks"].flatMap((name) => markdownIn(join(folder, name))).map(open);
  const plan = readBacklogTasks(folder, files);
  for (const name of ["drafts", "archive/tasks"]) {
    const { length } = markdownIn(join(folder, name));
    if (length > 0) plan.leftOut.push(`${plural(length, "file")} in ${name}/`);
  }
  const decisions = markdownIn(join(folder, "decisions")).map((path) => `decisions/${basename(path)}`);
  return { ...plan, companions: decisions };
}

/** Reads task files of Backlog.md, one task each. A parent waits for its children. */
export function readBacklogTasks(folder: string, files: readonly SourceFile[]): ReadPlan {
  const settings = readYaml("config.yml", readCompanion(join(folder, "config.yml")) ?? "");
  const columns = listOf(settings.statuses).map((status) => scalar(status).toLowerCase());
  // A board's own columns: the last is its "done".
  const known = (status: string): string => {
    const column = columns.indexOf(status.toLowerCase());
    return column < 0 || readStatus(status) ? status : column === columns.length - 1 ? "done" : "open";
  };
  const records = files.map((file) => {
    // Backlog.md writes `assignee: @ana`, and puts the quotes that YAML needs only when it reads.
    const text = file.text.replace(/^(assignee|reporter):.*(\n +- .*)*/gm, (field) => field.replace(/.+/g, "#"));
    const { fields, body } = splitFields({ ...file, text });
    if (!scalar(fields.title)) {
      throw new OpsError(`${file.shown} has no \`title\` in a front matter, so it isn't understood`, {
        fix: "give it one, or move it out",
      });
    }
    const id = scalar(fields.id) || (basename(file.path).split(" ")[0] ?? "");
    const told = body.replace(/^ *<!-- [\w:]+:(BEGIN|END) -->\n?/gm, "").replace(/^\s*## Description\n/, "").trim();
    return { file, fields, body: told, id, parent: idKeyOf(scalar(fields.parent_task_id ?? fields.parent)) };
  });
  const rank = ({ fields }: typeof records[number]): number => Number(scalar(fields.ordinal) || Infinity);
  const urgency = ({ fields }: typeof records[number]): number => ({ high: 0, low: 2 })[scalar(fields.priority)] ?? 1;
  records.sort((a, b) => rank(a) - rank(b) || urgency(a) - urgency(b) || byNumbers(a.id, b.id));
  const children = groupBy(records, ({ parent }) => parent);
  const byKey = new Map(records.map((record) => [idKeyOf(record.id), record]));
  const tracked = records.map(({ file, fields, body, id, parent }) => {
    const above = byKey.get(parent);
    const named = idsOf(file.shown, fields.dependencies).filter((other) => idKeyOf(other) !== parent);
    return {
      id,
      title: `${id}: ${scalar(fields.title)}`,
      status: basename(dirname(file.path)) === "completed" ? "done" : known(scalar(fields.status)),
      notes: [
        body,
        fieldNotes(fields, USED),
        above && partOfNote(scalar(above.fields.title), above.body),
      ].filter(Boolean).join("\n"),
      waitsFor: [
        ...named.map((other) => byKey.get(idKeyOf(other))?.id ?? other),
        ...children.get(idKeyOf(id))?.map((child) => child.id) ?? [],
      ],
    };
  });
  const leftOut: string[] = [];
  const [only, second] = records;
  return {
    title: only && !second ? scalar(only.fields.title) : scalar(settings.project_name) || "Backlog",
    slug: only && !second ? undefined : "backlog",
    objective: "",
    criteria: [],
    background: "",
    phases: [{ tasks: linkTracked(dirname(only?.file.shown ?? ""), tracked, leftOut) }],
    leftOut,
  };
}

/** One spelling for `task-007`, `TASK-7` and `7`. */
function idKeyOf(id: string): string {
  return id.replace(/^[a-z]+-/i, "").replace(/\b0+(?=\d)/g, "");
}
