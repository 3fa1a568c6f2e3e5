import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { readGates } from "../gates/read_gates.ts";
import { changedPaths, type Git, nulSeparated, openGit, resolveCommits } from "../git/git.ts";
import { checkoutOf, moveBranch } from "../git/move_branch.ts";
import { projectPrefix } from "../git/repository.ts";
import { committerFor } from "../history/commit_rules.ts";
import { type Files, planFile, PLANS } from "../plan/files.ts";
import type { Milestone } from "../plan/milestone.ts";
import type { Project } from "../project/project.ts";
import { removeIfExists } from "../system/files.ts";
import { randomToken } from "../system/token.ts";
import { OpsError } from "../text/errors.ts";
import { shellWord } from "../text/plain.ts";
import type { Work } from "./locate_work.ts";

/**
 * Commits the file, plans and gates of each milestone that git tracks on `base`, and gives the paths that changed.
 * The commit is made in an index of its own, so nothing that the person has staged goes into it.
 */
export async function commitPlan(
  project: Project,
  { milestones, line }: Pick<Work, "milestones" | "line">,
  base: string,
): Promise<string[]> {
  const { repository, git } = project;
  const [tip] = await resolveCommits(git, [`refs/heads/${base}`]);
  if (!repository || !tip || project.store.isShared || project.centralStore) return [];
  const { files } = await project.store.read();
  const groups = milestones.map((milestone) => filesOf(files, milestone).map((path) => projectPrefix(project) + path));
  const list = async (from: typeof git, ...flags: string[]): Promise<Set<string>> =>
    new Set(nulSeparated(await from.run(["ls-files", "-z", ...flags, "--", ...foldersOf(groups.flat())])));
  return withOwnIndex(project, tip, async (own) => {
    const [inBase, inIndex, unignored] = await Promise.all([
      list(own),
      list(git),
      list(own, "-o", "--exclude-standard"),
    ]);
    const wanted = groups.filter(([file = ""]) => inBase.has(file) || inIndex.has(file)).flat();
    const paths = wanted.filter((path) => inBase.has(path) || unignored.has(path));
    const input = paths.join("\0");
    await own.run(["update-index", "--add", "-z", "--stdin"], { input });
    const tree = await own.run(["write-tree"]);
    const changed = await changedPaths(git, tip, tree);
    if (changed.length === 0) return [];

    const wording = { title: `Accept ${milestones.map(({ slug }) => slug).join(", ")}`, type: "chore" };
    const commit = await committerFor(project, line, { mayPrompt: true })(tree, { parents: [tip], wording });
    if (await checkoutOf(repository, base) === repository.top) {
      // The files are as they should be already, which a fast-forward would take for changes in its way.
      await git.run(["update-index", "--add", "-z", "--stdin"], { input });
      await git.run(["update-ref", "-m", "ops", `refs/heads/${base}`, commit, tip]);
    } else await moveOtherBranch(project, base, { from: tip, to: commit, changed });
    return changed;
  });
}

/** Lends git with a passing index that holds `tree`. */
export async function withOwnIndex<T>(
  { git, stateFolder }: Project,
  tree: string,
  work: (git: Git) => Promise<T>,
): Promise<T> {
  const index = join(stateFolder, `index-${randomToken()}`);
  const own = openGit(git.cwd, { env: { GIT_INDEX_FILE: index }, config: ["core.splitIndex=false"] });
  try {
    mkdirSync(stateFolder, { recursive: true });
    await own.run(["read-tree", tree]);
    return await work(own);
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
export function filesOf(files: Files, { file, slug, subtasks }: Milestone): string[] {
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
