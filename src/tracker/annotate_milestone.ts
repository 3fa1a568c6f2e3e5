import { addEntry, appendToSection, decisionSplice } from "../plan/edit_milestone.ts";
import { findMilestone, findSubtask } from "../plan/find_milestone.ts";
import type { Caller } from "../project/caller.ts";
import { changePlan } from "../project/change_plan.ts";
import { writableProjectOf } from "../project/project.ts";
import { codeSpan, oneLine } from "../text/plain.ts";
import { rememberReuse } from "./number_reuse.ts";
import { repairMilestone } from "./repair.ts";
import { stateBullet, subtaskEntry } from "./subtask_entries.ts";

/** What a person wants a milestone to remember. */
export interface Remarks {
  /** Each is `what: why`, or just what. */
  decisions?: readonly string[];
  /** Each is a path or an address, and may go on with ` — why`. */
  references?: readonly string[];
  /** Goes into an entry of the Contexto. */
  note?: string;
  /** The subtask that the note is about. With one, no numbers are changed. */
  id?: string;
}

/** Repairs a milestone's form and records the remarks, in one change. Gives the repairs. */
export async function annotateMilestone(
  caller: Caller,
  slug: string,
  remarks: Remarks & { keepsNumbers?: boolean },
): Promise<string[]> {
  const project = await writableProjectOf(caller);
  const { decisions = [], references = [], note, id, keepsNumbers } = remarks;
  const { repairs, reused } = await changePlan(project, (draft) => {
    const options = { settings: project.settings, closesGaps: id === undefined && !keepsNumbers };
    const repaired = repairMilestone(draft, findMilestone(draft, slug), options);
    let { milestone } = repaired;
    for (const decision of decisions) {
      milestone = draft.edit(milestone, [decisionSplice(milestone, decision, draft.now)]);
    }
    for (const reference of references) {
      const line = oneLine(reference).replace(/^[^\s`:]*[./][^\s`:]+(?= [—–-] |$)/, codeSpan);
      milestone = draft.edit(milestone, [appendToSection(milestone, "references", `- ${line}`)]);
    }
    const subtask = id === undefined ? undefined : findSubtask(milestone, id);
    if (!note) return repaired;
    draft.edit(milestone, [
      subtask
        ? subtaskEntry(milestone, { subtask, bullets: [`Nota: ${note}`, stateBullet(subtask.state)] }, draft.now)
        : addEntry(milestone, { summary: oneLine(note, 100), bullets: note.length > 100 ? [note] : [] }, draft.now),
    ]);
    return repaired;
  }, { summary: `update ${slug}` });
  rememberReuse(project, slug, reused);
  return repairs;
}
