import { errorIn, type Problem } from "../text/fault.ts";
import { type FrontMatter, lineOfField, readFrontMatter, salvageField, textField } from "../text/front_matter.ts";
import { lineFinder, withPlainSpaces } from "../text/lines.ts";
import { type OutlineItem, readOutline } from "../text/outline.ts";
import { isLineName, LINE_NAME_FIX, MAIN_LINE } from "./line.ts";
import type { BrokenMilestone, Milestone, MilestoneHead, Section, SectionName } from "./milestone.ts";
import { parseSubtasks, PHASE } from "./parse_subtasks.ts";

const SECTION_NAMES = new Map(
  Object.entries({
    objective: "objetivo objetivos objective objectives goal goals",
    // Letters with accents are dropped before a title is looked up.
    acceptance: "acceptance acceptancecriteria aceptacin aceptacion criteriosdeaceptacin criteriosdeaceptacion",
    subtasks: "subtareas subtasks tareas tasks",
    decisions: "decisiones decisions",
    context: "contexto context",
    references: "referencias references",
    background: "background antecedentes",
  }).flatMap(([name, titles]) => titles.split(" ").map((title) => [title, name as SectionName])),
);

export function slugOf(file: string): string {
  return file.slice(file.lastIndexOf("/") + 1, -".md".length);
}

type Placement = Pick<MilestoneHead, "created" | "line" | "order" | "sequence">;

/** What a query needs of a sound milestone that isn't the one in hand. */
export interface Gist extends Placement {
  isClosed: boolean;
  isCancelled: boolean;
  hasBuiltWork: boolean;
}

/** A milestone whose front matter is sound. `read` gives the rest, once. */
export interface UnreadMilestone extends Placement, Pick<MilestoneHead, "slug" | "file" | "text"> {
  kind: "unread";
  /** Present when the file is known to be sound, and hasn't even been opened. */
  gist?: Gist;
  read(): Milestone | BrokenMilestone;
  /** As `read`, for one pass over a large plan: keeping what was parsed would cost more than parsing it. */
  glance?(): Milestone | BrokenMilestone;
}

/** Reads a milestone file. Markdown with neither `name` nor `status` in a front matter isn't one. */
export function parseMilestone(file: string, text: string): Milestone | BrokenMilestone | undefined {
  const head = parseHead(file, text);
  return head?.kind === "unread" ? head.read() : head;
}

export function parseHead(file: string, text: string): UnreadMilestone | BrokenMilestone | undefined {
  const frontMatter = readFrontMatter(text);
  if (frontMatter.kind === "broken") return broken(file, salvageField(frontMatter.yaml, "line"), [frontMatter.problem]);
  if (frontMatter.kind === "absent" || !("name" in frontMatter.fields || "status" in frontMatter.fields)) {
    // A merge or a stray line above the front matter must not make a milestone vanish from its line.
    const isHidden = /^---[ \t]*[\r\n]+(?:\w+:.*[\r\n]+){0,9}status:/m.test(text.slice(0, 1000));
    const problem = { line: 1, message: "text above the front matter", fix: "start the file with `---`" };
    return isHidden ? broken(file, undefined, [problem]) : undefined;
  }
  const problems: Problem[] = [];
  const { line, order } = readPlacement(text, frontMatter, problems);
  const slug = slugOf(file);
  let whole: Milestone | BrokenMilestone | undefined;
  const head: UnreadMilestone & MilestoneHead = {
    kind: "unread",
    slug,
    file,
    text,
    frontMatter,
    name: textField(frontMatter, "name") || slug,
    status: textField(frontMatter, "status") ?? "",
    created: textField(frontMatter, "created") ?? "",
    updated: textField(frontMatter, "updated") ?? "",
    line,
    order,
    sequence: Number(textField(frontMatter, "sequence")) || 1,
    read: () => whole ??= parseBody(head, problems),
    glance: () => whole ?? parseBody(head, problems),
  };
  return problems.length > 0 ? head.read() as BrokenMilestone : head;
}

