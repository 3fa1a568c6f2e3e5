import { type Git, resolveCommits } from "../git/git.ts";
import { claimsIn } from "../history/log.ts";
import { fetchTips, readTips, type Tips } from "../history/tips.ts";
import { workIn } from "../history/work_in.ts";
import { type Evidence, evidenceFinder, landedAt } from "../line/evidence.ts";
import type { Situation } from "../line/situation.ts";
import { details } from "../plan/details.ts";
import type { Milestone, Subtask } from "../plan/milestone.ts";
import { readRunner } from "../plan/read_details.ts";
import type { Project } from "../project/project.ts";
import { OpsError } from "../text/errors.ts";
import { type LineCommit, readLineCommits } from "./line_commits.ts";
import { acceptanceOrder, awaitsApproval, choosePrefix, type Prefix } from "./prefix.ts";

/** A built subtask, and where its work is. */
export interface BuiltSubtask {
  subtask: Subtask;
  evidence: Evidence;
  /** The commit that the plan names, and the one that holds the work here. A rebase makes them differ. */
  named?: string;
  commit?: string;
  /** `existed`: the agent changed nothing. `elsewhere`: it names no commit. `lost`: neither line nor base has it. */
  place: "line" | "base" | "existed" | "elsewhere" | "lost";
}

export interface MilestoneWork {
  milestone: Milestone;
  pieces: BuiltSubtask[];
  tips: Tips;
  prefix: Prefix;
  /** The milestones to accept before this one. `isMerged` marks one that has no commit left to bring in. */
  earlier: { milestone: Milestone; isMerged: boolean }[];
  /** Whether all its commits are in the base's upstream, as after a pull request. */
  isInUpstream: boolean;
}

/** Finds a milestone's work in git. Unless it `fetches` first, it goes to the remote only for a commit that it lacks. */
export async function locateWork(
  project: Project,
  { situation, milestone }: { situation: Situation; milestone: Milestone },
  { fetches }: { fetches: boolean },
): Promise<MilestoneWork> {
  if (!project.repository) {
    throw new OpsError(`${project.root} isn't in a git repository, so there is no work to show`, {
      "to approve a subtask": `ops milestone done ${milestone.slug} <X.Y>`,
    });
  }
  const { git } = project;
  if (fetches) await fetchTips(project, milestone.line);
  const [tips, pieces] = await Promise.all([readTips(project, milestone.line), readPieces(git, milestone)]);
  const commits = await readLineCommits(git, tips);
  await placePieces(git, pieces, { commits, tips, situation });
  const isLacking = pieces.some(({ place, commit, subtask }) => place === "lost" && !commit && subtask.state === "~");
  if (isLacking && !fetches) return locateWork(project, { situation, milestone }, { fetches: true });

  const commitsAt = (...places: BuiltSubtask["place"][]): string[] =>
    pieces.flatMap(({ commit, place }) => commit && places.includes(place) ? [commit] : []);
  const own = commitsAt("line", "base");
  const isInUpstream = tips.upstream !== undefined &&
    pieces.some(({ place }) => place === "line" || place === "base") &&
    (await workIn(git, own, [tips.upstream])).size === new Set(own).size;
  const unmerged = new Set(commits.filter(({ isInBase }) => !isInBase).map(({ hito }) => hito));
  const waiting = situation.plan.milestones.filter((other) =>
    other === milestone || (other.line === milestone.line || unmerged.has(other.slug)) && awaitsApproval(other)
  );
  const order = acceptanceOrder(waiting, commits);
  return {
    ...{ milestone, pieces, tips, isInUpstream },
    prefix: choosePrefix(isInUpstream ? [] : commits, {
      hito: milestone.slug,
      own: new Set(own),
      checkedAt: new Set(commitsAt("existed")),
      unapproved: new Set(waiting.map(({ slug }) => slug)),
    }),
    earlier: order.slice(0, Math.max(0, order.indexOf(milestone)))
      .map((other) => ({ milestone: other, isMerged: !unmerged.has(other.slug) })),
  };
}

async function readPieces(git: Git, milestone: Milestone): Promise<BuiltSubtask[]> {
  const evidenceOf = evidenceFinder(milestone);
  const pieces = milestone.subtasks.filter(({ state }) => state === "~" || state === "x").map(
    (subtask): BuiltSubtask => {
      const evidence = evidenceOf(subtask);
      // An approved subtask no longer names its commit, but its entry does.
      const named = subtask.state === "~" ? details(subtask).commit : landedAt(evidence).commit;
      return { subtask, evidence, named, place: evidence.satisfied ? "existed" : named ? "lost" : "elsewhere" };
    },
  );
  const naming = pieces.filter(({ named }) => named);
  const resolved = await resolveCommits(git, naming.map(({ named = "" }) => named));
  for (const [index, piece] of naming.entries()) piece.commit = resolved[index];
  return pieces;
}

/** Looks for each lost piece on the line and in the base, by its commit or else by its claim. */
async function placePieces(
  git: Git,
  pieces: readonly BuiltSubtask[],
  { commits, tips, situation }: { commits: readonly LineCommit[]; tips: Tips; situation: Situation },
): Promise<void> {
  const onLine = new Map<string | undefined, LineCommit>();
  for (const commit of commits) onLine.set(commit.id, commit).set(commit.claim ?? commit.id, commit);
  const claimOf = ({ evidence }: BuiltSubtask): string | undefined => readRunner(evidence.by).token;
  const lost = (): BuiltSubtask[] => pieces.filter(({ place }) => place === "lost");

  for (const piece of lost()) {
    const commit = onLine.get(piece.commit) ?? onLine.get(claimOf(piece));
    if (!commit) continue;
    // A person's commit has no trailer, and a renamed milestone's has the old name.
    if (!situation.plan.find(commit.hito ?? "")) commit.hito = piece.subtask.hito;
    piece.commit = commit.id;
    piece.place = commit.hito !== piece.subtask.hito ? "existed" : commit.isInBase ? "base" : "line";
  }
  const bases = [...new Set([tips.target, tips.upstream ?? tips.target])];
  const inBase = await workIn(git, lost().flatMap(({ commit }) => commit ?? []), bases);
  for (const piece of lost()) if (inBase.has(piece.commit ?? "")) piece.place = "base";

  // A commit that this clone never had may have come by a squash that kept its trailer.
  const unseen = lost().filter((piece) => !piece.commit && claimOf(piece));
  if (unseen.length === 0) return;
  const claims = await claimsIn(git, bases);
  for (const piece of unseen) if (claims.has(claimOf(piece) ?? "")) piece.place = "base";
}
