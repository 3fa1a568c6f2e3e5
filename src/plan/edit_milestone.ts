import { OpsError } from "../text/errors.ts";
import { localMinute } from "../text/format.ts";
import { setFields } from "../text/front_matter.ts";
import { applySplices, type Splice } from "../text/lines.ts";
import { oneLine } from "../text/plain.ts";
import { type AnnotationKind, type Claim, details } from "./details.ts";
import { isCancelled, type Milestone, type SectionName, type State, statusOf, type Subtask } from "./milestone.ts";
import { parseMilestone } from "./parse_milestone.ts";

/** A state, with what its line must say. */
export type Marking =
  | { state: ">"; claim?: Claim }
  | { state: "~"; reason: string }
  | { state: Exclude<State, ">" | "~"> };

const HEADINGS: Record<SectionName, string> = {
  objective: "Objetivo",
  acceptance: "Acceptance",
  subtasks: "Subtareas",
  decisions: "Decisiones",
  context: "Contexto",
  references: "Referencias",
  background: "Background",
};

/** Applies splices, then does what every write does: numbers the subtasks, and refreshes `status` and `updated`. */
export function editMilestone(milestone: Milestone, splices: readonly Splice[], now: Date): Milestone {
  const updated = setFields(milestone.frontMatter, { updated: localMinute(now).replace(" ", "T") });
  const edited = reread(milestone, [...splices, ...updated]);
  const numbers = edited.subtasks.filter((subtask) => !subtask.isNumbered).map((subtask) => ({
    start: subtask.idStart,
    end: subtask.idEnd,
    text: `${subtask.idStart === subtask.boxEnd ? " " : ""}${subtask.id} `,
  }));
  // A milestone that a person cancelled in its front matter alone stays so.
  const wasCancelledByHand = isCancelled(milestone) && statusOf(milestone) !== "cancelled";
  const status = wasCancelledByHand ? edited.status : statusOf(edited);
  const fields = status === edited.status ? [] : setFields(edited.frontMatter, { status });
  return reread(edited, [...numbers, ...fields]);
}

/** Sets a subtask's box, and swaps the badges of its old state for those of the new. */
export function markSubtask(milestone: Milestone, subtask: Subtask, marking: Marking): Splice[] {
  const lacksSpace = /[-*+]/.test(milestone.text[subtask.boxStart - 1] ?? "");
  const box = { start: subtask.boxStart, end: subtask.boxEnd, text: `${lacksSpace ? " " : ""}[${marking.state}]` };
  const stale: AnnotationKind[] = marking.state === "~" ? ["lock", "pending"] : ["lock", "pending", "stamp"];
  const badge = badgeOf(marking);
  return [
    box,
    ...removeAnnotations(milestone, subtask, stale),
    ...(badge ? [annotate(milestone, subtask, badge)] : []),
  ];
}

/** Adds an annotation before the subtask's roles, or else at the end of its line. */
export function annotate(milestone: Milestone, subtask: Subtask, annotation: string): Splice {
  const roles = details(subtask).annotations.find(({ kind }) => kind === "roles");
  if (roles) return { start: roles.start, end: roles.start, text: `${annotation} ` };
  const end = subtask.start + milestone.text.slice(subtask.start, subtask.end).trimEnd().length;
  return { start: end, end, text: ` ${annotation}` };
}

/** Takes annotations out, each with the space or dash that leads to it. */
export function removeAnnotations(milestone: Milestone, subtask: Subtask, kinds: readonly AnnotationKind[]): Splice[] {
  return details(subtask).annotations.filter(({ kind }) => kinds.includes(kind)).map(({ start, end }) => {
    const lead = /(?:\s—)?\s$/.exec(milestone.text.slice(Math.max(subtask.idEnd, start - 3), start))?.[0] ?? "";
    return { start: start - lead.length, end, text: "" };
  });
}

/** Puts an entry at the top of the Contexto section. */
export function addEntry(
  milestone: Milestone,
  entry: { summary: string; bullets: readonly string[] },
  now: Date,
): Splice {
  const lines = [
    `### ${localMinute(now)} — ${oneLine(entry.summary)}`,
    ...entry.bullets.map((text) => `- ${oneLine(text)}`),
  ];
  const newest = milestone.sections.context?.subheadings[0];
  if (newest) return { start: newest.start, end: newest.start, text: `${lines.join("\n")}\n\n` };
  return appendToSection(milestone, "context", `\n${lines.join("\n")}`);
}

/** Adds lines at the end of a section, which is created in its usual place if the file lacks it. */
export function appendToSection(milestone: Milestone, name: SectionName, lines: string): Splice {
  const endOfText = (before: number): number => {
    const lastCharacter = milestone.text.slice(0, before).trimEnd().length;
    return lastCharacter + (/^[ \t]*/.exec(milestone.text.slice(lastCharacter, before))?.[0].length ?? 0);
  };
  const section = milestone.sections[name];
  const order = Object.keys(HEADINGS) as SectionName[];
  const next = order.slice(order.indexOf(name)).map((later) => milestone.sections[later]).find(Boolean);
  const at = endOfText(section?.end ?? next?.heading.start ?? milestone.text.length);
  return { start: at, end: at, text: `${section ? "" : `\n\n## ${HEADINGS[name]}`}\n${lines}` };
}

function badgeOf(marking: Marking): string | undefined {
  const inBadge = (text: string): string => oneLine(text).replaceAll("`", "'");
  if (marking.state === "~") return `\`⏳ pendiente aprobación (${inBadge(marking.reason)})\``;
  if (marking.state !== ">" || !marking.claim) return undefined;
  const { handle, token, time } = marking.claim;
  return `\`🔒 ${inBadge(handle)}${token ? ` via ops ${token}` : ""} · ${time}\``;
}

/** The milestone after `splices` and nothing else. Throws rather than give a file that can't be read back. */
export function reread(milestone: Milestone, splices: readonly Splice[]): Milestone {
  if (splices.length === 0) return milestone;
  const result = parseMilestone(milestone.file, applySplices(milestone.text, splices));
  if (result?.kind === "milestone") return result;
  const cause = result?.faults[0]?.message ?? "it would lose its front matter";
  throw new OpsError(`cannot edit ${milestone.file}, so it is left as it was: ${cause}`);
}

export function decisionSplice(milestone: Milestone, decision: string, now: Date): Splice {
  const [what, ...why] = oneLine(decision).split(": ");
  const line = `- **${localMinute(now).slice(0, 10)} — ${what}**${why.map((part) => `: ${part}`).join("")}`;
  const section = milestone.sections.decisions;
  const placeholder = section &&
    /^(\s*)(\((?:ninguna|none)[^()]*\))\s*$/i.exec(milestone.text.slice(section.start, section.end));
  if (!section || !placeholder) return appendToSection(milestone, "decisions", line);
  const start = section.start + (placeholder[1]?.length ?? 0);
  return { start, end: start + (placeholder[2]?.length ?? 0), text: line };
}