function parseBody(head: MilestoneHead, headProblems: readonly Problem[]): Milestone | BrokenMilestone {
  const { slug, file, text, frontMatter, name, status, created, updated, line, order, sequence } = head;
  const [plain, lineAt] = [withPlainSpaces(text), lineFinder(text)];
  const outline = readOutline(plain, frontMatter.bodyStart);
  const { sections, subtaskItems } = splitSections(outline.items, text.length);
  const { subtasks, phases, byId, problems } = parseSubtasks(subtaskItems, { slug, plain, lineAt });
  for (const { offset, ...problem } of outline.problems) problems.push({ ...problem, line: lineAt(offset) });
  if (problems.length + headProblems.length > 0) return broken(file, line, [...headProblems, ...problems]);
  // Spelt out, since spreading `head` shows in the time of a query on a large plan.
  return {
    kind: "milestone",
    slug,
    file,
    text,
    plain,
    frontMatter,
    name,
    status,
    created,
    updated,
    line,
    order,
    sequence,
    sections,
    phases,
    subtasks,
    byId,
    lineAt,
  };
}

export function broken(file: string, line: string | undefined, problems: readonly Problem[]): BrokenMilestone {
  const faults = problems.map((problem) => errorIn(file, problem));
  const known = line !== undefined && isLineName(line) ? line : undefined;
  return { kind: "broken", slug: slugOf(file), file, line: known, faults };
}

function readPlacement(text: string, frontMatter: FrontMatter, problems: Problem[]): Pick<Milestone, "line" | "order"> {
  const written = (key: string): string => textField(frontMatter, key) ?? JSON.stringify(frontMatter.fields[key]) ?? "";
  const complain = (key: string, wanted: string, fix: string): void => {
    const message = `\`${key}: ${written(key)}\` isn't ${wanted}`;
    problems.push({ line: lineOfField(text, frontMatter, key), message, fix });
  };
  const line = written("line") || MAIN_LINE;
  const order = written("order") ? Number(written("order")) : undefined;
  if (!isLineName(line)) complain("line", "a line name", LINE_NAME_FIX);
  if (Number.isNaN(order)) complain("order", "a number", "write a number such as `order: 20`, or leave it out");
  return { line, order };
}

function splitSections(
  items: readonly OutlineItem[],
  textLength: number,
): { sections: Milestone["sections"]; subtaskItems: OutlineItem[] } {
  const sections: Milestone["sections"] = {};
  const subtaskItems: OutlineItem[] = [];
  let current: Section | undefined;
  let currentName: SectionName | undefined;
  for (const item of items) {
    // A phase written at the level of the sections still holds subtasks.
    const isPhase = item.kind === "heading" && PHASE.test(item.title);
    const endsSection = item.kind === "heading" && item.level <= (current?.heading.level ?? 2) &&
      !(isPhase && currentName === "subtasks");
    const opensSection = item.kind === "heading" && (endsSection || !current || current.heading.level === 1);
    const name = !opensSection ? undefined : isPhase && endsSection ? "subtasks" : sectionNamed(item.title);
    if (item.kind === "heading" && (endsSection || (name && item.level === 2))) {
      if (current) current.end = item.start;
      currentName = name;
      current = { heading: item, start: item.end, end: textLength, subheadings: [] };
      if (name) sections[name] ??= current;
      if (!isPhase) continue;
    }
    if (currentName === "subtasks") subtaskItems.push(item);
    else if (item.kind === "heading") current?.subheadings.push(item);
  }
  return { sections, subtaskItems };
}

/** Case, symbols, numbers and a remark in brackets don't matter: `## 2. Sub-tareas (3)`. */
function sectionNamed(title: string): SectionName | undefined {
  const lower = title.toLowerCase();
  return SECTION_NAMES.get(lower) ?? SECTION_NAMES.get(lower.replace(/\(.*|[^a-z]+?/g, ""));
}
