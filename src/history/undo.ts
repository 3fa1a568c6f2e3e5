import { type Git, mergeTrees } from "../git/git.ts";
import { trialCommitter } from "./commit_rules.ts";

/** The tree that `tree` is without the change of `commit`, wherever that commit is. */
export async function undoneIn(git: Git, tree: string, commit: string): ReturnType<typeof mergeTrees> {
  const onIt = (tree: string): Promise<string> => trialCommitter(git)(tree, { parents: [commit], wording: "" });
  return mergeTrees(git, await onIt(tree), await onIt(`${commit}^^{tree}`));
}

/** Whether `tip` has the change of `commit`, by its files alone. It is `undefined` when those have changed too much to tell. */
export async function holdsChange(git: Git, tip: string, commit: string): Promise<boolean | undefined> {
  const { tree, conflicts } = await undoneIn(git, `${tip}^{tree}`, commit);
  return conflicts.length > 0 ? undefined : tree !== await git.run(["rev-parse", `${tip}^{tree}`]);
}
