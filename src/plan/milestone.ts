import type { Fault } from "../text/fault.ts";
import type { FrontMatter } from "../text/front_matter.ts";
import type { Heading } from "../text/outline.ts";
import type { Details } from "./details.ts";

/** Not started, claimed, waiting for approval, approved, cancelled. */
export type State = " " | ">" | "~" | "x" | "-";

/** Part of a file's text, by offsets. */
export interface Span {
  start: number;
  end: number;
}

/** A checkbox line. `details` reads what follows its number. */
export interface Subtask extends Span {
  hito: string;
  /** `X.Y`, as written or by position. */
  id: string;
  phase: number;
  position: number;
  state: State;
  indent: number;
  /** From `[` to after `]`. */
  boxStart: number;
  boxEnd: number;
  /** The digits of its number; empty, at the start of `body`, when it has none. */
  idStart: number;
  idEnd: number;
  isNumbered: boolean;
  /** The rest of the line, which ends at `end`. */
  body: string;
  /** @internal What `details` found. */
  known?: Details;
}

export interface Phase extends Span {
  number: number;
  name: string;
}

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
  heading: Heading;
  subheadings: Heading[];
}

/** What a milestone's front matter says. It places the milestone without the cost of reading the rest. */
export interface MilestoneHead {
  slug: string;
  /** Its path in the store. */
  file: string;
  text: string;
  frontMatter: FrontMatter;
  name: string;
  status: string;
  created: string;
  updated: string;
  line: string;
  order: number | undefined;
}

/** A milestone file, read without losing a byte: every part points into `text`. */
export interface Milestone extends MilestoneHead {
  kind: "milestone";
  /** `text` with plain spaces, which is what was parsed. */
  plain: string;
  sections: Partial<Record<SectionName, Section>>;
  phases: Phase[];
  subtasks: Subtask[];
  byId: Pick<ReadonlyMap<string, Subtask>, "get" | "has">;
  lineAt(offset: number): number;
}

/** A file that can't be trusted and is never edited. Without a `line`, it may belong to any. */
export interface BrokenMilestone {
  kind: "broken";
  slug: string;
  file: string;
  line: string | undefined;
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
  for (const { state } of subtasks) {
    if (state !== "-") progress.total++;
    if (state === "x" || state === "~") progress.built++;
  }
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
