import { shortCommit } from "../git/git.ts";
import { lineBranch } from "../history/line_refs.ts";
import { holdsChange } from "../history/undo.ts";
import { awaitsApproval, isCancelled, isOpen, type Milestone } from "../plan/milestone.ts";
import type { Project } from "../project/project.ts";
import { OpsError } from "../text/errors.ts";
import { plural, shellWord, shortList } from "../text/plain.ts";
import { failedQa, qaPassCommand } from "../tracker/qa.ts";
import { entryFinder } from "../tracker/subtask_entries.ts";
import { type Combined, combineWithBase } from "./combine.ts";
import { type BuiltSubtask, idIn, locateWork, namesOf, type Work } from "./locate_work.ts";
import { findStrays, type Stray } from "./strays.ts";
import { lostRework, type Obstacle, revertedWork, strayCode, sweptPlan, unproposed } from "./unvouched.ts";

const IDS_SHOWN = 10;
const CONFLICTS_SHOWN = 20;

export interface Assessing {
  /** A person says that unwanted code may stay. */
  keepCode?: boolean;
  /** The words of the command that the work is for. */
  command?(names: string): string;
}

/** What keeps work from being accepted, but for its checks, and what its merge would be. */
export async function assess(
  project: Project,
  work: Work,
  options: Assessing = {},
): Promise<{ obstacle?: Obstacle; combined?: Combined; strays: Stray[] }> {
  const early = await unfinished(project, work, options) ?? failingQa(work);
  if (early) return { obstacle: early, strays: [] };
  const { situation, milestones, others, prefix, tips, isInUpstream } = work;
  const combined = await combineWithBase(project, work);
  const tip = combined.kind === "merged" ? combined.commit : combined.kind === "conflict" && prefix.end || tips.target;
  const isDecided = combined.kind === "in-base" && !milestones.some(awaitsApproval);
  const strays = isDecided
    ? []
    : await findStrays(project.git, situation, { commits: prefix.brought, milestones, tip });
  const swept = others.length + work.leftBehind.length > 0 ? await sweptPlan(project, work) : undefined;
  // Work that a pull request has merged is only approved, so nothing is left to conflict.
  const isOnlyApproved = isInUpstream && !options.command;
  const doubts = [
    lostRework(project, work, swept),
    isOnlyApproved && combined.kind !== "in-base" && unproposed(work),
    strayCode(work, strays, swept),
  ];
  const obstacle = [
    await lostWork(project, work, tip),
    swept?.isOnlyCopy && swept,
    revertedWork(work),
    ...options.keepCode ? [] : doubts,
  ].find(Boolean) ||
    (combined.kind === "conflict" && !isOnlyApproved
      ? await conflictOf(project, work, { ...combined, ...options })
      : undefined);
  return { obstacle, combined, strays };
}

export function refusalOf(verb: string, work: Work, { why, wayOut, orElse, files }: Obstacle): OpsError {
  return new OpsError(`cannot ${verb} ${namesOf(work)}: ${why}; nothing was changed`, {
    in: files?.join("\n"),
    "to go on": wayOut,
    "to take it as it is": orElse,
  });
}

async function unfinished(project: Project, work: Work, options: Assessing): Promise<Obstacle | undefined> {
  const { milestones, line, pieces, earlier } = work;
  const branch = lineBranch(line);
  for (const milestone of milestones) {
    const [it, open] = [milestones.length > 1 ? milestone.slug : "it", milestone.subtasks.filter(isOpen)];
    if (isCancelled(milestone)) return { why: `${it} is cancelled`, wayOut: "ops review" };
    if (milestone.subtasks.length === 0) {
      return { why: `${it} has no subtasks`, wayOut: `ops milestone add ${shellWord(milestone.slug)} "what to build"` };
    }
    if (open.length === 0) continue;
    const ids = shortList(open.map(({ id }) => id), IDS_SHOWN);
    return {
      why: `${it} has ${plural(open.length, "subtask")} left to build: ${ids}`,
      wayOut: `ops autobuild ${line}`,
    };
  }
  const [first] = earlier;
  if (first && pieces.some(({ subtask, place }) => subtask.state === "~" || place === "line")) {
    const wayOut = await togetherWith(project, work, earlier.map(({ milestone }) => milestone), options);
    return { why: `${first.milestone.slug} comes before it on ${branch}, and isn't accepted`, wayOut };
  }
  return undefined;
}

