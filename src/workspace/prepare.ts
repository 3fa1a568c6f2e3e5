import { cpSync, existsSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, isAbsolute, join, normalize, relative } from "node:path";
import * as z from "zod/mini";
import { nulSeparated } from "../git/git.ts";
import { projectPrefix } from "../git/repository.ts";
import { parseRecord } from "../journal/records.ts";
import { homeFolder } from "../system/environment.ts";
import { isWithin, readIfExists, removeTree, writeByRename } from "../system/files.ts";
import { OpsError } from "../text/errors.ts";
import type { Failure } from "../text/failure.ts";
import { runCommands, type WorkspaceContext } from "./execute.ts";
import { copyIndex, ignoreRule, type Workspace } from "./workspace.ts";

/** More new files than this in one folder, such as `node_modules`, make the folder itself `setup`'s. */
const FEW_FILES = 100;

/**
 * Makes a worktree what a fresh clone of `tree` is after `copy` and `setup`. Only `cache` is left of what it held.
 * Gives the failure of `setup`, if it fails.
 */
export async function prepare(
  context: WorkspaceContext,
  { tree, head }: { tree: string; head: string },
): Promise<Failure | undefined> {
  const { workspace, settings } = context;
  const recipeFile = join(workspace.folder, "recipe");
  const recipe = JSON.stringify({ setup: settings.setup, copy: settings.copy, tree: workspace.tree });
  // A cache that another line's `copy` or `setup` filled isn't this line's to see.
  if (existsSync(workspace.folder) && readIfExists(recipeFile) !== recipe) workspace.discard();
  const unavailable = await workspace.checkOut(tree, head, inTree(context, settings.cache));
  if (!existsSync(recipeFile)) writeFileSync(recipeFile, recipe);
  await copyFiles(context);
  return unavailable ?? (await runCommands(context, settings.setup)).failure;
}

/** As `prepare`, for an agent: nothing that `copy`, `cache` or `setup` put there or changed counts as its work. */
export async function prepareForAgent(
  context: WorkspaceContext,
  start: { tree: string; head: string },
): Promise<Failure | undefined> {
  const { workspace, settings } = context;
  const failure = await prepare(context, start);
  const given = inTree(context, [...settings.copy, ...settings.cache]);
  const { made, unignored } = settings.setup.length > 0 ? await madeBySetup(workspace) : { made: [], unignored: [] };
  if (settings.setup.length > 0) {
    await workspace.git.run(["read-tree", "--reset", "-u", start.tree]);
    for (const copy of [workspace.filledIndex, join(workspace.ownRepository, "index")]) {
      copyIndex(workspace.index, copy);
    }
  }
  await exclude(workspace, [...given, ...unignored]);
  writeByRename(madeFile(workspace), JSON.stringify([...given, ...made]));
  return failure;
}

/** The files and folders that were there, untracked, before the agent began. */
export function madeBeforeAgent(workspace: Workspace): string[] {
  return parseRecord(readIfExists(madeFile(workspace)), z.array(z.string())) ?? [];
}

/** Paths from the project's root, as paths from the worktree's top. */
export function inTree({ workspace }: Pick<WorkspaceContext, "workspace">, paths: readonly string[]): string[] {
  return paths.map((path) => projectPrefix(workspace.host.project) + tidyPath(path));
}

async function madeBySetup({ git }: Workspace): Promise<{ made: string[]; unignored: string[] }> {
  const list = async (...flags: string[]) => nulSeparated(await git.run(["ls-files", "-z", "--others", ...flags]));
  const [made, visible, files] = await Promise.all([
    list("--directory", "--no-empty-directory"),
    list("--exclude-standard", "--directory"),
    list("--exclude-standard"),
  ]);
  const unignored = visible.flatMap((path) => {
    const inside = files.filter((file) => isWithin(file, path));
    return inside.length > FEW_FILES ? [path] : inside;
  });
  return { made, unignored };
}

function madeFile({ folder }: Workspace): string {
  return join(folder, "made");
}

function tidyPath(path: string): string {
  return normalize(path).replace(/\/$/, "");
}

async function copyFiles({ workspace, settings }: WorkspaceContext): Promise<void> {
  const { project } = workspace.host;
  for (const path of settings.copy.map(tidyPath)) {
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
    if (!tracked) removeTree(target);
    // Tracked files stay as the commit has them, or the checks would run on a tree that doesn't land.
    cpSync(realpathSync(source), target, { recursive: true, force: false, verbatimSymlinks: true });
  }
}

/** Git takes one personal ignore file, so the worktree's starts as a copy of the person's. */
async function exclude(workspace: Workspace, paths: readonly string[]): Promise<void> {
  if (paths.length === 0) return;
  const chosen = await workspace.host.project.git.attempt(["config", "--path", "--get", "core.excludesFile"]);
  const usual = join(process.env.XDG_CONFIG_HOME || join(homeFolder(), ".config"), "git", "ignore");
  const rules = [readIfExists(chosen.stdout.trim() || usual) ?? "", ...paths.map(ignoreRule), ""];
  writeFileSync(workspace.excludes, rules.join("\n"), { flush: true });
}
