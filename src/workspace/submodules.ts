import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { type GitResult, nulSeparated, openGit } from "../git/git.ts";
import { SUBMODULE } from "../git/read_changes.ts";
import { ifPossible, isWithin, realPath, removeTree } from "../system/files.ts";
import { type Failure, failure } from "../text/failure.ts";
import { oneLine } from "../text/plain.ts";
import type { Workspace } from "./workspace.ts";

/** Git ties a submodule to its repository by relative paths, and the sandbox shows the worktree at another. */
const UNTIE =
  'folder=$(git rev-parse --absolute-git-dir) && echo "gitdir: $folder" > .git; git config --unset core.worktree; :';

/** The paths that are submodules in a worktree's index. */
export async function linksIn({ git, index }: Workspace): Promise<string[]> {
  // An index holds a mode as four bytes, so one that lacks a submodule's needn't be listed.
  if (!readFileSync(index).includes("0000e000", 0, "hex")) return [];
  const rows = nulSeparated(await git.run(["ls-files", "-z", "--stage"]));
  return rows.filter((row) => row.startsWith(SUBMODULE)).map((row) => row.slice(row.indexOf("\t") + 1));
}

/** The submodules that a worktree's `.gitmodules` names. */
export async function namedSubmodules({ tree, host }: Workspace): Promise<{ name: string; path: string }[]> {
  const file = join(tree, ".gitmodules");
  if (!existsSync(file)) return [];
  const listed = await host.project.git.attempt([
    "config",
    "-z",
    "--file",
    file,
    "--get-regexp",
    "^submodule\\..*\\.path$",
  ]);
  return nulSeparated(listed.stdout).map((entry) => /^submodule\.(.*)\.path\n(.*?)\/*$/.exec(entry) ?? [])
    .map(([, name = "", path = ""]) => ({ name, path }));
}

/**
 * Checks a worktree's submodules out, from the person's own copies where they have them. One that their checkout does
 * without, and that can't be cloned, is done without here too.
 */
export async function updateSubmodules(
  workspace: Workspace,
  signal?: AbortSignal,
): Promise<{ paths: string[]; failure?: Failure }> {
  const { tree, host: { project, missingSubmodules } } = workspace;
  const named = (await namedSubmodules(workspace)).filter(({ path }) => !missingSubmodules.has(path));
  if (named.length === 0) return { paths: [] };
  const { commonFolder, top } = project.repository;
  const origin = (await project.git.attempt(["config", "--get", `remote.${project.git.remote}.url`])).stdout.trim() ||
    top;
  const links = await linksIn(workspace);
  const paths: string[] = [];
  for (const { name, path } of named.filter(({ path }) => links.includes(path))) {
    const own = [join(commonFolder, "modules", name), join(top, path, ".git")].find(existsSync);
    const update = (...config: string[]): Promise<GitResult> =>
      openGit(tree, {
        config: [`remote.origin.url=${origin}`, ...own ? ["protocol.file.allow=always"] : [], ...config],
      })
        .attempt([
          "--literal-pathspecs",
          "submodule",
          "update",
          "--init",
          "--recursive",
          "--force",
          ...own ? ["--checkout"] : [],
          "--",
          path,
        ], { signal }).finally(() => signal?.throwIfAborted());
    let updated = await update(...own ? [`submodule.${name}.url=${own}`, `submodule.${name}.active=true`] : []);
    if (updated.code !== 0) {
      // The person's copy may lack a newer commit, and a build may have damaged this one.
      for (const folder of [join(tree, path), join(workspace.ownRepository, "modules", name)]) removeTree(folder);
      mkdirSync(join(tree, path), { recursive: true });
      if (own) updated = await update();
    }
    if (updated.code !== 0 && own) {
      return { paths, failure: failure(`couldn't check the submodule ${path} out`, updated.stderr) };
    }
    if (updated.code !== 0) {
      missingSubmodules.add(path);
      project.warn(`builds do without the submodule ${path}, as your checkout does: ${oneLine(updated.stderr, 200)}`);
    }
    if (!existsSync(join(tree, path, ".git"))) continue;
    const inside = openGit(join(tree, path));
    await inside.run(["clean", "-ffdqx"]);
    await inside.attempt(["submodule", "foreach", "--quiet", "--recursive", `git clean -ffdqx; ${UNTIE}`]);
    await inside.run(["-c", `alias.untie=!${UNTIE}`, "untie"]);
    paths.push(path);
  }
  return { paths };
}

/** The files in a worktree's submodules that differ from what `commit` records, from the worktree's top. */
export async function submoduleEdits(
  workspace: Workspace,
  commit: string,
): Promise<{ submodule: string; files: string[] }[]> {
  const edits = [];
  for (const { path } of await namedSubmodules(workspace)) {
    const recorded = (await workspace.git.attempt(["rev-parse", "--verify", "-q", `${commit}:${path}`])).stdout.trim();
    // A repository that the build made has the build's settings, and they may name commands to run.
    const link = ifPossible(() => readFileSync(join(workspace.tree, path, ".git"), "utf8")) ?? "";
    const repository = realPath(resolve(workspace.tree, path, link.replace(/^gitdir: /, "").trim())) ?? "";
    if (!recorded || !isWithin(repository, join(realPath(workspace.ownRepository) ?? "", "modules"))) continue;
    const inside = openGit(join(workspace.tree, path));
    const lists = await Promise.all([
      inside.attempt(["diff", "-z", "--name-only", "--no-renames", "--no-ext-diff", recorded, "--"]),
      inside.attempt(["ls-files", "-z", "--others", "--exclude-standard"]),
    ]);
    const files = lists.flatMap(({ stdout }) => nulSeparated(stdout)).map((file) => `${path}/${file}`);
    if (files.length > 0) edits.push({ submodule: path, files });
  }
  return edits;
}