function failingQa(work: Work): Obstacle | undefined {
  for (const milestone of work.milestones.filter(({ text }) => text.includes("❌ QA"))) {
    const entriesAbout = entryFinder(milestone);
    for (const subtask of milestone.subtasks.filter(({ state }) => state === "~")) {
      const failed = failedQa(entriesAbout(subtask));
      const why = `the ${failed.join(" and ")} of ${idIn(work, subtask)} failed, and hasn't passed since`;
      if (failed.length > 0) return { why, wayOut: qaPassCommand(subtask, failed) };
    }
  }
  return undefined;
}

/** A commit that a squash has swallowed with its trailer isn't lost, if its change is in what would be merged. */
async function lostWork({ git }: Project, work: Work, tip: string): Promise<Obstacle | undefined> {
  const [{ pieces, tips }, branch] = [work, lineBranch(work.line)];
  let lost: BuiltSubtask | undefined;
  for (const piece of pieces.filter(({ subtask, place }) => subtask.state === "~" && place === "lost")) {
    if (!lost && !(piece.commit && await holdsChange(git, tip, piece.commit))) lost = piece;
  }
  if (!lost) return undefined;
  const { subtask, named, commit } = lost;
  if (!commit) {
    return {
      why: `${idIn(work, subtask)} landed as ${named}, which this clone doesn't have`,
      wayOut: `in the clone that built it: git push ${git.remote} ${branch}\nthen here: git fetch ${git.remote}`,
    };
  }
  return {
    why: `the commit of ${idIn(work, subtask)}, ${named}, is in neither ${branch} nor ${tips.base.name}`,
    wayOut: `merge it into one of them, or approve it where it is: ops milestone done ${
      shellWord(subtask.hito)
    } ${subtask.id}`,
  };
}

/** The commands that take the work together with `more`, or else what those wait for. */
async function togetherWith(
  project: Project,
  work: Work,
  more: readonly Milestone[],
  options: Assessing,
): Promise<string> {
  const [elsewhere] = more.filter(({ line }) => line !== work.line);
  if (elsewhere) return `ops review ${shellWord(elsewhere.slug)}`;
  const wider = await locateWork(project, { ...work, milestones: [...work.milestones, ...more] });
  const { command = (names) => `ops review ${names}\nops accept ${names}` } = options;
  return (await assess(project, wider, options)).obstacle?.wayOut ?? command(namesOf(wider));
}

async function conflictOf(
  project: Project,
  work: Work,
  { files: all, replaying, ...options }: Combined & { kind: "conflict" } & Assessing,
): Promise<Obstacle> {
  const { tips, prefix, commits, situation: { plan }, milestones } = work;
  const [base, branch, files] = [shellWord(tips.base.name), lineBranch(work.line), all.slice(0, CONFLICTS_SHOWN)];
  const under = new Set(
    commits.slice(0, commits.findIndex(({ id }) => id === replaying) + 1).filter(({ isInBase }) => !isInBase).map((
      { hito },
    ) => hito),
  );
  const later = plan.milestones.filter((other) =>
    under.has(other.slug) && awaitsApproval(other) && !milestones.some(({ slug }) => slug === other.slug)
  );
  if (replaying && later.length > 0) {
    const why = `its commit ${shortCommit(replaying)} conflicts with ${base} once the work of ${
      namesOf({ milestones: later })
    } is left out`;
    return { why, files, wayOut: await togetherWith(project, work, later, options) };
  }
  // A merge on the line counts only while no later milestone's commit is under it.
  const merge = !replaying && prefix.end === tips.line
    ? `git switch ${branch} && git merge ${
      tips.target === tips.local ? base : shortCommit(tips.target)
    }\nfix the conflicts, commit, and switch back`
    : `git switch ${base} && git merge ${
      shortCommit(replaying ?? prefix.end ?? "")
    }\nfix the conflicts, run the checks, and commit`;
  return { why: `it conflicts with ${base}`, files, wayOut: `${merge}\nthen run this again` };
}
