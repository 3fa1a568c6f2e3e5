import { nulSeparated, shortCommit } from "../git/git.ts";
import { projectPrefix } from "../git/repository.ts";
import { lineBranch } from "../history/line_refs.ts";
import { trailersOf } from "../history/log.ts";
import { reworkRecords } from "../journal/reworks.ts";
import { awaitsApproval, fullId, isCancelled, isOpen, type Milestone } from "../plan/milestone.ts";
import type { Project } from "../project/project.ts";
import { OpsError } from "../text/errors.ts";
import { oneLine, plural, shellWord, shortList } from "../text/plain.ts";
import { type Combined, combineWithBase } from "./combine.ts";
import { idIn, locateWork, namesOf, type Work } from "./locate_work.ts";
import { nameOfStray, type Stray } from "./strays.ts";

const IDS_SHOWN = 10;
const CONFLICTS_SHOWN = 20;

export interface Obstacle {
  why: string;
  /** What to type or do, a step a line. */
  wayOut: string;
  /** Another way: the command that takes the work as it is. */
  orElse?: string;
  /** Those that conflict. */
  files?: string[];
}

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
): Promise<{ obstacle?: Obstacle; combined?: Combined }> {
  const early = await unfinished(project, work, options);
  if (early) return { obstacle: early };
  const combined = await combineWithBase(project, work);
  const obstacle = await sweptPlan(project, work, combined) ?? revertedWork(work) ??
    (options.keepCode ? undefined : lostRework(project, work) ?? strayCode(work)) ??
    (combined.kind === "conflict" ? await conflictOf(project, work, { ...combined, ...options }) : undefined);
  return { obstacle, combined };
}

export function refusalOf(verb: string, work: Work, { why, wayOut, orElse, files }: Obstacle): OpsError {
  return new OpsError(`cannot ${verb} ${namesOf(work)}: ${why}; nothing was changed`, {
    in: files?.join("\n"),
    "to go on": wayOut,
    "to take it as it is": orElse,
  });
}

async function unfinished(project: Project, work: Work, options: Assessing): Promise<Obstacle | undefined> {
  const { milestones, line, pieces, earlier, tips } = work;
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
  const lost = pieces.find(({ subtask, place }) => subtask.state === "~" && place === "lost");
  if (!lost) return undefined;
  const { subtask, named, commit } = lost;
  if (!commit) {
    return {
      why: `${idIn(work, subtask)} landed as ${named}, which this clone doesn't have`,
      wayOut: `in the clone that built it: git push origin ${branch}\nthen here: git fetch origin`,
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

/** `git commit -a` on the line takes the plan's changes along, and switching back leaves the checkout without them. */
async function sweptPlan(
  project: Project,
  { milestones, line, tips, prefix }: Work,
  combined: Combined,
): Promise<Obstacle | undefined> {
  if (project.store.isShared || project.centralStore || (combined.kind === "merged" && combined.leftOut.length === 0)) {
    return undefined;
  }
  const { git } = project;
  const files = milestones.map(({ file }) => projectPrefix(project) + file);
  const changed = async (...range: string[]): Promise<string[]> =>
    nulSeparated(
      (await git.attempt([
        "--literal-pathspecs",
        "diff",
        "-z",
        "--name-only",
        "--no-relative",
        "--diff-filter=M",
        ...range,
        "--",
        ...files,
      ])).stdout,
    );
  const source = prefix.end ?? tips.target;
  const [onLine, here] = await Promise.all([
    changed(`${tips.target}...${source}`),
    changed(`${source}...${tips.target}`),
  ]);
  const edited = new Set([...here, ...await changed(tips.target)]);
  const swept = onLine.filter((path) => !edited.has(path));
  if (swept.length === 0) return undefined;
  return {
    why: `a commit on ${lineBranch(line)} holds a newer ${swept.join(" and ")} than this checkout has`,
    wayOut: `git restore --source ${shortCommit(source)} -- ${
      swept.map((path) => shellWord(`:/${path}`)).join(" ")
    }\nops review ${namesOf({ milestones })}`,
  };
}

/** The plan has gone back to before a cancelling. */
function revertedWork(work: Work): Obstacle | undefined {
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

/** Deleting a follow-up leaves its entry. Only a file that went back in time, as by `git stash`, has neither. */
function lostRework(project: Project, work: Work): Obstacle | undefined {
  for (const { slug, text } of work.milestones) {
    const lost = reworkRecords(project).read(slug)?.find((feedback) => !oneLine(text).includes(feedback));
    if (lost === undefined) continue;
    return {
      why: `${slug} was sent back with ${JSON.stringify(lost)}, and its plan no longer says so`,
      wayOut: `get the newer plan back, or send it back again: ops rework ${shellWord(slug)} -- ${shellWord(lost)}`,
      orElse: keeping(work),
    };
  }
  return undefined;
}

function strayCode(work: Work): Obstacle | undefined {
  const isRemoved = ({ remover }: Stray): boolean => work.milestones.some(({ slug }) => slug === remover?.hito);
  const stray = work.strays.find((stray) => !isRemoved(stray));
  if (!stray) return undefined;
  const [{ commit, milestone, subtask, remover }, branch] = [stray, lineBranch(work.line)];
  const code = `${branch} holds the code of ${nameOfStray(stray)} (${shortCommit(commit.id)} ${
    oneLine(commit.subject, 60)
  })`;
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
    wayOut: `get the newer plan back, or take that code out: ${revert}`,
    orElse,
  };
}

function keeping(work: Work): string {
  return `ops accept ${namesOf(work)} --keep-code`;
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
