import { closest, distance } from "fastest-levenshtein";

/** The candidate that `word` is most likely a typo of. */
export function nearest(word: string, candidates: readonly string[]): string | undefined {
  return candidates.length === 0 ? undefined : closest(word.slice(0, 100), candidates);
}

/** As `nearest`, but only a candidate that `word` starts, or is a slip or two away from. */
export function likelyMeant(word: string, candidates: readonly string[]): string | undefined {
  const typed = word.slice(0, 100).toLowerCase();
  const [started, other] = candidates.filter((candidate) => typed.length > 2 && candidate.startsWith(typed));
  const guess = started && !other ? started : nearest(typed, candidates);
  return guess && (guess.startsWith(typed) || distance(typed, guess) <= Math.min(2, typed.length / 2))
    ? guess
    : undefined;
}
