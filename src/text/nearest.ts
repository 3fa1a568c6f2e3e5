import { closest } from "fastest-levenshtein";

/** The candidate that `word` is most likely a typo of. */
export function nearest(word: string, candidates: readonly string[]): string | undefined {
  return candidates.length === 0 ? undefined : closest(word.slice(0, 100), candidates);
}
