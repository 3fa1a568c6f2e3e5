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
