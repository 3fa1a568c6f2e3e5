import { details } from "../plan/details.ts";
import { type Files, planFile } from "../plan/files.ts";
import type { Milestone } from "../plan/milestone.ts";
import { OpsError } from "../text/errors.ts";
import type { Splice } from "../text/lines.ts";
import { readHumanActions } from "./read_gates.ts";

/** New numbers, by old number. */
export type Renumbering = ReadonlyMap<string, string>;

export interface FileMove {
  from: string;
  to: string;
  text: string;
  /** What `text` was made by, for another version of the file. */
  reword(text: string): string;
}

/** Where the plan files and human actions of renumbered subtasks belong. */
export function movesOf(files: Files, slug: string, numbers: Renumbering): FileMove[] {
  return [...planMoves(files, slug, numbers), ...actionMoves(files, slug, numbers)];
}

/** Corrects each `(after: ...)` in `milestone` that names a renumbered subtask of `slug`. */
export function referenceSplices(milestone: Milestone, slug: string, numbers: Renumbering): Splice[] {
  return milestone.subtasks.filter(({ body }) => /\(after/i.test(body)).flatMap((subtask) =>
    details(subtask).after ?? []
  )
    .flatMap(({ hito, id, start, end }) => {
      const next = hito === slug && numbers.get(id);
      return next ? [{ start, end, text: milestone.text.slice(start, end).replace(/[^/]+$/, next) }] : [];
    });
}

function planMoves(files: Files, hito: string, numbers: Renumbering): FileMove[] {
  return [...numbers].flatMap(([id, next]) => {
    const from = planFile({ hito, id });
    const text = files.read(from);
    if (typeof text === "object") throw new OpsError(`cannot rename ${files.shown(from)}: ${text.message}`);
    return text === undefined ? [] : [{ from, to: planFile({ hito, id: next }), text, reword: (same) => same }];
  });
}

function actionMoves(files: Files, slug: string, numbers: Renumbering): FileMove[] {
  return readHumanActions(files).flatMap(({ file, task = "", text }) => {
    const id = task.slice(slug.length + 1);
    const next = task.startsWith(`${slug}/`) && numbers.get(id);
    if (!next) return [];
    const rename = (source: string): string =>
      source.replace(
        /(?<=[/-])\d+\.\d+/g,
        (found, at: number) => found === id && source.endsWith(slug, at - 1) ? next : found,
      );
    const nameStart = file.lastIndexOf("/") + 1;
    return [{
      from: file,
      to: file.slice(0, nameStart) + rename(file.slice(nameStart)),
      text: rename(text),
      reword: rename,
    }];
  });
}
