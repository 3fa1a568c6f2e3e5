import { existsSync } from "node:fs";
import { join } from "node:path";
import { readIfExists } from "../system/files.ts";
import { OpsError } from "../text/errors.ts";
import { branchAt, type Git, gitFailure, openGit, resolveCommits } from "./git.ts";
import { linkedWorktrees, type Repository } from "./repository.ts";

/** A merge that changes nothing of the person's, or else refuses. */
export const FAST_FORWARD = ["merge", "--ff-only", "--quiet", "--no-autostash", "--no-overwrite-ignore"];

/**
 * Moves a branch forward if it is still at `from`, and says whether it was. Where a person has the branch checked out,
 * their checkout is fast-forwarded, or it would show the new commits as changes of theirs, in reverse.
 */
export async function moveBranch(
  { git, repository }: { git: Git; repository: Repository | undefined },
  branch: string,
  { from, to }: { from: string | undefined; to: string },
): Promise<boolean> {
  const ref = `refs/heads/${branch}`;
  const tipNow = async (): Promise<string | undefined> => (await resolveCommits(git, [ref]))[0];
  const checkout = repository && await checkoutOf(repository, branch);
  if (checkout && await tipNow() !== from) return false;
  const result = checkout
    ? await openGit(checkout).attempt([...FAST_FORWARD, "--no-verify-signatures", "--no-squash", to])
    : await git.attempt(["update-ref", "-m", "ops", ref, to, from ?? ""], { updates: [ref] });
  if (result.code === 0) return true;
  // Git may have been killed after it moved the branch, so only the branch can say who won.
  const now = await tipNow();
  if (now !== from) return now === to;
  if (!checkout) throw gitFailure("update-ref", result);
  throw new OpsError(`cannot fast-forward ${branch}, which is checked out in ${checkout}`, {
    "git says": result.stderr,
    "to go on": "commit or move those changes, or switch that checkout to another branch, then run this again",
  });
}

/** The worktree that has `branch` checked out. Throws while one is rebasing it, since an abort would undo any move. */
export async function checkoutOf(repository: Repository, branch: string): Promise<string | undefined> {
  const { commonFolder } = repository;
  const worktrees = linkedWorktrees(repository);
  const isBare = repository.top === repository.worktree && repository.gitFolder !== commonFolder;
  if (!isBare) worktrees.unshift({ gitFolder: commonFolder, worktree: repository.top });
  let found: string | undefined;
  for (const { gitFolder, worktree } of worktrees.filter(({ worktree }) => existsSync(worktree))) {
    const rebased = ["rebase-merge", "rebase-apply"].map((kind) =>
      readIfExists(join(gitFolder, kind, "head-name"))?.trim()
    );
    if (rebased.includes(`refs/heads/${branch}`)) {
      throw new OpsError(`cannot move ${branch}: it is being rebased in ${worktree}`, {
        "to go on": "finish or abort that rebase, then run this again",
      });
    }
    if (await branchAt({ gitFolder, worktree }) === branch) found ??= worktree;
  }
  return found;
}
