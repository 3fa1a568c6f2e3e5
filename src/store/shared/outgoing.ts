import { basename } from "node:path";
import { isStopName, readGate } from "../../gates/read_gates.ts";
import type { Draft } from "../../plan/draft.ts";
import { MILESTONES, PLANS } from "../../plan/files.ts";
import { slugOf } from "../../plan/parse_milestone.ts";
import { readMilestoneFile } from "../../plan/read_plan.ts";
import { errorIn, type Fault } from "../../text/fault.ts";
import type { Overlay } from "./overlay.ts";
import { isMilestonePath, isSharedPath } from "./remote_files.ts";
import { isOwnFile } from "./write_back.ts";

export interface Publishing {
  /** The files whose hand edits go out too, besides those that the change writes and the gates. */
  publishes?: (path: string) => boolean;
  /** Leaves the other gates' edits behind. */
  isAlone?: boolean;
}

/** What a change wrote, and the hand edits that go with it: gates, its milestones' plans, and what `publishes` names. */
export function outgoing(
  view: Overlay,
  draft: Draft,
  { publishes, isAlone }: Publishing,
): Map<string, string | null> {
  const files = new Map([...draft.writes].filter(([path]) => isSharedPath(path)));
  if (files.size === 0 && !publishes) return files;
  const planPrefixes = [...files.keys()].filter(isMilestonePath).map((path) => `${PLANS}/${slugOf(path)}-`);
  for (const [path, { state, merged, isCommitted }] of view.shared) {
    if ((state !== "local-only" && state !== "mergeable") || typeof merged !== "string" || files.has(path)) continue;
    const goesAlong = path.startsWith(MILESTONES)
      ? planPrefixes.some((prefix) => path.startsWith(prefix))
      : !isCommitted && !isAlone;
    if ((goesAlong || publishes?.(path)) && isOwnFile(view, path) && publishingFaults(view, path)?.length === 0) {
      files.set(path, merged);
    }
  }
  return files;
}

/** What keeps a file from being published, or `undefined` for Markdown among the milestones that isn't one. */
export function publishingFaults(view: Overlay, path: string): Fault[] | undefined {
  if (isMilestonePath(path)) {
    const milestone = readMilestoneFile(view, path);
    return milestone && (milestone.kind === "broken" ? milestone.faults : []);
  }
  // A stop must reach everyone, however it is written.
  if (path.startsWith(PLANS) || isStopName(basename(path))) return [];
  const { problem, isBare } = readGate(path, view.read(path));
  return problem && !isBare ? [errorIn(path, problem)] : [];
}
