// What a heading or a caption says of the boxes under it.
import { oneLine, shortList } from "../text/plain.ts";
import { type Box, lineage, type SourceSection } from "./markdown_sections.ts";
import { splitId } from "./task_ids.ts";

export const PHASE_TITLE = /^[^\p{L}\d]*(?:phase|fase|stage|etapa) (\d[\w.]*|[a-z](?=:))[\s:.—–-]*/iu;
/** What a tool wrote about past runs. */
export const RECORD_TITLE = /^\W*(change ?log|dev agent record|qa results|senior developer review.*)$/i;
const CHECKLIST_TITLE =
  /\b(check ?list|criteria|criterios|definition of done|legend|post-completion|out of scope|non-goals|open questions|self-review)\b|^\W*(acceptance|constraints|done when)\W*$/i;
const CHECKLIST_OF_WORK = /^(?!.*(test|verif|valid|accept|criteri|review|success|\bqa\b)).*\bcheck ?list\b/i;

export function isInPhase(section: SourceSection | undefined): boolean {
  return lineage(section).some(({ title }) => PHASE_TITLE.test(title));
}

/** The headings over a section that announce things to confirm, or a record. */
export function checklistTitles(section: SourceSection): string[] {
  return lineage(section).filter(({ title, level }) => level > 1 && !PHASE_TITLE.test(title))
    .map(({ title }) => title).filter((title) => CHECKLIST_TITLE.test(title) || RECORD_TITLE.test(title));
}

export function hasTaskId({ rest }: Box): boolean {
  return /^(T|\d)/.test(splitId(rest.replace(/^\*(?= )/, "")).id ?? "");
}

/** Whether a caption such as "Exit criteria:" introduces it. */
export function isCriterion(box: Box): boolean {
  return box.indent === 0 && CHECKLIST_TITLE.test(box.caption) && !hasTaskId(box);
}

/** Whether a checklist may be the work itself, in a file that has no other. Criteria and questions never are. */
export function mayListWork(title: string): boolean {
  return CHECKLIST_OF_WORK.test(title);
}

export function titleList(sections: readonly SourceSection[]): string {
  return shortList(sections.map(({ title }) => `"${oneLine(title, 40)}"`), 8);
}
