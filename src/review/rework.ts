import { identityOf } from "../git/identity.ts";
import { reworkRecords } from "../journal/reworks.ts";
import { LABELS } from "../line/evidence.ts";
import { forgottenLandings, restoreLandings } from "../line/restore.ts";
import { details, notesOf } from "../plan/details.ts";
import { addEntry } from "../plan/edit_milestone.ts";
import { entriesOf } from "../plan/entries.ts";
import { findMilestone, findSubtask } from "../plan/find_milestone.ts";
import { appendToPhase, type NewSubtask } from "../plan/insert_subtask.ts";
import { fullId, isCancelled, type Milestone, type Subtask } from "../plan/milestone.ts";
import { readPlan } from "../plan/read_plan.ts";
import { subtaskBody, titleFrom } from "../plan/subtask_body.ts";
import type { Caller } from "../project/caller.ts";
import { changePlan } from "../project/change_plan.ts";
import { writableProjectOf } from "../project/project.ts";
import { formatDetails, OpsError, UsageError } from "../text/errors.ts";
import { oneLine, plainText, shellWord } from "../text/plain.ts";
import { signCheckpoints } from "./approve.ts";

/** The answer of `ops rework`. */
export interface Reworked {
  /** The full id of the subtask that was sent back, or the milestone's slug. */
  task: string;
  /** The full id of the new subtask, which carries the feedback. */
  followUp: string;
  /** The line to run next. */
  line: string;
  /** The files of the checkpoints that were resolved for that. */
  checkpoints: string[];
}

/** Sends a `[~]` back, or with no `id` the milestone: a follow-up carries the feedback, and the checkpoint lets the line run until that lands. */
export async function rework(
  caller: Caller,
  { hito, id, feedback }: { hito: string; id?: string; feedback: string },
): Promise<Reworked> {
  const project = await writableProjectOf(caller);
  if (plainText(feedback).trim() === "") throw new UsageError("<text> is empty: say what to change");
  const [{ handle: by }, { files }] = await Promise.all([identityOf(project.git), project.store.read()]);
  const forgotten = await forgottenLandings(project, readPlan(files));
  const gist = oneLine(feedback, 300);
  const { edited, ...reworked } = await changePlan(project, (draft) => {
    restoreLandings(draft, forgotten);
    const milestone = findMilestone(draft, hito);
    const subtask = id === undefined ? undefined : findSubtask(milestone, id);
    refuseUnlessWaiting(milestone, subtask);
    const followUp = appendToPhase(
      milestone,
      subtask ? followUpOf(milestone, subtask, feedback) : wholeFollowUp(milestone, feedback),
      subtask?.phase,
    );
    const what = id ?? milestone.slug;
    const bullets = [`${LABELS.by}: ${by}`, `Próximo paso: ${followUp.id} ${gist}`, `${LABELS.state}: [~]`];
    // The follow-up is saved before the gate opens, so that no crash lets the line pass without it.
    const edited = draft.edit(milestone, [
      followUp.splice,
      addEntry(milestone, { summary: `${what} sent back`, bullets }, draft.now),
    ]);
    const decision = { by, verb: `${what} sent back, as ${followUp.id},`, note: feedback };
    const checkpoints = signCheckpoints(draft, { milestone, settings: project.settings }, decision);
    return {
      task: subtask ? fullId(subtask) : what,
      followUp: `${milestone.slug}/${followUp.id}`,
      line: milestone.line,
      checkpoints,
      edited,
    };
  }, { summary: `rework ${oneLine(`${hito} ${id ?? ""}`, 100)}` });
  reworkRecords(project).write(edited.slug, { feedback: gist, ...reworksIn(edited) });
  return reworked;
}

export function reworkedText({ task, followUp, line, checkpoints }: Reworked): string {
  const details = formatDetails({ "recorded in": checkpoints.join("\n"), next: `ops autobuild ${line}` });
  return `Sent ${task} back as ${followUp}.${details}`;
}

/** How many traces a plan has of being sent back. */
export function reworksIn(milestone: Milestone): { entries: number; followUps: number } {
  return {
    entries: [...entriesOf(milestone)].filter(({ summary }) => summary.endsWith(" sent back")).length,
    followUps: milestone.subtasks.filter((subtask) => details(subtask).text.startsWith("Rework ")).length,
  };
}

function refuseUnlessWaiting(milestone: Milestone, subtask: Subtask | undefined): void {
  const states = (subtask ? [subtask] : milestone.subtasks).map(({ state }) => state).join("");
  if (states.includes("~") && !isCancelled(milestone)) return;
  const add = `add a new subtask: ops milestone add ${shellWord(milestone.slug)} "what to change"`;
  const [why, wayOut] = /^[x-]*x[x-]*$/.test(states)
    ? ["it is approved, which is final", add]
    : states === "-" || isCancelled(milestone)
    ? ["it is cancelled", add]
    : ["it isn't built yet", "write what you want as indented lines below it in the plan"];
  throw new OpsError(`cannot send ${subtask ? fullId(subtask) : milestone.slug} back: ${why}`, { "to go on": wayOut });
}

function followUpOf(
  milestone: Milestone,
  subtask: Subtask,
  feedback: string,
): Omit<NewSubtask, "id"> {
  const { title, text, commit, checks, allowed, roles, isManual, complexity } = details(subtask);
  const body = subtaskBody(titleOf(milestone, `Rework ${subtask.id}`, title), {
    ...{ checks, allowed, isManual, roles },
    complexity: complexity === "simple" ? complexity : undefined,
    // A `[~]` with no commit is waited for until it is approved, which would be never.
    after: commit ? [subtask.id] : [],
  });
  const where = commit ? ` (commit ${commit})` : "";
  return {
    body,
    // The feedback is a note, so that nothing in it is read as an annotation.
    notes: `A reviewer sent back ${subtask.id}${where}: ${
      [text, notesOf(milestone, subtask).trim()].filter(Boolean).join("\n")
    }\nWhat to change:\n${feedback}`,
  };
}

function wholeFollowUp(milestone: Milestone, feedback: string): Omit<NewSubtask, "id"> {
  const isWaitedForEver = (subtask: Subtask): boolean => subtask.state === "~" && !details(subtask).commit;
  const { subtasks } = milestone;
  const after = subtasks.some(isWaitedForEver)
    ? subtasks.filter((one) => !isWaitedForEver(one)).map(({ id }) => id)
    : undefined;
  const [firstParagraph = ""] = plainText(feedback).trim().split(/\n\s*\n/);
  return {
    body: subtaskBody(titleOf(milestone, "Rework the milestone", firstParagraph), {
      after,
      roles: details(subtasks.at(-1) as Subtask).roles,
    }),
    notes: `A reviewer sent back the whole milestone.\nWhat to change:\n${feedback}`,
  };
}

function titleOf({ subtasks }: Milestone, lead: string, about: string): string {
  const round = 1 +
    subtasks.filter((other) => /^Rework (\d+\.\d+|the milestone)/.exec(details(other).text)?.[0] === lead).length;
  return `${lead}${round > 1 ? `, round ${round}` : ""}: ${titleFrom(about)}`;
}
