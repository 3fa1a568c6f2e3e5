import { dirname, join } from "node:path";
import { listIfExists } from "../system/files.ts";
import { groupBy } from "../text/group_by.ts";
import { oneLine, shortList } from "../text/plain.ts";
import { splitCriteria } from "./criteria_list.ts";
import { hasSummary, planBody } from "./gsd_plan.ts";
import { type Box, isTicked, lineage, readSections, type SourceSection } from "./markdown_sections.ts";
import { isFutureTitle, readProse } from "./plan_prose.ts";
import { byNumbers } from "./records.ts";
import { readCompanion } from "./source_files.ts";
import type { ReadPlan, SourceFile, SourceTask } from "./source_plan.ts";
import { readStatus } from "./statuses.ts";
import { DEFERRED_NOTE, partOfNote } from "./tracked_tasks.ts";

const PHASE = /^\P{L}*Phase (\d+(?:\.\d+)?[a-z]?)\b[\s:*—–-]*(.*)/iu;
const PLAN =
  /^[\s*_`[]*(?:Plan )?(?:[\w./-]*\/)?(\d+(?:\.\d+)?[a-z]?-\d+[a-z]?)(?:-PLAN(?:\.md)?)?(?:\]\([^)]*\))?[\s*_`:—–-]*(.*)/i;
const CRITERIA = /^\*\*Success Criteria.*\n((?:\n?(?:[ \t]+\S|\d+\.|[-*] (?!\[)).*\n?)+)/im;

/** A phase as the summary's box and its own section tell it. A roadmap may have only one of them. */
interface RoadmapPhase {
  number: string;
  name: string;
  box?: Box;
  section?: SourceSection;
}

export function isGsdRoadmap({ path, text }: SourceFile): boolean {
  return /^\W*(x\] \W*)?Phase \d/im.test(text) &&
    (/^\*\*Plans:?\*\*|^- \[.\] \d+-\d+-PLAN\.md|\(\d+\/\d+ plans?\)/im.test(text) ||
      (path.endsWith("/.planning/ROADMAP.md") && /^\*\*Goal/m.test(text)));
}

/** Reads a GSD `ROADMAP.md`. Each plan is a subtask, and so is a phase that has no plans yet. */
export function readGsdRoadmap(source: SourceFile): ReadPlan {
  const { shown, text } = source;
  const sections = readSections(shown, text);
  const phases = phasesOf(sections);
  const finished = new Set(
    [...text.matchAll(/^\| *(?:Phase )?(\d+(?:\.\d+)?)\b.*\|/gm)]
      .filter(([row]) => row.split("|").slice(2).some((cell) => /\p{L}/u.test(cell) && readStatus(cell) === "done"))
      .map(([, number = ""]) => plain(number)),
  );
  const spans = phases.flatMap(({ box, section }) => [
    ...box ? [box] : [],
    ...section ? [{ start: section.headingStart, end: section.outerEnd - 1 }] : [],
  ]);
  const prose = readProse(text, sections, spans);
  const plans = groupBy(sections.flatMap(planBoxes), ({ number }) => number);
  const putOff: string[] = [];
  const read = phases.map((phase) => {
    const { number, name, box, section } = phase;
    const isDone = box
      ? isTicked(box.mark) || finished.has(number)
      : finished.has(number) || /✅|\bcompleted?\b\W*(\d{4}|$)/i.test(section?.title ?? "");
    // GSD parks ideas as phases 999.x.
    const isPutOff = !isDone && (/^999\b/.test(number) || lineage(section).some(isFutureTitle));
    const about = section ? text.slice(section.start, section.outerEnd) : "";
    const tasks = tasksOf(source, phase, { about, boxes: plans.get(number)?.map(({ box }) => box) ?? [], isDone });
    const open = tasks.filter(({ state }) => state === " ");
    if (isPutOff) {
      putOff.push(`Phase ${number}`);
      for (const task of open) Object.assign(task, { state: "-", notes: `${DEFERRED_NOTE}\n${task.notes}` });
    } else if (open.length > 0) prose.criteria.push(...splitCriteria(CRITERIA.exec(about)?.[1] ?? ""));
    return { name, tasks };
  });
  if (putOff.length > 0) prose.leftOut.push(`put off, so skipped: ${shortList(putOff, 8)}`);
  const title = prose.title.replace(/^roadmap\W+/i, "");
  return { ...prose, title, companions: ["PROJECT.md"], phases: read };
}

