import { shortCommit } from "../git/git.ts";
import { lineBranch } from "../history/line_refs.ts";
import { proposalsOf, reworkCommand } from "../line/checkpoint.ts";
import { closingOf, criteriaFound, describeCriterion } from "../line/closing.ts";
import { describeFlake, type Evidence, type Flake, flakesIn } from "../line/evidence.ts";
import { details } from "../plan/details.ts";
import { awaitsApproval, isOpen, type Milestone } from "../plan/milestone.ts";
import type { Caller } from "../project/caller.ts";
import { type Project, projectOf } from "../project/project.ts";
import { objectiveOf } from "../project/snapshot.ts";
import { formatCost, readCost, sumCosts } from "../text/format.ts";
import { oneLine } from "../text/plain.ts";
import { type ChangedFile, changedFiles } from "./changed_files.ts";
import { type BuiltSubtask, findWork, idIn, namesOf, type Whereabouts, type Work } from "./locate_work.ts";
import { assess, type Assessing } from "./obstacle.ts";
import type { Obstacle } from "./unvouched.ts";

/** A subtask, or with no `id` another commit that would be accepted along with them. */
export interface PacketEntry {
  /** `X.Y`, or the full id when the packet has several milestones. */
  id?: string;
  /** The subtask's title, or the commit's subject. */
  title: string;
  /** Whether it is `[x]` already. */
  isApproved: boolean;
  /** Where its work was found. */
  place: Whereabouts;
  /** A short id; absent when it names none. */
  commit?: string;
  /** Where a `[~]` with no commit says that its work is. */
  note?: string;
  /** What its agent said of it. */
  summary?: string;
  /** What its commit changed, with altered tests first. */
  files: ChangedFile[];
  /** Each command with its exit code, as the plan records them. */
  checks?: string;
  /** How many it took; absent when the plan records none. */
  attempts?: number;
  /** Each attempt that failed, question and answer, oldest first. */
  history: string[];
  /** As the plan records it, such as `$0.42`. */
  cost?: string;
}

/** A file that a reviewer should look at, with the subtask and the commit that changed it. */
export type FlaggedFile = Pick<PacketEntry, "id" | "commit"> & Pick<ChangedFile, "path" | "from" | "status">;

/** All that a person needs to decide on a milestone. */
export interface Packet {
  /** The milestone's slug, or several with spaces between them. */
  hito: string;
  /** The same slugs, in the order that they can be accepted. */
  hitos: string[];
  /** With commas between them, when there are several. */
  name: string;
  /** The first line of each milestone's objective. */
  objective: string;
  /** The line that the work was built on. */
  line: string;
  /** That line's branch. */
  branch: string;
  /** The name of the branch that accepting merges into. */
  base: string;
  /** `blocked` has an `obstacle`. `merged`: the base has the work, and only the approval is missing. */
  state: "ready" | "merged" | "accepted" | "blocked";
  /** What keeps it from being accepted. */
  obstacle?: Obstacle;
  /** The first that isn't resolved, else the first; absent when none is written. */
  checkpoint?: { file: string; isResolved: boolean };
  /** `isMet` is null for one that wasn't tried on this work. */
  criteria: { text: string; isMet: boolean | null; evidence: string }[];
  /** What agents proposed to do next. Nothing builds one until its command is run. */
  followUps: { id: string; text: string; command: string }[];
  /** What failed when it closed, if that was never fixed. */
  closingFailure?: string;
  /** The checks that a subtask broke on purpose, with the audit's reason. */
  audits: { id: string; text: string }[];
  /** The new files that an ignore rule kept out, by subtask. */
  hidden: { id: string; text: string }[];
  /** The checks that failed and then passed on the same tree. */
  flakes: (Flake & { text: string })[];
  /** The hosts that each subtask reached, and was refused. */
  hosts: { id: string; text: string }[];
  /** Workflows, hooks and agents' instructions. */
  sensitive: FlaggedFile[];
  /** The tests that were there before and were changed, and the files that have a say in how the checks run. */
  alteredTests: FlaggedFile[];
  /** Those said to exist already come first. */
  subtasks: PacketEntry[];
  /** What comes along and is none of these subtasks', such as a person's fix. */
  otherCommits: PacketEntry[];
  /** Commits by hand that it doesn't take, since they are behind another milestone's work. */
  leftBehind: { id: string; text: string }[];
  /** Each file counts once, and `added` and `removed` are lines. */
  totals: { files: number; added: number; removed: number; cost?: string };
  /** What a person can type next. */
  commands: { label: string; command: string }[];
}

