import { isAncestor, resolveCommits } from "../git/git.ts";
import { fetchRefs, hasRemote, isMissingRef, REMOTE } from "../git/remote.ts";
import { lineBranch } from "../plan/line.ts";
import type { Project } from "../project/project.ts";
import { lineSettings } from "../settings/line_settings.ts";
import { OpsError } from "../text/errors.ts";
import { type Base, findBase } from "./base.ts";

const FETCH_MS = 30_000;

/** Where a line and its base stand. */
export interface Tips {
  base: Base;
  /** The local base branch, which this clone may lack. */
  local: string | undefined;
  upstream: string | undefined;
  /** What work is merged with: the local base, or its upstream when that is ahead. */
  target: string;
  line: string | undefined;
}

export async function readTips(project: Project, line: string): Promise<Tips> {
  const base = await findBase(project, line);
  const [local, ownLine, remoteLine, upstream] = await resolveCommits(project.git, [
    `refs/heads/${base.name}`,
    `refs/heads/${lineBranch(line)}`,
    `refs/remotes/${REMOTE}/${lineBranch(line)}`,
    ...base.upstream ? [base.upstream.ref] : [],
  ]);
  const newer = async (own?: string, remote?: string): Promise<string | undefined> =>
    own && !(remote && await isAncestor(project.git, own, remote)) ? own : remote;
  const [target, lineTip] = await Promise.all([newer(local, upstream), newer(ownLine, remoteLine)]);
  if (!target) throw new OpsError(`the base branch \`${base.name}\` has no commit`);
  return { base, local, upstream, target, line: lineTip };
}

/** Fetches the base's upstream, and the line if other machines may land on it. Failing to is a warning. */
export async function fetchTips(project: Project, line: string): Promise<void> {
  const { upstream } = await findBase(project, line);
  const fetch = async (remote: string, from: string, to: string): Promise<void> => {
    const cause = await fetchRefs(project.git, [`+${from}:${to}`], { remote, timeoutMs: FETCH_MS });
    if (!cause || isMissingRef(cause)) return;
    project.warnings.push(`cannot fetch ${to.replace("refs/remotes/", "")}, so its last known state is used: ${cause}`);
  };
  if (upstream) await fetch(upstream.remote, upstream.remoteRef, upstream.ref);
  const mayBeElsewhere = project.store.isShared || lineSettings(project.settings, line).allowPush;
  if (mayBeElsewhere && await hasRemote(project.git)) {
    await fetch(REMOTE, `refs/heads/${lineBranch(line)}`, `refs/remotes/${REMOTE}/${lineBranch(line)}`);
  }
}

/** The upstream may have commits of its own by now: a shared plan on the base adds one with every change. */
export async function howToPublish(project: Project, line: string): Promise<"push" | "pull-and-push" | null> {
  const { local, upstream } = await readTips(project, line);
  if (!local || !upstream) return null;
  return await isAncestor(project.git, upstream, local) ? "push" : "pull-and-push";
}
