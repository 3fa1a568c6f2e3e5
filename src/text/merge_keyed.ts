/** `mine` is this clone's version, and `theirs` the shared branch's. */
export type Side = "mine" | "theirs";

/** Two edited copies, and the one that they both came from when that is known. */
export interface Versions<T> {
  base: T | undefined;
  mine: T;
  theirs: T;
}

/**
 * Merges two lists whose items have unique keys. `pick` gives the item that stands for a key, or none to drop it. The
 * order is that of the side that changed it, and what only the other has follows the item that it followed there.
 */
export function mergeKeyed<T extends { key: string }>(
  lists: Versions<readonly T[]>,
  pick: (key: string, versions: Partial<Versions<T>>) => T | undefined,
): T[] {
  const index = (list: readonly T[] = []): Map<string, T> => new Map(list.map((item) => [item.key, item]));
  const [base, mine, theirs] = [index(lists.base), index(lists.mine), index(lists.theirs)];
  const baseOrder = [...base.keys()].filter((key) => mine.has(key));
  const isReordered = [...mine.keys()].filter((key) => base.has(key)).some((key, at) => key !== baseOrder[at]);
  const [leading, other] = isReordered ? [mine, theirs] : [theirs, mine];

  const followers = new Map<string, string[]>([["", []]]);
  let anchor = "";
  for (const key of other.keys()) {
    if (leading.has(key)) followers.set(anchor = key, []);
    else followers.get(anchor)?.push(key);
  }
  const keys = ["", ...leading.keys()].flatMap((key) => [key, ...followers.get(key) ?? []]).slice(1);
  return keys.flatMap((key) => pick(key, { base: base.get(key), mine: mine.get(key), theirs: theirs.get(key) }) ?? []);
}
