import { basename, join } from "node:path";
import { refuseWriting } from "../change_plan.ts";
import { errorIn } from "../fault.ts";
import { readGate } from "../gates/read_gates.ts";
import { slugOf } from "../plan/parse_milestone.ts";
import type { Project } from "../project.ts";
import { Draft } from "../store/draft.ts";
import { MILESTONES, PLANS } from "../store/files.ts";
import { readMilestoneFile, refuseFaults } from "../store/read_plan.ts";
import { fastForwardCentral } from "../store/shared/central.ts";
import { isMilestonePath, type Overlay, type SharedFile } from "../store/shared/overlay.ts";
import { isWhole } from "../store/shared/push_change.ts";
import type { SharedStore } from "../store/shared/shared_store.ts";
import { isCheckedOut, isOwnFile, writeBack } from "../store/shared/write_back.ts";
import { writeByRename } from "../system/files.ts";
import type { Side } from "../text/merge_keyed.ts";
import { findMilestone } from "../tracker/find_milestone.ts";
import { refreshSnapshots } from "../tracker/snapshot.ts";
import { sharedStoreOf, soloReason } from "./shared_store_of.ts";

export interface SyncOptions {
  /** One milestone, with its plans and gates. The default is every shared file. */
  name?: string;
  /** Whose version stands where both sides changed the same subtask. */
  keep?: Side;
}

export interface SyncResult {
  /** The shell helper's word: `up-to-date`, `remote-newer`, `local-only`, `diverged`, `pulled`, `pushed` or `noop:…`. */
  result: string;
  /** The files that differed. A diverged one has its two versions saved under `copies`. */
  files: { file: string; state: SharedFile["state"]; conflicts: string[]; copies?: Record<Side, string> }[];
  advice?: string;
}

type Selection = (path: string) => boolean;

/** Says how this clone's files stand to the shared branch. */
export function teamCheck(project: Project, options: SyncOptions = {}): Promise<SyncResult> {
  return withFreshView(project, options, (_store, { files }) => {
    const has = (...states: string[]): boolean => files.some(({ state }) => states.includes(state));
    const result = has("diverged")
      ? "diverged"
      : has("remote-newer", "mergeable")
      ? "remote-newer"
      : has("local-only")
      ? "local-only"
      : "up-to-date";
    return { result, files };
  });
}

/** Brings the branch's changes into this clone's files. No local edit is ever discarded. */
export function teamPull(project: Project, options: SyncOptions = {}): Promise<SyncResult> {
  refuseWriting(project);
  return withFreshView(project, options, async (store, { seen, selects, files }) => {
    const view = await store.view(seen, options.keep && { side: options.keep, paths: selects });
    const isDiverged = !options.keep && files.some(({ state }) => state === "diverged");
    const finished = (changed: boolean): SyncResult => ({
      result: isDiverged ? "diverged" : changed ? "pulled" : "noop:no-change",
      files,
    });
    const isBehind = files.some(({ state }) => state !== "local-only");
    if (await isCheckedOut(store.branch, seen)) {
      await writeBack(store.branch, { view, seen }, { published: new Map() });
      const superseded = [...view.shared].filter(([, { state }]) => state === "remote-newer").map(([path]) =>
        store.branch.pathOf(path)
      );
      const obstacle = project.centralStore
        ? await fastForwardCentral(store.branch.git, seen.tip, superseded)
        : "update its files with: git pull";
      if (!obstacle || !isBehind) return finished(isBehind);
      return {
        result: isDiverged ? "diverged" : "noop:checked-out",
        files,
        advice: `${seen.branch} is checked out, and ops reads it from the remote; ${obstacle}`,
      };
    }
    const written = await writeBack(store.branch, { view, seen }, { published: new Map(), wanted: selects });
    const draft = new Draft(view, new Date());
    for (const path of written) {
      draft.writes.set(path, typeof view.read(path) === "string" ? String(view.read(path)) : null);
    }
    refreshSnapshots(project, draft);
    return finished(written.length > 0);
  });
}

