import { basename } from "node:path";
import { isStopName, readGate } from "../../gates/read_gates.ts";
import { MILESTONES } from "../../plan/files.ts";
import type { Overlay } from "./overlay.ts";
import { isOwnFile } from "./write_back.ts";

/** A gate that a hand edit has closed or opened in this clone alone. */
export interface UnpublishedGate {
  path: string;
  kind: "stop" | "closed" | "opened";
  isCommitted: boolean;
}

export function unpublishedGates(view: Overlay): UnpublishedGate[] {
  return [...view.shared].flatMap(([path, { state, merged, remote, isCommitted }]) => {
    if (path.startsWith(MILESTONES) || (state !== "local-only" && state !== "mergeable")) return [];
    const isOpen = readGate(path, merged).isResolved;
    if (isOpen === (remote === undefined || readGate(path, remote).isResolved) || !isOwnFile(view, path)) return [];
    return [{ path, kind: isOpen ? "opened" : isStopName(basename(path)) ? "stop" : "closed", isCommitted }];
  });
}

/** A stop has none, since it is published at once. */
export function gateWarnings(view: Overlay): string[] {
  return unpublishedGates(view).filter(({ kind }) => kind !== "stop").map(({ path, kind }) => {
    const what = kind === "opened"
      ? "says resuelta only in this clone, so the others still wait"
      : "is pending only in this clone, so the others go on";
    return `${view.shown(path)} ${what}; to publish it: ops team push`;
  });
}

/** The gates that are pending on the branch, and that the disk lacks or has an older copy of. */
export function absentGates(view: Overlay): string[] {
  return [...view.shared].filter(([path, { state, remote }]) =>
    state === "remote-newer" && !path.startsWith(MILESTONES) && isOwnFile(view, path) &&
    !readGate(path, remote).isResolved
  ).map(([path]) => path);
}
