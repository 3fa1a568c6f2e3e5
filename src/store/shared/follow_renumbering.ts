import { statSync } from "node:fs";
import { type FileMove, movesOf, referenceSplices, type Renumbering } from "../../gates/renumbering.ts";
import { details } from "../../plan/details.ts";
import { type Files, milestoneFile, MILESTONES, PLANNING, PLANS, textOf } from "../../plan/files.ts";
import type { Milestone } from "../../plan/milestone.ts";
import { parseMilestone, slugOf } from "../../plan/parse_milestone.ts";
import { successorsIn } from "../../plan/subtask_keys.ts";
import { applySplices, withLineFeeds } from "../../text/lines.ts";
import { diskFiles, diskPath } from "../disk_files.ts";
import { saveFiles } from "../save_files.ts";
import { readSynced, writeSynced } from "./last_synced.ts";
import type { Overlay } from "./overlay.ts";
import { isMilestonePath, isSharedPath } from "./remote_files.ts";
import type { SeenTip, SharedBranch } from "./shared_branch.ts";

/**
 * Makes the unpublished plan files, human actions and `(after: ...)` follow their subtasks through whatever was
 * renumbered between two tips, as the published ones did. Call it under the store's lock. Gives what to tell a person.
 */
export async function followRenumbering(
  branch: SharedBranch,
  view: (seen: SeenTip) => Promise<Overlay>,
  { earlier, now }: Record<"earlier" | "now", SeenTip>,
): Promise<string[]> {
  // With `at` 0, git may have fetched that tip after the files were written.
  const suspects = earlier.tip !== now.tip || earlier.at === 0 ? filesThatNameSubtasks(branch) : [];
  if (suspects.length === 0) return [];
  const before = await view(earlier);
  const edited = suspects.filter((path) => !/up-to-date|remote-newer/.test(before.shared.get(path)?.state ?? ""));
  if (edited.length === 0) return [];
  const after = await view(now);

  const moves = edited.flatMap((path): FileMove[] => {
    const numbersOf = (slug: string): Renumbering => {
      const file = milestoneFile(slug);
      const seen = wasWrittenByLocalCopy(branch, { path, file }, earlier) ? before.disk : before;
      return renumbering(textOf(seen, file), textOf(after, file), file);
    };
    const slugs = (after.list(MILESTONES) ?? []).map(slugOf).filter((slug) =>
      path.includes(`${slug}-`) || textOf(before.disk, path)?.includes(`${slug}/`)
    );
    if (isMilestonePath(path)) return referenceMove(before, path, slugs.map((slug) => [slug, numbersOf(slug)]));
    const own: Files = { ...before, read: (other) => other === path ? before.disk.read(path) : textOf(before, other) };
    return slugs.flatMap((slug) => movesOf(own, slug, numbersOf(slug))).filter(({ from }) => from === path);
  });
  // No file takes the place of another that isn't published either.
  const staying = edited.filter((path) => !moves.some(({ from }) => from === path));
  return makeMoves(branch, { ...before, ...now }, moves.filter(({ to }) => !staying.includes(to)));
}

