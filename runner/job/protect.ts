import { join, posix, relative, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { textOfBlob } from "../../src/git/object_reader.ts";
import { type FileChange, SUBMODULE } from "../../src/git/read_changes.ts";
import { projectPrefix } from "../../src/git/repository.ts";
import type { LineSettings } from "../../src/settings/line_settings.ts";
import { isWithin, realPath, resolvedPath } from "../../src/system/files.ts";
import { matchPaths } from "../../src/workspace/match_paths.ts";
import {
  decidesChecks,
  HOOK_FILES,
  instructsAgents,
  isTest,
  isWorkflow,
  startsItself,
} from "../../src/workspace/path_kinds.ts";
import type { Workspace } from "../../src/workspace/workspace.ts";
import { findCheckScripts, scriptsOf } from "./check_scripts.ts";
import type { Sifted } from "./sift.ts";

/** A change that only an `(allow: ...)` lets through. `entry` is the script of a manifest that a check runs. */
export interface Touched {
  path: string;
  entry?: string;
}

type Rules = { settings: LineSettings; ownChecks: readonly string[] };

/** Sorts out the files of a change that are protected, and those that have a say in the checks. Allowed ones are neither. */
export async function sortChanges(
  workspace: Workspace,
  { parent, changes: all, allowed }: Pick<Sifted, "parent" | "changes" | "allowed">,
  { settings, ownChecks }: Rules,
): Promise<{ touched: Touched[]; checkFiles: string[] }> {
  const changes = all.filter(({ path }) => !allowed.has(path));
  if (changes.length === 0) return { touched: [], checkFiles: [] };
  const prefix = projectPrefix(workspace.host.project);
  const own = (path: string): string => posix.relative(prefix || ".", path);
  const read = (revision: string) => textOfBlob(workspace.host.objects, revision);
  const readOld = (path: string) => read(`${parent}:${posix.join(prefix, path)}`);
  const packages = changes.map(({ path }) => own(path)).filter((path) => path.endsWith("package.json"));
  const [listed, scripts, setup, hookFiles] = await Promise.all([
    matchPaths(workspace, settings.protect, changes.map(({ path }) => path)),
    findCheckScripts({ checks: [...settings.verify ?? [], ...settings.verifyMilestone], ownChecks, packages }, readOld),
    findCheckScripts({ checks: [], ownChecks: settings.setup, packages }, readOld),
    Promise.all(HOOK_FILES.map(readOld)),
  ]);
  // A check may reach its script through a link.
  const cwd = resolvedPath(workspace.cwd);
  const executed = new Set(
    [...scripts.files].flatMap((file) => [file, relative(cwd, realPath(join(cwd, file)) ?? cwd)]),
  );
  const hooked = new Set(hookFiles.flatMap(filesOfHooks));
  const { gitSettings, project: { repository: { top } } } = workspace.host;
  const hookFolder = resolve(top, new Map(gitSettings).get("core.hookspath") || ".git/hooks");

  async function startsUnasked({ path, after }: FileChange): Promise<boolean> {
    if (startsItself(path) || hooked.has(own(path)) || (settings.allowPush && isWorkflow(path))) return true;
    if (hookFolder !== top && isWithin(join(top, path), hookFolder)) return true;
    // A skill or a subagent may bring hooks and servers of its own.
    return instructsAgents(path) && /^---[^]*?^(hooks|mcpServers|mcp):[^]*?^---/m.test(await read(after.id) ?? "");
  }

  const touched: Touched[] = [];
  for (const change of changes) {
    const { path, status, before, after } = change;
    const isLink = path === ".gitmodules" || before.mode === SUBMODULE || after.mode === SUBMODULE;
    // A negation in `protect` opens what is protected by default too.
    const isProtected = listed.get(path) ?? (isLink || await startsUnasked(change));
    // A package of a workspace may move or go. It is then checked as the tip has it too.
    const isGone = status === "deleted" && own(path).includes("/");
    const names = status === "added" || isGone ? [] : [...scripts.entries.get(own(path)) ?? []];
    const [old, now] = names.length > 0 ? [scriptsOf(await read(before.id)), scriptsOf(await read(after.id))] : [];
    const entry = names.find((name) => !isDeepStrictEqual(old?.[name], now?.[name]));
    // `node test.js` runs a test, which gains assertions all the time, and is checked as the tip has it too.
    const isRunner = executed.has(own(path)) && !(isTest(path) && /\.([cm]?[jt]s|py|rb|pl|php)$/.test(path));
    if (isProtected || (status !== "added" && isRunner)) touched.push({ path });
    else if (entry) touched.push({ path, entry });
  }
  const named = new Set([...scripts.named, ...setup.named, ...setup.files]);
  const checkFiles = changes.map(({ path }) => path).filter((path) => decidesChecks(path) || named.has(own(path)));
  return { touched, checkFiles };
}

/** The files that the hooks in an agent's settings run. */
function filesOfHooks(settings = ""): string[] {
  const commands = settings.match(/"command"\s*:\s*"(?:[^"\\]|\\.)*"/g) ?? [];
  return commands.flatMap((command) => command.match(/(?<![\w$.-])[\w.-]+(?:\/[\w.-]+)*/g) ?? []).map((path) =>
    posix.normalize(path)
  );
}
