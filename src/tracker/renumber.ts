import { readHumanActions } from "../gates/read_gates.ts";
import { details } from "../plan/details.ts";
import type { Draft } from "../plan/draft.ts";
import { planFile, textOf } from "../plan/files.ts";
import type { Milestone } from "../plan/milestone.ts";
import { readPlan, refuseFaults } from "../plan/read_plan.ts";
import { OpsError } from "../text/errors.ts";
import type { Splice } from "../text/lines.ts";
import { indentedBlockEnd } from "../text/outline.ts";

/** New numbers, by old number. */
export type Renumbering = ReadonlyMap<string, string>;

interface FileMove {
  from: string;
  to: string;
  text: string;
}

/** Gives numbered subtasks new numbers, and with them every `(after: ...)`, plan file and human action that names them. */
export function renumber(draft: Draft, milestone: Milestone, numbers: Renumbering): Milestone {
  if (numbers.size === 0) return milestone;
  const { slug } = milestone;
  const plan = readPlan(draft);
  // A file that can't be edited would be left waiting for the wrong subtask.
  const unfixable = plan.broken.filter(({ file }) => textOf(draft, file)?.includes(`${slug}/`));
  refuseFaults(draft, unfixable.flatMap(({ faults }) => faults));
  moveFiles(draft, [...planMoves(draft, slug, numbers), ...actionMoves(draft, slug, numbers)]);
  for (const other of plan.milestones) {
    const splices = other.slug !== slug && other.text.includes(`${slug}/`)
      ? referenceSplices(other, slug, numbers)
      : [];
    if (splices.length > 0) draft.edit(other, splices);
  }
  const own = milestone.subtasks.flatMap((subtask): Splice[] => {
    const id = numbers.get(subtask.id);
    if (!id) return [];
    const name = `${slug}-${subtask.id}.md`;
    const at = milestone.text.slice(subtask.end, indentedBlockEnd(milestone.plain, subtask)).indexOf(name);
    const inNote = { start: subtask.end + at, end: subtask.end + at + name.length, text: `${slug}-${id}.md` };
    return [{ start: subtask.idStart, end: subtask.idEnd, text: id }, ...at < 0 ? [] : [inNote]];
  });
  return draft.edit(milestone, [...own, ...referenceSplices(milestone, slug, numbers)]);
}

function referenceSplices(milestone: Milestone, slug: string, numbers: Renumbering): Splice[] {
  return milestone.subtasks.filter(({ body }) => /\(after/i.test(body)).flatMap((subtask) =>
    details(subtask).after ?? []
  )
    .flatMap(({ hito, id, start, end }) => {
      const next = hito === slug && numbers.get(id);
      return next ? [{ start, end, text: milestone.text.slice(start, end).replace(/[^/]+$/, next) }] : [];
    });
}

function planMoves(draft: Draft, hito: string, numbers: Renumbering): FileMove[] {
  return [...numbers].flatMap(([id, next]) => {
    const from = planFile({ hito, id });
    const text = draft.read(from);
    if (typeof text === "object") throw new OpsError(`cannot rename ${draft.shown(from)}: ${text.message}`);
    return text === undefined ? [] : [{ from, to: planFile({ hito, id: next }), text }];
  });
}

function actionMoves(draft: Draft, slug: string, numbers: Renumbering): FileMove[] {
  return readHumanActions(draft).flatMap(({ file, task = "", text }) => {
    const id = task.slice(slug.length + 1);
    const next = task.startsWith(`${slug}/`) && numbers.get(id);
    if (!next) return [];
    const rename = (source: string): string =>
      source.replace(
        /(?<=[/-])\d+\.\d+/g,
        (found, at: number) => found === id && source.endsWith(slug, at - 1) ? next : found,
      );
    const nameStart = file.lastIndexOf("/") + 1;
    return [{ from: file, to: file.slice(0, nameStart) + rename(file.slice(nameStart)), text: rename(text) }];
  });
}

function moveFiles(draft: Draft, moves: readonly FileMove[]): void {
  const [sources, targets] = [new Set(moves.map(({ from }) => from)), new Set(moves.map(({ to }) => to))];
  for (const { from, to, text } of moves) {
    if (!sources.has(to) && draft.read(to) !== undefined) {
      throw new OpsError(`cannot renumber: ${draft.shown(from)} would replace ${draft.shown(to)}`, {
        fix: "move or delete the second file",
      });
    }
    draft.write(to, text);
  }
  for (const from of sources) if (!targets.has(from)) draft.remove(from);
}
