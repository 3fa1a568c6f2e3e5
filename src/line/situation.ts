import { needsCheckpoint } from "../gates/covers.ts";
import type { Gate } from "../gates/gate.ts";
import { type Halt, haltsOf } from "../gates/halts.ts";
import { checkpointFolder, type Gates, type HumanAction, readGates } from "../gates/read_gates.ts";
import { dependencyFaults } from "../plan/dependency_faults.ts";
import { CHECKPOINTS, type Files, PLANNING } from "../plan/files.ts";
import { fullId, isCancelled, isClosed, isOpen, type Milestone, type Subtask } from "../plan/milestone.ts";
import { currentMilestone } from "../plan/order.ts";
import type { UnreadMilestone } from "../plan/parse_milestone.ts";
import { type Survey, surveyMilestone } from "../plan/pick.ts";
import { brokenAmong, namedLines, type Plan, readEach, readPlan, refuseFaults } from "../plan/read_plan.ts";
import { lineSettings } from "../settings/line_settings.ts";
import type { Settings } from "../settings/schema.ts";
import { OpsError } from "../text/errors.ts";

/** Everything that decides what a line may do, as plain data. */
export interface Situation {
  files: Files;
  settings: Settings;
  plan: Plan;
  gates: Gates;
  /** The lines that a milestone or a setting names. */
  lines: string[];
  headsOf(line: string): readonly UnreadMilestone[];
  milestonesOf(line: string): readonly Milestone[];
  /** The checkpoints named after a milestone; each gate folder may hold one. */
  checkpointsOf(hito: string): readonly Gate[];
}

export function readSituation(files: Files, settings: Settings): Situation {
  const plan = readPlan(files);
  const gates = readGates(files);
  const headsOf = groupBy(plan.heads, ({ line }) => line);
  return {
    files,
    settings,
    plan,
    gates,
    lines: namedLines(plan, settings),
    headsOf,
    milestonesOf: (line) => [...readEach(headsOf(line))],
    checkpointsOf: groupBy(gates.checkpoints, ({ name }) => name),
  };
}

/** A line's closed milestones whose checkpoint has yet to be written, or to go back to pending. */
export function dueCheckpoints(situation: Situation, line: string): Milestone[] {
  if (!lineSettings(situation.settings, line).humanCheckpointBetweenMilestones) return [];
  // Only a `[~]` calls for a review, so other files needn't be read.
  const heads = situation.headsOf(line).filter(({ text }) => /^[^\r\n[a-z]*\[\s*~/im.test(text));
  return [...readEach(heads)].filter((milestone) =>
    needsCheckpoint(milestone, situation.checkpointsOf(milestone.slug))
  );
}

/** Where a milestone's checkpoint is, or would be written. */
export function checkpointFile(situation: Situation, hito: string): string {
  const existing = situation.checkpointsOf(hito).findLast(({ file }) => !file.startsWith("/"));
  return existing?.file ??
    `${checkpointFolder(situation.files, { checkpoints: CHECKPOINTS, planning: PLANNING })}/${hito}.md`;
}

/** All that halts a line, written or due, with paths as a person finds them. */
export function lineHalts(situation: Situation, line: string): Halt[] {
  const halts = haltsOf(situation.gates, line, situation.lines);
  const written = new Set(halts.map(({ file }) => file));
  for (const { slug } of dueCheckpoints(situation, line)) {
    const file = checkpointFile(situation, slug);
    const why = `${slug} is closed, and no checkpoint covers its work yet`;
    if (!written.has(file)) {
      halts.push({ file, why, wayOut: `ops autobuild ${line} writes it; then: ops review ${slug}` });
    }
  }
  return halts.map((halt) => ({ ...halt, file: situation.files.shown(halt.file) }));
}

/** The milestone that a line works on, or none when it is finished. Throws the faults that keep it from being run. */
export function milestoneInHand(situation: Situation, line: string, chosen?: string): Milestone | undefined {
  const { plan, files } = situation;
  const broken = [
    ...plan.brokenHeads.filter((head) => (head.line ?? line) === line),
    ...brokenAmong(situation.headsOf(line)),
  ];
  refuseFaults(files, broken.flatMap(({ faults }) => faults));
  const milestone = chosen === undefined ? currentMilestone(readEach(situation.headsOf(line))) : plan.find(chosen);
  if (chosen !== undefined && milestone?.line !== line) throw new OpsError(`line ${line} has no milestone ${chosen}`);
  if (!milestone || isClosed(milestone) || isCancelled(milestone)) return undefined;
  refuseFaults(files, dependencyFaults([milestone], plan.find));
  return milestone;
}

export function surveyOf(situation: Situation, milestone: Milestone, hasWork: (commit: string) => boolean): Survey {
  const held = new Set(situation.gates.humanActions.filter((action) => !action.isResolved).map(({ task }) => task));
  // A number with no milestone might mean any.
  const isHeld = (subtask: Subtask): boolean => held.size > 0 && (held.has(fullId(subtask)) || held.has(subtask.id));
  return surveyMilestone(milestone, { find: situation.plan.find, hasWork, isHeld });
}

/** The unresolved actions on a line's open subtasks. A project with no milestones has only its gates to report. */
export function openActions(situation: Situation, line: string): HumanAction[] {
  return situation.gates.humanActions.filter((action) => {
    if (action.isResolved || !action.task) return false;
    const inHand = action.task.includes("/") ? undefined : currentMilestone(readEach(situation.headsOf(line)));
    const subtask = inHand?.byId.get(action.task) ?? subtaskNamed(situation.plan, action.task);
    return subtask
      ? isOpen(subtask) && situation.plan.find(subtask.hito)?.line === line
      : situation.plan.heads.length === 0;
  });
}

/** A warning for each pending action that holds nothing back, which its writer can't have meant. */
export function strayActions({ gates, plan, files }: Situation): string[] {
  const isStray = ({ isResolved, task = "" }: HumanAction): boolean =>
    !isResolved && !/^\d+\.\d+$/.test(task) && !subtaskNamed(plan, task);
  return (plan.heads.length > 0 ? gates.humanActions.filter(isStray) : [])
    .map(({ file }) =>
      `${files.shown(file)} is pending but names no subtask, so it holds nothing back; write \`task: <hito>/<X.Y>\``
    );
}

export function subtaskNamed(plan: Pick<Plan, "find">, task: string): Subtask | undefined {
  const slash = task.lastIndexOf("/");
  return plan.find(task.slice(0, slash))?.byId.get(task.slice(slash + 1));
}

function groupBy<T>(items: readonly T[], keyOf: (item: T) => string): (key: string) => readonly T[] {
  const groups = new Map<string, T[]>();
  for (const item of items) if (!groups.get(keyOf(item))?.push(item)) groups.set(keyOf(item), [item]);
  return (key) => groups.get(key) ?? [];
}
