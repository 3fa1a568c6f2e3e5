import type { Git } from "../git/git.ts";

/** The folder of branches where lines land. A branch with this very name would keep git from making any. */
export const LINES = "line";

/** The refs of every line, here and on any remote. */
export const LINE_GLOBS = [`refs/heads/${LINES}/*`, `refs/remotes/*/${LINES}/*`];

export function lineBranch(line: string): string {
  return `${LINES}/${line}`;
}

export function lineRef(line: string): string {
  return `refs/heads/${lineBranch(line)}`;
}

/** Where this clone notes the remote's copy of a line. */
export function remoteLineRef({ remote }: Git, line: string): string {
  return `refs/remotes/${remote}/${lineBranch(line)}`;
}

export function lineOfBranch(branch: string | undefined): string | undefined {
  return branch?.startsWith(`${LINES}/`) ? branch.slice(LINES.length + 1) : undefined;
}
