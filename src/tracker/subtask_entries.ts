import { details } from "../plan/details.ts";
import { addEntry } from "../plan/edit_milestone.ts";
import { entriesOf, type Entry } from "../plan/entries.ts";
import type { Milestone, State, Subtask } from "../plan/milestone.ts";
import { groupBy } from "../text/group_by.ts";
import type { Splice } from "../text/lines.ts";
import { oneLine } from "../text/plain.ts";

/** The labels that only entries written by hand have. */
export const HAND_LABELS = {
  nextStep: "Próximo paso",
  recovery: "Recovery",
  fingerprint: "Huella",
} as const;

const STATE_WORDS: Record<State, string> = {
  " ": "sin empezar",
  ">": "parcial",
  "~": "completa",
  x: "aprobada",
  "-": "cancelada",
};

export function stateBullet(state: State): string {
  return `Estado: [${state}] (${STATE_WORDS[state]})`;
}

/** A Contexto entry about one subtask, headed like the runner's. Empty bullets are left out. */
export function subtaskEntry(
  milestone: Milestone,
  { subtask, bullets }: { subtask: Subtask; bullets: readonly (string | false | undefined)[] },
  now: Date,
): Splice {
  const written = bullets.filter((bullet): bullet is string => Boolean(bullet));
  return addEntry(milestone, { summary: `${subtask.id} ${titleOf(subtask)}`, bullets: written }, now);
}

/** Finds a subtask's entries, newest first: by its title, which outlasts renumbering, or else by its number. */
export function entryFinder(milestone: Milestone): (subtask: Subtask) => Entry[] {
  const namesakes = groupBy(milestone.subtasks, titleOf);
  const groups = groupBy(entriesOf(milestone), ({ summary }) => {
    const title = summary.replace(/^\S+ ?/, "");
    // Twins can be told apart only by their numbers.
    return namesakes.get(title)?.length === 1 ? ` ${title}` : /\b\d+\.\d+\b/.exec(summary)?.[0] ?? "";
  });
  return (subtask) => groups.get(` ${titleOf(subtask)}`) ?? groups.get(subtask.id) ?? [];
}

export function titleOf(subtask: Subtask): string {
  return oneLine(details(subtask).title, 120);
}