/** Gathers the review packet of a milestone, or of several as one. With `diff`, each file has its patch. */
export async function reviewPacket(
  caller: Caller,
  hito: string | readonly string[],
  options: { diff?: boolean } = {},
): Promise<Packet> {
  const project = await projectOf(caller);
  return packetOf(project, await findWork(project, hito), options);
}

export async function packetOf(
  project: Project,
  work: Work,
  options: { diff?: boolean } & Assessing = {},
): Promise<Packet> {
  const { situation, milestones, line, pieces, others, prefix, tips } = work;
  const ownCommit = ({ commit, place }: BuiltSubtask): string => place === "existed" ? "" : commit ?? "";
  const commits = [...pieces.map(ownCommit).filter(Boolean), ...others.map(({ id }) => id)];
  const [files, { obstacle, combined }] = await Promise.all([
    changedFiles(project.git, commits, { withPatches: options.diff }),
    assess(project, work, options),
  ]);
  const leftOut = combined?.kind === "merged" ? combined.leftOut : [];
  const subtasks = pieces.map((piece) => entryOf(work, piece, files.get(ownCommit(piece)) ?? []))
    .sort((a, b) => Number(b.place === "existed") - Number(a.place === "existed"));
  const otherCommits = others.flatMap(({ id, subject, parents, hito, revertedBy }): PacketEntry[] => {
    const own = (files.get(id) ?? []).filter(({ path }) => !leftOut.includes(path));
    const entry = { title: oneLine(subject, 200), isApproved: false, commit: shortCommit(id), files: own, history: [] };
    const note = revertedBy
      ? `reverted by ${shortCommit(revertedBy.id)}`
      : parents.length > 1
      ? "a merge, with these changes of its own"
      : hito && "a run's, and no subtask that is shown here";
    return parents.length > 1 && own.length === 0 ? [] : [{ ...entry, place: "line", note }];
  });
  const entries = [...subtasks, ...otherCommits];
  const flagged = (key: "isSensitive" | "isAlteredTest"): FlaggedFile[] =>
    entries.flatMap(({ id, commit, files }) =>
      files.filter((file) => file[key]).map(({ path, from, status }) => ({ id, commit, path, from, status }))
    );
  const noted = (key: keyof Evidence): Packet["audits"] =>
    pieces.flatMap(({ subtask, evidence: { [key]: text } }) =>
      text ? [{ id: idIn(work, subtask), text: oneLine(text) }] : []
    );
  const hasCode = prefix.end !== undefined || prefix.replayed.length > 0;
  const isWaiting = subtasks.some(({ isApproved }) => !isApproved);
  const state = obstacle ? "blocked" : hasCode ? "ready" : isWaiting ? "merged" : "accepted";
  const gates = milestones.flatMap(({ slug }) => situation.checkpointsOf(slug));
  const all = (part: (milestone: Milestone) => string | undefined, separator: string): string =>
    milestones.map(part).filter(Boolean).join(separator);
  const gate = gates.find(({ isResolved }) => !isResolved) ?? gates[0];
  return {
    hito: all(({ slug }) => slug, " "),
    hitos: milestones.map(({ slug }) => slug),
    name: all(({ name }) => oneLine(name, 200), ", "),
    objective: all(objectiveOf, "\n"),
    line,
    branch: lineBranch(line),
    base: tips.base.name,
    state,
    obstacle,
    checkpoint: gate && { file: situation.files.shown(gate.file), isResolved: gate.isResolved },
    closingFailure: all((milestone) => closingOf(milestone)?.red, "; ") || undefined,
    criteria: milestones.flatMap(criteriaFound),
    followUps: milestones.flatMap((milestone) =>
      pieces.filter(({ subtask }) => subtask.hito === milestone.slug).flatMap(({ subtask, evidence }) =>
        proposalsOf(milestone, evidence).map((one) => ({ id: idIn(work, subtask), ...one }))
      )
    ),
    audits: noted("audit"),
    hidden: noted("hidden"),
    flakes: milestones.flatMap(flakesIn).map((flake) => ({ ...flake, text: describeFlake(flake) })),
    hosts: noted("hosts"),
    sensitive: flagged("isSensitive"),
    alteredTests: flagged("isAlteredTest"),
    subtasks,
    otherCommits,
    leftBehind: work.leftBehind.map(({ id, subject }) => ({ id: shortCommit(id), text: oneLine(subject, 200) })),
    totals: totalsOf(entries),
    commands: commandsFor(work, state),
  };
}

