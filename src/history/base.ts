import { outputLines } from "../git/git.ts";
import { currentBranch, type Project } from "../project/project.ts";
import { lineSettings } from "../settings/line_settings.ts";
import { OpsError } from "../text/errors.ts";
import { lineOfBranch } from "./line_refs.ts";

/** The branch that a line starts from, and that its accepted work goes into. */
export interface Base {
  name: string;
  /** The local branch, or the remote's when this clone has none. */
  ref: string;
  upstream?: Upstream;
}

/** `remoteRef` of `remote`, which this clone notes as `ref`. */
export type Upstream = { ref: string; remote: string; remoteRef: string };

/** The `base` setting, else main, else master, else the current branch. */
export async function findBase(project: Project, line: string): Promise<Base> {
  const chosen = lineSettings(project.settings, line).base;
  const current = await currentBranch(project);
  const names = chosen ? [chosen] : ["main", "master", ...current && !lineOfBranch(current) ? [current] : []];
  const candidates = names.map((name) => ({ name, ref: `refs/heads/${name}` }));
  if (chosen) candidates.push({ name: chosen, ref: `refs/remotes/${project.git.remote}/${chosen}` });
  const format = "--format=%(refname) %(upstream) %(upstream:remotename) %(upstream:remoteref)";
  const listed = await project.git.run(["for-each-ref", format, ...candidates.map(({ ref }) => ref)]);
  const rows = outputLines(listed).map((row) => row.split(" "));
  for (const { name, ref } of candidates) {
    const [found, upstream, remote, remoteRef] = rows.find((row) => row[0] === ref) ?? [];
    if (!found) continue;
    if (ref.startsWith("refs/remotes/")) {
      return { name, ref, upstream: { ref, remote: project.git.remote, remoteRef: `refs/heads/${name}` } };
    }
    return {
      name,
      ref,
      upstream: upstream && remote && remoteRef && remote !== "." ? { ref: upstream, remote, remoteRef } : undefined,
    };
  }
  throw new OpsError(chosen ? `the base branch \`${chosen}\` doesn't exist` : "there is no base branch with a commit", {
    fix: chosen
      ? "set `runner.base` in .milestones/config.yml to one of: git branch"
      : "commit your code, or set `runner.base`",
  });
}
