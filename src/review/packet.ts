import { shortCommit } from "../git/git.ts";
import { lineBranch } from "../history/line_refs.ts";
import { closingOf } from "../line/closing.ts";
import { currentSituation } from "../line/current_situation.ts";
import { describeFlake, type Evidence, type Flake, flakesIn } from "../line/evidence.ts";
import type { Situation } from "../line/situation.ts";
import { details } from "../plan/details.ts";
import { findMilestone } from "../plan/find_milestone.ts";
import { isOpen } from "../plan/milestone.ts";
import type { Caller } from "../project/caller.ts";
import { type Project, projectOf, refuseNoProject } from "../project/project.ts";
import { objectiveOf } from "../project/snapshot.ts";
import { formatCost, readCost, sumCosts } from "../text/format.ts";
import { oneLine, shellWord } from "../text/plain.ts";
import { type ChangedFile, changedFiles } from "./changed_files.ts";
import { type BuiltSubtask, locateWork, type MilestoneWork } from "./locate_work.ts";
import { type Obstacle, obstacleTo } from "./obstacle.ts";

/** A subtask, or with no `id` another commit that would be accepted along with them. */
export interface PacketEntry {
  id?: string;
  title: string;
  isApproved: boolean;
  place: BuiltSubtask["place"];
  commit?: string;
  /** Where a `[~]` with no commit says that its work is. */
  note?: string;
  files: ChangedFile[];
  checks?: string;
  attempts?: number;
  cost?: string;
}

export type FlaggedFile = Pick<PacketEntry, "id" | "commit"> & Pick<ChangedFile, "path" | "status">;

/** All that a person needs to decide on a milestone. */
export interface Packet {
  hito: string;
  name: string;
  objective: string;
  line: string;
  branch: string;
  base: string;
  /** `blocked` has an `obstacle`. `merged`: the base has the work, and only the approval is missing. */
  state: "ready" | "merged" | "accepted" | "blocked";
  obstacle?: Obstacle;
  checkpoint?: { file: string; isResolved: boolean };
  /** What failed when it closed, if that was never fixed. */
  closingFailure?: string;
  /** The checks that a subtask broke on purpose, with the audit's reason, and the files that an ignore rule kept out. */
  audits: { id: string; text: string }[];
  hidden: { id: string; text: string }[];
  /** The checks that failed and then passed on the same tree. */
  flakes: (Flake & { text: string })[];
  /** The hosts that each subtask reached, and was refused. */
  hosts: { id: string; text: string }[];
  /** Workflows, hooks and agents' instructions. */
  sensitive: FlaggedFile[];
  alteredTests: FlaggedFile[];
  /** Those said to exist already come first. */
  subtasks: PacketEntry[];
  otherCommits: PacketEntry[];
  totals: { files: number; added: number; removed: number; cost?: string };
  commands: { label: string; command: string }[];
}

/** Gathers the review packet of a milestone. With `diff`, each file has its patch. */
export async function reviewPacket(caller: Caller, hito: string, options: { diff?: boolean } = {}): Promise<Packet> {
  const project = await projectOf(caller);
  return packetOf(project, await findWork(project, hito, { fetches: false }), options);
}

export async function findWork(
  project: Project,
  hito: string,
  options: { fetches: boolean },
): Promise<{ situation: Situation; work: MilestoneWork }> {
  const situation = await currentSituation(project);
  refuseNoProject(project, situation.files);
  const { slug } = findMilestone(situation.files, hito);
  const milestone = situation.plan.find(slug) ?? findMilestone(situation.files, slug);
  return { situation, work: await locateWork(project, { situation, milestone }, options) };
}