/** Publishes this clone's hand edits, merged with what others have published. It pushes no code. */
export async function teamPush(project: Project, options: SyncOptions = {}): Promise<SyncResult> {
  refuseWriting(project);
  let selects: Selection = () => true;
  let isCheckout = false;
  const compared = await withFreshView(project, options, async (store, fresh) => {
    ({ selects } = fresh);
    isCheckout = await isCheckedOut(store.branch, fresh.seen);
    return { result: "", files: fresh.files.filter(({ state }) => state !== "remote-newer") };
  });
  const store = sharedStoreOf(project);
  if (!store) return compared;
  const { result: isDiverged } = await store.change((draft) => {
    const edited = [...(draft.before as Overlay).shared].filter(([path, { state }]) =>
      selects(path) && state !== "remote-newer" && state !== "up-to-date"
    );
    for (const [path] of edited.filter(([path]) => isMilestonePath(path))) {
      const milestone = readMilestoneFile(draft, path);
      if (milestone?.kind === "broken") refuseFaults(draft, milestone.faults);
    }
    for (
      const [path, { merged }] of edited.filter(([path]) =>
        !path.startsWith(MILESTONES) && isOwnFile(draft.before as Overlay, path)
      )
    ) {
      const { problem } = readGate(path, merged);
      if (problem && (typeof merged !== "string" || !isWhole(path, merged))) {
        refuseFaults(draft, [errorIn(path, problem)]);
      }
    }
    return edited.some(([, { state }]) => state === "diverged");
  }, {
    summary: `sync ${options.name ?? "all"}`,
    publishes: selects,
    prefer: options.keep && { side: options.keep, paths: selects },
  });
  if (isDiverged || compared.files.length === 0) {
    return { ...compared, result: isDiverged ? "diverged" : "noop:no-change" };
  }
  const advice = project.centralStore
    ? "to update the central checkout: ops team pull"
    : "these edits are on the remote now; set the local ones aside before you pull: git stash -u && git pull";
  return { ...compared, result: "pushed", advice: isCheckout ? advice : undefined };
}

interface Fresh {
  seen: Awaited<ReturnType<SharedStore["branch"]["fetch"]>>;
  selects: Selection;
  files: SyncResult["files"];
}

function withFreshView(
  project: Project,
  { name }: SyncOptions,
  action: (store: SharedStore, fresh: Fresh) => SyncResult | Promise<SyncResult>,
): Promise<SyncResult> {
  const store = sharedStoreOf(project);
  if (!store) return Promise.resolve({ result: soloReason(project), files: [] });
  return store.exclusive(async () => {
    const seen = await store.branch.fetch();
    const view = await store.view(seen);
    const selects = name === undefined ? () => true : filesOf(view, name);
    const isMilestoneOrOther = (path: string): boolean =>
      !isMilestonePath(path) || readMilestoneFile(view, path) !== undefined || view.read(path) === undefined;
    const differing = [...view.shared].filter(([path, file]) =>
      selects(path) && file.state !== "up-to-date" && isOwnFile(view, path) && isMilestoneOrOther(path)
    );
    const files = differing.map(([path, file]) => ({
      file: view.shown(path),
      state: file.state,
      conflicts: file.conflicts,
      copies: file.state === "diverged" ? saveCopies(project, path, file) : undefined,
    })).sort((a, b) => a.file < b.file ? -1 : 1);
    return action(store, { seen, selects, files });
  });
}

function filesOf(view: Overlay, name: string): Selection {
  const slug = [...view.shared.keys()].some((path) => isMilestonePath(path) && slugOf(path) === name)
    ? name
    : findMilestone(view, name).slug;
  return (path) => {
    const own = slugOf(path);
    const isOfSubtask = own.startsWith(`${slug}-`) && /^\d+\.\d+/.test(own.slice(slug.length + 1));
    return path.startsWith(MILESTONES) && !path.startsWith(PLANS) ? own === slug : own === slug || isOfSubtask;
  };
}

/** Both versions are kept, whichever side a person then chooses. */
function saveCopies(project: Project, path: string, file: SharedFile): Record<Side, string> {
  const copy = (side: Side, text: unknown): string => {
    const target = join(project.stateFolder, "diverged", `${basename(path, ".md")}.${side}.md`);
    writeByRename(target, typeof text === "string" ? text : "");
    return target;
  };
  return { mine: copy("mine", file.local), theirs: copy("theirs", file.remote) };
}
