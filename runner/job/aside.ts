import { lstatSync } from "node:fs";
import { join } from "node:path";
import { commitTree, nulSeparated, outputLines, shortCommit } from "../../src/git/git.ts";
import { readChanges, type TreeEntry } from "../../src/git/read_changes.ts";
import { fetchRefs } from "../../src/git/remote.ts";
import { OpsError } from "../../src/text/errors.ts";
import { isFileIn } from "../../src/workspace/capture.ts";
import { ownFile, readerOf } from "../../src/workspace/own_repository.ts";
import type { Workspace } from "../../src/workspace/workspace.ts";
import type { JournaledJob } from "./job.ts";
import { keptRefOf, siftRulesOf, storeKept } from "./keep.ts";
import { sift } from "./sift.ts";

/**
 * Keeps, on a ref beside the kept work, what an agent wrote that is no part of its change: source files that an ignore
 * rule hides, and when the work didn't land, its edits in submodules and its stashes. Gives the ref, if there was any.
 */
export async function keepAside(
  job: JournaledJob,
  workspace: Workspace,
  { parent, tree, files, stashes = [] }: {
    parent: string;
    tree: string;
    files: readonly string[];
    stashes?: readonly string[];
  },
): Promise<string | undefined> {
  const { project, objects } = job.host;
  const ref = `${keptRefOf(job)}-aside`;
  const present = files.filter((path) =>
    isFileIn(workspace, path) && lstatSync(join(workspace.tree, path)).isFile() && !path.includes("\n")
  );
  const trees = [...stashes];
  if (present.length > 0) {
    const input = `${present.join("\n")}\n`;
    const ids = outputLines(await workspace.git.run(["hash-object", "-w", "--no-filters", "--stdin-paths"], { input }));
    trees.push(
      await workspace.editTree(
        tree,
        new Map(present.map((path, index) => [path, { mode: "100644", id: ids[index] ?? "" }])),
      ),
    );
  }
  if (trees.length === 0) return undefined;

  let tip = await objects.resolve(ref);
  for (const whole of trees) {
    const changes = await readChanges(project.git, parent, whole);
    const sifted = await sift(workspace, { parent, tree: whole, changes, hidden: [] }, siftRulesOf(job));
    const message = `Set aside: ${job.claim.current.hito}/${job.claim.current.id}\n`;
    tip = await commitTree(project.git, sifted.tree, { parents: tip ? [parent, tip] : [parent], message });
  }
  await storeKept(job, ref, tip as string);
  return ref;
}

/** The stashes in a worktree's own repository as trees of the project's, oldest first, with their untracked files. */
export async function stashedTrees(workspace: Workspace): Promise<string[]> {
  const { ownRepository, host: { project: { git }, objects } } = workspace;
  const log = ownFile(ownRepository, "logs/refs/stash") ?? "";
  const trees: string[] = [];
  for (const stash of log.match(/(?<=^\w+ )[0-9a-f]{40,64}/gm) ?? []) {
    const cause = await fetchRefs(git, [stash], { remote: readerOf(workspace, stash) });
    if (cause) throw new OpsError(`cannot read the agent's stash ${shortCommit(stash)}`, { cause });
    const listed = await objects.resolve(`${stash}^3`) ? await git.run(["ls-tree", "-r", "-z", `${stash}^3`]) : "";
    const untracked = nulSeparated(listed).map((row): [string, TreeEntry] => {
      const [, mode = "", id = "", path = ""] = /^(\d+) \w+ (\w+)\t([^]*)/.exec(row) ?? [];
      return [path, { mode, id }];
    });
    trees.push(await workspace.editTree(`${stash}^{tree}`, new Map(untracked)));
  }
  return trees;
}
