import { statSync } from "node:fs";
import { holdFinder, readHumanActions } from "../gates/read_gates.ts";
import { details, notesOf } from "../plan/details.ts";
import { bulletOf, entriesOf } from "../plan/entries.ts";
import { isCancelled, isOpen, type Milestone, sectionText } from "../plan/milestone.ts";
import type { Caller } from "../project/caller.ts";
import { type Project, projectOf } from "../project/project.ts";
import { keyFiles, snapshotPath } from "../project/snapshot.ts";
import { clip, oneLine, plainText } from "../text/plain.ts";
import { heldClaim } from "./claims.ts";
import { planOf, surveyByHand, workToTake } from "./next_step.ts";
import { openMilestone } from "./open_milestone.ts";
import { entryFinder, HAND_LABELS, titleOf } from "./subtask_entries.ts";
import { handleIfNeeded, type MilestoneSummary, summarise } from "./summary.ts";

/** All that it takes to go on with a milestone. */
export interface Resumption extends MilestoneSummary {
  /** The `[>]` subtasks, with `wave` written as `W1/3`. */
  inProgress: { id: string; title: string; holder: string | null; wave: string | null }[];
  /** The numbers of the `[~]` subtasks. */
  pendingApproval: string[];
  /** The subtask to work on: one's own claim, else the first that is ready. */
  work: { id: string; text: string; notes: string; plan: string | null } | null;
  /** The newest of the Contexto. */
  lastEntry: { time: string; summary: string; nextStep: string | null } | null;
  /** The last three. */
  decisions: string[];
  /** The files that the references and the newest entries name. */
  keyFiles: string[];
  /** Whether the boxes may have fallen behind git and the disk. */
  isRecoveryDue: boolean;
}

/** A sitting that ended this long ago may have ended badly. */
export const IDLE_HOURS = 2;
const DECISIONS_SHOWN = 3;

/** Reads only that milestone, and starts git only for the handle when a person holds a claim in it. */
export async function resumeMilestone(caller: Caller, name: string): Promise<Resumption> {
  const project = await projectOf(caller);
  const { files, milestone, forgotten } = await openMilestone(project, name);
  const [handle, now] = [await handleIfNeeded(project, [milestone]), new Date()];
  const holdOf = holdFinder(readHumanActions(files));
  const work = isCancelled(milestone) ? undefined : workToTake(surveyByHand(files, milestone, holdOf), handle);
  const plan = work && planOf(files, milestone, work);
  const [newest] = entriesOf(milestone);
  const decisions = sectionText(milestone, "decisions").match(/^[-*+] .*/gm) ?? [];
  return {
    ...summarise(files, milestone, { handle, now, holdOf }),
    inProgress: milestone.subtasks.filter(({ state }) => state === ">").map((subtask) => {
      const { wave } = details(subtask);
      const holder = heldClaim(subtask, now)?.handle ?? null;
      return { id: subtask.id, title: titleOf(subtask), holder, wave: wave ? `W${wave.finished}/${wave.total}` : null };
    }),
    pendingApproval: milestone.subtasks.filter(({ state }) => state === "~").map(({ id }) => id),
    work: work
      ? {
        id: work.id,
        text: oneLine(details(work).text, 300),
        notes: clip(plainText(notesOf(milestone, work)), 400),
        plan: plan?.exists ? files.shown(plan.file) : null,
      }
      : null,
    lastEntry: newest
      ? {
        time: newest.time,
        summary: oneLine(newest.summary, 160),
        nextStep: oneLine(bulletOf(newest, HAND_LABELS.nextStep) ?? "", 240) || null,
      }
      : null,
    decisions: decisions.slice(-DECISIONS_SHOWN).map((line) => oneLine(line.slice(2).replaceAll("**", ""), 140)),
    keyFiles: keyFiles(milestone),
    isRecoveryDue: forgotten.length > 0 || isRecoveryDue(project, milestone, now),
  };
}

function isRecoveryDue(project: Project, milestone: Milestone, now: Date): boolean {
  const byHand = milestone.subtasks.filter((subtask) =>
    subtask.state === ">" ? !details(subtask).claim?.token : subtask.state === "~" && !details(subtask).commit
  );
  if (isCancelled(milestone) || (byHand.length === 0 && !milestone.subtasks.some(isOpen))) return false;
  const written = statSync(snapshotPath(project, milestone.slug), { throwIfNoEntry: false })?.mtimeMs;
  if (written !== undefined && now.getTime() - written > IDLE_HOURS * 3_600_000) return true;
  // A claim that was just taken has had no time to leave a trace.
  const unsettled = byHand.filter((subtask) => (heldClaim(subtask, now)?.hours ?? IDLE_HOURS) >= IDLE_HOURS);
  if (unsettled.length === 0) return false;
  const [[newest], entriesAbout] = [entriesOf(milestone), entryFinder(milestone)];
  return !newest || !bulletOf(newest, "Estado") ||
    unsettled.some((subtask) => subtask.state === ">" ? keyFiles(milestone).length === 0 : !entriesAbout(subtask)[0]);
}
