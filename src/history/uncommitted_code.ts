import type { Project } from "../project.ts";
import { inProject, ownKind, projectPrefix } from "../store/own_paths.ts";
import { type Git, nulSeparated } from "../system/git.ts";

const MADE_BY_INIT =
  /^(tools\/ops\.js|(planning|checkpoints|planning\/checkpoints)\/README\.md|\.(claude|agents|gemini|opencode|codex)\/.*)$/;

/** The changed and new files of a checkout, but for plans, gates and what `ops init` writes. */
export async function uncommittedCode(project: Project, git: Git = project.git): Promise<string[]> {
  const { stdout } = await git.attempt(["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"]);
  return nulSeparated(stdout).map((entry) => inProject(projectPrefix(project), entry.slice(3)))
    .filter((path) => !ownKind(path) && !MADE_BY_INIT.test(path));
}
