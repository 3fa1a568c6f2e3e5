import { shortCommit } from "../git/git.ts";
import { evidenceFinder, landedAt } from "../line/evidence.ts";
import type { Situation } from "../line/situation.ts";
import { details, notesOf } from "../plan/details.ts";
import { bulletOf, entriesOf } from "../plan/entries.ts";
import { fullId, isCancelled, type Milestone, type Subtask } from "../plan/milestone.ts";
import { readRunner } from "../plan/read_details.ts";
import { oneLine } from "../text/plain.ts";
import type { LineCommit } from "./line_commits.ts";

/** The label of the bullet that says which unwanted code a person chose to keep. */
export const KEPT_CODE = "Código conservado";

/** A runner's commit on the line that no built subtask stands for: its own was cancelled, or is gone from the plan. */
export interface Stray {
  commit: LineCommit;
  milestone?: Milestone;
  subtask?: Subtask;
  /** The subtask that is to take its code out, or has. */
  remover?: Subtask;
}

/** The strays among `commits` that aren't reverted, and that nobody has chosen to keep. */
export function findStrays({ plan }: Situation, commits: readonly LineCommit[]): Stray[] {
  const finders = new Map<Milestone, ReturnType<typeof evidenceFinder>>();
  function isNamedBy({ id, claim }: LineCommit, milestone: Milestone, subtask: Subtask): boolean {
    if (!finders.has(milestone)) finders.set(milestone, evidenceFinder(milestone));
    const evidence = finders.get(milestone)?.(subtask) ?? {};
    const named = evidence.satisfied ? undefined : details(subtask).commit ?? landedAt(evidence).commit;
    return named !== undefined &&
      (id.startsWith(named) || (claim !== undefined && readRunner(evidence.by).token === claim));
  }

  return commits.filter(({ claim, isInBase, revertedBy }) => claim && !isInBase && !revertedBy).flatMap(
    (commit): Stray[] => {
      const token = commit.claim as string;
      // A milestone may have been renamed, and a record of keeping or removing may be in another.
      const telling = plan.milestones.filter(({ slug, text }) => slug === commit.hito || text.includes(token));
      const isKept = telling.some((one) =>
        [...entriesOf(one)].some((entry) => bulletOf(entry, KEPT_CODE)?.includes(token))
      );
      const [named] = telling.flatMap((one) => one.subtasks.filter((subtask) => isNamedBy(commit, one, subtask)));
      const milestone = plan.find(named?.hito ?? commit.hito ?? "");
      // Once it is closed, its line no longer names its commit, and its entry may have been tidied away.
      const numbered = milestone?.byId.get(commit.number ?? "");
      const subtask = named ?? (/[x-]/.test(numbered?.state ?? "") ? numbered : undefined);
      if (isKept || subtask?.state === "x" || (subtask?.state === "~" && milestone && !isCancelled(milestone))) {
        return [];
      }
      const [remover] = telling.filter((one) => !isCancelled(one)).flatMap((one) =>
        one.subtasks.filter((other) =>
          other.state !== "-" && notesOf(one, other).split("\n").includes(revertsLine(commit))
        )
      );
      return remover?.state === "x" ? [] : [{ commit, milestone, subtask, remover }];
    },
  );
}

/** Names what a revert takes back, in its message or in its subtask's notes. A rebase doesn't change it. */
export function revertsLine({ claim }: LineCommit): string {
  return `Reverts: ${claim}`;
}

export function keptCodeBullet(strays: readonly Stray[]): string {
  return `${KEPT_CODE}: ${strays.map(({ commit }) => `${shortCommit(commit.id)} (${commit.claim})`).join(", ")}`;
}

export function nameOfStray({ subtask, commit }: Stray): string {
  return subtask ? fullId(subtask) : oneLine(`${commit.hito}/${commit.number}`);
}
