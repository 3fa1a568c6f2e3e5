import { cpSync, existsSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { dirname, isAbsolute, join, normalize, relative } from "node:path";
import * as z from "zod/mini";
import { projectPrefix } from "../git/repository.ts";
import { parseRecord } from "../journal/records.ts";
import { digest } from "../system/digest.ts";
import { homeFolder } from "../system/environment.ts";
import { readIfExists, removeIfExists } from "../system/files.ts";
import { OpsError } from "../text/errors.ts";
import type { Failure } from "../text/failure.ts";
import { runCommands, type WorkspaceContext } from "./execute.ts";
import { ignoreRule, type Workspace } from "./workspace.ts";

/** The manifests and lock files whose change makes `setup` run again. */
export const MANIFESTS = [
  ...["package.json", "*.lock", "*.lockb", "*-lock.json", "*-lock.yaml", "npm-shrinkwrap.json", "pnpm-workspace.yaml"],
  ...["deno.json", "deno.jsonc", "pyproject.toml", "setup.py", "setup.cfg", "requirements*.txt", "requirements/*.txt"],
  ...["Pipfile", "Cargo.toml", "go.mod", "go.sum", "Gemfile", "composer.json", "pom.xml", "*.gradle", "*.gradle.kts"],
  ...["*.csproj", "mix.exs", "pubspec.yaml"],
].map((name) => `**/${name}`);

/** More new files than this in one folder, such as `node_modules`, make the folder itself `setup`'s. */
const FEW_FILES = 100;

/** What the last successful `setup` ran on, and the paths that it made. */
const stampSchema = z.object({ manifests: z.string(), made: z.array(z.string()) });

/** Fills a worktree with `tree`, then `copy` and `setup`. Gives the failure of `setup`, if it fails. */
export async function prepare(
  context: WorkspaceContext,
  { tree, head }: { tree: string; head: string },
): Promise<Failure | undefined> {
  const { workspace, settings } = context;
  const recipeFile = join(workspace.folder, "recipe");
  const recipe = JSON.stringify([settings.setup, settings.copy]);
  // What another line's `copy` or `setup` left here isn't this line's to see.
  if ((readIfExists(recipeFile) ?? recipe) !== recipe) workspace.discard();
  const done = parseRecord(readIfExists(setupStamp(workspace)), stampSchema);
  await workspace.checkOut(tree, head, done?.made);
  if (!existsSync(recipeFile)) writeFileSync(recipeFile, recipe);

  const globs = MANIFESTS.map((glob) => `:(glob)${glob}`);
  const manifests = settings.setup.length > 0
    ? digest(await workspace.git.run(["ls-files", "--stage", "--", ...globs]))
    : undefined;
  const isSetUp = !manifests ||
    (done?.manifests === manifests && done.made.every((path) => existsSync(join(workspace.tree, path))));
  if (!isSetUp) {
    forgetSetup(workspace);
    // Installing over the old packages would keep one that the manifest no longer names.
    await workspace.removeUntracked([]);
  }
  await copyFiles(context);
  if (isSetUp) return undefined;

  const { failure } = await runCommands(context, settings.setup);
  const listed = await setAside(workspace);
  await workspace.checkOut(tree, head, listed);
  const made = listed.filter((path) => existsSync(join(workspace.tree, path)));
  if (!failure) writeFileSync(setupStamp(workspace), JSON.stringify({ manifests, made }));
  return failure;
}

/** Keeps what `setup` made out of every change, whether or not the project ignores it. Gives those paths. */
async function setAside(workspace: Workspace): Promise<string[]> {
  const [all, unignored, files] = await Promise.all([
    workspace.untrackedPaths(["--directory"]),
    workspace.untrackedPaths(["--exclude-standard", "--directory"]),
    workspace.untrackedPaths(["--exclude-standard"]),
  ]);
  const excluded = unignored.flatMap((path) => {
    const inside = files.filter((file) => path.endsWith("/") ? file.startsWith(path) : file === path);
    return inside.length > FEW_FILES ? [path] : inside;
  });
  await exclude(workspace, excluded);
  return [...new Set([...all, ...excluded])];
}

/** Makes `setup` run again, as after an agent that may have installed something. */
export function forgetSetup(workspace: Workspace): void {
  removeIfExists(setupStamp(workspace));
}

function setupStamp(workspace: Workspace): string {
  return join(workspace.folder, "setup-done");
}

async function copyFiles({ workspace, settings }: WorkspaceContext): Promise<void> {
  const { project } = workspace.host;
  for (const path of settings.copy.map((path) => normalize(path).replace(/\/$/, ""))) {
    const [source, target] = [join(project.root, path), join(workspace.cwd, path)];
    const refuse = (why: string): OpsError =>
      new OpsError(`cannot copy ${path} into a worktree: ${why}`, { fix: "correct `runner.copy`" });
    if (isAbsolute(path) || /^(\.\.?|\.git)(\/|$)/.test(path)) throw refuse("it must be a path inside the project");
    if (!existsSync(source)) throw refuse(`there is no ${source}`);
    // A link that a change added could otherwise send the copy anywhere.
    let parent = dirname(target);
    while (!existsSync(parent)) parent = dirname(parent);
    if (relative(realpathSync(workspace.tree), realpathSync(parent)).startsWith("..")) {
      throw refuse("its folder is a link");
    }
    const inTree = projectPrefix(project) + path;
    const tracked = await workspace.git.run(["ls-files", "--", `:(literal)${inTree}`]);
    if (!tracked) rmSync(target, { recursive: true, force: true });
    // Tracked files stay as the commit has them, or the checks would run on a tree that doesn't land.
    cpSync(realpathSync(source), target, { recursive: true, force: false, verbatimSymlinks: true });
    if (!readIfExists(workspace.excludes)?.includes(`\n${ignoreRule(inTree)}\n`)) await exclude(workspace, [inTree]);
  }
}

/** Git takes one personal ignore file, so the worktree's starts as a copy of the person's. */
async function exclude(workspace: Workspace, paths: readonly string[]): Promise<void> {
  if (paths.length === 0) return;
  let rules = readIfExists(workspace.excludes);
  if (rules === undefined) {
    const chosen = await workspace.host.project.git.attempt(["config", "--path", "--get", "core.excludesFile"]);
    const usual = join(process.env.XDG_CONFIG_HOME || join(homeFolder(), ".config"), "git", "ignore");
    rules = `${readIfExists(chosen.stdout.trim() || usual) ?? ""}\n`;
  }
  writeFileSync(workspace.excludes, `${rules}${paths.map(ignoreRule).join("\n")}\n`);
  workspace.reopenGit();
}