/** The local files that may hold an unpublished number. Finding them starts no process. */
function filesThatNameSubtasks(branch: SharedBranch): string[] {
  const disk = diskFiles(branch.location);
  const paths = [MILESTONES, PLANS, `${PLANNING}/human`]
    .flatMap((folder) => (disk.list(folder) ?? []).map((name) => `${folder}/${name}`))
    // A milestone's references to its own subtasks follow when it is merged.
    .filter((path) =>
      isSharedPath(path) && (!isMilestonePath(path) || /\(after[^)]*\//i.test(textOf(disk, path) ?? ""))
    );
  const synced = paths.length > 0 ? readSynced(branch) : {};
  return paths.filter((path) => {
    const text = textOf(disk, path);
    return text !== undefined && synced[path]?.base !== withLineFeeds(text);
  });
}

/** Whether git or an editor wrote the milestone's `file` after ops last looked, and before `path` was made. */
function wasWrittenByLocalCopy(
  { location }: SharedBranch,
  { path, file }: { path: string; file: string },
  earlier: SeenTip,
): boolean {
  const [own, copy] = [path, file].map((one) => statSync(diskPath(location, one), { throwIfNoEntry: false }));
  if (!own || !copy) return false;
  return copy.mtimeMs > earlier.at &&
    copy.mtimeMs <= (isMilestonePath(path) ? own.mtimeMs : own.birthtimeMs || own.mtimeMs);
}

function renumbering(from: string | undefined, to: string | undefined, file: string): Renumbering {
  const [old, now] = from === to ? [] : [from, to].map((text) => milestoneIn(file, text));
  if (!old || !now) return new Map();
  const successors = successorsIn(now, old);
  return new Map(old.subtasks.flatMap((was) => {
    // What belonged to a deleted subtask mustn't pass to the one that took its number.
    const id = successors.get(was)?.id ?? (now.byId.has(was.id) ? `${was.id}-removed` : was.id);
    return id === was.id ? [] : [[was.id, id]];
  }));
}

/** Corrects only the references that were written here. The others are the branch's to correct. */
function referenceMove(before: Overlay, path: string, renumbered: [string, Renumbering][]): FileMove[] {
  const { local, remote, merged } = before.shared.get(path) ?? {};
  const [mine, theirs, standing] = [local, remote, merged].map((text) => milestoneIn(path, text));
  if (!mine) return [];
  const linesOf = (of?: Milestone): string[] => of?.subtasks.map(referencesOf) ?? [];
  const [published, counted] = [new Set(linesOf(theirs)), new Set(linesOf(merged === remote ? mine : standing))];
  const subtasks = mine.subtasks.filter((one) => counted.has(referencesOf(one)) && !published.has(referencesOf(one)));
  const splices = renumbered.flatMap(([slug, numbers]) =>
    slug === mine.slug ? [] : referenceSplices({ ...mine, subtasks }, slug, numbers)
  );
  return splices.length > 0
    ? [{ from: path, to: path, text: applySplices(mine.text, splices), reword: (same) => same }]
    : [];
}

function referencesOf(subtask: Milestone["subtasks"][number]): string {
  const { text, after = [] } = details(subtask);
  return [text, ...after.flatMap(({ hito, id }) => hito === subtask.hito ? [] : `${hito}/${id}`)].join("\n");
}

function milestoneIn(file: string, text: unknown): Milestone | undefined {
  const parsed = typeof text === "string" ? parseMilestone(file, text) : undefined;
  return parsed?.kind === "milestone" ? parsed : undefined;
}

/** Each file takes its base along, so that it merges with the published file of its new name. */
function makeMoves(branch: SharedBranch, { disk, tip }: Overlay & SeenTip, moves: readonly FileMove[]): string[] {
  if (moves.length === 0) return [];
  const writes = new Map<string, string | null>(moves.map(({ to, text }) => [to, text]));
  for (const { from } of moves) if (!writes.has(from)) writes.set(from, null);
  if (!saveFiles(branch.location, writes, disk)) {
    return [
      `subtasks were renumbered while you were editing; check the numbers in ${
        moves.map(({ from }) => disk.shown(from)).join(", ")
      }`,
    ];
  }
  const old = readSynced(branch);
  const synced = Object.fromEntries(Object.entries(old).filter(([path]) => !writes.has(path)));
  for (const { from, to, reword } of moves) {
    if (!old[from]) continue;
    const base = reword(old[from].base);
    // What its new name held before was another subtask's.
    synced[to] = { ...old[from], base, ...from !== to && { since: { commit: tip, text: base } } };
  }
  writeSynced(branch, synced);
  return moves.map(({ from, to }) =>
    `subtasks were renumbered, so your unpublished ${disk.shown(from)} ${
      from === to ? "has their new numbers" : `is now ${disk.shown(to)}`
    }`
  );
}
