import { type Git, resolveCommits } from "../git/git.ts";
import { trailersOf } from "../history/log.ts";
import { squashedInto } from "../history/squashed_work.ts";
import { fetchTips, readTips, type Tips } from "../history/tips.ts";
import { workIn } from "../history/work_in.ts";
import { currentSituation } from "../line/current_situation.ts";
import { type Evidence, evidenceFinder, landedAt } from "../line/evidence.ts";
import { recordedWork } from "../line/recorded_work.ts";
import type { Situation } from "../line/situation.ts";
import { details } from "../plan/details.ts";
import { findMilestone } from "../plan/find_milestone.ts";
import { awaitsApproval, fullId, type Milestone, type Subtask } from "../plan/milestone.ts";
import { readRunner } from "../plan/read_details.ts";
import { type Project, refuseNoProject } from "../project/project.ts";
import { OpsError, UsageError } from "../text/errors.ts";
import { oneLine, shellWord } from "../text/plain.ts";
import { type LineCommit, readLineCommits } from "./line_commits.ts";
import { acceptanceOrder, choosePrefix, type Prefix, type Wanted } from "./prefix.ts";

/** `existed`: the agent changed nothing. `elsewhere`: it names no commit. `lost`: neither line nor base has it. */
export type Whereabouts = "line" | "base" | "existed" | "elsewhere" | "lost";

/** A built subtask, and where its work is. */
export interface BuiltSubtask {
  subtask: Subtask;
  evidence: Evidence;
  /** The commit that the plan names, and the one that holds the work here. A rebase makes them differ. */
  named?: string;
  commit?: string;
  place: Whereabouts;
}

/** The work of some milestones of one line, to be decided on together. */
export interface Work {
  situation: Situation;
  /** In the order that they can be accepted. */
  milestones: Milestone[];
  line: string;
  pieces: BuiltSubtask[];
  tips: Tips;
  commits: LineCommit[];
  prefix: Prefix;
  /** What comes along and is no subtask's, such as a person's fix, and the commits by hand that don't. */
  others: LineCommit[];
  leftBehind: LineCommit[];
  /** The milestones to accept before these. `isMerged` marks one that has no commit left to bring in. */
  earlier: { milestone: Milestone; isMerged: boolean }[];
  /** Whether all their commits are in the base's upstream, as after a pull request. That is then the target. */
  isInUpstream: boolean;
}

export interface Locating {
  /** Without it, the remote is asked only for a commit that this clone lacks. */
  fetches?: boolean;
  /** The commit of a pull request that this work is to go on top of. */
  stackedOn?: string;
}

export async function findWork(
  project: Project,
  names: string | readonly string[],
  options: Locating = {},
): Promise<Work> {
  const situation = await currentSituation(project);
  refuseNoProject(project, situation.files);
  const slugs = new Set([names].flat().map((name) => findMilestone(situation.files, name).slug));
  const milestones = [...slugs].map((slug) => situation.plan.find(slug) ?? findMilestone(situation.files, slug));
  return locateWork(project, { situation, milestones }, options);
}

/** Finds the milestones' work in git. */
export async function locateWork(
  project: Project,
  { situation, milestones }: Pick<Work, "situation" | "milestones">,
  options: Locating = {},
): Promise<Work> {
  const { slug, line } = requireOneLine(milestones);
  if (!project.repository) {
    throw new OpsError(`${project.root} isn't in a git repository, so there is no work to show`, {
      "to see what waits": `ops milestone show ${shellWord(slug)}`,
    });
  }
  const { git } = project;
  if (options.fetches) await fetchTips(project, line);
  const [read, pieces] = await Promise.all([readTips(project, line), readPieces(git, milestones)]);
  let tips = options.stackedOn ? { ...read, target: options.stackedOn, under: read.target } : read;
  let commits = await readLineCommits(git, tips, situation.plan);
  await placePieces(project, pieces, { commits, tips, situation });
  const isLacking = pieces.some(({ place, commit, subtask }) => place === "lost" && !commit && subtask.state === "~");
  if (isLacking && !options.fetches) {
    return locateWork(project, { situation, milestones }, { ...options, fetches: true });
  }

  const commitsAt = (...places: Whereabouts[]): Set<string> =>
    new Set(pieces.flatMap(({ commit, place }) => commit && places.includes(place) ? [commit] : []));
  const built = commitsAt("line", "base");
  const isInUpstream = tips.upstream !== undefined &&
    pieces.some(({ place }) => place === "line" || place === "base") &&
    (await workIn(git, [...built], [tips.upstream])).size === built.size;
  if (isInUpstream && tips.upstream && tips.target !== tips.upstream) {
    tips = { ...tips, target: tips.upstream };
    commits = await readLineCommits(git, tips, situation.plan);
  }
  const hitos = new Set(milestones.map(({ slug }) => slug));
  const unmerged = new Set(commits.filter(({ isInBase }) => !isInBase).map(({ hito }) => hito));
  const waiting = situation.plan.milestones.filter((other) =>
    hitos.has(other.slug) || (other.line === line || unmerged.has(other.slug)) && awaitsApproval(other)
  );
  const order = acceptanceOrder(waiting, commits);
  const place = ({ slug }: Milestone): number => order.findIndex((other) => other.slug === slug);

  // All that was built for them counts, whatever the plan now says of it: it is shown, and a stray stops the merge.
  const takesBack = (commit: LineCommit): boolean =>
    trailersOf(commit, "Reverts").some((token) => milestones.some(({ text }) => text.includes(` via ops ${token}`)));
  const ofTheirs = commits.filter((commit) =>
    built.has(commit.id) || (commit.claims.length > 0 && hitos.has(commit.hito ?? "")) || takesBack(commit)
  );
  const prefix = withReverts(commits, {
    startsOpen: pieces.some(({ place, subtask }) => place === "lost" || (place === "base" && subtask.state === "~")),
    ...{ hitos, own: new Set(ofTheirs.map(({ id }) => id)), checkedAt: commitsAt("existed") },
    unapproved: new Set(waiting.map(({ slug }) => slug)),
  });
  const others = prefix.brought.filter(({ id }) => !built.has(id));
  return {
    ...{ situation, line, pieces, tips, commits, isInUpstream, prefix, others },
    leftBehind: commits.filter((commit) =>
      commit.claims.length === 0 && commit.parents.length < 2 && !commit.isInBase && !prefix.brought.includes(commit)
    ),
    milestones: milestones.toSorted((a, b) => place(a) - place(b)),
    earlier: order.slice(0, Math.max(0, ...milestones.map(place))).filter(({ slug }) => !hitos.has(slug))
      .map((other) => ({ milestone: other, isMerged: !unmerged.has(other.slug) })),
  };
}

