import { branchAt } from "../../git/git.ts";
import { CHECKPOINTS, PLANNING, SETTINGS_FILE, textOf } from "../../plan/files.ts";
import { withLineEndsOf, withLineFeeds } from "../../text/lines.ts";
import { saveFiles } from "../save_files.ts";
import { hadWith, readSynced, type Since, type Synced, syncedAs, writeSynced } from "./last_synced.ts";
import type { Overlay } from "./overlay.ts";
import type { SeenTip, SharedBranch } from "./shared_branch.ts";

/** What a local file should become, and the branch's version that this is based on. `null` is no file. */
interface FileUpdate {
  path: string;
  text: string | null;
  base: string | null;
}

/** Where the shared branch is checked out its files are git's to update, or `git pull` would refuse. */
export async function isCheckedOut({ repository }: SharedBranch, { branch }: SeenTip): Promise<boolean> {
  return await branchAt({ gitFolder: repository.commonFolder, worktree: repository.top }) === branch;
}

/** Settings travel with the code, so a branch without them is the plan's own. */
export async function holdsOnlyPlan(branch: SharedBranch, { tip }: SeenTip): Promise<boolean> {
  return await branch.objects.resolve(`${tip}:${branch.pathOf(SETTINGS_FILE)}`) === undefined;
}

/** `checkpoints/` on a code branch may hold files that are no business of ops. */
export function isOwnFile(view: Overlay, path: string): boolean {
  const { merged, local } = view.shared.get(path) ?? {};
  const text = merged ?? local;
  return typeof text === "string" &&
    (!path.startsWith(`${CHECKPOINTS}/`) || !view.list(`${PLANNING}/checkpoints`) ||
      /^["']?(status|hito)["']? *:/im.test(text));
}

/**
 * Brings local files up to the branch, keeping their hand edits, and records what they are now based on. Those are the
 * files just `published` and the `wanted` ones, which by default are all when the plan has a branch of its own.
 */
export async function writeBack(
  branch: SharedBranch,
  { view, seen }: { view: Overlay; seen: SeenTip },
  { published, wanted, isTyped }: {
    published: ReadonlyMap<string, string | null>;
    wanted?: (path: string) => boolean;
    isTyped?: boolean;
  },
): Promise<string[]> {
  const [isGits, head, isOwnBranch] = await Promise.all([
    isCheckedOut(branch, seen),
    branch.objects.resolve("HEAD"),
    holdsOnlyPlan(branch, seen),
  ]);
  const synced = readSynced(branch);
  const sinceOf = (path: string): Since | undefined => {
    const [local, { state, isMeant } = {}] = [textOf(view.disk, path), view.shared.get(path)];
    if (local === undefined) return synced[path]?.since ?? { commit: seen.tip };
    // Unless it also brings in what others did, which an editor here hasn't seen.
    const isAllOwn = state === "up-to-date" || state === "local-only";
    if (isTyped && !isGits && published.has(path) && isAllOwn) return { commit: seen.tip };
    if (published.has(path) && (state === "local-only" || state === "mergeable")) {
      return { commit: seen.tip, text: withLineFeeds(local) };
    }
    return isMeant ? { commit: seen.tip } : synced[path]?.since;
  };
  const basedOn = (path: string, base: string): Synced => ({
    base: withLineFeeds(base),
    at: Date.now(),
    head,
    since: sinceOf(path),
    had: hadWith(synced[path], withLineFeeds(base)),
  });
  const updates: FileUpdate[] = [];
  for (const [path, text] of published) {
    const [local, state] = [textOf(view.disk, path), view.shared.get(path)?.state];
    if (state === "diverged") continue;
    // Its hand edits are on the branch now.
    if (local !== undefined && (state === "local-only" || state === "mergeable" || !isGits)) {
      synced[path] = basedOn(path, local);
    }
    if (!isGits) updates.push({ path, text, base: text });
  }
  // Edits that were given up for the branch's version may stay in a file of a code branch, but no longer count.
  for (const [path, { state, conflicts, local }] of view.shared) {
    if (state === "remote-newer" && conflicts.length > 0 && typeof local === "string") {
      synced[path] = basedOn(path, local);
    }
  }
  for (const [path, file] of isGits ? [] : view.shared) {
    const { state, merged = null, remote = null } = file;
    if (published.has(path) || state === "diverged" || state === "local-only" || !isOwnFile(view, path)) continue;
    const isWanted = state === "up-to-date" || (wanted?.(path) ?? isOwnBranch);
    if (isWanted) updates.push({ path, text: merged as string | null, base: remote as string | null });
  }

  const rewrites = updates.flatMap((update) => {
    const local = textOf(view.disk, update.path);
    const text = update.text === null ? null : withLineEndsOf(local, update.text);
    if (text !== (local ?? null)) return [{ ...update, text, local: local && withLineFeeds(local) }];
    const isMeant = view.shared.get(update.path)?.isMeant;
    if (update.base !== null && (isMeant || synced[update.path]?.base !== withLineFeeds(update.base))) {
      synced[update.path] = basedOn(update.path, update.base);
    }
    return [];
  });
  // Both bases are on record while a file is rewritten, so that a crash leaves the right one to be found.
  for (const { path, base, local } of rewrites) {
    const interrupted = local === undefined ? undefined : { local, synced: syncedAs(synced[path], local) };
    if (base !== null) synced[path] = { ...basedOn(path, base), interrupted };
  }
  if (rewrites.length > 0) writeSynced(branch, synced);
  const saved = rewrites.filter(({ path, text, base }) => {
    const isSaved = saveFiles(branch.location, new Map([[path, text]]), view.disk);
    // A file that a person saved just now was edited from its old text.
    const record = isSaved ? (base === null ? undefined : basedOn(path, base)) : synced[path]?.interrupted?.synced;
    if (record) synced[path] = record;
    else delete synced[path];
    return isSaved;
  });
  writeSynced(branch, synced);
  return saved.map(({ path }) => path);
}
