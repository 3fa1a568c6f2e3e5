import { details, notesOf } from "../plan/details.ts";
import type { Draft } from "../plan/draft.ts";
import { addEntry } from "../plan/edit_milestone.ts";
import { planFile, textOf } from "../plan/files.ts";
import { findMilestone, findSubtask } from "../plan/find_milestone.ts";
import { leadOf, type NewSubtask, subtaskText } from "../plan/insert_subtask.ts";
import type { Milestone, Subtask } from "../plan/milestone.ts";
import { subtaskBody, titleFrom } from "../plan/subtask_body.ts";
import { indentedBlockEnd } from "../text/outline.ts";
import { oneLine } from "../text/plain.ts";
import { insertSubtask } from "./add_subtask.ts";

const PART = /^Part \d of \d of a subtask that was split: /m;

export function isPart(milestone: Milestone, subtask: Subtask): boolean {
  return PART.test(notesOf(milestone, subtask));
}

/** Whether the plan tells of its split, so that a person must have put it back together. */
export function wasSplit({ text }: Milestone, subtask: Subtask): boolean {
  return text.includes(splitHeading(subtask));
}

function splitHeading(subtask: Subtask): string {
  return `was split by its agent: ${oneLine(details(subtask).text, 100)}`;
}

/**
 * Replaces a subtask with parts that wait for each other in turn. The first waits for what it did. The last takes its
 * line, so it has its checks, which need the whole, and whatever waited for it waits for that.
 */
export function splitSubtask(
  draft: Draft,
  { milestone: given, subtask: whole }: { milestone: Milestone; subtask: Subtask },
  { texts, remarks }: { texts: readonly string[]; remarks: readonly string[] },
): { ids: string[]; renumbered: string[] } {
  const { text, after, complexity, roles, allowed, checks } = details(whole);
  const ids = texts.map((_, index) => `${whole.phase}.${whole.position + index}`);
  const [notes, plan] = [notesOf(given, whole), textOf(draft, planFile(whole))];
  const partAt = (index: number, waitsFor: readonly string[] | undefined): Omit<NewSubtask, "id"> => ({
    // A part of a complex one has that one's plan, or is small enough to need none.
    body: subtaskBody(titleFrom(texts[index] ?? "", 400), {
      ...{ roles, allowed, after: waitsFor, checks: index === texts.length - 1 ? checks : [] },
      complexity: complexity === "simple" ? complexity : undefined,
    }),
    notes: [`Part ${index + 1} of ${texts.length} of a subtask that was split: ${text}`, notes.trim(), ...remarks]
      .filter(Boolean).join("\n"),
  });

  let milestone = draft.edit(given, []);
  const renumbered = new Set<string>();
  for (const [index] of ids.slice(0, -1).entries()) {
    const inherited = after?.map(({ hito, id }) => hito === whole.hito ? id : `${hito}/${id}`);
    const part = partAt(index, index === 0 ? inherited : [ids[index - 1] as string]);
    const added = insertSubtask(draft, milestone, {
      ...part,
      text,
      phase: String(whole.phase),
      position: whole.position + index,
    });
    for (const id of Object.keys(added.renumbered)) renumbered.add(id);
    milestone = findMilestone(draft, whole.hito);
  }
  const last = findSubtask(milestone, ids.at(-1) as string);
  const replacement = subtaskText(
    { id: last.id, ...partAt(ids.length - 1, ids.slice(-2, -1)) },
    leadOf(milestone, last),
  );
  const bullets = [`Partes: ${ids.join(", ")}`, ...remarks.map((remark) => `Nota: ${remark}`)];
  draft.edit(milestone, [
    { start: last.start, end: indentedBlockEnd(milestone.plain, last), text: replacement },
    addEntry(milestone, { summary: `${whole.id} ${splitHeading(whole)}`, bullets }, draft.now),
  ]);
  for (const id of plan === undefined ? [] : ids) {
    draft.write(
      planFile({ hito: whole.hito, id }),
      `This is the plan of the whole subtask, of which you build one part.\n\n${plan}`,
    );
  }
  return { ids, renumbered: [...renumbered] };
}
