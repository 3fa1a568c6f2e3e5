import { refuseFaults } from "../plan/read_plan.ts";
import { type Caller, requireOneOf } from "../project/caller.ts";
import { sharedStoreOf, writableProjectOf } from "../project/project.ts";
import { publishingFaults } from "../store/shared/outgoing.ts";
import type { Overlay } from "../store/shared/overlay.ts";
import { isCheckedOut, isOwnFile } from "../store/shared/write_back.ts";
import { compare, soloReason, type SyncOptions, type SyncResult } from "./compare.ts";

/** Publishes this clone's hand edits, merged with what others have published. It pushes no code. */
export async function teamPush(caller: Caller, { name, keep }: SyncOptions = {}): Promise<SyncResult> {
  requireOneOf("keep", keep, ["mine", "theirs"]);
  const project = await writableProjectOf(caller);
  const store = sharedStoreOf(project);
  if (!store) return { result: soloReason(project), files: [] };
  const { seen, selects, files: differing } = await store.exclusive(() => compare(store, name));
  const files = differing.filter(({ state }) => state !== "remote-newer");

  const { result: isDiverged } = await store.change(({ before }) => {
    const view = before as Overlay;
    const edited = [...view.shared].filter(([path, { state }]) =>
      selects(path) && state !== "remote-newer" && state !== "up-to-date" && isOwnFile(view, path)
    );
    refuseFaults(view, edited.flatMap(([path]) => publishingFaults(view, path) ?? []));
    return edited.some(([, { state }]) => state === "diverged");
  }, { summary: `sync ${name ?? "all"}`, publishes: selects, prefer: keep && { side: keep, paths: selects } });

  if (isDiverged || files.length === 0) return { result: isDiverged ? "diverged" : "noop:no-change", files };
  const advice = project.centralStore
    ? "to update the central checkout: ops team pull"
    : "these edits are on the remote now; set the local ones aside before you pull: git stash -u && git pull";
  return { result: "pushed", files, advice: await isCheckedOut(store.branch, seen) ? advice : undefined };
}
