import { type Git, isAncestor, resolveCommits } from "../git/git.ts";
import { fetchRefs, hasRemote, isMissingRef } from "../git/remote.ts";
import type { Project } from "../project/project.ts";
import { lineSettings } from "../settings/line_settings.ts";
import { OpsError } from "../text/errors.ts";
import { type Base, findBase, type Upstream } from "./base.ts";
import { lineRef, remoteLineRef } from "./line_refs.ts";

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
  /** For a stacked pull request, whose `target` is the branch of the one before: the base under that. */
  under?: string;
}

export async function readTips(project: Project, line: string): Promise<Tips> {
  const base = await findBase(project, line);
  const refs = [`refs/heads/${base.name}`, lineRef(line), remoteLineRef(project.git, line), base.upstream?.ref];
  const [local, ownLine, remoteLine, upstream] = await resolveCommits(project.git, refs);
  const [target, tip] = await Promise.all([
    newerOf(project.git, local, upstream),
    newerOf(project.git, ownLine, remoteLine),
  ]);
  if (!target) throw new OpsError(`the base branch \`${base.name}\` has no commit`);
  return { base, local, upstream, target, line: tip };
}

/** A branch's own commit, unless the remote's copy holds all of it. */
export async function newerOf(git: Git, own?: string, remote?: string): Promise<string | undefined> {
  return own && !(remote && await isAncestor(git, own, remote)) ? own : remote;
}

/** The line's tip while it holds all of the base, else the base's. */
export async function latestCommit(project: Project, line: string): Promise<string> {
  const { ref } = await findBase(project, line);
  const [base = ref, tip] = await resolveCommits(project.git, [ref, lineRef(line)]);
  return tip && await isAncestor(project.git, base, tip) ? tip : base;
}

export async function fetchBase(project: Project, { upstream }: Base): Promise<void> {
  if (upstream) await fetchOrWarn(project, upstream);
}

/** Fetches the base's upstream, and the line if other machines may land on it. */
export async function fetchTips(project: Project, line: string): Promise<void> {
  await fetchBase(project, await findBase(project, line));
  const mayBeElsewhere = project.store.isShared || lineSettings(project.settings, line).allowPush;
  if (mayBeElsewhere && await hasRemote(project.git)) {
    await fetchOrWarn(project, {
      remote: project.git.remote,
      remoteRef: lineRef(line),
      ref: remoteLineRef(project.git, line),
    });
  }
}

/** The upstream may have commits of its own by now: a shared plan on the base adds one with every change. */
export async function howToPublish(project: Project, line: string): Promise<"push" | "pull-and-push" | null> {
  const { local, upstream } = await readTips(project, line);
  if (!local || !upstream) return null;
  return await isAncestor(project.git, upstream, local) ? "push" : "pull-and-push";
}

async function fetchOrWarn({ git, signal, warn }: Project, { remote, remoteRef, ref }: Upstream): Promise<void> {
  const cause = await fetchRefs(git, [`+${remoteRef}:${ref}`], { remote, timeoutMs: FETCH_MS, signal });
  // A line needn't have been pushed yet.
  if (!cause || signal?.aborted || (isMissingRef(cause) && remoteRef.startsWith(lineRef("")))) return;
  warn(`cannot fetch ${ref.replace("refs/remotes/", "")}, so its last known state is used: ${cause}`);
}
