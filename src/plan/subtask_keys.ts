import { details } from "./details.ts";
import type { Milestone, Subtask } from "./milestone.ts";

/**
 * Names each subtask so that it has the same name in `reference`, another version of its milestone. It is the same one
 * when its text is; failing that, when its number is and that one's text is gone.
 */
export function subtaskKeys(milestone: Milestone, reference?: Milestone): Map<Subtask, string> {
  const counted = keyCounter();
  const keys = new Map(milestone.subtasks.map((subtask) => [subtask, counted(details(subtask).text)]));
  if (!reference) return keys;
  const referenceKeys = subtaskKeys(reference);
  const [known, used] = [new Set(referenceKeys.values()), new Set(keys.values())];
  const strangers = new Set(milestone.subtasks.filter((subtask) => !known.has(keys.get(subtask) ?? "")));
  for (const [old, key] of referenceKeys) {
    let heir = used.has(key) ? undefined : milestone.byId.get(old.id);
    if (!heir || !strangers.has(heir)) continue;
    // A new subtask may have taken the number, and moved the reworded one down.
    const below = milestone.byId.get(`${heir.phase}.${heir.position + 1}`);
    if (below && strangers.has(below) && sharedWords(old, below) > sharedWords(old, heir)) heir = below;
    strangers.delete(heir);
    keys.set(heir, key);
  }
  return keys;
}

/** What each subtask of an `earlier` version has become. One that was deleted has no entry. */
export function successorsIn(milestone: Milestone, earlier: Milestone): Map<Subtask, Subtask> {
  const byKey = new Map(Array.from(subtaskKeys(milestone, earlier), ([subtask, key]) => [key, subtask]));
  return new Map([...subtaskKeys(earlier)].flatMap(([old, key]) => {
    const now = byKey.get(key);
    return now ? [[old, now]] : [];
  }));
}

/** Makes keys unique, by counting those that are alike. */
export function keyCounter(): (key: string) => string {
  const counts = new Map<string, number>();
  return (key) => `${key}\n${counts.set(key, (counts.get(key) ?? 0) + 1).get(key)}`;
}

function sharedWords(one: Subtask, other: Subtask): number {
  const words = new Set(details(one).text.toLowerCase().split(" "));
  return details(other).text.toLowerCase().split(" ").filter((word) => words.delete(word)).length;
}
