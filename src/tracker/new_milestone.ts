import { frontMatterText } from "../gates/edit_gate.ts";
import { nextCreation } from "../plan/creation.ts";
import type { Draft } from "../plan/draft.ts";
import { type Files, isDataFile, milestoneFile, MILESTONES } from "../plan/files.ts";
import { withHoursInNotes } from "../plan/hours.ts";
import { subtaskText } from "../plan/insert_subtask.ts";
import { isLineName, LINE_NAME_FIX, MAIN_LINE } from "../plan/line.ts";
import type { Milestone, State } from "../plan/milestone.ts";
import { slugOf } from "../plan/parse_milestone.ts";
import { readMilestone, readPlan } from "../plan/read_plan.ts";
import { type Annotations, literalText, subtaskBody } from "../plan/subtask_body.ts";
import type { Settings } from "../settings/schema.ts";
import { OpsError } from "../text/errors.ts";
import { localMinute } from "../text/format.ts";
import { splitLines } from "../text/lines.ts";
import { blockQuote, oneLine, plainText } from "../text/plain.ts";
import { yamlString } from "../text/yaml.ts";
import { defaultRole } from "./roles.ts";

/** A milestone as plain data. Its texts stay text: only the fields give orders. */
export interface MilestoneOutline {
  /** For people, so it may have spaces and capitals. */
  name: string;
  /** The default is made from the name. */
  slug?: string;
  /** The default is the name. */
  objective?: string;
  /** What the finished milestone must do. */
  criteria?: string[];
  /** The default is main. */
  line?: string;
  /** Its place on its line; one with none comes last. */
  order?: number;
  /** Numbered from 1 in this order, as are their subtasks. */
  phases?: PhaseOutline[];
  /** Paths or addresses, which get a bullet each. */
  references?: string[];
  /** Constraints and context, for every subtask's agent. */
  background?: string;
}

/** A group of subtasks in an outline. */
export interface PhaseOutline {
  /** An only phase with no name gets no heading. */
  name?: string;
  /** One line under the heading, cut at 140 characters. */
  description?: string;
  /** Numbered from 1 in this order. */
  subtasks: SubtaskOutline[];
}

/** A subtask in an outline. */
export interface SubtaskOutline extends Annotations {
  /** What to build, which may go on with ` — ` and how to tell that it is done. */
  text: string;
  /** The default is not started. */
  state?: State;
  /** Written as indented lines below it. */
  notes?: string;
}

const SLUG_LIMIT = 80;
const DESCRIPTION_LIMIT = 140;
const NO_DECISIONS = "(ninguna todavia)";

/** Writes a new milestone file. A name that is taken, whatever its case, hyphens and underscores, is refused. */
export function createMilestone(draft: Draft, outline: MilestoneOutline, settings: Settings): Milestone {
  const slug = outline.slug ?? slugFrom(outline.name);
  if (outline.line && !isLineName(outline.line)) {
    throw new OpsError(`${JSON.stringify(outline.line)} isn't a line name`, { fix: LINE_NAME_FIX });
  }
  const twin = findDuplicate(draft, slug);
  if (twin) {
    throw new OpsError(`the milestone ${twin} already exists, in ${draft.shown(milestoneFile(twin))}`, {
      "to resume it": `ops milestone show ${twin}`,
      otherwise: "give another name",
    });
  }
  draft.write(milestoneFile(slug), milestoneText(outline, defaultRole(settings), draft));
  const milestone = readMilestone(draft, slug);
  if (!milestone) throw new OpsError(`cannot write a milestone named ${JSON.stringify(outline.name)}`);
  return draft.edit(milestone, []);
}

export function findDuplicate(files: Files, slug: string): string | undefined {
  const folded = (name: string): string => name.toLowerCase().replace(/[-_]/g, "");
  return files.list(MILESTONES)?.filter(isDataFile).map(slugOf).find((other) => folded(other) === folded(slug));
}

/** Lower case, with hyphens for spaces and no other symbols. A path is refused. */
export function slugFrom(name: string): string {
  const words = name.normalize("NFKD").replace(/(?<=[a-z])\p{M}+/giu, "").normalize("NFC").toLowerCase()
    .replace(/[^\p{L}\p{M}\p{N}\s_/–—-]/gu, "").split(/[\s_/–—-]+/).filter(Boolean);
  const slug = [...words.join("-")].slice(0, SLUG_LIMIT).join("").replace(/-$/, "");
  if (slug && slug !== "readme" && !/(^|[/\\])\.\.?([/\\]|$)|^[/\\]/.test(name)) return slug;
  throw new OpsError(`${JSON.stringify(name)} can't name a milestone`, {
    fix: slug === "readme"
      ? "README.md is never read as a milestone; add a word, as in `readme rewrite`"
      : "give words with letters or digits, and not a path",
  });
}

export function phaseHeading(number: number, name = ""): string {
  return `### Fase ${number}${name.trim() && ` — ${oneLine(name)}`}`;
}

function milestoneText(outline: MilestoneOutline, role: string, draft: Draft): string {
  const { name, objective = "", criteria = [], line, order, phases = [], references = [], background = "" } = outline;
  const fields = {
    name: JSON.stringify(oneLine(name)),
    status: "not-started",
    ...nextCreation(readPlan(draft).heads, draft.now),
    updated: localMinute(draft.now).replace(" ", "T"),
    ...line && line !== MAIN_LINE && { line: yamlString(line) },
    ...order !== undefined && { order: String(order) },
  };
  const lists = phases.flatMap(({ name, description, subtasks }, index) => {
    const italic = description?.trim() && `\n*${oneLine(description.replace(/[*[\]]/g, ""), DESCRIPTION_LIMIT)}*`;
    return [
      (name || phases.length > 1) && phaseHeading(index + 1, name) + (italic || ""),
      subtasks.map((subtask, position) => lineOf(subtask, `${index + 1}.${position + 1}`, role)).join("\n"),
    ];
  });
  const blocks = [
    `## Objetivo\n${prose(objective.trim() || oneLine(name))}`,
    criteria.length > 0 && ["## Acceptance", ...criteria.map((text) => `- ${literalText(text)}`)].join("\n"),
    "## Subtareas",
    ...lists,
    `## Decisiones\n${NO_DECISIONS}`,
    "## Contexto",
    ["## Referencias", ...references.map((reference) => `- ${oneLine(reference)}`)].join("\n"),
    background.trim() && `## Background\n${blockQuote(background.replace(/\r\n?|[\u2028\u2029]/g, "\n"))}`,
  ];
  return `${frontMatterText(fields)}${blocks.filter(Boolean).join("\n\n")}\n`;
}

function lineOf(subtask: SubtaskOutline, id: string, role: string): string {
  // A numbered box in a note would read as a subtask that lost its place.
  const written = (subtask.notes ?? "").replace(/^([ \t]*[-*+] ?\[.?\] ?\**)(\d+(?:\.\d+)+)/gm, "$1($2)");
  const { text, notes } = withHoursInNotes({ text: literalText(subtask.text), notes: written });
  const roles = subtask.roles?.length ? subtask.roles : [role];
  return subtaskText({ id, state: subtask.state, body: subtaskBody(literalText(text), { ...subtask, roles }), notes });
}

/** Text that can't open a section, a fence or a comment of the file that holds it. */
function prose(text: string): string {
  return splitLines(text.replace(/[\u2028\u2029]/g, "\n")).map(plainText)
    .map((line) => line.replace(/^(\s*)(#|```|~~~|<!--|<{7}|>{7})/, "$1\\$2").trimEnd()).join("\n");
}
