import type { Splice } from "../text/lines.ts";
import { indentedBlockEnd } from "../text/outline.ts";
import { oneLine, plainText } from "../text/plain.ts";
import type { Milestone, State, Subtask } from "./milestone.ts";

export interface NewSubtask {
  id: string;
  state?: State;
  /** All that follows the number, annotations included. */
  body: string;
  notes?: string;
}

/** A subtask's line and notes. A note can't open a fence or a comment that would hide what follows it. */
export function subtaskText({ id, state = " ", body, notes = "" }: NewSubtask, lead = "- "): string {
  const indent = `${/^\s*/.exec(lead)?.[0]}  `;
  const lines = plainText(notes.replace(/\r\n?|[\u2028\u2029]/g, "\n")).trim().split("\n");
  const fences = lines.filter((line) => /^\s*(```|~~~)/.test(line)).map((line) => line.trim());
  const areFencesPaired = fences.length % 2 === 0 &&
    fences.every((fence, index) => index % 2 ? fence === "```" : /^```[^`]*$/.test(fence));
  const opener = areFencesPaired ? /^(\s*)(<!--)/ : /^(\s*)(<!--|```|~~~)/;
  const noteLines = notes.trim() ? lines.map((line) => line.trim() && indent + line.replace(opener, "$1\\$2")) : [];
  return [`${lead}[${state}] ${id} ${oneLine(body)}`, ...noteLines].join("\n");
}

/** Puts a subtask below `above` and its notes, with the same indent and bullet. */
export function insertBelow(milestone: Milestone, above: Subtask, subtask: NewSubtask): Splice {
  const at = indentedBlockEnd(milestone.plain, above);
  return { start: at, end: at, text: `\n${subtaskText(subtask, leadOf(milestone, above))}` };
}

/** What comes before a subtask's box, for a sibling to copy. */
export function leadOf(milestone: Milestone, subtask: Subtask): string {
  const [, indent = "", bullet = "-"] = /^(\s*)([-*+])?/.exec(milestone.text.slice(subtask.start, subtask.boxStart)) ??
    [];
  return `${indent}${bullet} `;
}

/** Puts a subtask at the end of a phase, by default the last, of a milestone that has some. */
export function appendToPhase(
  milestone: Milestone,
  subtask: Omit<NewSubtask, "id">,
  phase = milestone.subtasks.at(-1)?.phase,
): { id: string; splice: Splice } {
  const members = milestone.subtasks.filter((one) => one.phase === phase);
  const id = `${phase}.${members.reduce((last, { position }) => Math.max(last, position), 0) + 1}`;
  return { id, splice: insertBelow(milestone, members.at(-1) as Subtask, { ...subtask, id }) };
}
