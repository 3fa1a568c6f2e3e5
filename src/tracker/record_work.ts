import { shortCommit } from "../git/git.ts";
import type { CheckResult } from "../journal/landings.ts";
import { formatChecks, LABELS } from "../line/evidence.ts";
import { details } from "../plan/details.ts";
import type { Draft } from "../plan/draft.ts";
import { annotate, type Marking, markSubtask, removeAnnotations } from "../plan/edit_milestone.ts";
import { findSubtask } from "../plan/find_milestone.ts";
import type { Milestone, Subtask } from "../plan/milestone.ts";
import { localMinute } from "../text/format.ts";
import { codeSpan, oneLine } from "../text/plain.ts";
import { HAND_LABELS, stateBullet, subtaskEntry } from "./subtask_entries.ts";

/** How far a subtask that is built in stages has come. */
export interface Wave {
  /** From 0 to `total`. */
  finished: number;
  /** At least 1. */
  total: number;
}

/** A sitting's work on a subtask, as it was verified. */
export interface WorkRecord {
  state: " " | ">" | "~";
  handle: string;
  files: string[];
  commits: string[];
  /** The commit that holds all of the work, which a `[~]` names. */
  at?: { branch: string; commit: string };
  fingerprint?: string;
  checks?: CheckResult[];
  wave?: Wave;
  note?: string;
  nextStep?: string;
  /** Why recovery moved it. */
  recovery?: string;
}

const FILES_SHOWN = 20;

/** Sets the subtask's state, lock and wave, and writes its entry. */
export function recordWork(
  draft: Draft,
  milestone: Milestone,
  { id, record }: { id: string; record: WorkRecord },
): void {
  const before = findSubtask(milestone, id);
  const { state, at, handle } = record;
  const claim = details(before).claim ?? { handle, time: localMinute(draft.now) };
  const marking: Marking = state === "~"
    ? { state, reason: at ? `${at.branch} ${shortCommit(at.commit)}` : "sin commit" }
    : { state, ...state === ">" && { claim } };
  // The wave goes in first, since it belongs before the lock.
  const waved = record.wave ? withWave(draft, milestone, { subtask: before, record, wave: record.wave }) : milestone;
  const subtask = findSubtask(waved, id);
  const entry = subtaskEntry(waved, { subtask, bullets: bulletsOf(record, details(subtask).wave) }, draft.now);
  draft.edit(waved, [...markSubtask(waved, subtask, marking), entry]);
}

function withWave(
  draft: Draft,
  milestone: Milestone,
  work: { subtask: Subtask; record: WorkRecord; wave: Wave },
): Milestone {
  const { subtask, record, wave: { finished, total } } = work;
  const broken = record.checks?.find(({ code }) => code !== 0)?.command.replace(/[()`[\]\\]/g, "");
  const text = broken === undefined || finished === 0
    ? `— W${finished}/${total} code-complete`
    : `— W${finished - 1}/${total} code-complete, W${finished} en progreso (broken: ${oneLine(broken, 40)})`;
  const bare = draft.edit(milestone, removeAnnotations(milestone, subtask, ["wave", "lock"]));
  return draft.edit(bare, [annotate(bare, findSubtask(bare, subtask.id), text)]);
}

function bulletsOf(record: WorkRecord, wave: Wave | undefined): (string | undefined)[] {
  const { files, commits, at, checks } = record;
  const labelled = (label: string, text: string | undefined): string | undefined => text && `${label}: ${text}`;
  const range = (from: number, to: number): string =>
    from > to ? "(ninguna)" : from === to ? `W${to}` : `W${from}–W${to}`;
  const more = files.length > FILES_SHOWN ? `, and ${files.length - FILES_SHOWN} more` : "";
  return [
    labelled(HAND_LABELS.recovery, record.recovery),
    labelled("Nota", record.note),
    labelled(LABELS.commit, commits.map(shortCommit).join(", ")),
    labelled(LABELS.satisfied, at && commits.length === 0 ? `${shortCommit(at.commit)} (${at.branch})` : undefined),
    labelled(LABELS.by, record.handle),
    labelled(LABELS.files, files.slice(0, FILES_SHOWN).map(codeSpan).join(", ") + more),
    labelled(HAND_LABELS.fingerprint, record.fingerprint),
    labelled("Waves completadas", wave && range(1, wave.finished)),
    labelled("Waves pendientes", wave && range(wave.finished + 1, wave.total)),
    labelled(LABELS.checks, checks && formatChecks(checks)),
    labelled(HAND_LABELS.nextStep, record.nextStep),
    stateBullet(record.state),
  ];
}
