import { existsSync } from "node:fs";
import { join } from "node:path";
import { nulSeparated, openGit } from "../git/git.ts";
import { OpsError } from "../text/errors.ts";
import type { Workspace } from "./workspace.ts";

/** Checks a worktree's submodules out, from the person's own copies where they have them. Gives their paths. */
export async function updateSubmodules(workspace: Workspace): Promise<string[]> {
  const file = join(workspace.tree, ".gitmodules");
  if (!existsSync(file)) return [];
  const { git, repository } = workspace.host.project;
  const listed = await git.attempt(["config", "-z", "--file", file, "--get-regexp", "^submodule\\..*\\.path$"]);
  const modules = nulSeparated(listed.stdout).map((entry) => /^submodule\.(.*)\.path\n(.*)/.exec(entry) ?? []);
  const origin = await git.attempt(["config", "--get", "remote.origin.url"]);
  const config = [`remote.origin.url=${origin.stdout.trim() || repository.top}`];
  for (const [, name = "", path = ""] of modules) {
    const own = [join(repository.commonFolder, "modules", name), join(repository.top, path, ".git")].find(existsSync);
    if (own) config.push(`submodule.${name}.url=${own}`, `submodule.${name}.active=true`, "protocol.file.allow=always");
  }
  const inside = openGit(workspace.tree, { config });
  const updated = await inside.attempt(["submodule", "update", "--init", "--recursive", "--force", "--checkout"]);
  if (updated.code !== 0) {
    throw new OpsError("cannot check the submodules out", {
      "git says": updated.stderr,
      "to go on": "git submodule update --init --recursive",
    });
  }
  await inside.run(["submodule", "foreach", "--quiet", "--recursive", "git clean -ffdq"]);
  return modules.map(([, , path = ""]) => path);
}
