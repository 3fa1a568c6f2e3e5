import { cpSync, existsSync, realpathSync, writeFileSync } from "node:fs";
import { isAbsolute, join, normalize } from "node:path";
import { nulSeparated } from "../git/git.ts";
import { projectPrefix } from "../git/repository.ts";
import { hasCli } from "../settings/line_settings.ts";
import { homeFolder } from "../system/environment.ts";
import { isWithin, readIfExists, realPath, removeTree } from "../system/files.ts";
import { OpsError } from "../text/errors.ts";
import type { Failure } from "../text/failure.ts";
import { noteUnwritten } from "./capture.ts";
import { warmUp } from "./confinement.ts";
import { runCommands, type WorkspaceContext } from "./execute.ts";
import { localFiles, staysIn } from "./local_files.ts";
import { ownFile } from "./own_repository.ts";
import { startServices, stopServices } from "./services.ts";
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
  await Promise.all([stopServices(workspace), warmUp(workspace, settings)]);
  const recipeFile = join(workspace.folder, "recipe");
  const recipe = JSON.stringify({ setup: settings.setup, copy: settings.copy, tree: workspace.tree });
  // A cache that another line's `copy` or `setup` filled isn't this line's to see.
  if (existsSync(workspace.folder) && readIfExists(recipeFile) !== recipe) workspace.discard();
  const unavailable = await workspace.checkOut(tree, head, {
    spared: inTree(context, settings.cache),
    signal: context.signal,
  });
  if (!existsSync(recipeFile)) writeFileSync(recipeFile, recipe);
  await copyFiles(context);
  return unavailable ?? await startServices(context) ?? (await runCommands(context, settings.setup)).failure;
}

/** As `prepare`, for an agent: nothing that `copy`, `cache` or `setup` put there or changed counts as its work. */
export async function prepareForAgent(
  context: WorkspaceContext,
  start: { tree: string; head: string },
): Promise<Failure | undefined> {
  const { workspace, settings } = context;
  const failure = await prepare(context, start);
  // A copied folder may hold tracked files too, and gain new ones.
  const copies = inTree(context, settings.copy).map((path) => `:(literal)${path}`);
  const copied = copies.length > 0 ? await untrackedIn(workspace, "--directory", "--", ...copies) : [];
  const given = [
    ...copied,
    ...hasCli(settings) ? await localFiles(workspace) : [],
    ...inTree(context, settings.cache),
  ];
  const made = settings.setup.length > 0 ? await madeBySetup(workspace) : [];
  if (settings.setup.length > 0) {
    await workspace.git.run(["read-tree", "--reset", "-u", start.tree]);
    for (const copy of [workspace.filledIndex, join(workspace.ownRepository, "index")]) {
      copyIndex(workspace.index, copy);
    }
  }
  await exclude(workspace, [...given, ...made]);
  await noteUnwritten(workspace, { given, hasSetup: settings.setup.length > 0 });
  return failure;
}

/** Paths from the project's root, as paths from the worktree's top. */
export function inTree({ workspace }: Pick<WorkspaceContext, "workspace">, paths: readonly string[]): string[] {
  return paths.map((path) => projectPrefix(workspace.host.project) + tidyPath(path));
}

/** What `setup` made that the project doesn't ignore. */
async function madeBySetup(workspace: Workspace): Promise<string[]> {
  const [visible, files] = await Promise.all([
    untrackedIn(workspace, "--exclude-standard", "--directory"),
    untrackedIn(workspace, "--exclude-standard"),
  ]);
  return visible.flatMap((path) => {
    const inside = files.filter((file) => isWithin(file, path));
    return inside.length > FEW_FILES ? [path] : inside;
  });
}

async function untrackedIn({ git }: Workspace, ...flags: string[]): Promise<string[]> {
  return nulSeparated(await git.run(["ls-files", "-z", "--others", ...flags]));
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
    if (!staysIn(workspace, target)) throw refuse("its folder is a link");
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
  // For the agent's own git, so that `git add -A` takes none of them and `git add -f` means it.
  const info = join(workspace.ownRepository, "info");
  const earlier = ownFile(workspace.ownRepository, "info/exclude") ?? "";
  if (realPath(info) !== join(realPath(workspace.ownRepository) ?? "", "info")) return;
  removeTree(join(info, "exclude"));
  writeFileSync(join(info, "exclude"), [earlier, ...rules.slice(1)].join("\n"), { flag: "wx" });
}
