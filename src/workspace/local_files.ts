import { cpSync, existsSync, lstatSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Git, nulSeparated } from "../git/git.ts";
import { projectPrefix } from "../git/repository.ts";
import { isWithin, realPath, removeTree } from "../system/files.ts";
import type { Workspace } from "./workspace.ts";

/** The rules, instructions and tools that a person may keep for their agent in their checkout, out of git. */
const LOCAL_FILES = `CLAUDE.local.md CLAUDE.md AGENTS.md AGENTS.override.md GEMINI.md .mcp.json opencode.json
  opencode.jsonc .opencode/opencode.json .opencode/opencode.jsonc
  .claude/settings.local.json .claude/settings.json .claude/rules .codex/config.toml .codex/rules .gemini/settings.json`
  .split(/\s+/);

/** Those that the checkout has and no commit does, from the worktree's top. */
export async function localFiles({ host: { project }, git }: Workspace): Promise<string[]> {
  const present = LOCAL_FILES.filter((name) => existsSync(join(project.root, name))).map((name) =>
    projectPrefix(project) + name
  );
  if (present.length === 0) return [];
  const list = async (from: Git, ...flags: string[]) =>
    nulSeparated(await from.run(["--literal-pathspecs", "ls-files", "-z", ...flags, "--", ...present]));
  const [untracked, tracked] = await Promise.all([list(project.git, "--others"), list(git)]);
  return untracked.filter((path) => !tracked.includes(path));
}

/** Before every call, so that no edit of an earlier one lasts. */
export async function copyLocalFiles(workspace: Workspace): Promise<void> {
  for (const path of await localFiles(workspace)) {
    const target = join(workspace.tree, path);
    if (!staysIn(workspace, target)) continue;
    removeTree(target);
    cpSync(join(workspace.host.project.repository.top, path), target, { dereference: true });
  }
}

/** A link that a change added could otherwise send a copy anywhere. */
export function staysIn({ tree }: Workspace, target: string): boolean {
  let parent = dirname(target);
  while (!lstatSync(parent, { throwIfNoEntry: false })) parent = dirname(parent);
  return isWithin(realPath(parent) ?? "", realpathSync(tree));
}
