import { type Git, resolveCommits, shortCommit } from "../git/git.ts";
import { readLog } from "../history/log.ts";
import { holdsChange } from "../history/undo.ts";
import { evidenceFinder, landedAt } from "../line/evidence.ts";
import type { Situation } from "../line/situation.ts";
import { details, notesOf } from "../plan/details.ts";
import { bulletOf, entriesOf } from "../plan/entries.ts";
import { fullId, isCancelled, isOpen, type Milestone, type Subtask } from "../plan/milestone.ts";
import { readRunner } from "../plan/read_details.ts";
import { oneLine } from "../text/plain.ts";
import { type LineCommit, lineCommitOf } from "./line_commits.ts";

/** The label of the bullet that says which unwanted code a person chose to keep. */
export const KEPT_CODE = "Código conservado";

/** A runner's commit on the line that no built subtask stands for: its own was cancelled, or is gone from the plan. */
export interface Stray {
  token: string;
  /** Where a squash or the base has swallowed it, this is the commit as it first landed. */
  commit: LineCommit;
  milestone?: Milestone;
  subtask?: Subtask;
  /** The subtask that is to take its code out, or has. */
  remover?: Subtask;
}

/** The claim and the commit of each subtask that a run built, whatever its state is now. */
export function builtByRuns(milestone: Milestone): Map<Subtask, { token: string; commit: string }> {
  const evidenceOf = evidenceFinder(milestone);
  return new Map(milestone.subtasks.flatMap((subtask) => {
    const evidence = evidenceOf(subtask);
    const [{ token }, { commit }] = [readRunner(evidence.by), landedAt(evidence)];
    return token && commit && !isOpen(subtask) ? [[subtask, { token, commit }]] : [];
  }));
}

/**
 * The strays that `tip` holds, but for those that a person chose to keep. They are looked for among `commits`, and for
 * the cancelled subtasks of `milestones` also in its files.
 */
export async function findStrays(
  git: Git,
  { plan }: Situation,
  { commits, milestones, tip }: { commits: readonly LineCommit[]; milestones: readonly Milestone[]; tip: string },
): Promise<Stray[]> {
  const known = new Map<Milestone, ReturnType<typeof builtByRuns>>();
  const builtIn = (one: Milestone) =>
    known.get(one) ?? known.set(one, builtByRuns(one)).get(one) ?? new Map<never, never>();
  const sources = new Map<string, LineCommit>();
  for (const commit of commits.filter(({ hito, isInBase }) => hito && !isInBase)) {
    for (const token of commit.claims) sources.set(token, commit);
  }
  for (
    const milestone of milestones.filter((one) => isCancelled(one) || one.subtasks.some(({ state }) => state === "-"))
  ) {
    for (const [subtask, { token, commit }] of builtIn(milestone)) {
      if (!isUnwanted(subtask, milestone) || sources.get(token)?.claims.length === 1) continue;
      const [original] = (await resolveCommits(git, [commit]))[0]
        ? await readLog(git, [commit], { flags: ["-1"] })
        : [];
      if (!original) continue;
      const isReverted = async (): Promise<boolean> =>
        (await readLog(git, [tip], { flags: ["-1", "-F", `--grep=${revertsLine({ token })}`] })).length > 0;
      if (await holdsChange(git, tip, original.id) ?? !await isReverted()) {
        sources.set(token, lineCommitOf(original, false));
      } else sources.delete(token);
    }
  }

  return [...sources].filter(([, { revertedBy }]) => !revertedBy).flatMap(([token, commit]): Stray[] => {
    // A record of keeping or removing may be in another milestone.
    const telling = plan.milestones.filter(({ slug, text }) => slug === commit.hito || text.includes(token));
    const isKept = telling.some((one) =>
      [...entriesOf(one)].some((entry) => bulletOf(entry, KEPT_CODE)?.includes(token))
    );
    const [named] = telling.flatMap((one) =>
      one.subtasks.filter((subtask) =>
        builtIn(one).get(subtask)?.token === token ||
        (subtask.state === "~" && commit.id.startsWith(details(subtask).commit ?? "-"))
      )
    );
    const milestone = plan.find(named?.hito ?? commit.hito ?? "");
    // Once it is closed, its line no longer names its commit, and its entry may have been tidied away.
    const numbered = milestone?.byId.get(commit.number ?? "");
    const subtask = named ?? (/[x-]/.test(numbered?.state ?? "") ? numbered : undefined);
    if (isKept || (subtask && milestone && !isUnwanted(subtask, milestone))) return [];
    const [remover] = telling.filter((one) => !isCancelled(one)).flatMap((one) =>
      one.subtasks.filter((other) =>
        other.state !== "-" && notesOf(one, other).split("\n").includes(revertsLine({ token }))
      )
    );
    return remover?.state === "x" ? [] : [{ token, commit, milestone, subtask, remover }];
  });
}

function isUnwanted({ state }: Subtask, milestone: Milestone): boolean {
  return state === "-" || (state !== "x" && isCancelled(milestone));
}

/** Names what a revert takes back, in its message or in its subtask's notes. A rebase doesn't change it. */
export function revertsLine({ token }: Pick<Stray, "token">): string {
  return `Reverts: ${token}`;
}

export function keptCodeBullet(strays: readonly Stray[]): string {
  return `${KEPT_CODE}: ${strays.map(({ commit, token }) => `${shortCommit(commit.id)} (${token})`).join(", ")}`;
}

export function nameOfStray({ subtask, commit }: Stray): string {
  return subtask ? fullId(subtask) : oneLine(`${commit.hito}/${commit.number}`);
}