export async function packetOf(
  project: Project,
  { situation, work }: { situation: Situation; work: MilestoneWork },
  options: { diff?: boolean } = {},
): Promise<Packet> {
  const { milestone, pieces, prefix, tips } = work;
  const ownCommit = ({ commit, place }: BuiltSubtask): string => place === "existed" ? "" : commit ?? "";
  const commits = [...pieces.map(ownCommit).filter(Boolean), ...prefix.others.map(({ id }) => id)];
  const files = await changedFiles(project.git, commits, { withPatches: options.diff });
  const subtasks = pieces.map((piece) => entryOf(piece, files.get(ownCommit(piece)) ?? []))
    .sort((a, b) => Number(b.place === "existed") - Number(a.place === "existed"));
  const otherCommits = prefix.others.map(({ id, subject }): PacketEntry => {
    const title = oneLine(subject, 200);
    return { title, isApproved: false, place: "line", commit: shortCommit(id), files: files.get(id) ?? [] };
  });
  const entries = [...subtasks, ...otherCommits];
  const flagged = (key: "isSensitive" | "isAlteredTest"): FlaggedFile[] =>
    entries.flatMap(({ id, commit, files }) =>
      files.filter((file) => file[key]).map(({ path, status }) => ({ id, commit, path, status }))
    );
  const noted = (key: keyof Evidence): Packet["audits"] =>
    pieces.flatMap(({ subtask: { id }, evidence: { [key]: text } }) => text ? [{ id, text: oneLine(text) }] : []);
  const obstacle = obstacleTo(work);
  const hasCode = prefix.end !== undefined || prefix.replayed.length > 0;
  const isWaiting = subtasks.some(({ isApproved }) => !isApproved);
  const state = obstacle ? "blocked" : hasCode ? "ready" : isWaiting ? "merged" : "accepted";
  const gates = situation.checkpointsOf(milestone.slug);
  const gate = gates.find(({ isResolved }) => !isResolved) ?? gates[0];
  return {
    hito: milestone.slug,
    name: oneLine(milestone.name, 200),
    objective: objectiveOf(milestone),
    line: milestone.line,
    branch: lineBranch(milestone.line),
    base: tips.base.name,
    state,
    obstacle,
    checkpoint: gate && { file: situation.files.shown(gate.file), isResolved: gate.isResolved },
    closingFailure: closingOf(milestone)?.red,
    audits: noted("audit"),
    hidden: noted("hidden"),
    flakes: flakesIn(milestone).map((flake) => ({ ...flake, text: describeFlake(flake) })),
    hosts: noted("hosts"),
    sensitive: flagged("isSensitive"),
    alteredTests: flagged("isAlteredTest"),
    subtasks,
    otherCommits,
    totals: totalsOf(entries),
    commands: commandsFor(work, state),
  };
}

function entryOf({ subtask, evidence, place, commit, named }: BuiltSubtask, files: ChangedFile[]): PacketEntry {
  const { title, pending, pullRequests } = details(subtask);
  const where = [pending, ...pullRequests.map((number) => `PR #${number}`)].filter(Boolean).join(", ");
  return {
    id: subtask.id,
    title: oneLine(title, 200),
    isApproved: subtask.state === "x",
    place,
    commit: commit ? shortCommit(commit) : named,
    note: place === "elsewhere" && where ? oneLine(where, 200) : undefined,
    files,
    checks: evidence.checks,
    attempts: Number(evidence.attempts) || undefined,
    cost: evidence.cost,
  };
}

function totalsOf(entries: readonly PacketEntry[]): Packet["totals"] {
  const files = entries.flatMap(({ files }) => files);
  const cost = sumCosts(entries.map(({ cost }) => ({ cost: cost ? readCost(cost) : undefined })));
  return {
    files: new Set(files.map(({ path }) => path)).size,
    added: files.reduce((sum, { added }) => sum + added, 0),
    removed: files.reduce((sum, { removed }) => sum + removed, 0),
    cost: cost && formatCost(cost),
  };
}

function commandsFor({ milestone, pieces, tips }: MilestoneWork, state: Packet["state"]): Packet["commands"] {
  const hito = shellWord(milestone.slug);
  const waiting = pieces.some(({ subtask }) => subtask.state === "~");
  const offered: [unknown, string, string][] = [
    [state === "ready" || state === "merged", "accept", `ops accept ${hito}`],
    [waiting, "send back", `ops rework ${hito} <X.Y> "what to change"`],
    [state === "ready" && tips.upstream, "pull request", `ops review ${hito} --pr`],
    [milestone.subtasks.some(isOpen), "build the rest", `ops autobuild ${milestone.line}`],
  ];
  return offered.filter(([applies]) => applies).map(([, label, command]) => ({ label, command }));
}

/** What a reviewer must read before all else, under its headings. Files have their own lists. */
export function alertsOf({ closingFailure, audits, hidden, flakes }: Packet): [title: string, lines: string[]][] {
  const lines = (notes: Packet["audits"]): string[] => notes.map(({ id, text }) => `${id} ${text}`);
  return [
    ["The closing checks are red", closingFailure ? [oneLine(closingFailure)] : []],
    ["Checks that it broke on purpose, as an audit found", lines(audits)],
    ["New files that an ignore rule kept out", lines(hidden)],
    ["Flaky checks", flakes.map(({ text }) => text)],
  ];
}
