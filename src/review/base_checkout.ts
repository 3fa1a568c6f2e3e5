import { changedPaths, openGit, resolveCommits, uncommittedPaths } from "../git/git.ts";
import { checkoutOf } from "../git/move_branch.ts";
import type { Project } from "../project/project.ts";
import { OpsError } from "../text/errors.ts";

const PATHS_SHOWN = 20;
const OPERATIONS = { MERGE_HEAD: "merge", CHERRY_PICK_HEAD: "cherry-pick", REVERT_HEAD: "revert" };

export interface BranchMove {
  from: string | undefined;
  to: string;
}

/** Throws when the checkout of `base` can't follow a move. It spares a person the wait for the checks. */
export async function refuseLocalChanges(project: Project, base: string, move: BranchMove | undefined): Promise<void> {
  const checkout = project.repository && await checkoutOf(project.repository, base);
  if (!checkout) return;
  const git = openGit(checkout);
  const heads = await resolveCommits(git, Object.keys(OPERATIONS));
  const operation = Object.values(OPERATIONS).find((_, index) => heads[index]);
  if (operation) {
    throw new OpsError(`${base} is in the middle of a ${operation} in ${checkout}; nothing was changed`, {
      "to go on": `finish or abort that ${operation}, then run this again`,
    });
  }
  if (!move?.from) return;
  const [uncommitted, changed] = await Promise.all([
    uncommittedPaths(git, ["--ignore-submodules=all"]),
    changedPaths(git, move.from, move.to),
  ]);
  const coming = new Set(changed);
  const inTheWay = uncommitted.filter((path) => coming.has(path));
  if (inTheWay.length === 0) return;
  throw new OpsError(`local changes in ${checkout} are in the way; nothing was changed`, {
    in: [...new Set(inTheWay)].slice(0, PATHS_SHOWN).join("\n"),
    "to go on": "commit those files or move them away, then run this again",
  });
}

/** Takes back a move of `base`, with the index and files of its checkout. Other local changes stay. */
export async function undoMove(project: Project, base: string, { from, to }: BranchMove): Promise<void> {
  const ref = `refs/heads/${base}`;
  const checkout = project.repository && await checkoutOf(project.repository, base);
  await project.git.run(["update-ref", "-m", "ops", ...from ? [ref, from, to] : ["-d", ref, to]]);
  if (checkout && from) await openGit(checkout).run(["read-tree", "-m", "-u", to, from]);
}