function entryOf(
  work: Work,
  { subtask, evidence, place, commit, named }: BuiltSubtask,
  files: ChangedFile[],
): PacketEntry {
  const { title, pending, pullRequests } = details(subtask);
  const where = [pending, ...pullRequests.map((number) => `PR #${number}`)].filter(Boolean).join(", ");
  return {
    id: idIn(work, subtask),
    title: oneLine(title, 200),
    isApproved: subtask.state === "x",
    place,
    commit: commit ? shortCommit(commit) : named,
    note: place === "elsewhere" && where ? oneLine(where, 200) : undefined,
    summary: evidence.summary && oneLine(evidence.summary),
    files,
    checks: evidence.checks,
    attempts: Number(evidence.attempts) || undefined,
    history: (evidence.history?.split("\n") ?? []).map((text) => oneLine(text)),
    cost: evidence.cost,
  };
}

function totalsOf(entries: readonly PacketEntry[]): Packet["totals"] {
  // Subtasks that were squashed share their commit.
  const files = [...new Set(entries.map(({ files }) => files))].flat();
  const cost = sumCosts(entries.map(({ cost }) => ({ cost: cost ? readCost(cost) : undefined })));
  return {
    files: new Set(files.map(({ path }) => path)).size,
    added: files.reduce((sum, { added }) => sum + added, 0),
    removed: files.reduce((sum, { removed }) => sum + removed, 0),
    cost: cost && formatCost(cost),
  };
}

function commandsFor(work: Work, state: Packet["state"]): Packet["commands"] {
  const { milestones, line, tips } = work;
  const waiting = milestones.filter(awaitsApproval).at(-1);
  const offered: [unknown, string, string][] = [
    [state === "ready" || state === "merged", "accept", `ops accept ${namesOf(work)}`],
    [waiting, "send back", reworkCommand(waiting?.slug ?? "")],
    [state === "ready" && tips.upstream, "pull request", `ops review ${namesOf(work)} --pr`],
    [milestones.some(({ subtasks }) => subtasks.some(isOpen)), "build the rest", `ops autobuild ${line}`],
  ];
  return offered.filter(([applies]) => applies).map(([, label, command]) => ({ label, command }));
}

/** What a reviewer must read before all else, under its headings. Files have their own lists. */
export function alertsOf(
  { criteria, closingFailure, audits, hidden, flakes, leftBehind }: Packet,
): [title: string, lines: string[]][] {
  const lines = (notes: Packet["audits"]): string[] => notes.map(({ id, text }) => `${id} ${text}`);
  return [
    ["Acceptance criteria", criteria.map(describeCriterion)],
    ["The closing checks are red", closingFailure ? [oneLine(closingFailure)] : []],
    ["Checks that it broke on purpose, as an audit found", lines(audits)],
    ["New files that an ignore rule kept out", lines(hidden)],
    ["Commits by hand that it leaves on the line, behind other work", lines(leftBehind)],
    ["Flaky checks", flakes.map(({ text }) => text)],
  ];
}
