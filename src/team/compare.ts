import { basename, join } from "node:path";
import { type Published, publishedMilestones } from "../history/plan_history.ts";
import { findMilestone } from "../plan/find_milestone.ts";
import type { Sides } from "../plan/merge_milestone.ts";
import { slugOf } from "../plan/parse_milestone.ts";
import { readMilestoneFile, readPlan } from "../plan/read_plan.ts";
import type { Caller } from "../project/caller.ts";
import { type Project, projectOf, readFiles, sharedStoreOf } from "../project/project.ts";
import type { Overlay, SharedFile, SyncState } from "../store/shared/overlay.ts";
import { isMilestonePath } from "../store/shared/remote_files.ts";
import type { SeenTip } from "../store/shared/shared_branch.ts";
import type { SharedStore } from "../store/shared/shared_store.ts";
import { isOwnFile } from "../store/shared/write_back.ts";
import { writeByRename } from "../system/files.ts";
import type { Side } from "../text/merge_keyed.ts";

/** Which shared files to work on, and how to settle their conflicts. */
export interface SyncOptions {
  /** One milestone, with its plans and gates. The default is every shared file. */
  name?: string;
  /** Whose version stands where both sides changed the same thing. A published state is never taken back. */
  keep?: Side;
}

/** The answer of `ops team check`, `pull` or `push`. */
export interface SyncResult {
  /** The shell helper's word: `up-to-date`, `remote-newer`, `local-only`, `diverged`, `pulled`, `pushed` or `noop:…`. */
  result: string;
  /** The files that differed. A diverged one has its two versions saved under `copies`. */
  files: {
    file: string;
    state: SyncState;
    conflicts: string[];
    sides?: Sides[];
    /** It lacks something published, and nothing tells whether it is an old copy or undoes that on purpose. */
    isInDoubt?: boolean;
    copies?: Record<Side, string>;
  }[];
  /** What is left for a person to do, when the shared branch is checked out. */
  advice?: string;
}

/** This clone's files against the branch, just after a fetch. */
export interface Comparison {
  seen: SeenTip;
  /** Whether a path is one of those that were asked about. */
  selects(path: string): boolean;
  files: SyncResult["files"];
}

/** The word for each state, the most pressing first. What is mergeable is pulled before it is pushed. */
const WORDS = {
  diverged: "diverged",
  "remote-newer": "remote-newer",
  mergeable: "remote-newer",
  "local-only": "local-only",
};

/** Says how this clone's files stand to the shared branch. */
export async function teamCheck(caller: Caller, { name }: SyncOptions = {}): Promise<SyncResult> {
  const project = await projectOf(caller);
  const store = sharedStoreOf(project);
  if (!store) return { result: soloReason(project), files: [] };
  const { files } = await store.exclusive(() => compare(store, name));
  const [, result = "up-to-date"] =
    Object.entries(WORDS).find(([state]) => files.some((file) => file.state === state)) ?? [];
  return { result, files };
}

/** Call it under the store's lock. */
export async function compare(store: SharedStore, name: string | undefined): Promise<Comparison> {
  const seen = await store.fetch();
  const view = await store.view(seen);
  const selects = name === undefined ? () => true : filesOf(view, name);
  const isSkipped = (path: string): boolean =>
    isMilestonePath(path) && view.read(path) !== undefined && !readMilestoneFile(view, path);
  const files = [...view.shared]
    .filter(([path, { state }]) => state !== "up-to-date" && selects(path) && isOwnFile(view, path) && !isSkipped(path))
    .map(([path, file]) => ({
      file: view.shown(path),
      state: file.state,
      conflicts: file.conflicts,
      isInDoubt: file.isInDoubt,
      sides: file.state === "diverged" ? file.sides : undefined,
      copies: file.state === "diverged" ? saveCopies(store, path, file) : undefined,
    }));
  return { seen, selects, files: files.sort((a, b) => a.file < b.file ? -1 : 1) };
}

function filesOf(view: Overlay, name: string): Comparison["selects"] {
  const isSlug = [...view.shared.keys()].some((path) => isMilestonePath(path) && slugOf(path) === name);
  const slug = isSlug ? name : findMilestone(view, name).slug;
  return (path) => {
    const own = slugOf(path);
    const isOfSubtask = own.startsWith(`${slug}-`) && /^\d+\.\d+/.test(own.slice(slug.length + 1));
    return own === slug || (isOfSubtask && !isMilestonePath(path));
  };
}

/** Both versions are kept, whichever side a person then chooses. */
function saveCopies({ branch }: SharedStore, path: string, file: SharedFile): Record<Side, string> {
  const copy = (side: Side, text: unknown): string => {
    const target = join(branch.location.stateFolder, "diverged", `${basename(path, ".md")}.${side}.md`);
    writeByRename(target, typeof text === "string" ? text : "");
    return target;
  };
  return { mine: copy("mine", file.local), theirs: copy("theirs", file.remote) };
}

/** Why a project works solo, in the shell helper's words. */
export function soloReason(project: Project): "noop:disabled" | "noop:not-git" | "noop:no-remote" {
  if (!project.settings.milestone_sync?.enabled) return "noop:disabled";
  return project.repository || project.centralStore ? "noop:no-remote" : "noop:not-git";
}

/** The milestones on the shared branch, with who published each and when; `undefined` when the project is solo. */
export async function teamIndex(caller: Caller): Promise<Published[] | undefined> {
  const project = await projectOf(caller);
  const store = sharedStoreOf(project);
  if (!store) return undefined;
  const files = await readFiles(project);
  const published = await publishedMilestones(store);
  const { milestones, broken } = readPlan(files);
  return [...milestones, ...broken].flatMap(({ slug }) => published.get(slug) ?? []).sort((a, b) =>
    a.slug < b.slug ? -1 : 1
  );
}
