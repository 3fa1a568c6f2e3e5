import { inProject, isCode, projectPrefix } from "../gates/own_paths.ts";
import { type Git, nulSeparated } from "../git/git.ts";
import type { Project } from "../project/project.ts";

/** The changed and new files of a checkout, but for plans, gates and what `ops init` writes. */
export async function uncommittedCode(project: Project, git: Git = project.git): Promise<string[]> {
  const { stdout } = await git.attempt(["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"]);
  return nulSeparated(stdout).map((entry) => inProject(projectPrefix(project), entry.slice(3)))
    .filter(isCode);
}
