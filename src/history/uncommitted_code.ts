import { isCode } from "../gates/own_paths.ts";
import { type Git, uncommittedPaths } from "../git/git.ts";
import { inProject, projectPrefix } from "../git/repository.ts";
import type { Project } from "../project/project.ts";

/** The changed and new files of a checkout, but for plans, gates and what `ops init` writes. */
export async function uncommittedCode(project: Project, git: Git = project.git): Promise<string[]> {
  const paths = await uncommittedPaths(git).catch(() => []);
  return paths.map((path) => inProject(projectPrefix(project), path)).filter(isCode);
}
