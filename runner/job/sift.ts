import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { parseGate } from "../../src/gates/gate.ts";
import { ownKind } from "../../src/gates/own_paths.ts";
import { countsAsCheckpoint } from "../../src/gates/read_gates.ts";
import { type FileChange, reverting } from "../../src/git/read_changes.ts";
import { inProject, projectPrefix } from "../../src/git/repository.ts";
import { CHECKPOINTS, PLANNING } from "../../src/plan/files.ts";
import type { LineSettings } from "../../src/settings/line_settings.ts";
import { diskFiles } from "../../src/store/disk_files.ts";
import { isWithin } from "../../src/system/files.ts";
import { capture, type Captured } from "../../src/workspace/capture.ts";
import { matchPaths } from "../../src/workspace/match_paths.ts";
import { inTree } from "../../src/workspace/prepare.ts";
import { isSecretPath } from "../../src/workspace/secrets.ts";
import type { Workspace } from "../../src/workspace/workspace.ts";
import { showsConflict, sortFiltered } from "./filtered.ts";
import { scanChanges, type Scanned } from "./scan.ts";

/** What decides which parts of a subtask's change may be stored. */
export interface SiftRules {
  settings: Pick<LineSettings, "copy" | "cache">;
  /** The patterns of its `(allow: ...)`. */
  allow: readonly string[];
}

/** An agent's work as a tree, with all that may never be stored taken out. */
export interface Sifted extends Captured, Pick<Scanned, "unmerged" | "sizes"> {
  /** The commit that it is a change to. */
  parent: string;
  allowed: Set<string>;
  /** What was left out because it holds a secret. A `(allow: ...)` opens only those that merely look as if they did. */
  secrets: { path: string; isCertain: boolean }[];
  /** Those of them that a filter used to hide. */
  exposed: string[];
  /** The files that shouldn't stay in the worktree either. */
  unwanted: string[];
}

/** Captures a worktree and sifts it. A source file with a secret stays there, for the agent to take that out. */
export async function siftWork(workspace: Workspace, given: string, rules: SiftRules): Promise<Sifted> {
  const parent = await workspace.forkFrom(given);
  const sifted = await sift(workspace, { ...await capture(workspace, parent), parent }, rules);
  if (sifted.unwanted.length > 0) await workspace.restore(sifted.unwanted, parent);
  return sifted;
}

/** Drops changes to plans, gates, copied files and caches, and sets secrets aside. */
export async function sift(
  workspace: Workspace,
  work: Captured & { parent: string },
  { settings, allow }: SiftRules,
): Promise<Sifted> {
  const { parent, changes: all } = work;
  const [copied, cached] = [inTree({ workspace }, settings.copy), inTree({ workspace }, settings.cache)];
  const isGiven = (path: string): boolean =>
    cached.some((folder) => isWithin(path, folder)) ||
    (copied.some((other) => isWithin(path, other)) && existsSync(join(workspace.host.project.repository.top, path)));
  const dropped = new Set<FileChange>();
  for (const change of all) {
    const kind = ownKind(inProject(projectPrefix(workspace.host.project), change.path));
    const isOwn = kind === "maybe-gate" ? await isCheckpoint(workspace, change.path, [parent, work.tree]) : kind;
    if (isOwn || (change.status === "added" && isGiven(change.path))) dropped.add(change);
  }
  const rest = all.filter((change) => !dropped.has(change));
  const [matched, scanned, { filtered, exposed }] = await Promise.all([
    matchPaths(workspace, allow, rest.map(({ path }) => path)),
    scanChanges(workspace.host, parent, rest),
    sortFiltered(workspace, { ...work, changes: rest }),
  ]);
  const allowed = new Set([...matched].flatMap(([path, isAllowed]) => isAllowed ? [path] : []));

  const gone = rest.filter(({ path, status }) => status === "deleted" && isSecretPath(path));
  const isMoved = ({ path, after }: FileChange): boolean =>
    gone.some((old) => old.before.id === after.id || basename(old.path) === basename(path));
  const isSecretFile = (change: FileChange): boolean =>
    change.status === "added" && isSecretPath(change.path) && !allowed.has(change.path) && !isMoved(change);
  const secrets = new Set(rest.filter((change) =>
    isSecretFile(change) || scanned.values.includes(change.path) ||
    ((scanned.shapes.includes(change.path) || exposed.includes(change.path)) && !allowed.has(change.path))
  ));
  return {
    ...{
      ...work,
      allowed,
      exposed,
      unmerged: [...scanned.unmerged, ...filtered.filter((path) => showsConflict(workspace, path))],
      sizes: scanned.sizes,
    },
    tree: await workspace.editTree(work.tree, reverting([...dropped, ...secrets])),
    changes: rest.filter((change) => !secrets.has(change)),
    secrets: [...secrets].map(({ path }) => ({ path, isCertain: scanned.values.includes(path) })),
    unwanted: [...dropped, ...[...secrets].filter(isSecretFile)].map(({ path }) => path),
  };
}

/** Whether a file in `checkpoints/` would count as a gate, before the change or after it. */
async function isCheckpoint({ git, host }: Workspace, path: string, trees: readonly string[]): Promise<boolean> {
  for (const tree of trees) {
    const { code, stdout } = await git.attempt(["cat-file", "blob", `${tree}:${path}`]);
    const folders = { checkpoints: CHECKPOINTS, planning: PLANNING };
    if (code === 0 && countsAsCheckpoint(parseGate(path, stdout), diskFiles(host.project), folders)) return true;
  }
  return false;
}
