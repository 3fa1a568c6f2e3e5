import { withPlainSpaces } from "../text/lines.ts";
import { oneLine, plural, shortList } from "../text/plain.ts";
import { boxFamilies, type Family } from "./box_tasks.ts";
import { headingTask, headingTasks } from "./heading_tasks.ts";
import { firstParagraph, lineage, readSections, type SourceSection } from "./markdown_sections.ts";
import type { SourcePhase } from "./source_plan.ts";
import { readNeeds } from "./stated_needs.ts";
import { splitId } from "./task_ids.ts";
import { usualSpelling } from "./usual_spelling.ts";

export interface MarkdownPlan {
  title: string;
  objective: string;
  /** Empty when no task was recognised. */
  phases: SourcePhase[];
  leftOut: string[];
}

const PHASE_TITLE = /^[^\p{L}\d]*(?:phase|fase|stage|etapa) (?:\d[\w.]*|[a-z](?=:))[\s:.—–-]*/iu;
const CHECKLIST_TITLE =
  /\b(check ?list|criteria|criterios|definition of done|legend|post-completion|out of scope|non-goals|open questions|self-review)\b/i;
const OPTIONAL_TITLE = /^\W*(optional|opcional|stretch|nice[ -]to[ -]have)/i;
const OBJECTIVE_TITLE = /^\W*(overview|goals?|objective|objetivo|summary|purpose|introduction|resumen|what is\b.*)$/i;
const SECTIONS_NAMED = 8;

/** Reads a task list of spec-kit, Kiro or OpenSpec, a plain checklist, or a plan with a heading for each task. */
export function readMarkdown(file: string, source: string): MarkdownPlan {
  const text = usualSpelling(withPlainSpaces(source).replaceAll("\u202f", " ").normalize("NFC"));
  const sections = readSections(file, text);
  const { headings, lists, checklists } = classify(sections);
  const isKiro = file.includes(".kiro/") || /_Requirements:/.test(text);
  const groups: { section: SourceSection | undefined; families: Family[] }[] = [];
  for (const section of sections) {
    const steps = headings.get(section);
    if (!steps && !lists.has(section)) continue;
    const isOptional = lineage(section).some(({ title }) => OPTIONAL_TITLE.test(title));
    const families = steps
      ? [{ title: section.title, isParent: false, tasks: [headingTask(text, section, { steps, isOptional })] }]
      : boxFamilies(text, section.boxes, { isKiro, isOptional });
    const holders = lineage(steps ? section.parent : section);
    const group = holders.find(({ title }) => PHASE_TITLE.test(title)) ??
      holders.find(({ title, level }) => level > 1 && splitId(title).id) ?? holders[0];
    if (groups.length === 0 || groups.at(-1)?.section !== group) groups.push({ section: group, families: [] });
    for (const family of families) groups.at(-1)?.families.push(family);
  }

  const own = (section: SourceSection): string => text.slice(section.start, section.boxes[0]?.start ?? section.end);
  const intro = sections.find(({ title }) => OBJECTIVE_TITLE.test(title)) ??
    sections.find((section) => section.level <= 1 && firstParagraph(own(section)));
  const used = new Set([intro, ...[...lists, ...headings.keys()].flatMap(lineage), ...checklists]);
  const prose = sections.filter((section) =>
    !used.has(section) && !lineage(section).some((other) => headings.has(other))
  );
  const titles = [
    ...new Set(prose.map((section) => lineage(section).findLast((other) => !used.has(other))?.title).filter(Boolean)),
  ];
  const tasks = groups.flatMap(({ families }) => families.flatMap((family) => family.tasks));
  const named = shortList(titles.map((title) => `"${oneLine(title ?? "", 40)}"`), SECTIONS_NAMED);
  return {
    title: (sections.find(({ level }) => level === 1)?.title ?? "")
      .replace(/^(implementation )?(tasks?|plan|task list|tareas|tarefas)\s*(:|[—–-] )\s*/i, ""),
    objective: intro ? firstParagraph(own(intro)) : "",
    phases: groups.flatMap(({ section, families }): SourcePhase[] => {
      const isOnly = groups.length === 1 && !PHASE_TITLE.test(section?.title ?? "");
      if (isOnly && families.some(({ isParent }) => isParent)) {
        return families.map(({ title, tasks }) => ({ name: title, tasks }));
      }
      const name = isOnly ? undefined : splitId(section?.title.replace(PHASE_TITLE, "") ?? "").text;
      return [{
        name,
        description: section && firstParagraph(own(section)),
        tasks: families.flatMap(({ tasks }) => tasks),
      }];
    }),
    leftOut: [
      ...checklists.map(({ title, boxes }) =>
        `${plural(boxes.length, "checkbox").replace(/xs$/, "xes")} under "${oneLine(title, 60)}": not tasks`
      ),
      ...readNeeds(tasks, prose.map(({ start, end }) => text.slice(start, end)).join("\n")),
      ...titles.length === 0 ? [] : [`prose under ${named}`],
    ],
  };
}

/** Sorts sections into headings that are tasks, lists of tasks, and lists of things to confirm. */
function classify(
  sections: readonly SourceSection[],
): { headings: Map<SourceSection, SourceSection["boxes"]>; lists: Set<SourceSection>; checklists: SourceSection[] } {
  const headings = headingTasks(sections);
  const captioned = splitOffCriteria(
    sections.filter((section) => !lineage(section).some((other) => headings.has(other))),
  );
  const outside = sections.filter((section) =>
    section.boxes.length > 0 && !lineage(section).some((other) => headings.has(other))
  );
  const steps = [...headings.values()].reduce((sum, boxes) => sum + boxes.length, 0);
  const isNumbered = ({ boxes }: SourceSection): boolean =>
    boxes.some(({ rest }) => /^(T|\d)/.test(splitId(rest.replace(/^\*(?= )/, "")).id ?? ""));
  const isChecklist = (section: SourceSection): boolean =>
    !isNumbered(section) &&
    lineage(section).some(({ title, level }) => level > 1 && CHECKLIST_TITLE.test(title) && !PHASE_TITLE.test(title));
  let lists = outside.filter((section) => !isChecklist(section));
  // With no steps of their own and real lists beside them, such headings are notes on those lists.
  if (steps === 0 && lists.some(isNumbered)) headings.clear();
  if (headings.size === 0 && lists.length === 0) lists = outside;
  const kept = new Set(lists);
  return { headings, lists: kept, checklists: [...captioned, ...outside.filter((section) => !kept.has(section))] };
}

/** Takes the boxes that a caption such as "Exit criteria:" introduces out of their sections, unless they are all there is. */
function splitOffCriteria(sections: readonly SourceSection[]): SourceSection[] {
  const isCriterion = ({ caption, rest, indent }: SourceSection["boxes"][number]): boolean =>
    indent === 0 && CHECKLIST_TITLE.test(caption) && !/^(T|\d)/.test(splitId(rest).id ?? "");
  if (sections.every(({ boxes }) => boxes.every(isCriterion))) return [];
  return sections.filter(({ boxes }) => boxes.some(isCriterion)).map((section) => {
    const criteria = { ...section, boxes: section.boxes.filter(isCriterion) };
    section.boxes = section.boxes.filter((box) => !isCriterion(box));
    return criteria;
  });
}
