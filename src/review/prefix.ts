import { isClosed, type Milestone } from "../plan/milestone.ts";
import type { LineCommit } from "./line_commits.ts";

/** The part of a line that accepting some milestones brings into the base. */
export interface Prefix {
  /** Its newest commit. Nothing up to there is another milestone's unapproved work. */
  end: string | undefined;
  /** The changes up to `end` that the base lacks, in order. */
  stretches: { from: string; to: string }[];
  /** Its own commits behind a later milestone's, as a follow-up may be. They are copied, to leave those out. */
  replayed: LineCommit[];
  /** Every commit that it brings, copied or not. */
  brought: LineCommit[];
}

export interface Wanted {
  hitos: ReadonlySet<string>;
  /** Their own commits, and the tips at which the others were found to exist already. */
  own: ReadonlySet<string>;
  checkedAt: ReadonlySet<string>;
  /** Some of their work has no commit of its own left on the line, so what a person put first there may be theirs. */
  startsOpen?: boolean;
  /** The milestones whose work waits for approval. */
  unapproved: ReadonlySet<string>;
}

export function choosePrefix(
  commits: readonly LineCommit[],
  { hitos, own, checkedAt, unapproved, startsOpen }: Wanted,
): Prefix {
  const isOwn = ({ id, isInBase }: LineCommit): boolean => own.has(id) && !isInBase;
  const first = commits.findIndex(isOwn);
  const behindFirst = new Set(first < 0 ? [] : commits.slice(first));
  const isForeign = (commit: LineCommit): boolean =>
    commit.hito !== undefined && !hitos.has(commit.hito) && !commit.isInBase &&
    !commit.revertedBy && (unapproved.has(commit.hito) || behindFirst.has(commit));

  const steps = stepsOf(commits);
  const barrier = steps.findIndex((step) => step.some(isForeign));
  const open = barrier < 0 ? steps : steps.slice(0, barrier);
  let count = 1 +
    open.findLastIndex((step) => step.some((commit) => isOwn(commit) || checkedAt.has(commit.id) && !commit.isInBase));
  // A person's fix, or the merge that settles a conflict, comes after the last subtask.
  while (
    (count > 0 || startsOpen) && open[count]?.every(({ hito, isInBase, revertedBy }) => !hito || isInBase || revertedBy)
  ) count++;

  const taken = open.slice(0, count);
  const replayed = steps.slice(open.length).flat().filter(isOwn);
  const brought = [...taken.flat().filter(({ isInBase }) => !isInBase), ...replayed];
  return { end: taken.at(-1)?.at(-1)?.id, stretches: stretchesOf(taken), replayed, brought };
}

/**
 * The milestones that wait for approval, in the order that they can be accepted. That is the plan's, except that those
 * with commits on the line go as they were built.
 */
export function acceptanceOrder(milestones: readonly Milestone[], commits: readonly LineCommit[]): Milestone[] {
  const built = [...new Set(commits.filter(({ isInBase }) => !isInBase).map(({ hito }) => hito))];
  const position = new Map(built.map((hito, index) => [hito, index]));
  const queue = milestones.filter((milestone) => position.has(milestone.slug) || isClosed(milestone));
  const asBuilt = queue.filter(({ slug }) => position.has(slug))
    .sort((a, b) => (position.get(b.slug) ?? 0) - (position.get(a.slug) ?? 0));
  return queue.map((milestone) => position.has(milestone.slug) && asBuilt.pop() || milestone);
}

/** The line's first parents, each at the end of the commits that it merged in. */
function stepsOf(commits: readonly LineCommit[]): LineCommit[][] {
  const steps: LineCommit[][] = [];
  let next = commits.at(-1)?.id;
  for (const commit of commits.toReversed()) {
    if (commit.id === next) {
      steps.push([]);
      next = commit.parents[0];
    }
    steps.at(-1)?.push(commit);
  }
  return steps.reverse().map((step) => step.reverse());
}

function stretchesOf(steps: readonly LineCommit[][]): Prefix["stretches"] {
  const stretches: Prefix["stretches"] = [];
  for (const step of steps) {
    const { id, parents: [parent], isInBase } = step.at(-1) as LineCommit;
    if (isInBase || !parent) continue;
    const last = stretches.at(-1);
    if (last?.to === parent) last.to = id;
    else stretches.push({ from: parent, to: id });
  }
  return stretches;
}
