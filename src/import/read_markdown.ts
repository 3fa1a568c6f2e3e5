import type { Span } from "../plan/milestone.ts";
import { lineFinder } from "../text/lines.ts";
import { oneLine, plural } from "../text/plain.ts";
import { barePhases } from "./bare_phases.ts";
import { boxFamilies, type Family } from "./box_tasks.ts";
import { headingTask, headingTasks, isStep } from "./heading_tasks.ts";
import { firstParagraph, lineage, readSections, type SourceSection } from "./markdown_sections.ts";
import { isFutureTitle, readProse } from "./plan_prose.ts";
import {
  checklistTitles,
  hasTaskId,
  isCriterion,
  isInPhase,
  mayListWork,
  PHASE_TITLE,
  titleList,
} from "./section_titles.ts";
import type { ReadPlan, SourcePhase } from "./source_plan.ts";
import { type IdentifiedTask, readNeeds } from "./stated_needs.ts";
import { readStatus } from "./statuses.ts";
import { type TaskRow, type TaskTable, taskTables, trackedRows } from "./table_tasks.ts";
import { idKey, splitId } from "./task_ids.ts";
import { DEFERRED_NOTE, linkTracked } from "./tracked_tasks.ts";
import { usualSpelling } from "./usual_spelling.ts";

/** What is known of a tool's layout. */
export interface Layout {
  /** Its tasks are under these headings, and nowhere else. */
  listTitle?: RegExp;
  /** A nested box is a step, even with a number. */
  nestsSteps?: boolean;
  /** It is mostly prose, so boxes are tasks only under a heading that says so. */
  isDesign?: boolean;
}

/** Beside headings or rows that are tasks, boxes under these confirm them. */
const PROOF_TITLE = /^\P{L}*(verification|validation|test plan)\P{L}*$/iu;
const LIST_TITLE = /^\P{L}*(implementation )?(to-?dos?|tasks)\P{L}*$/iu;
const OPTIONAL_TITLE = /^\W*(optional|opcional|stretch|nice[ -]to[ -]have)/i;

/** Reads a task list of spec-kit, Kiro or OpenSpec, a plain checklist, or a plan with a heading or a row for each task. */
export function readMarkdown(file: string, source: string, layout: Layout = {}): ReadPlan {
  const text = usualSpelling(source.normalize("NFC"));
  const sections = readSections(file, text);
  // Sorting takes boxes out of their sections, and the prose still needs them.
  const untouched = readSections(file, text);
  const leftOut: string[] = [];
  const found = findTasks(file, { text, sections: tasksPart(sections, layout), layout, leftOut });

  const groups: { section: SourceSection | undefined; families: Family[] }[] = [];
  const putOff = new Map<SourceSection, number>();
  for (const { holder, families } of found) {
    const holders = lineage(holder);
    const future = holders.findLast(isFutureTitle);
    for (const task of future ? families.flatMap(({ tasks }) => tasks).filter(({ state }) => state === " ") : []) {
      Object.assign(task, { state: "-", notes: `${DEFERRED_NOTE}\n${task.notes}` });
      if (future) putOff.set(future, (putOff.get(future) ?? 0) + 1);
    }
    const group = holders.find(({ title }) => PHASE_TITLE.test(title)) ??
      holders.find(({ title, level }) => level > 1 && splitId(title).id) ?? holders[0];
    if (groups.length === 0 || groups.at(-1)?.section !== group) groups.push({ section: group, families: [] });
    for (const family of families) groups.at(-1)?.families.push(family);
  }
  for (const [{ title }, count] of putOff) {
    leftOut.push(`${plural(count, "task")} under "${oneLine(title, 60)}": future work, so skipped`);
  }

  const families = groups.flatMap((group) => group.families);
  const prose = readProse(text, untouched, families.flatMap(({ spans }): Span[] => spans));
  const lead = ({ start, end, boxes }: SourceSection): string => text.slice(start, boxes[0]?.start ?? end);
  return {
    ...prose,
    phases: groups.flatMap(({ section, families }): SourcePhase[] => {
      const isOnly = groups.length === 1 && !PHASE_TITLE.test(section?.title ?? "");
      if (isOnly && families.some(({ isParent }) => isParent)) {
        return families.map(({ title, tasks }) => ({ name: title, tasks }));
      }
      const name = isOnly ? undefined : splitId(section?.title.replace(PHASE_TITLE, "") ?? "").text;
      return [{
        name,
        description: section && firstParagraph(lead(section)),
        tasks: families.flatMap(({ tasks }) => tasks),
      }];
    }),
    leftOut: [...prose.leftOut, ...leftOut, ...readNeeds(families.flatMap(({ tasks }) => tasks), prose.background)],
  };
}

