import { identityOf } from "../git/identity.ts";
import { LABELS } from "../line/evidence.ts";
import { forgottenLandings, restoreLandings } from "../line/restore.ts";
import { details } from "../plan/details.ts";
import { addEntry } from "../plan/edit_milestone.ts";
import { findMilestone, findSubtask } from "../plan/find_milestone.ts";
import { insertBelow, type NewSubtask } from "../plan/insert_subtask.ts";
import { fullId, isCancelled, type Milestone, type Subtask } from "../plan/milestone.ts";
import { readPlan } from "../plan/read_plan.ts";
import { literalText, subtaskBody } from "../plan/subtask_body.ts";
import type { Caller } from "../project/caller.ts";
import { changePlan } from "../project/change_plan.ts";
import { writableProjectOf } from "../project/project.ts";
import { OpsError, UsageError } from "../text/errors.ts";
import { oneLine, plainText, shellWord } from "../text/plain.ts";
import { signCheckpoints } from "./approve.ts";

export interface Reworked {
  /** The full ids of the subtask that was sent back, and of the new one. */
  task: string;
  followUp: string;
  line: string;
  checkpoints: string[];
}

/** Sends a `[~]` back: a follow-up carries the feedback, and the checkpoint lets the line run until that lands. */
export async function rework(
  caller: Caller,
  { hito, id, feedback }: { hito: string; id: string; feedback: string },
): Promise<Reworked> {
  const project = await writableProjectOf(caller);
  if (plainText(feedback).trim() === "") throw new UsageError("<text> is empty: say what to change");
  const [{ handle: by }, { files }] = await Promise.all([identityOf(project.git), project.store.read()]);
  const forgotten = await forgottenLandings(project, readPlan(files));
  return changePlan(project, (draft) => {
    restoreLandings(draft, forgotten);
    const milestone = findMilestone(draft, hito);
    const subtask = findSubtask(milestone, id);
    refuseUnlessWaiting(milestone, subtask);
    const phase = milestone.subtasks.filter(({ phase }) => phase === subtask.phase);
    const followUp = followUpOf(milestone, { subtask, phase, feedback });
    const bullets = [`${LABELS.by}: ${by}`, `Próximo paso: ${followUp.id} ${oneLine(feedback, 300)}`];
    // The follow-up is saved before the gate opens, so that no crash lets the line pass without it.
    draft.edit(milestone, [
      insertBelow(milestone, phase.at(-1) ?? subtask, followUp),
      addEntry(milestone, { summary: `${id} sent back`, bullets: [...bullets, `${LABELS.state}: [~]`] }, draft.now),
    ]);
    const decision = { by, verb: `${id} sent back, as ${followUp.id},`, note: feedback };
    const checkpoints = signCheckpoints(draft, { milestone, settings: project.settings }, decision);
    return { task: fullId(subtask), followUp: `${milestone.slug}/${followUp.id}`, line: milestone.line, checkpoints };
  }, { summary: `rework ${oneLine(hito, 80)} ${oneLine(id, 20)}` });
}

function refuseUnlessWaiting(milestone: Milestone, subtask: Subtask): void {
  if (subtask.state === "~" && !isCancelled(milestone)) return;
  const add = `add a new subtask: ops milestone add ${shellWord(milestone.slug)} "what to change"`;
  const [why, wayOut] = subtask.state === "x"
    ? ["it is approved, which is final", add]
    : subtask.state === "-" || isCancelled(milestone)
    ? ["it is cancelled", add]
    : ["it isn't built yet", "write what you want as indented lines below it in the plan"];
  throw new OpsError(`cannot send ${fullId(subtask)} back: ${why}`, { "to go on": wayOut });
}

function followUpOf(
  milestone: Milestone,
  { subtask, phase, feedback }: { subtask: Subtask; phase: readonly Subtask[]; feedback: string },
): NewSubtask {
  const { title, text, commit, checks, allowed, roles, isManual, complexity } = details(subtask);
  const lead = `Rework ${subtask.id}`;
  const round = 1 +
    milestone.subtasks.filter((other) => /^Rework \d+\.\d+/.exec(details(other).text)?.[0] === lead).length;
  // An unpaired backtick in the title could swallow the annotations after it.
  const name = literalText(oneLine(title, 120)).replace(
    /(`+)(?!`).*?[^`]\1(?!`)|`+/g,
    (span, isPaired) => isPaired ? span : "",
  );
  const body = subtaskBody(`${lead}${round > 1 ? `, round ${round}` : ""}: ${name}`, {
    ...{ checks, allowed, isManual, roles },
    complexity: complexity === "simple" ? complexity : undefined,
    // A `[~]` with no commit is waited for until it is approved, which would be never.
    after: commit ? [subtask.id] : [],
  });
  const position = phase.reduce((last, { position }) => Math.max(last, position), 0) + 1;
  const where = commit ? ` (commit ${commit})` : "";
  return {
    id: `${subtask.phase}.${position}`,
    body,
    // The feedback is a note, so that nothing in it is read as an annotation.
    notes: `A reviewer sent back ${subtask.id}${where}: ${text}\nWhat to change:\n${feedback}`,
  };
}
