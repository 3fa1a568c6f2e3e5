import { changedPaths, isAncestor, mergeTrees } from "../git/git.ts";
import { projectPrefix } from "../git/repository.ts";
import { type Committer, trialCommitter } from "../history/commit_rules.ts";
import { lineBranch } from "../history/line_refs.ts";
import type { Project } from "../project/project.ts";
import { filesOf, withOwnIndex } from "./commit_plan.ts";
import type { Work } from "./locate_work.ts";

export type Combined =
  /** `leftOut` are plan files that a commit on the line changed. The checkout's copies are the plan. */
  | { kind: "merged"; commit: string; leftOut: string[] }
  | { kind: "in-base" }
  /** `replaying` is the follow-up that can't be taken without the later work under it. */
  | { kind: "conflict"; files: string[]; replaying?: string };

/** Makes the commit that holds the base and the work. It moves no ref and needs no worktree. */
export async function combineWithBase(
  project: Project,
  work: Work,
  commit: Committer = trialCommitter(project.git),
): Promise<Combined> {
  const [{ git }, { milestones, situation, line, tips: { target }, prefix: { end, stretches, replayed } }] = [
    project,
    work,
  ];
  if (!end && replayed.length === 0) return { kind: "in-base" };
  const plan = new Set(
    milestones.flatMap((one) => filesOf(situation.files, one)).map((path) => projectPrefix(project) + path),
  );
  const leftOut = new Set<string>();
  async function withoutPlan(tree: string): Promise<string> {
    // Only a person's commit can hold a plan file.
    const paths = work.others.length > 0
      ? (await changedPaths(git, target, tree)).filter((path) => plan.has(path))
      : [];
    for (const path of paths) leftOut.add(path);
    return paths.length > 0 ? withPathsOf(project, { tree, source: target, paths }) : tree;
  }
  // With `from` for a parent, git merges only what came after it, whatever a squash did to the history before.
  async function apply(tree: string, { from, to }: { from: string; to: string }): ReturnType<typeof mergeTrees> {
    const merged = await mergeTrees(git, await trialCommitter(git)(tree, { parents: [target, from], wording: "" }), to);
    return { tree: await withoutPlan(merged.tree), conflicts: merged.conflicts.filter((path) => !plan.has(path)) };
  }

  let head = target;
  if (end && await isAncestor(git, target, end) && await withoutPlan(end) === end) head = end;
  else if (end) {
    let tree = `${target}^{tree}`;
    for (const stretch of stretches) {
      const merged = await apply(tree, stretch);
      if (merged.conflicts.length > 0) return { kind: "conflict", files: merged.conflicts };
      tree = merged.tree;
    }
    const title = `Merge ${milestones.map(({ slug }) => slug).join(", ")} from ${lineBranch(line)}`;
    head = await commit(tree, { parents: [target, end], wording: { title, type: "chore" } });
  }
  for (const { id, message, parents: [from = id] } of replayed) {
    const { tree, conflicts } = await apply(`${head}^{tree}`, { from, to: id });
    if (conflicts.length > 0) return { kind: "conflict", files: conflicts, replaying: id };
    head = await commit(tree, { parents: [head], wording: message });
  }
  const [before, after] = (await git.run(["rev-parse", `${target}^{tree}`, `${head}^{tree}`])).split("\n");
  return before === after && leftOut.size === 0
    ? { kind: "in-base" }
    : { kind: "merged", commit: head, leftOut: [...leftOut] };
}

function withPathsOf(
  project: Project,
  { tree, source, paths }: { tree: string; source: string; paths: string[] },
): Promise<string> {
  return withOwnIndex(project, tree, async (git) => {
    await git.run(["--literal-pathspecs", "restore", "--staged", `--source=${source}`, "--", ...paths]);
    return git.run(["write-tree"]);
  });
}