/** The sections that may hold tasks. Those above the list are cut off, so that "Story 1.2" isn't one. */
function tasksPart(sections: readonly SourceSection[], { listTitle }: Layout): readonly SourceSection[] {
  const lists = sections.filter(({ title, level }) => level > 1 && listTitle?.test(title));
  if (lists.length === 0) return sections;
  for (const list of lists) delete list.parent;
  return sections.filter((section) => lineage(section).some((other) => lists.includes(other)));
}

/** Each heading, list and table of tasks, in the file's order, with the section that holds it. */
function findTasks(
  file: string,
  { text, sections, layout, leftOut }: {
    text: string;
    sections: readonly SourceSection[];
    layout: Layout;
    leftOut: string[];
  },
): { holder: SourceSection | undefined; families: Family[] }[] {
  const lineAt = lineFinder(text);
  const allTables = sections.flatMap((section) => taskTables(text, section, lineAt));
  const headings = headingTasks(sections, allTables.some(({ hasStatus }) => hasStatus));
  const tables = allTables.filter(({ section }) => !lineage(section).some((other) => headings.has(other)));
  const lists = taskLists(sections, headings, { ...layout, hasTables: tables.length > 0, leftOut });
  // To Kiro, and to a file whose legend says so, `[-]` is a task in progress.
  const isDashStarted = file.includes(".kiro/") || /_Requirements:|\[-\]\W{1,6}in.progress\W*($|\[)/im.test(text);
  const written = new Map(
    sections.filter((section) => headings.has(section) || lists.has(section)).map(
      (section): [SourceSection, Family[]] => {
        const steps = headings.get(section);
        if (steps) return [section, [headingFamily(text, section, steps)]];
        return [
          section,
          boxFamilies(text, section.boxes, { ...layout, isDashStarted, isOptional: isOptionalPart(section) }),
        ];
      },
    ),
  );
  const own = withoutSummaries(tables, [...written.values()].flat().flatMap(({ tasks }) => tasks), leftOut);
  const rows = linkTracked(file, trackedRows(file, own), leftOut);
  const ofTables = new Map(own.map((table) => [table, rows.splice(0, table.rows.length)]));
  const taken = [...written.keys(), ...own.map(({ section }) => section)];
  for (const phase of layout.isDesign ? [] : barePhases(text, sections, { taken, leftOut })) {
    const family = headingFamily(text, phase, []);
    for (const task of family.tasks) if (task.state === " ") task.complexity = "complejo";
    written.set(phase, [family]);
  }
  return sections.map((section) => ({
    holder: headings.has(section) ? section.parent : section,
    families: [
      ...written.get(section) ?? [],
      ...own.filter((table) => table.section === section)
        .map((table) => ({ title: section.title, isParent: false, tasks: ofTables.get(table) ?? [], spans: [table] })),
    ],
  })).filter(({ families }) => families.length > 0);
}

function headingFamily(text: string, section: SourceSection, steps: SourceSection["boxes"]): Family {
  const tasks = [headingTask(text, section, { steps, isOptional: isOptionalPart(section) })];
  return {
    title: section.title,
    isParent: false,
    tasks,
    spans: [{ start: section.headingStart, end: section.outerEnd - 1 }],
  };
}

function isOptionalPart(section: SourceSection): boolean {
  return lineage(section).some(({ title }) => OPTIONAL_TITLE.test(title));
}

/** Drops each table that lists tasks which are written out elsewhere, once they have taken its word for what is done. */
function withoutSummaries(
  tables: readonly TaskTable[],
  tasks: readonly IdentifiedTask[],
  leftOut: string[],
): TaskTable[] {
  const known = new Map<string, IdentifiedTask | undefined>();
  const keysOf = (id: string | undefined, title: string): string[] =>
    [
      ...id ? [idKey(id)] : [],
      title.toLowerCase().replace(/^(task )?\S*\d\S* /, "").replace(/\P{L}/gu, ""),
    ].filter(Boolean);
  if (tables.length > 0) {
    for (const task of tasks) {
      keysOf(task.id, task.text).forEach((key) => known.set(key, task));
    }
  }
  const hasStates = tables.some(({ hasStatus }) => hasStatus);
  return tables.filter(({ rows, hasStatus, section }) => {
    const keyOf = (row: TaskRow): string | undefined => keysOf(row.id, row.title).find((key) => known.has(key));
    const unknown = rows.filter((row) => !keyOf(row)).length;
    if (unknown * 2 > rows.length && (hasStatus || (!hasStates && tasks.length === 0))) {
      // A bare number may start again in the next table.
      for (const { id } of rows) if (id && /\p{L}/u.test(id)) known.set(idKey(id), undefined);

      return true;
    }
    if (unknown > 0) {
      leftOut.push(`${plural(unknown, "table row")} under "${oneLine(section.title, 60)}": background, not tasks`);
    }
    for (const row of rows) {
      const task = known.get(keyOf(row) ?? "");
      if (task?.state === " " && readStatus(row.status) === "done") task.state = "x";
    }
    return false;
  });
}

/** The sections whose boxes are tasks, and not things to confirm. It empties `headings` where they only annotate those. */
function taskLists(
  sections: readonly SourceSection[],
  headings: Map<SourceSection, SourceSection["boxes"]>,
  { hasTables, isDesign, leftOut }: Layout & { hasTables: boolean; leftOut: string[] },
): Set<SourceSection> {
  const free = sections.filter((section) => !lineage(section).some((other) => headings.has(other)));
  const isAllCriteria = free.every(({ boxes }) => boxes.every(isCriterion));
  for (const section of free) {
    section.boxes = section.boxes.filter((box) => !isCriterion(box) || (isAllCriteria && mayListWork(box.caption)));
  }
  const outside = free.filter(({ boxes }) => boxes.length > 0);
  const isNumbered = ({ boxes }: SourceSection): boolean => boxes.some(hasTaskId);
  const isProof = (section: SourceSection): boolean =>
    (headings.size > 0 || hasTables) &&
    lineage(section).some(({ title, level }) => level > 1 && PROOF_TITLE.test(title));
  const isChecklist = (section: SourceSection): boolean =>
    !isNumbered(section) && (checklistTitles(section).length > 0 || isProof(section));
  const isNamedList = (section: SourceSection): boolean => lineage(section).some(({ title }) => LIST_TITLE.test(title));
  const lists = outside.filter((section) => !isChecklist(section) && (!isDesign || isNamedList(section)));

  // With no steps of their own and real lists beside them, such headings are notes on those lists, or a how-to.
  const titled = [...headings.keys()];
  const isHowTo = lists.some(isInPhase) && titled.every((section) => isStep(section) && !isInPhase(section));
  const hasSteps = [...headings.values()].some((boxes) => boxes.length > 0);
  if (titled.length > 0 && !hasSteps && (lists.some(isNumbered) || isHowTo)) {
    leftOut.push(`${titleList(titled)}: background, not tasks`);
    headings.clear();
  }
  const hasNothingElse = headings.size === 0 && lists.length === 0 && !hasTables && !isDesign;
  return new Set(hasNothingElse ? outside.filter((section) => checklistTitles(section).every(mayListWork)) : lists);
}
