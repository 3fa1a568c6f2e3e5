import { fullId, type Milestone } from "./milestone.ts";

/** The note that ties an imported subtask to its Cauce slug, by which Cauce's own human actions name it. */
export function cauceNote(slug: string): string {
  return `- Cauce task: \`${slug}\``;
}

/** The full id of the subtask that was imported from the Cauce task `slug`. */
export function importedTask(milestones: readonly Milestone[], slug: string): string | undefined {
  for (const { text, subtasks } of milestones) {
    const at = text.indexOf(cauceNote(slug));
    const subtask = at < 0 ? undefined : subtasks.findLast(({ start }) => start < at);
    if (subtask) return fullId(subtask);
  }
  return undefined;
}
