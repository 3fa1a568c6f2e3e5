import { needsCheckpoint } from "../gates/covers.ts";
import type { Gate } from "../gates/gate.ts";
import { scopeOf } from "../gates/halts.ts";
import { checkpointFolder, type Gates, type HumanAction, readGates } from "../gates/read_gates.ts";
import { CHECKPOINTS, type Files, PLANNING } from "../plan/files.ts";
import { MAIN_LINE } from "../plan/line.ts";
import { isOpen, type Milestone, type Subtask } from "../plan/milestone.ts";
import type { UnreadMilestone } from "../plan/parse_milestone.ts";
import { currentMilestone, type Plan, readEach, readPlan } from "../plan/read_plan.ts";
import { lineSettings } from "../settings/line_settings.ts";
import type { Settings } from "../settings/schema.ts";
import { groupBy } from "../text/group_by.ts";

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

export function readSituation(files: Files, settings: Settings, plan: Plan = readPlan(files)): Situation {
  const gates = readGates(files);
  const heads = groupBy(plan.heads, ({ line }) => line);
  const checkpoints = groupBy(gates.checkpoints, ({ name }) => name);
  return {
    files,
    settings,
    plan,
    gates,
    lines: namedLines(plan, settings),
    headsOf: (line) => heads.get(line) ?? [],
    milestonesOf: (line) => [...readEach(heads.get(line) ?? [])],
    checkpointsOf: (hito) => checkpoints.get(hito) ?? [],
  };
}

/** A line's closed milestones whose checkpoint has yet to be written, or to go back to pending. */
export function dueCheckpoints(situation: Situation, line: string): Milestone[] {
  if (!lineSettings(situation.settings, line).humanCheckpointBetweenMilestones) return [];
  return milestonesWithBuiltWork(situation, line).filter((milestone) =>
    needsCheckpoint(milestone, situation.checkpointsOf(milestone.slug))
  );
}

/** Those that may have a `[~]`. The other files needn't be read. */
export function milestonesWithBuiltWork(situation: Situation, line: string): Milestone[] {
  return [
    ...readEach(
      situation.headsOf(line).filter((head) => head.gist?.hasBuiltWork ?? mayHoldBuiltWork(head.text)),
    ),
  ];
}

function mayHoldBuiltWork(text: string): boolean {
  // Finding a character is far quicker than trying a pattern on each line.
  const first = text.indexOf("~");
  return first >= 0 && /^[^\r\n[a-z]*\[\s*~/im.test(text.slice(text.lastIndexOf("\n", first) + 1));
}

/** Where a milestone's checkpoint is, or would be written. */
export function checkpointFile(situation: Situation, hito: string): string {
  const existing = situation.checkpointsOf(hito).findLast(({ file }) => !file.startsWith("/"));
  return existing?.file ??
    `${checkpointFolder(situation.files, { checkpoints: CHECKPOINTS, planning: PLANNING })}/${hito}.md`;
}

/** The unresolved actions on a line's open subtasks. A project with no milestones has only its gates to report. */
export function openActions(situation: Situation, line: string): HumanAction[] {
  return situation.gates.humanActions.filter((action) => {
    if (action.isResolved || !action.task) return false;
    const inHand = action.task.includes("/") ? undefined : currentMilestone(situation.headsOf(line));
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
      `${
        files.shown(file)
      } is pending but names no subtask, so it holds nothing back; write \`task: <milestone>/<X.Y>\``
    );
}

export function subtaskNamed(plan: Pick<Plan, "find">, task: string): Subtask | undefined {
  const slash = task.lastIndexOf("/");
  return plan.find(task.slice(0, slash))?.byId.get(task.slice(slash + 1));
}

/** The lines that a milestone or a setting names, the main line first. */
function namedLines(plan: Plan, settings: Settings): string[] {
  const named = new Set(Object.keys(settings.lines ?? {}));
  for (const { line } of [...plan.heads, ...plan.brokenHeads]) if (line) named.add(line);
  return [...named].sort((a, b) => a === MAIN_LINE ? -1 : b === MAIN_LINE ? 1 : a < b ? -1 : 1);
}

/** The lines that the plan, the settings or a pending checkpoint name. */
export function knownLines(situation: Situation): string[] {
  const pending = situation.gates.checkpoints.filter((checkpoint) => !checkpoint.isResolved);
  const scopes = pending.map((checkpoint) => scopeOf(checkpoint, situation.lines) ?? situation.lines[0] ?? MAIN_LINE);
  return [...new Set([...situation.lines, ...scopes])];
}
