import { readStops } from "../gates/read_gates.ts";
import { diskFiles } from "../store/disk_files.ts";
import { unpublishedGates } from "../store/shared/differing_gates.ts";
import type { Overlay } from "../store/shared/overlay.ts";
import type { SharedStore } from "../store/shared/shared_store.ts";
import { REMOTE_POLL_MS } from "../store/store.ts";
import { errorMessage } from "../text/errors.ts";
import { refuseWriting } from "./caller.ts";
import type { Project } from "./project.ts";

/** When each store last failed to publish, so that a remote that is away doesn't hold up every read. */
const failures = new WeakMap<SharedStore, number>();

/** Publishes a stop that was written by hand, and says so, or says that only this clone is stopped. Gives its files. */
export async function publishStop(project: Project, store: SharedStore): Promise<string[]> {
  if (project.build !== undefined || readStops(diskFiles(project)).every(({ isResolved }) => isResolved)) return [];
  if (Date.now() - (failures.get(store) ?? 0) < REMOTE_POLL_MS) return [];
  const { files } = await store.read({ maxAgeMs: Infinity });
  const [stop] = stopsOf(files);
  if (!stop) return [];
  const onlyHere = (file: string, why: string): void =>
    project.warn(`only this clone is stopped, by ${files.shown(file)}: ${why}\n  to tell the others: ops team push`);
  try {
    refuseWriting(project);
    // A stop that git brought may be anybody's, or long resolved, on a commit that was only checked out to be read.
    const { result: stops } = await store.change(({ before }) => stopsOf(before as Overlay), {
      summary: "stop",
      publishes: (path) => path === stop.path && !stop.isCommitted,
      isAlone: true,
    });
    if (!stops.some(({ path }) => path === stop.path)) return [];
    if (!stop.isCommitted) {
      project.warn(`published ${files.shown(stop.path)}, which was written by hand, so every machine stops`);
      return [files.shown(stop.path)];
    }
    onlyHere(stop.path, "git brought it here, and it may be old or another's");
  } catch (error) {
    onlyHere(stop.path, errorMessage(error));
  }
  failures.set(store, Date.now());
  return [];
}

function stopsOf(view: Overlay): ReturnType<typeof unpublishedGates> {
  return unpublishedGates(view).filter(({ kind }) => kind === "stop");
}
