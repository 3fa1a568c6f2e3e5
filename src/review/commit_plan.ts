import { join } from "node:path";
import { readGates } from "../gates/read_gates.ts";
import { changedPaths, commitTree, nulSeparated, openGit, resolveCommits } from "../git/git.ts";
import { checkoutOf, moveBranch } from "../git/move_branch.ts";
import { projectPrefix } from "../git/repository.ts";
import { type Files, planFile, PLANS } from "../plan/files.ts";
import type { Milestone } from "../plan/milestone.ts";
import type { Project } from "../project/project.ts";
import { removeIfExists } from "../system/files.ts";
import { randomToken } from "../system/token.ts";
import { OpsError } from "../text/errors.ts";
import { oneLine, shellWord } from "../text/plain.ts";

/**
 * Commits a milestone's file, plans and gates on `base`, if git tracks the milestone, and gives the paths that changed.
 * The commit is made in an index of its own, so nothing that the person has staged goes into it.
 */
export async function commitPlan(project: Project, milestone: Milestone, base: string): Promise<string[]> {
  const { repository, git } = project;
  const [tip] = await resolveCommits(git, [`refs/heads/${base}`]);
  if (!repository || !tip || project.store.isShared || project.centralStore) return [];
  const { files } = await project.store.read();
  const wanted = filesOf(files, milestone).map((path) => projectPrefix(project) + path);
  const index = join(project.stateFolder, `index-${randomToken()}`);
  const own = openGit(repository.top, { env: { GIT_INDEX_FILE: index }, config: ["core.splitIndex=false"] });
  const list = async (from: typeof git, ...flags: string[]): Promise<Set<string>> =>
    new Set(nulSeparated(await from.run(["ls-files", "-z", ...flags, "--", ...foldersOf(wanted)])));
  try {
    await own.run(["read-tree", tip]);
    const [inBase, inIndex, unignored] = await Promise.all([
      list(own),
      list(git),
      list(own, "-o", "--exclude-standard"),
    ]);
    if (!inBase.has(wanted[0] ?? "") && !inIndex.has(wanted[0] ?? "")) return [];
    const paths = wanted.filter((path) => inBase.has(path) || unignored.has(path));
    const input = paths.join("\0");
    await own.run(["update-index", "--add", "-z", "--stdin"], { input });
    const tree = await own.run(["write-tree"]);
    const changed = await changedPaths(git, tip, tree);
    if (changed.length === 0) return [];

    const commit = await commitTree(git, tree, { parents: [tip], message: `Accept ${oneLine(milestone.slug)}\n` });
    if (await checkoutOf(repository, base) === repository.top) {
      // The files are as they should be already, which a fast-forward would take for changes in its way.
      await git.run(["update-index", "--add", "-z", "--stdin"], { input });
      await git.run(["update-ref", "-m", "ops", `refs/heads/${base}`, commit, tip]);
    } else await moveOtherBranch(project, base, { from: tip, to: commit, changed });
    return changed;
  } finally {
    removeIfExists(index);
  }
}

async function moveOtherBranch(
  project: Project,
  base: string,
  move: { from: string; to: string; changed: readonly string[] },
): Promise<void> {
  // The checkout's copy grew from its own branch, so it would undo what only the base has.
  const differing = new Set(await changedPaths(project.git, "HEAD", move.from));
  const overtaken = move.changed.find((path) => differing.has(path));
  if (overtaken) throw new OpsError(`${base} and this checkout's branch hold different versions of ${overtaken}`);
  if (!await moveBranch(project, base, move)) throw new OpsError(`${base} moved meanwhile`);
  const target = shellWord(base);
  project.warn(
    `the plan is committed on ${base}, so this checkout's branch still shows it as changed; to go there: git switch --merge ${target}`,
  );
}

/** The milestone's file first. */
function filesOf(files: Files, { file, slug, subtasks }: Milestone): string[] {
  const { checkpoints, humanActions } = readGates(files);
  const plans = new Set(files.list(PLANS)?.map((name) => `${PLANS}/${name}`));
  const gates = [
    ...checkpoints.filter(({ name }) => name === slug),
    ...humanActions.filter(({ task }) => task?.startsWith(`${slug}/`)),
  ];
  return [
    file,
    ...subtasks.map(planFile).filter((path) => plans.has(path)),
    ...gates.map(({ file }) => file).filter((path) => !path.startsWith("/")),
  ];
}

function foldersOf(paths: readonly string[]): string[] {
  return [...new Set(paths.map((path) => `:(literal)${path.slice(0, path.lastIndexOf("/"))}`))];
}
