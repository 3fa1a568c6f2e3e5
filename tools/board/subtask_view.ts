import { type Gate, questionOf } from "../../src/gates/gate.ts";
import { type FindHold, holdFinder } from "../../src/gates/read_gates.ts";
import { evidenceFinder } from "../../src/line/evidence.ts";
import { askedBy } from "../../src/line/line_report.ts";
import type { Situation } from "../../src/line/situation.ts";
import { details, notesOf } from "../../src/plan/details.ts";
import { type Files, planFile, textOf } from "../../src/plan/files.ts";
import { findSubtask } from "../../src/plan/find_milestone.ts";
import { isOpen, type Milestone, type State, type Subtask } from "../../src/plan/milestone.ts";
import { oneLine, plainText, spelledOut } from "../../src/text/plain.ts";
import { withFollowUps } from "../../src/tracker/cancel.ts";
import { type Seen, seenInGate, seenInPlan } from "./seen.ts";

export interface SubtaskCard {
  hito: string;
  id: string;
  title: string;
  state: State;
  /** The name of its phase, which may be empty. */
  phase: string;
  isHeld: boolean;
  isManual: boolean;
}

/** What a human action asks, and what an answer to it must carry. */
export interface OpenQuestion {
  file: string;
  seen: string;
  text: string;
}

export interface SubtaskView extends SubtaskCard {
  /** Its whole line, with the definition of done. */
  text: string;
  notes: string;
  /** What an agent planned for it. */
  plan: string;
  checks: string[];
  allowed: string[];
  summary: string;
  /** Each attempt that failed, question and answer, as the plan has them. */
  history: string[];
  commit?: string;
  question?: OpenQuestion;
  /** Its reworks, which are cancelled with it. */
  reworks: string[];
  seen: Seen;
}

export function subtaskCard({ phases }: Milestone, subtask: Subtask, holdOf: FindHold): SubtaskCard {
  const [{ hito, id, state }, { title, isManual }] = [subtask, details(subtask)];
  return {
    ...{ hito, id, state, isManual, title: oneLine(title) },
    phase: oneLine(phases.find(({ number }) => number === subtask.phase)?.name ?? "", 100),
    isHeld: isOpen(subtask) && holdOf(subtask) !== undefined,
  };
}

export function openQuestion(files: Files, action: Gate): OpenQuestion {
  return { file: files.shown(action.file), seen: seenInGate(action), text: questionOf(action) || askedBy(action) };
}

export function subtaskView({ gates, files }: Situation, milestone: Milestone, id: string): SubtaskView {
  const subtask = findSubtask(milestone, id);
  const holdOf = holdFinder(gates.humanActions);
  const action = isOpen(subtask) ? holdOf(subtask) : undefined;
  const { text, checks, allowed, commit } = details(subtask);
  const { summary = "", history = "" } = isOpen(subtask) ? {} : evidenceFinder(milestone)(subtask);
  return {
    ...subtaskCard(milestone, subtask, holdOf),
    text: oneLine(text),
    notes: plainText(notesOf(milestone, subtask)).trim(),
    plan: plainText(textOf(files, planFile(subtask)) ?? "").trim(),
    checks: checks.map(spelledOut),
    allowed: allowed.map(spelledOut),
    summary: oneLine(summary),
    history: plainText(history).split("\n").filter(Boolean),
    commit,
    question: action && openQuestion(files, action),
    reworks: withFollowUps(milestone, subtask).slice(1).filter(({ state }) => state !== "-").map(({ id }) => id),
    seen: seenInPlan(milestone, id),
  };
}
