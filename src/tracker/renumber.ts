import { type FileMove, movesOf, referenceSplices, type Renumbering } from "../gates/renumbering.ts";
import type { Draft } from "../plan/draft.ts";
import { textOf } from "../plan/files.ts";
import type { Milestone } from "../plan/milestone.ts";
import { readPlan, refuseFaults } from "../plan/read_plan.ts";
import { OpsError } from "../text/errors.ts";
import type { Splice } from "../text/lines.ts";
import { indentedBlockEnd } from "../text/outline.ts";

/** Gives numbered subtasks new numbers, and with them every `(after: ...)`, plan file and human action that names them. */
export function renumber(draft: Draft, milestone: Milestone, numbers: Renumbering): Milestone {
  if (numbers.size === 0) return milestone;
  const { slug } = milestone;
  const plan = readPlan(draft);
  // A file that can't be edited would be left waiting for the wrong subtask.
  const unfixable = plan.broken.filter(({ file }) => textOf(draft, file)?.includes(`${slug}/`));
  refuseFaults(draft, unfixable.flatMap(({ faults }) => faults));
  moveFiles(draft, movesOf(draft, slug, numbers));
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