function phasesOf(sections: readonly SourceSection[]): RoadmapPhase[] {
  const phases = new Map<string, RoadmapPhase>();
  const note = (written: string, part: Partial<RoadmapPhase>): void => {
    const [, digits, name = ""] = PHASE.exec(written) ?? [];
    if (digits === undefined) return;
    const number = plain(digits);
    const short = name.replace(/\*\*.*| \(\d+\/\d+ plans?\).*| [—–-]+ complete.*/i, "");
    phases.set(number, { ...part, number, name: short, ...phases.get(number) });
  };
  for (const section of sections) {
    note(section.title, { section });
    if (lineage(section).some(({ title }) => PHASE.test(title))) continue;
    for (const box of section.boxes) note(box.rest, { box });
  }
  return [...phases.values()].sort((a, b) => byNumbers(a.number, b.number));
}

/** A section's boxes that are plans, each with its phase: the one in its id, or else the one whose "Plans:" it is under. */
function planBoxes({ title, boxes }: SourceSection): { number: string; box: Box }[] {
  return boxes.flatMap((box) => {
    const isListed = box.indent === 0 && /^\W*plans\b/i.test(box.caption);
    const number = PLAN.exec(box.rest)?.[1]?.replace(/-.*/, "") ?? (isListed ? PHASE.exec(title)?.[1] : undefined);
    return number === undefined ? [] : [{ number: plain(number), box }];
  });
}

function tasksOf(
  source: SourceFile,
  { number, name, box }: RoadmapPhase,
  { about, boxes, isDone }: { about: string; boxes: readonly Box[]; isDone: boolean },
): SourceTask[] {
  const phases = join(dirname(source.path), "phases");
  const folder = join(phases, listIfExists(phases).find((name) => plain(name.replace(/-.*/, "")) === number) ?? "-");
  const files = listIfExists(folder).sort(byNumbers);
  const plans = new Map<string, { title: string; isTicked: boolean; file?: string }>();
  for (const [index, { rest, mark }] of boxes.entries()) {
    const [, id = `${number}-${index + 1}`, title = rest.trim()] = PLAN.exec(rest) ?? [];
    if (!/^TBD\b/.test(title)) plans.set(id, { title, isTicked: isTicked(mark) });
  }
  // The roadmap often lags behind the plans that have been written.
  for (const file of files.filter((file) => /-PLAN\.md$/.test(file))) {
    const id = PLAN.exec(file)?.[1];
    if (id) plans.set(id, { title: "", isTicked: false, ...plans.get(id), file: join(folder, file) });
  }
  const summary = box?.rest.replace(/^.*?\*\*.*?\*\*\W*|^.*/, "") ?? "";
  const phaseNotes = [
    summary,
    about.replace(/^[-*] \[.\] \W*(Plan )?[\d.]+[a-z]?-\d.*\n?|^\**Plans\b.*\n?|^<\/?details>|^---$/gm, "").trim(),
    ...isDone ? [] : files.filter((file) => /CONTEXT\.md$/.test(file)).map((file) => readCompanion(join(folder, file))),
  ].filter(Boolean).join("\n\n");
  if (plans.size === 0) {
    const text = `Phase ${number}: ${name}`;
    // Nobody has broken it down yet, so it gets a plan first.
    return [{
      label: text,
      text,
      state: isDone ? "x" : " ",
      complexity: isDone ? undefined : "complejo",
      notes: phaseNotes,
    }];
  }
  return [...plans].sort(([a], [b]) => byNumbers(a, b)).map(([id, plan]): SourceTask => {
    const isOpen = !isDone && !plan.isTicked && !(plan.file && hasSummary(plan.file));
    const body = planBody(plan.file && readCompanion(plan.file) || "");
    const title = plan.title || oneLine(/<objective>\s*(.*)/.exec(body)?.[1] ?? name, 200);
    return {
      label: id,
      text: `Plan ${id}: ${title}`,
      state: isOpen ? " " : "x",
      // A look at the result can wait for the review; a decision or a login can't.
      isManual: isOpen && /<task[^>]*checkpoint:(decision|human-action)/.test(body),
      notes: isOpen ? [body, partOfNote(`Phase ${number}: ${name}`, phaseNotes)].join("\n") : "",
    };
  });
}

/** `02.1` as `2.1`. */
function plain(number: string): string {
  return number.replace(/^0+(?=\d)/, "");
}
