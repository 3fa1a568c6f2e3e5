import { nulSeparated, shortCommit } from "../git/git.ts";
import { projectPrefix } from "../git/repository.ts";
import { lineBranch } from "../history/line_refs.ts";
import { trailersOf } from "../history/log.ts";
import { reworkRecords } from "../journal/reworks.ts";
import { fullId, isCancelled, isOpen } from "../plan/milestone.ts";
import type { Project } from "../project/project.ts";
import { oneLine, shellWord, shortList } from "../text/plain.ts";
import { idIn, namesOf, type Work } from "./locate_work.ts";
import { reworksIn } from "./rework.ts";
import { nameOfStray, type Stray } from "./strays.ts";

// What stands in the way when the plan no longer vouches for all of the work.

/** What keeps work from being accepted. */
export interface Obstacle {
  /** The cause, in words. */
  why: string;
  /** What to type or do, a step a line. */
  wayOut: string;
  /** Another way: the command that takes the work as it is. */
  orElse?: string;
  /** Those that conflict. */
  files?: string[];
}

type SweptPlan = Obstacle & { isOnlyCopy: boolean };

/** `git commit -a` on the line takes the plan's changes along, and switching back leaves the checkout without them. */
export async function sweptPlan(
  project: Project,
  { milestones, line, tips: { target, line: tip = target } }: Work,
): Promise<SweptPlan | undefined> {
  if (project.store.isShared || project.centralStore) return undefined;
  const files = milestones.map(({ file }) => projectPrefix(project) + file);
  const diff = ["--literal-pathspecs", "diff", "-z", "--name-only", "--no-relative", "--diff-filter=M"];
  const changed = async (range: string): Promise<string[]> =>
    nulSeparated((await project.git.attempt([...diff, range, "--", ...files])).stdout);
  const [onLine, ...here] = await Promise.all([
    changed(`${target}...${tip}`),
    changed(`${tip}...${target}`),
    changed(target),
  ]);
  if (onLine.length === 0) return undefined;
  const unedited = onLine.filter((path) => !here.flat().includes(path));
  const swept = unedited.length > 0 ? unedited : onLine;
  const paths = swept.map((path) => shellWord(`:/${path}`)).join(" ");
  const look = unedited.length > 0 ? "" : `see what this would undo: git diff ${shortCommit(tip)} -- ${paths}\n`;
  return {
    isOnlyCopy: unedited.length > 0,
    why: `a commit on ${lineBranch(line)} holds a newer ${swept.join(" and ")} than this checkout has`,
    wayOut: `${look}git restore --source ${shortCommit(tip)} -- ${paths}\nops review ${namesOf({ milestones })}`,
  };
}

/** A pull request was merged that is older than the line. */
export function unproposed(work: Work): Obstacle {
  const lacking = shortList(work.others.map(({ id, subject }) => `${shortCommit(id)} ${oneLine(subject, 60)}`), 3);
  return {
    why: `its pull request is merged, but without ${lacking}`,
    wayOut: `ops review ${namesOf(work)} --pr`,
    orElse: keeping(work),
  };
}

/** The plan has gone back to before a cancelling. */
export function revertedWork(work: Work): Obstacle | undefined {
  const reverted = work.commits.filter(({ revertedBy }) => revertedBy && trailersOf(revertedBy, "Reverts").length > 0);
  const { subtask } =
    work.pieces.find(({ subtask, commit, place }) =>
      subtask.state === "~" && place === "line" && reverted.some(({ id }) => id === commit)
    ) ?? {};
  return subtask && {
    why: `${idIn(work, subtask)} was cancelled and its code reverted, but the plan no longer says so`,
    wayOut: `ops milestone cancel ${shellWord(subtask.hito)} ${subtask.id}`,
  };
}

/** A person may delete a follow-up, or tidy its entry away. Only a file that went back in time, as by `git stash`, lacks both. */
export function lostRework(project: Project, work: Work, swept?: SweptPlan): Obstacle | undefined {
  for (const milestone of work.milestones) {
    const [last, now] = [reworkRecords(project).read(milestone.slug), reworksIn(milestone)];
    if (!last || now.entries >= last.entries || now.followUps >= last.followUps) continue;
    return {
      why: `${milestone.slug} was sent back with ${JSON.stringify(last.feedback)}, and its plan no longer says so`,
      wayOut: swept?.wayOut ??
        `get the newer plan back, or send it back again: ops rework ${shellWord(milestone.slug)} -- ${
          shellWord(last.feedback)
        }`,
      orElse: keeping(work),
    };
  }
  return undefined;
}

export function strayCode(work: Work, strays: readonly Stray[], swept?: SweptPlan): Obstacle | undefined {
  const isRemoved = ({ remover }: Stray): boolean => work.milestones.some(({ slug }) => slug === remover?.hito);
  const stray = strays.find((stray) => !isRemoved(stray));
  if (!stray) return undefined;
  const [{ commit, milestone, subtask, remover }, branch] = [stray, lineBranch(work.line)];
  const code = `${work.isInUpstream ? work.tips.base.name : branch} holds the code of ${nameOfStray(stray)} (${
    shortCommit(commit.id)
  } ${oneLine(commit.subject, 60)})`;
  const orElse = keeping(work);
  if (remover) {
    const wayOut = isOpen(remover)
      ? `ops autobuild ${work.line}`
      : `ops review ${namesOf(work)} ${shellWord(remover.hito)}`;
    return { why: `${code}, until ${fullId(remover)} removes it`, wayOut, orElse };
  }
  if (milestone && (isCancelled(milestone) || subtask?.state === "-")) {
    const what = isCancelled(milestone) || !subtask ? "--yes" : subtask.id;
    return {
      why: `${code}, which is cancelled`,
      wayOut: `ops milestone cancel ${shellWord(milestone.slug)} ${what}`,
      orElse,
    };
  }
  const revert = `git switch ${branch} && git revert --no-edit ${shortCommit(commit.id)} && git switch -`;
  return {
    why: `${code}, which the plan doesn't show as built`,
    wayOut: swept?.wayOut ?? `get the newer plan back, or take that code out: ${revert}`,
    orElse,
  };
}

function keeping(work: Work): string {
  return `ops accept ${namesOf(work)} --keep-code`;
}
