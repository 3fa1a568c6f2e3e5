/** A milestone's `updated` line. Ops changes it at each write, and nobody sets it back. */
export function stampOf(text: string): string | undefined {
  return /^updated *:.*/m.exec(text)?.[0];
}

/**
 * Those of `versions`, newest first, that `local` may have been edited from. One is ruled out when `local` has the stamp
 * of another, or a line that only came later. Lacking a line proves nothing: it may have been deleted, or never seen.
 */
export function possibleBases(local: string, versions: readonly string[]): string[] {
  const stamp = stampOf(local);
  const stamped = versions.filter((text) => stamp !== undefined && stampOf(text) === stamp);
  // Anybody may type a rule or a blank line.
  const own = new Set(local.split("\n").filter((line) => /[\p{L}\p{N}]/u.test(line)));
  const inherited = new Set<string>();
  return (stamped.length > 0 ? stamped : versions).filter((text) => {
    const shared = new Set(text.split("\n").filter((line) => own.has(line)));
    for (const line of shared) inherited.add(line);
    return shared.size === inherited.size;
  });
}

/** Leaves out the `versions` from before a change that `local` rewords, which an old copy would do only by chance. */
export function sinceReworded(local: string, versions: readonly string[]): string[] {
  const first = versions.findIndex((older, index) => index > 0 && rewords(local, older, versions[index - 1] ?? ""));
  return versions.slice(0, first < 0 ? undefined : first);
}

/** Whether `local` has most of the words that a change brought, or other words in place of all that it replaced. */
function rewords(local: string, older: string, newer: string): boolean {
  const [added, removed] = [linesOnlyIn(newer, older), linesOnlyIn(older, newer)];
  const statesOf = (text: string): string | undefined => text.match(/^- \[[^ ]\]/gm)?.join();
  const hasOldLine = linesOnlyIn(removed.join("\n"), local).length < removed.length;
  if (hasOldLine || statesOf(older) !== statesOf(newer)) return false;

  const written = linesOnlyIn(local, `${older}\n${newer}`);
  const [own, known, kept] = [wordsOf(written), wordsOf([older]), wordsOf(added)];
  // Anybody would give a new subtask the next number.
  const brought = [...kept].filter((word) => !known.has(word) && !/^[\d.]+$/.test(word));
  if (brought.filter((word) => own.has(word)).length * 2 > brought.length) return true;

  const replaced = [...wordsOf(removed)].filter((word) => !kept.has(word));
  const isLineForLine = added.length > 0 && added.length <= Math.min(removed.length, written.length);
  return isLineForLine && replaced.length > 0 && !replaced.some((word) => own.has(word));
}

function linesOnlyIn(text: string, other: string): string[] {
  const known = new Set(other.split("\n"));
  return text.split("\n").filter((line) => line.trim() && !known.has(line));
}

function wordsOf(lines: readonly string[]): Set<string> {
  return new Set(lines.join("\n").toLowerCase().match(/\d+(\.\d+)+|[\p{L}\p{N}]+/gu));
}
