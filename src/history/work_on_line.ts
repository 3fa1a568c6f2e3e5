import { resolveCommits } from "../git/git.ts";
import type { Project } from "../project/project.ts";
import { lineSettings } from "../settings/line_settings.ts";
import { OpsError } from "../text/errors.ts";
import { lineRef, remoteLineRef } from "./line_refs.ts";

/** Those of `commits` whose work is in a line's branch or its base. The usual answer costs one git process. */
export async function workOnLine(project: Project, line: string, commits: readonly string[]): Promise<Set<string>> {
  if (commits.length === 0 || !project.repository) return new Set();
  const input = `${commits.join("\n")}\n^${lineRef(line)}\n`;
  const outside = await project.git.attempt(["rev-list", "--max-count=1", "--stdin"], { input });
  if (outside.code === 0 && outside.stdout === "") return new Set(commits);

  const [{ findBase }, { workIn }] = await Promise.all([import("./base.ts"), import("./work_in.ts")]);
  const base = await findBase(project, line).catch((error) =>
    error instanceof OpsError ? undefined : Promise.reject(error)
  );
  const isFleet = project.store.isShared && lineSettings(project.settings, line).allowPush;
  const refs = [lineRef(line), base?.ref, base?.upstream?.ref, isFleet ? remoteLineRef(line) : undefined];
  const tips = await resolveCommits(project.git, refs);
  return workIn(project.git, commits, tips.filter((tip) => tip !== undefined));
}
