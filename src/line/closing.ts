import { needsCheckpoint } from "../gates/covers.ts";
import { lineBranch } from "../history/line_refs.ts";
import type { CheckResult } from "../journal/landings.ts";
import { details } from "../plan/details.ts";
import type { Draft } from "../plan/draft.ts";
import { addEntry } from "../plan/edit_milestone.ts";
import { bulletOf, entriesOf } from "../plan/entries.ts";
import { appendToPhase, type NewSubtask } from "../plan/insert_subtask.ts";
import { isClosed, type Milestone, type Subtask } from "../plan/milestone.ts";
import { readRunner } from "../plan/read_details.ts";
import { readEach } from "../plan/read_plan.ts";
import { subtaskBody } from "../plan/subtask_body.ts";
import { type LineSettings, lineSettings } from "../settings/line_settings.ts";
import { type Failure, quotedOutput } from "../text/failure.ts";
import { oneLine } from "../text/plain.ts";
import { formatChecks, formatFlakes, LABELS } from "./evidence.ts";
import type { Situation } from "./situation.ts";

const CLOSING = { at: "Cierre", red: "Rojo", fix: "Arreglo" } as const;
const FIX_ROUNDS = 2;

/** How a milestone's closing checks last went. */
export interface Closing {
  /** What failed. */
  red?: string;
  /** Whether a subtask has landed since. */
  isOutdated: boolean;
}

/** The own checks of the subtasks that are built, but for work by hand that `hasWork` doesn't vouch for. */
export function ownChecksOf(
  milestone: Milestone,
  hasWork = (subtask: Subtask) => subtask.state === "x" || isOnLine(milestone, subtask),
): string[] {
  const built = milestone.subtasks.filter((subtask) =>
    /[~x]/.test(subtask.state) && /\(verify/i.test(subtask.body) && hasWork(subtask)
  );
  return [...new Set(built.flatMap((subtask) => details(subtask).checks))];
}

/** What runs after the line's own checks when a milestone closes, and when it is accepted. */
export function closingChecks({ verify = [], verifyMilestone }: LineSettings, own: readonly string[]): string[] {
  return [...new Set([...own, ...verifyMilestone])].filter((command) => !verify.includes(command));
}

export function closingOf(milestone: Milestone): Closing | undefined {
  if (!milestone.text.includes(`${CLOSING.at}:`)) return undefined;
  let isOutdated = false;
  for (const entry of entriesOf(milestone)) {
    if (bulletOf(entry, CLOSING.at)) return { red: bulletOf(entry, CLOSING.red), isOutdated };
    isOutdated ||= readRunner(bulletOf(entry, LABELS.by)).token !== undefined;
  }
  return undefined;
}

/** Whether a closed milestone has work of a run that its closing checks haven't seen, and that nobody has reviewed. */
export function isClosingDue({ settings, checkpointsOf }: Situation, milestone: Milestone): boolean {
  if (!isClosed(milestone) || !milestone.subtasks.some((subtask) => isOnLine(milestone, subtask))) return false;
  const hasChecks = closingChecks(lineSettings(settings, milestone.line), ownChecksOf(milestone)).length > 0;
  return hasChecks && (closingOf(milestone)?.isOutdated ?? true) &&
    needsCheckpoint(milestone, checkpointsOf(milestone.slug));
}

export function dueClosing(situation: Situation, line: string): Milestone | undefined {
  const hasOwn = lineSettings(situation.settings, line).verifyMilestone.length > 0;
  const heads = situation.headsOf(line).filter(({ text }) => (hasOwn || /\(verify/i.test(text)) && text.includes("⏳"));
  return [...readEach(heads)].find((milestone) => isClosingDue(situation, milestone));
}

/** Records how the closing checks went on `commit`. A red one adds a subtask that fixes it, and gives its id, twice at most. */
export function recordClosing(
  draft: Draft,
  milestone: Milestone,
  { commit, results, failure, flakes }: {
    commit: string;
    flakes: readonly string[];
    results: readonly CheckResult[];
    failure?: Failure;
  },
): string | undefined {
  const closings = [...entriesOf(milestone)].filter((entry) => bulletOf(entry, CLOSING.at));
  const rounds = [...closings, undefined].findIndex((entry) => !entry || !bulletOf(entry, CLOSING.fix));
  const fix = failure && rounds < FIX_ROUNDS
    ? appendToPhase(milestone, fixFor(milestone, failure, closings.length + 1))
    : undefined;
  const bullets = [
    `${CLOSING.at}: ${commit} (${lineBranch(milestone.line)})`,
    `${LABELS.checks}: ${formatChecks(results)}`,
    ...flakes.length > 0 ? [`${LABELS.flakes}: ${formatFlakes(flakes)}`] : [],
    ...failure ? [`${CLOSING.red}: ${oneLine(failure.why, 1000)}`] : [],
    ...fix ? [`${CLOSING.fix}: ${fix.id}`] : [],
  ];
  draft.edit(milestone, [
    ...fix ? [fix.splice] : [],
    addEntry(milestone, { summary: `Closing checks: ${failure ? "red" : "green"}`, bullets }, draft.now),
  ]);
  return fix?.id;
}

function fixFor({ subtasks }: Milestone, failure: Failure, round: number): Omit<NewSubtask, "id"> {
  const text = `Fix what the closing checks found${round > 1 ? `, round ${round}` : ""}`;
  return {
    body: subtaskBody(text, { after: [], roles: details(subtasks.at(-1) as Subtask).roles }),
    notes: `With every subtask built, ${oneLine(failure.why, 1000)}. Make that pass again by mending the code.\n${
      quotedOutput(failure)
    }`.trim(),
  };
}

function isOnLine({ line }: Milestone, subtask: Subtask): boolean {
  return subtask.state === "~" && (details(subtask).pending?.startsWith(`${lineBranch(line)} `) ?? false);
}
