import { Draft } from "../plan/draft.ts";
import { textOf } from "../plan/files.ts";
import { refuseFaults } from "../plan/read_plan.ts";
import { type Caller, refuseWriting, requireOneOf } from "../project/caller.ts";
import { sharedStoreOf, shareStop, untouchedProjectOf, writableProjectOf } from "../project/project.ts";
import { refreshSnapshots } from "../project/snapshot.ts";
import { fastForwardCentral } from "../store/shared/central.ts";
import { publishingFaults } from "../store/shared/outgoing.ts";
import type { Overlay } from "../store/shared/overlay.ts";
import type { SharedBranch } from "../store/shared/shared_branch.ts";
import { isCheckedOut, isOwnFile, writeBack } from "../store/shared/write_back.ts";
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
    const answer = (word: string, advice?: string) => ({ result: isDiverged ? "diverged" : word, files, advice });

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

/** Publishes this clone's hand edits, merged with what others have published. It pushes no code. */
export async function teamPush(caller: Caller, { name, keep }: SyncOptions = {}): Promise<SyncResult> {
  requireOneOf("keep", keep, ["mine", "theirs"]);
  const project = await untouchedProjectOf(caller);
  refuseWriting(project);
  const store = sharedStoreOf(project);
  if (!store) return { result: soloReason(project), files: [] };
  // First, since no fault in another file may hold a stop back.
  const stops = (await shareStop(project)).map((file) => ({ file, state: "local-only" as const, conflicts: [] }));
  const { seen, selects, files: differing } = await store.exclusive(() => compare(store, name));
  const files = [...stops, ...differing.filter(({ state }) => state !== "remote-newer")];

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
