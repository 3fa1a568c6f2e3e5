import { basename } from "node:path";
import { isMapping } from "../text/yaml.ts";
import { readSections } from "./markdown_sections.ts";
import { readProse } from "./plan_prose.ts";
import { fieldNotes, idsOf, listOf, scalar, taskRecords } from "./records.ts";
import { readMarkdown } from "./read_markdown.ts";
import { hasField, splitFields } from "./source_fields.ts";
import type { ReadPlan, SourceFile } from "./source_plan.ts";
import { linkTracked } from "./tracked_tasks.ts";

/** Cursor's earlier plans end in a list under this heading. */
const TODO_HEADING = /^to-dos$/i;

export function isCursorPlan({ path, text }: SourceFile): boolean {
  return hasField(text, "todos") || (/\.plan\.md$/i.test(path) && /^#+ to-dos *$/im.test(text));
}

/** Reads a `.plan.md`. Its to-dos are the tasks, and the plan below them is their background. */
export function readCursorPlan(source: SourceFile): ReadPlan {
  const { shown, text } = source;
  const { fields } = splitFields(source);
  const groups = [fields, ...listOf(fields.phases).filter(isMapping)]
    .map((group) => ({ name: group === fields ? undefined : scalar(group.name), todos: group.todos }))
    .map(({ name, todos }) => ({ name, todos: taskRecords(shown, todos, "content") }));
  const tracked = groups.flatMap(({ todos }) => todos).map((todo) => {
    const waitsFor = idsOf(`${shown}: ${scalar(todo.id)}`, todo.dependencies);
    return {
      id: scalar(todo.id) || undefined,
      title: scalar(todo.content),
      status: scalar(todo.status),
      notes: fieldNotes(todo, ["id", "content", "status", "dependencies"]),
      waitsFor: waitsFor.length > 0 ? waitsFor : undefined,
    };
  });
  const slug = basename(source.path).replace(/([_-][0-9a-f]{8})?(\.plan)?\.md$/i, "");
  const named = (plan: ReadPlan): ReadPlan => ({
    ...plan,
    slug,
    title: scalar(fields.name) || plan.title,
    objective: [...new Set([scalar(fields.overview), plan.objective])].join("\n\n").trim(),
  });
  if (tracked.length === 0) return named(readMarkdown(shown, text, { listTitle: TODO_HEADING, isDesign: true }));
  const prose = readProse(text, readSections(shown, text), []);
  const tasks = linkTracked(shown, tracked, prose.leftOut);
  const phases = groups.map(({ name, todos }) => ({ name, tasks: tasks.splice(0, todos.length) }));
  return named({ ...prose, phases: phases.filter(({ tasks }) => tasks.length > 0) });
}
