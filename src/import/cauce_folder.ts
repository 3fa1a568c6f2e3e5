import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { saysResolved } from "../gates/gate.ts";
import { listIfExists } from "../system/files.ts";
import { oneLine } from "../text/plain.ts";
import { bulletBlocks, cauceFields, type CauceTask, readCauceTask, withoutComments } from "./cauce_task.ts";
import { markdownIn, readSource } from "./source_files.ts";

export interface CauceMilestone {
  name: string;
  title: string;
  line?: string;
  order?: number;
  tasks: CauceTask[];
}

export interface CauceAction {
  task: string;
  action: string;
  /** A file under `human/`, which ops reads in place; a row of the table isn't read. */
  isFile: boolean;
}

/** The planning folder at `path` or in it, if it is Cauce's. */
export function cauceFolder(path: string): string | undefined {
  return [path, join(path, "planning")].find((folder) =>
    (existsSync(join(folder, "..", "ops.config.json")) &&
      ["BACKLOG.md", "backlog"].some((name) => existsSync(join(folder, name)))) ||
    [join(folder, "BACKLOG.md"), ...markdownIn(join(folder, "backlog"))].some((file) =>
      /^## Hito /m.test(readSource(file) ?? "")
    )
  );
}

/** The milestones in the queue's order: those of `BACKLOG.md`, then `backlog/` by `order`. */
export function readQueue(planning: string, leftOut: string[]): CauceMilestone[] {
  const read = (file: string): CauceMilestone[] => {
    const text = readSource(file) ?? "";
    const { line, order } = basename(file) === "BACKLOG.md" ? { line: "", order: "" } : cauceFields(text);
    return withoutComments(text).split(/^(?=## )/m).flatMap((section) => {
      const [, name, title = ""] = /^## Hito (\S+)(?: +[—–-] +(.*))?/.exec(section) ?? [];
      if (!name) return [];
      const tasks = bulletBlocks(section).flatMap((block) => {
        const task = readCauceTask(block);
        if (!task) leftOut.push(`a bullet of ${name} that isn't a task: ${oneLine(block, 60)}`);
        return task ?? [];
      });
      if (tasks.length === 0) leftOut.push(`the milestone ${name}: it has no task left`);
      const place = order && Number.isFinite(Number(order)) ? Number(order) : undefined;
      return tasks.length === 0 ? [] : [{ name, title: title.trim(), line: line || undefined, order: place, tasks }];
    });
  };
  const [first, later] = [read(join(planning, "BACKLOG.md")), markdownIn(join(planning, "backlog")).flatMap(read)];
  const lowest = Math.min(first.length + 1, ...later.map(({ order }) => order ?? Infinity));
  return [
    ...first.map((milestone, index) => ({ ...milestone, order: lowest - first.length + index })),
    ...later.sort((a, b) => (a.order ?? Number.MAX_VALUE) - (b.order ?? Number.MAX_VALUE)),
  ];
}

export function readDone(planning: string): CauceTask[] {
  const files = [
    ...markdownIn(join(planning, "done")).filter((file) => basename(file) !== "human-actions.md"),
    join(planning, "DONE.md"),
  ];
  return files.flatMap((file) => bulletBlocks(withoutComments(readSource(file) ?? "")))
    .flatMap((block) => readCauceTask(block) ?? []).filter(({ isDone }) => isDone);
}

export function readOpenActions(planning: string): CauceAction[] {
  const rows = withoutComments(readSource(join(planning, "HUMAN_ACTIONS.md")) ?? "").match(/^ *\|.*/gm) ?? [];
  const isRule = (row = ""): boolean => /^[\s|:-]+$/.test(row);
  const fromTable = rows.filter((row, index) => !isRule(row) && !isRule(rows[index + 1])).flatMap((row) => {
    const [, task = "", status, , action = ""] = row.split(/(?<!\\)\|/).map((cell) =>
      cell.trim().replaceAll("\\|", "|")
    );
    return task === "Tarea" || /^resuelta\b/i.test(status ?? "") ? [] : [{ task, action, isFile: false }];
  });
  const fromFiles = markdownIn(join(planning, "human")).flatMap((file) => {
    const text = readSource(file) ?? "";
    const { task, status } = cauceFields(text);
    return task && !saysResolved(status) ? [{ task, action: text.replace(/^---\n[^]*?\n---/, ""), isFile: true }] : [];
  });
  return [...fromTable, ...fromFiles];
}

/** The text of the epic's criteria that a task points at. */
export function criteriaOf(planning: string, { criteria, fields: { epic } }: CauceTask): string[] {
  const entry = epic && criteria.length > 0 &&
    listIfExists(join(planning, "roadmap")).find((name) => name.startsWith(`epic-${epic}-`));
  const text = entry && readSource(join(planning, "roadmap", entry, entry.endsWith(".md") ? "" : "spec.md"));
  const written = new Map(
    bulletBlocks(text || "").map((block) => /^. \*\*C(\d+)\*\* *[—–-] *([^]*)/.exec(block))
      .map((match) => [match?.[1], oneLine(match?.[2] ?? "")]),
  );
  return criteria.map((number) => written.get(number) ?? `criterion C${number} of its epic`);
}
