import type { Span } from "../plan/milestone.ts";
import type { lineFinder } from "../text/lines.ts";
import { oneLine } from "../text/plain.ts";
import type { SourceSection } from "./markdown_sections.ts";
import { idKey, splitId } from "./task_ids.ts";
import { statusOf, type TrackedTask } from "./tracked_tasks.ts";

/** A table with a row for each task. */
export interface TaskTable extends Span {
  section: SourceSection;
  /** Without a column of states, it may as well be a summary or a schedule. */
  hasStatus: boolean;
  rows: TaskRow[];
}

export interface TaskRow extends TrackedTask {
  /** What its column of dependencies says. */
  needs?: string;
  line: number;
}

const TABLE = /^ *(`{3,}|~{3,})[^]*?^ *\1|<!--[^]*?-->|^(.*\|.*)\n *\|? *:?-+:? *\|[ :|-]*((?:\n.*\|.*)*)/gm;
const COLUMNS = {
  id: /^(#|no\.?|id|key|(task|story|ticket|issue) ?(id|#|no\.?))$/,
  task:
    /^(tasks?|sub-?task|todo|to do|tarea|tarefa|work item|action item|(user )?story|task (name|title|description))$/,
  title: /^(title|name|summary|description|item|action|work|what|t[ií]tulo|descripci[oó]n)$/,
  status: /^(status|state|done\??|completed?|estado|[✅✓✔☑]\ufe0f?)$/u,
  needs: /^(depends( on)?|dependenc(y|ies)|deps?|blocked by|after|prerequisites?|depende( de)?)$/,
};
const LIST_TITLE = /\b(tasks?|to-?dos?|backlog|tareas|tarefas)\b/i;

/** The tables of a section whose header names tasks. One of risks or of files, say, is prose. */
export function taskTables(text: string, section: SourceSection, lineAt: ReturnType<typeof lineFinder>): TaskTable[] {
  const own = text.slice(section.start, section.end);
  return [...own.includes("|") ? own.matchAll(TABLE) : []].flatMap((match) => {
    const { 0: whole, 2: header, 3: body = "", index } = match;
    const names = cellsOf(header ?? "").map((name) => name.replace(/[*_`]/g, "").trim());
    const [idAt, taskAt, titleAt, statusAt, needsAt] = Object.values(COLUMNS).map((pattern) =>
      names.findIndex((name) => pattern.test(name.toLowerCase()))
    ) as [number, number, number, number, number];
    const lines = body.split("\n").slice(1).map(cellsOf);
    // `| Task | Description |` often has only the number under Task.
    const holdsIds = idAt < 0 && titleAt >= 0 &&
      lines.every((cells) => /^[\W_]*[a-z]{0,6}[ -]?[\d.]*[a-z]?[\W_]*$/i.test(cells[taskAt] ?? "?!?!"));
    const [ids, titles] = holdsIds && taskAt >= 0 ? [taskAt, titleAt] : [idAt, taskAt >= 0 ? taskAt : titleAt];
    const isNamed = taskAt >= 0 || /task|story/i.test(names[idAt] ?? "") || LIST_TITLE.test(section.title) ||
      LIST_TITLE.test(section.parent?.title ?? "") || (idAt >= 0 && statusAt >= 0 && needsAt >= 0);
    const isCount = lines.every((cells) => !/\p{L}/u.test(cells[titles] ?? ""));
    if (titles < 0 || !isNamed || isCount || (taskAt < 0 && ids < 0 && statusAt < 0)) return [];
    if (/^ +/.test(header ?? "") && section.boxes.length > 0) return [];
    const start = section.start + index;
    // A table with no states may have a box below it for each of its ids.
    const marks = new Map(section.boxes.map(({ rest, mark }) => [/[\w.-]*\w/.exec(rest)?.[0], `[${mark}]`]));
    const rows = lines.flatMap((cells, row): TaskRow[] => {
      const [title = "", id = ""] = [cells[titles], cells[ids]?.replace(/[*_`~#]|\]\(.*|\[/g, "").trim()];
      const isCaption = cells.filter(Boolean).length === 1 && /^\*\*.*\*\*$/.test(title) && names.length > 1;
      if (!/[\p{L}\d]/u.test(title) || isCaption) return [];
      const box = /^\[[ xX]\]|^[✅☐⬜]/u.exec(title)?.[0];
      const ticked = marks.get(id);
      const isFinished = /^\W*(done|completed?|finished)\b/i.test(section.title);
      const notes = names.flatMap((name, at) =>
        [ids, titles, statusAt, needsAt].includes(at) || !/[\p{L}\d]/u.test(cells[at] ?? "")
          ? []
          : [`- ${name}: ${cells[at]}`]
      );
      const words = title.slice(box?.length).trim().replace(/^\*\*([^*]*)\*\*/, "$1");
      return [{
        id: /[\p{L}\d]/u.test(id) ? id : splitId(words).id,
        title: /\p{L}/u.test(id) ? `${id}: ${words}` : words,
        status: /^~~.*~~$/.test(title) ? "dropped" : cells[statusAt] ?? box ?? ticked ?? (isFinished ? "done" : ""),
        // Cells past the header's come from a `|` that wasn't escaped.
        notes: [...notes, ...cells.slice(names.length).filter(Boolean)].join("\n"),
        needs: cells[needsAt],
        line: lineAt(start) + row + 2,
      }];
    });
    return rows.length > 0 ? [{ section, start, end: start + whole.length, hasStatus: statusAt >= 0, rows }] : [];
  });
}

/** Rows as tasks, with the ids that their dependencies name. Numbers that start again in each table are no ids. */
export function trackedRows(file: string, tables: readonly TaskTable[]): TrackedTask[] {
  const keyed = (rows: readonly TaskRow[]): Map<string, TaskRow> =>
    new Map(rows.flatMap((row) => row.id ? [[idKey(row.id), row] as const] : []));
  const all = tables.flatMap(({ rows }) => rows);
  const everywhere = keyed(all);
  const isAmbiguous = everywhere.size < all.filter(({ id }) => id).length;
  const nameOf = (row: TaskRow): string => row.id && !isAmbiguous ? row.id : `on line ${row.line}`;
  return tables.flatMap(({ rows }) => {
    const nearby = keyed(rows);
    const find = (word: string): TaskRow | undefined => nearby.get(idKey(word)) ?? everywhere.get(idKey(word));
    return rows.map((row) => {
      statusOf(`${file}:${row.line}: ${JSON.stringify(oneLine(row.title, 40))}`, row.status);
      const words = row.needs?.replace(/\]\([^)]*\)|\([^)]*\)|[*`[\]]/g, "").split(/\s*(?:[,;+&]|\band\b|\n)\s*/)
        .map((word) => word.trim()).filter((word) => !/^([—–-]*|none|n\/a|ninguna)$/i.test(word));
      const waitsFor = words?.flatMap((word): (TaskRow | string)[] => {
        const [from, to] = word.split(/\s*(?:–|\.\.| to |(?<=\d)-)\s*/).map(find);
        const found = find(word);
        return found ? [found] : from && to ? all.slice(all.indexOf(from), all.indexOf(to) + 1) : [word];
      });
      // "All of the above" names no row, and the file's order is then the safer reading.
      const isUnread = waitsFor?.some((other) => typeof other === "string");
      return {
        ...row,
        id: nameOf(row),
        notes: isUnread ? `- Depends on: ${row.needs}\n${row.notes}` : row.notes,
        waitsFor: isUnread ? undefined : waitsFor?.map((other) => nameOf(other as TaskRow)),
      };
    });
  });
}

function cellsOf(line: string): string[] {
  const cells = line.trim().replace(/^\||(?<!\\)\|$/g, "").match(/(?<=^|\|)(?:\\.|`[^`]*`|[^|])*/g) ?? [];
  return cells.map((cell) => cell.replaceAll("\\|", "|").replace(/<br ?\/?>/gi, "\n").trim());
}
