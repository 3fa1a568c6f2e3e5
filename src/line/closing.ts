import { needsCheckpoint } from "../gates/covers.ts";
import { lineBranch } from "../history/line_refs.ts";
import { acceptanceCriteria } from "../plan/criteria.ts";
import { details } from "../plan/details.ts";
import type { Draft } from "../plan/draft.ts";
import { addEntry } from "../plan/edit_milestone.ts";
import { bulletOf, bulletsOf, entriesOf } from "../plan/entries.ts";
import { appendToPhase } from "../plan/insert_subtask.ts";
import { isClosed, type Milestone, sectionText, type Subtask } from "../plan/milestone.ts";
import { readRunner } from "../plan/read_details.ts";
import { readEach } from "../plan/read_plan.ts";
import { literalText, subtaskBody, titleFrom } from "../plan/subtask_body.ts";
import { type LineSettings, lineSettings } from "../settings/line_settings.ts";
import { digest } from "../system/digest.ts";
import { type Failure, failure, quotedOutput } from "../text/failure.ts";
import { oneLine, shortList } from "../text/plain.ts";
import type { Checked } from "../workspace/execute.ts";
import { formatChecks, formatFlakes, LABELS } from "./evidence.ts";
import type { Situation } from "./situation.ts";

const CLOSING = { at: "Cierre", red: "Rojo", fix: "Arreglo", criterion: "Criterio", untried: "Sin probar" } as const;
const FIX_ROUNDS = 2;

/** An acceptance criterion, as the validation found it. */
export interface Criterion {
  text: string;
  isMet: boolean;
  evidence: string;
}

/** How a milestone's closing checks last went. */
export interface Closing {
  /** What failed. */
  red?: string;
  /** Empty when they weren't tried. */
  criteria: Criterion[];
  /** When the validation itself failed or had a question: names the decisions that it was given. */
  untriedWith?: string;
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
    if (bulletOf(entry, CLOSING.at)) {
      return {
        red: bulletOf(entry, CLOSING.red),
        criteria: bulletsOf(entry, CLOSING.criterion).map(readCriterion),
        untriedWith: bulletOf(entry, CLOSING.untried),
        isOutdated,
      };
    }
    isOutdated ||= readRunner(bulletOf(entry, LABELS.by)).token !== undefined;
  }
  return undefined;
}

/** Whether a closed milestone has work of a run that its closing checks haven't seen, and that nobody has reviewed. */
export function isClosingDue({ settings, checkpointsOf }: Situation, milestone: Milestone): boolean {
  if (!isClosed(milestone) || !milestone.subtasks.some((subtask) => isOnLine(milestone, subtask))) return false;
  const hasChecks = closingChecks(lineSettings(settings, milestone.line), ownChecksOf(milestone)).length > 0;
  const [{ isOutdated = true, untriedWith } = {}, gates] = [closingOf(milestone), checkpointsOf(milestone.slug)];
  const isAnswered = untriedWith !== undefined && untriedWith !== decisionsDigest(milestone) &&
    gates.every(({ isResolved }) => isResolved);
  return (hasChecks || acceptanceCriteria(milestone).length > 0) &&
    (isAnswered || (isOutdated && needsCheckpoint(milestone, gates)));
}

