import type { Fault } from "../text/fault.ts";
import type { FrontMatter } from "../text/front_matter.ts";
import type { Heading } from "../text/outline.ts";
import type { Details } from "./details.ts";

/** Not started, claimed, waiting for approval, approved, cancelled. */
export type State = " " | ">" | "~" | "x" | "-";

/** Part of a file's text, by offsets. */
export interface Span {
  /** The offset of its first character. */
  start: number;
  /** The offset after its last. */
  end: number;
}

/** A checkbox line. `details` reads what follows its number. */
export interface Subtask extends Span {
  /** Its milestone's slug. */
  hito: string;
  /** `X.Y`, as written or by position. */
  id: string;
  /** The `X` of its id. */
  phase: number;
  /** The `Y` of its id. */
  position: number;
  /** What its box holds. */
  state: State;
  /** The width of the space before its bullet, where a tab counts as four. */
  indent: number;
  /** The offset of `[`. */
  boxStart: number;
  /** The offset after `]`. */
  boxEnd: number;
  /** The offset of its number, or of `body` when it has none. */
  idStart: number;
  /** The offset after its number, which is `idStart` when it has none. */
  idEnd: number;
  /** Whether its number is written on the line. */
  isNumbered: boolean;
  /** The rest of the line, which ends at `end`. */
  body: string;
  /** @internal What `details` found. */
  known?: Details;
}

/** The heading or bullet that opens a group of subtasks. */
export interface Phase extends Span {
  /** The `X` of its subtasks' ids. */
  number: number;
  /** Its title after the number, which may be empty. */
  name: string;
}

/** A section that has a meaning, whether its heading is in English or in Spanish. */
export type SectionName =
  | "objective"
  | "acceptance"
  | "subtasks"
  | "decisions"
  | "context"
  | "references"
  | "background";

/** `start` to `end` is the text under the heading. */
export interface Section extends Span {
  /** The line that opens it. */
  heading: Heading;
  /** The deeper headings in it, but for those among the subtasks. */
  subheadings: Heading[];
}

/** What a milestone's front matter says. It places the milestone without the cost of reading the rest. */
export interface MilestoneHead {
  /** Its file's name, without `.md`. */
  slug: string;
  /** Its path in the store. */
  file: string;
  /** The whole file. */
  text: string;
  /** Has every field, also those that mean nothing to ops. */
  frontMatter: FrontMatter;
  /** The slug, when the front matter gives none. */
  name: string;
  /** As written, so it may lag behind the boxes. */
  status: string;
  /** As written, usually `YYYY-MM-DD`; empty when it is absent. */
  created: string;
  /** As written, usually `YYYY-MM-DDTHH:MM`; empty when it is absent. */
  updated: string;
  /** The default is main. */
  line: string;
  /** Its place on its line; one with none comes last. */
  order: number | undefined;
  /** Its place among the milestones that were made on its day, from 1. */
  sequence: number;
}

/** A milestone file, read without losing a byte: every part points into `text`. */
export interface Milestone extends MilestoneHead {
  /** Tells it from a `BrokenMilestone`. */
  kind: "milestone";
  /** `text` with plain spaces, which is what was parsed. */
  plain: string;
  /** Of two with the same name, the first. */
  sections: Partial<Record<SectionName, Section>>;
  /** Empty when no heading or bullet groups the subtasks. */
  phases: Phase[];
  /** In the file's order, cancelled ones too. */
  subtasks: Subtask[];
  /** Finds a subtask by its `X.Y`. */
  byId: Pick<ReadonlyMap<string, Subtask>, "get" | "has">;
  /** The line of `text`, counted from 1, that holds an offset. */
  lineAt(offset: number): number;
}

/** A file that can't be trusted and is never edited. Without a `line`, it may belong to any. */
export interface BrokenMilestone {
  /** Tells it from a `Milestone`. */
  kind: "broken";
  /** Its file's name, without `.md`. */
  slug: string;
  /** Its path in the store. */
  file: string;
  /** Absent when the front matter gives no valid one. */
  line: string | undefined;
  /** What keeps it from being read. */
  faults: Fault[];
}

export function fullId(subtask: Subtask): string {
  return `${subtask.hito}/${subtask.id}`;
}

export function isOpen(subtask: Subtask): boolean {
  return subtask.state === " " || subtask.state === ">";
}

export function isClosed(milestone: Milestone): boolean {
  return milestone.subtasks.length > 0 && !milestone.subtasks.some(isOpen);
}

export function isCancelled(milestone: MilestoneHead): boolean {
  return /^cancel/i.test(milestone.status);
}

/** How many subtasks are built, of those that aren't cancelled. */
export function progressOf(subtasks: readonly Subtask[]): { built: number; total: number } {
  const progress = { built: 0, total: 0 };
  subtasks.forEach(({ state }) => {
    if (state !== "-") progress.total++;
    if (state === "x" || state === "~") progress.built++;
  });
  return progress;
}

/** The `status` that the boxes call for. */
export function statusOf(milestone: Milestone): string {
  const live = milestone.subtasks.filter(({ state }) => state !== "-");
  if (live.length === 0 && milestone.subtasks.length > 0) return "cancelled";
  if (live.every(({ state }) => state === " ")) return "not-started";
  return live.every(({ state }) => state === "x") ? "completed" : "in-progress";
}

/** The text of a section, with line feeds. */
export function sectionText(milestone: Milestone, name: SectionName): string {
  const section = milestone.sections[name];
  return section ? milestone.text.slice(section.start, section.end).replace(/\r\n?/g, "\n").trim() : "";
}

export function awaitsApproval(milestone: Milestone): boolean {
  return !isCancelled(milestone) && milestone.subtasks.some(({ state }) => state === "~");
}
