import { Draft } from "../plan/draft.ts";
import { textOf } from "../plan/files.ts";
import { type Caller, requireOneOf } from "../project/caller.ts";
import { sharedStoreOf, writableProjectOf } from "../project/project.ts";
import { refreshSnapshots } from "../project/snapshot.ts";
import { fastForwardCentral } from "../store/shared/central.ts";
import type { Overlay } from "../store/shared/overlay.ts";
import type { SharedBranch } from "../store/shared/shared_branch.ts";
import { isCheckedOut, writeBack } from "../store/shared/write_back.ts";
import { compare, soloReason, type SyncOptions, type SyncResult } from "./compare.ts";

/** Brings the branch's changes into this clone's files. No local edit is ever discarded. */
export async function teamPull(caller: Caller, { name, keep }: SyncOptions = {}): Promise<SyncResult> {
  requireOneOf("keep", keep, ["mine", "theirs"]);
  const project = await writableProjectOf(caller);
  const store = sharedStoreOf(project);
  if (!store) return { result: soloReason(project), files: [] };
  return await store.exclusive(async () => {
    const { seen, selects, files } = await compare(store, name);
    const view = await store.view(seen, keep && { side: keep, paths: selects });
    const isDiverged = [...view.shared].some(([path, { state }]) => state === "diverged" && selects(path));
    const answer = (word: string, advice?: string): SyncResult => ({
      result: isDiverged ? "diverged" : word,
      files,
      advice,
    });

    const written = await writeBack(store.branch, { view, seen }, { published: new Map(), wanted: selects });
    const draft = new Draft(view, new Date());
    for (const path of written) draft.writes.set(path, textOf(view, path) ?? null);
    refreshSnapshots(project, draft);
    if (!await isCheckedOut(store.branch, seen)) return answer(written.length > 0 ? "pulled" : "noop:no-change");

    const obstacle = project.centralStore
      ? await updateCentral(store.branch, view, seen.tip)
      : "update its files with: git pull";
    if (files.every(({ state }) => state === "local-only")) return answer("noop:no-change");
    if (!obstacle) return answer("pulled");
    return answer("noop:checked-out", `${seen.branch} is checked out, and ops reads it from the remote; ${obstacle}`);
  });
}

function updateCentral(branch: SharedBranch, view: Overlay, tip: string): Promise<string | undefined> {
  const superseded = [...view.shared].filter(([, { state }]) => state === "remote-newer");
  return fastForwardCentral(branch.git, tip, superseded.map(([path]) => branch.pathOf(path)));
}