export function dueClosing(situation: Situation, line: string): Milestone | undefined {
  const hasOwn = lineSettings(situation.settings, line).verifyMilestone.length > 0;
  const heads = situation.headsOf(line).filter(({ text }) =>
    (hasOwn || /\(verify|^#.*ac+epta/im.test(text)) && text.includes("⏳")
  );
  return [...readEach(heads)].find((milestone) => isClosingDue(situation, milestone));
}

export interface Closed extends Checked {
  commit: string;
  flakes: readonly string[];
  criteria: readonly Criterion[];
  /** The validation itself failed or has a question, which no builder can mend. */
  needsPerson?: boolean;
}

/**
 * Records how the closing went. What is red or unmet becomes subtasks, for two rounds at most. Gives their ids, and
 * whether the line must halt for want of them.
 */
export function recordClosing(
  draft: Draft,
  closed: Milestone,
  { commit, results, failure, flakes, criteria, needsPerson }: Closed,
): { fixes: string[]; halts: boolean } {
  const closings = [...entriesOf(closed)].filter((entry) => bulletOf(entry, CLOSING.at));
  const rounds = [...closings, undefined].findIndex((entry) => !entry || !bulletOf(entry, CLOSING.fix));
  const unmet = criteria.filter(({ isMet }) => !isMet);
  const wanted = failure ? [fixFor(failure)] : unmet.map(meeting);
  const roles = details(closed.subtasks.at(-1) as Subtask).roles;
  let milestone = closed;
  const fixes = (rounds < FIX_ROUNDS && !needsPerson ? wanted : []).map(({ text, notes }) => {
    const body = subtaskBody(`${text}${closings.length > 0 ? `, round ${closings.length + 1}` : ""}`, {
      after: [],
      roles,
    });
    const { id, splice } = appendToPhase(milestone, { body, notes });
    milestone = draft.edit(milestone, [splice]);
    return id;
  });
  const bullets = [
    `${CLOSING.at}: ${commit} (${lineBranch(milestone.line)})`,
    ...results.length > 0 ? [`${LABELS.checks}: ${formatChecks(results)}`] : [],
    ...flakes.length > 0 ? [`${LABELS.flakes}: ${formatFlakes(flakes)}`] : [],
    ...failure ? [`${CLOSING.red}: ${oneLine(failure.why, 1000)}`] : [],
    ...criteria.map((criterion) => `${CLOSING.criterion}: ${describeCriterion(criterion)}`),
    ...needsPerson ? [`${CLOSING.untried}: ${decisionsDigest(milestone)}`] : [],
    ...fixes.length > 0 ? [`${CLOSING.fix}: ${fixes.join(", ")}`] : [],
  ];
  const outcome = failure ? "red" : unmet.length > 0 ? `${unmet.length} of ${criteria.length} criteria unmet` : "green";
  draft.edit(milestone, [addEntry(milestone, { summary: `Closing checks: ${outcome}`, bullets }, draft.now)]);
  return { fixes, halts: fixes.length < wanted.length };
}

/** What is red or unmet, in a sentence. */
export function shortfallOf({ red, criteria }: Pick<Closing, "red" | "criteria">): string | undefined {
  const unmet = criteria.filter(({ isMet }) => !isMet);
  return red ??
    (unmet.length > 0 ? `not met: ${shortList(unmet.map(({ text }) => oneLine(text, 100)), 3)}` : undefined);
}

/** Each of a milestone's criteria as it is written now, with what was found of it on the work as it is now. */
export function criteriaFound(milestone: Milestone): (Omit<Criterion, "isMet"> & { isMet: boolean | null })[] {
  const closing = closingOf(milestone);
  const found = closing?.isOutdated ? [] : closing?.criteria ?? [];
  return acceptanceCriteria(milestone).map((written) => {
    const text = criterionText(written);
    return found.find((one) => one.text === text) ?? { text, isMet: null, evidence: "" };
  });
}

export function describeCriterion({ text, isMet, evidence }: ReturnType<typeof criteriaFound>[number]): string {
  const verdict = isMet === null ? "not tried" : isMet ? "met" : "NOT MET";
  return `${verdict}: ${criterionText(text)}${evidence.trim() && ` ⇒ ${literalText(oneLine(evidence, 600))}`}`;
}

function decisionsDigest(milestone: Milestone): string {
  return digest(sectionText(milestone, "decisions")).slice(0, 8);
}

function readCriterion(written: string): Criterion {
  const [, verdict, text = "", evidence = ""] = /^(.*?): (.*?)(?: ⇒ (.*))?$/.exec(written) ?? [];
  return { text, isMet: verdict === "met", evidence };
}

function criterionText(text: string): string {
  return literalText(oneLine(text, 400)).replaceAll("⇒", "=>");
}

function fixFor(failure: Failure): { text: string; notes: string } {
  return {
    text: "Fix what the closing checks found",
    notes: `With every subtask built, ${oneLine(failure.why, 1000)}. Make that pass again by mending the code.\n${
      quotedOutput(failure)
    }`,
  };
}

function meeting({ text, evidence }: Criterion): { text: string; notes: string } {
  return {
    text: `Meet the criterion: ${titleFrom(text)}`,
    notes: `With every subtask built, another agent tried this on the running product: ${criterionText(text)}\n` +
      `It can be wrong, so see it for yourself first. It found:\n${
        quotedOutput(failure("", evidence || "(no evidence)"))
      }`,
  };
}

function isOnLine({ line }: Milestone, subtask: Subtask): boolean {
  return subtask.state === "~" && (details(subtask).pending?.startsWith(`${lineBranch(line)} `) ?? false);
}
