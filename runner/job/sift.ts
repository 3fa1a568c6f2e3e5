import { posix } from "node:path";
import { parseGate } from "../../src/gates/gate.ts";
import { ownKind } from "../../src/gates/own_paths.ts";
import { countsAsCheckpoint } from "../../src/gates/read_gates.ts";
import { type FileChange, readChanges } from "../../src/git/read_changes.ts";
import { inProject, projectPrefix } from "../../src/git/repository.ts";
import { CHECKPOINTS, PLANNING } from "../../src/plan/files.ts";
import { diskFiles } from "../../src/store/disk_files.ts";
import { isSecretPath } from "../../src/workspace/secrets.ts";
import type { Workspace } from "../../src/workspace/workspace.ts";

const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----(\\n|\s*\n\+\s*)\S|^\+-----BEGIN [A-Z ]*PRIVATE KEY/m;
/** A shorter value, such as a development password, may well belong in the code. */
const SHORTEST_LEAK = 20;

/** An agent's work as a tree, with all that may never be stored taken out. */
export interface Sifted {
  /** The commit that it is a change to. */
  parent: string;
  tree: string;
  changes: FileChange[];
  /** The paths that were left out because they hold a secret. */
  secrets: string[];
}

/** Captures a worktree, dropping changes to plans, gates and copied files, and setting secrets aside. */
export async function siftWork(workspace: Workspace, given: string, copied: readonly string[]): Promise<Sifted> {
  const { project, secrets: { values } } = workspace.host;
  const parent = await workspace.forkFrom(given);
  let tree = await workspace.capture();
  const all = await readChanges(workspace.git, parent, tree);

  const dropped = new Set<FileChange>();
  for (const change of all) {
    const path = inProject(projectPrefix(project), change.path);
    const isCopied = change.status === "added" &&
      copied.some((copy) => `${path}/`.startsWith(posix.normalize(`${copy}/`)));
    const kind = ownKind(path);
    const isOwn = kind === "maybe-gate"
      ? await isCheckpoint(workspace, change.path, [parent, tree])
      : kind !== undefined;
    if (isOwn || isCopied) dropped.add(change);
  }
  if (dropped.size > 0) tree = await workspace.restore([...dropped].map(({ path }) => path), parent);

  const leaks = values.filter((value) => value.length >= SHORTEST_LEAK);
  const isSecretFile = ({ path, status }: FileChange): boolean => status === "added" && isSecretPath(path);
  const holdsSecret = (lines: string): boolean =>
    PRIVATE_KEY.test(lines) || leaks.some((value) => lines.includes(value));
  const secrets = all.filter((change) =>
    !dropped.has(change) && (isSecretFile(change) || holdsSecret(change.addedLines()))
  );
  // A source file stays in the worktree, for the agent to take the secret out of it.
  for (const indexOnly of [false, true]) {
    const paths = secrets.filter((change) => isSecretFile(change) !== indexOnly).map(({ path }) => path);
    if (paths.length > 0) tree = await workspace.restore(paths, parent, { indexOnly });
  }
  // A submodule's new commit exists only in this worktree.
  const links = all.filter(({ isSubmodule }) => isSubmodule).map(({ path }) => path);
  if (links.length > 0) tree = await workspace.restore(links, parent, { indexOnly: true });
  const changes = all.filter((change) => !dropped.has(change) && !secrets.includes(change) && !change.isSubmodule);
  return { parent, tree, changes, secrets: secrets.map(({ path }) => path) };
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