/** All that must be accepted for the work to be. */
export function withEarlier({ earlier, milestones }: Work): Milestone[] {
  return [...earlier.map(({ milestone }) => milestone), ...milestones];
}

/** The milestones as the words of a command. */
export function namesOf({ milestones }: Pick<Work, "milestones">): string {
  return milestones.map(({ slug }) => shellWord(oneLine(slug))).join(" ");
}

/** A subtask's number, with its milestone when there are several. */
export function idIn({ milestones }: Work, subtask: Subtask): string {
  return milestones.length > 1 ? fullId(subtask) : subtask.id;
}

function requireOneLine([first, ...rest]: readonly Milestone[]): Milestone {
  if (!first) throw new UsageError("<milestone> is missing");
  const other = rest.find(({ line }) => line !== first.line);
  if (!other) return first;
  throw new UsageError(
    `${first.slug} is on line ${first.line} and ${other.slug} on line ${other.line}, so they can't go together`,
  );
}

/** A commit never comes without the one that takes it back. */
function withReverts(commits: readonly LineCommit[], wanted: Wanted): Prefix {
  const prefix = choosePrefix(commits, wanted);
  const missing = prefix.brought.flatMap(({ revertedBy }) =>
    revertedBy && !wanted.own.has(revertedBy.id) ? [revertedBy.id] : []
  );
  return missing.length > 0 ? withReverts(commits, { ...wanted, own: new Set([...wanted.own, ...missing]) }) : prefix;
}

async function readPieces(git: Git, milestones: readonly Milestone[]): Promise<BuiltSubtask[]> {
  const finders = new Map(milestones.map((milestone) => [milestone.slug, evidenceFinder(milestone)]));
  const pieces = milestones.flatMap(({ subtasks }) => subtasks).filter(({ state }) => state === "~" || state === "x")
    .map((subtask): BuiltSubtask => {
      const evidence = finders.get(subtask.hito)?.(subtask) ?? {};
      // An approved subtask no longer names its commit, but its entry does.
      const named = subtask.state === "~" ? details(subtask).commit : landedAt(evidence).commit;
      return { subtask, evidence, named, place: evidence.satisfied ? "existed" : named ? "lost" : "elsewhere" };
    });
  const naming = pieces.filter(({ named }) => named);
  const resolved = await resolveCommits(git, naming.map(({ named = "" }) => named));
  for (const [index, piece] of naming.entries()) piece.commit = resolved[index];
  return pieces;
}

/** Looks for each lost piece on the line and in the base, by its commit or else by its claim. */
async function placePieces(
  project: Project,
  pieces: readonly BuiltSubtask[],
  { commits, tips, situation }: { commits: readonly LineCommit[]; tips: Tips; situation: Situation },
): Promise<void> {
  const onLine = new Map<string | undefined, LineCommit>();
  for (const commit of commits) for (const name of [commit.id, ...commit.claims]) onLine.set(name, commit);
  const claimOf = ({ evidence }: BuiltSubtask): string | undefined => readRunner(evidence.by).token;
  const lost = (): BuiltSubtask[] => pieces.filter(({ place }) => place === "lost");

  for (const piece of lost()) {
    const commit = onLine.get(piece.commit) ?? onLine.get(claimOf(piece));
    if (!commit) continue;
    // A person's commit has no trailer.
    if (!situation.plan.find(commit.hito ?? "")) commit.hito = piece.subtask.hito;
    piece.commit = commit.id;
    piece.place = commit.hito !== piece.subtask.hito ? "existed" : commit.isInBase ? "base" : "line";
  }
  const bases = [...new Set([tips.target, tips.upstream ?? tips.target])];
  const inBase = await workIn(project.git, lost().flatMap(({ commit }) => commit ?? []), bases);
  for (const piece of lost()) if (inBase.has(piece.commit ?? "")) piece.place = "base";

  // A commit that this clone never had may have come by a squash.
  const unseen = lost().filter(({ commit }) => !commit);
  const works = unseen.flatMap(({ subtask }) => recordedWork(situation.plan.find(subtask.hito), subtask) ?? []);
  const squashed = new Set((await squashedInto(project, works, bases)).map(({ subtask }) => subtask));
  for (const piece of unseen) if (squashed.has(piece.subtask)) piece.place = "base";
}
