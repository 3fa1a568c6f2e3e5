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

  return (await import("./work_in.ts")).workIn(project.git, commits, await tipsOfLine(project, line));
}

/** The commits that a line's next build would have: those of its branch and of its base. */
export async function tipsOfLine(project: Project, line: string): Promise<string[]> {
  const { findBase } = await import("./base.ts");
  const base = await findBase(project, line).catch((error) =>
    error instanceof OpsError ? undefined : Promise.reject(error)
  );
  const isFleet = project.store.isShared && lineSettings(project.settings, line).allowPush;
  const refs = [lineRef(line), base?.ref, base?.upstream?.ref, isFleet ? remoteLineRef(project.git, line) : undefined];
  return (await resolveCommits(project.git, refs)).filter((tip) => tip !== undefined);
}
