import { commitTree, type Git, isAncestor, mergeTrees, shortCommit } from "../git/git.ts";
import { lineBranch } from "../history/line_refs.ts";
import { OpsError } from "../text/errors.ts";
import { oneLine, shellWord } from "../text/plain.ts";
import type { MilestoneWork } from "./locate_work.ts";

const CONFLICTS_SHOWN = 20;

export type Combined =
  | { kind: "merged"; commit: string }
  | { kind: "in-base" }
  /** `replaying` is the follow-up that can't be taken without the later work under it. */
  | { kind: "conflict"; files: string[]; replaying?: string };

/** Makes the commit that holds the base and one milestone's work. It moves no ref and needs no worktree. */
export async function combineWithBase(git: Git, { milestone, tips, prefix }: MilestoneWork): Promise<Combined> {
  const { target } = tips;
  const { end, stretches, replayed } = prefix;
  if (!end && replayed.length === 0) return { kind: "in-base" };
  // With `from` for a parent, git merges only what came after it, whatever a squash did to the history before.
  const apply = async (tree: string, { from, to }: { from: string; to: string }) =>
    mergeTrees(git, await commitTree(git, tree, { parents: [target, from], message: tips.base.name }), to);

  let head = target;
  if (end && await isAncestor(git, target, end)) head = end;
  else if (end) {
    let tree = `${target}^{tree}`;
    for (const stretch of stretches) {
      const merged = await apply(tree, stretch);
      if (merged.conflicts.length > 0) return { kind: "conflict", files: merged.conflicts };
      tree = merged.tree;
    }
    const message = `Merge ${oneLine(milestone.slug)} from ${lineBranch(milestone.line)}\n`;
    head = await commitTree(git, tree, { parents: [target, end], message });
  }
  for (const { id, message, parents: [from = id] } of replayed) {
    const { tree, conflicts } = await apply(`${head}^{tree}`, { from, to: id });
    if (conflicts.length > 0) return { kind: "conflict", files: conflicts, replaying: id };
    head = await commitTree(git, tree, { parents: [head], message });
  }
  const [before, after] = (await git.run(["rev-parse", `${target}^{tree}`, `${head}^{tree}`])).split("\n");
  return before === after ? { kind: "in-base" } : { kind: "merged", commit: head };
}

export function conflictError(
  { milestone, tips, prefix }: MilestoneWork,
  conflict: Combined & { kind: "conflict" },
): OpsError {
  const [base, branch] = [shellWord(tips.base.name), lineBranch(milestone.line)];
  const { files, replaying } = conflict;
  const merged = tips.target === tips.local ? base : shortCommit(tips.target);
  const what = replaying
    ? `its commit ${shortCommit(replaying)} conflicts with ${base} once a later milestone's work is left out`
    : `it conflicts with ${base}`;
  const afterwards = replaying
    ? "that takes the later work too, so review it first"
    : "fix the conflicts, run the checks, and commit";
  // A merge on the line counts only while no later milestone's commit is under it.
  const merge = !replaying && prefix.end === tips.line
    ? `git switch ${branch} && git merge ${merged}\nfix the conflicts, commit, and switch back`
    : `git switch ${base} && git merge ${shortCommit(replaying ?? prefix.end ?? "")}\n${afterwards}`;
  return new OpsError(`cannot merge ${milestone.slug}: ${what}; nothing was changed`, {
    in: files.slice(0, CONFLICTS_SHOWN).join("\n"),
    "to settle it": merge,
    then: `ops accept ${shellWord(milestone.slug)}`,
  });
}
