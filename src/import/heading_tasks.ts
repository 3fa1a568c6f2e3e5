import { oneLine } from "../text/plain.ts";
import { OPTIONAL_NOTE } from "./box_tasks.ts";
import { isTicked, lineage, type SourceSection } from "./markdown_sections.ts";
import { checklistTitles, hasTaskId, isCriterion, mayListWork, PHASE_TITLE } from "./section_titles.ts";
import type { IdentifiedTask } from "./stated_needs.ts";
import { NAMED_ID, splitId } from "./task_ids.ts";

const DECORATION = /^(?:\[[ xX]?\]|[^\p{L}\p{N}[])+/u;
const TASK_TITLE = new RegExp(String.raw`^\[?${NAMED_ID}`, "u");
const LIST_TITLE = /^(implementation |remaining )?(tasks|steps|tareas|tarefas|task list)$/i;
const DONE = "done|completed?|finished|hecho|completad[ao]";
// Not the one in "Show ✅ beside each order".
const TICK = String.raw`^\W*(?:${NAMED_ID}\W*)?[✅✓✔]|[✅✓✔](?:\P{L}*$|\W*(?:${DONE})|\W*\()`;
const DROPPED = "cancell?ed|dropped|skipped|obsolete|superseded|won['’]?t (?:do|fix)|cancelad[ao]";
const DROPPED_TITLE = new RegExp(String.raw`[([](?:${DROPPED})[)\]]|(?:[—–-]|~~) (?:${DROPPED})$`, "iu");
const DONE_TITLE = new RegExp(
  String.raw`^\[x\]|${TICK}|^~~|[([](?:${DONE})(?:[)\]:,]| [\d—–-])|[—–-] (?:${DONE})$`,
  "iu",
);
const STATUS = String.raw`^[-*_ ]*(?:status|estado)[*_]*:[^\p{L}\n]*(?:x\W+)?`;
const DONE_STATUS = new RegExp(String.raw`${STATUS}(?:${DONE})\b`, "imu");
const DROPPED_STATUS = new RegExp(String.raw`${STATUS}(?:${DROPPED})\b`, "imu");

/** The headings that are tasks, each with all the boxes under it. One whose boxes have ids only groups them. */
export function headingTasks(
  sections: readonly SourceSection[],
  hasTables: boolean,
): Map<SourceSection, SourceSection["boxes"]> {
  const hasLists = hasTables ||
    sections.some((section) =>
      section.boxes.some((box) =>
        hasTaskId(box) || [...checklistTitles(section), ...isCriterion(box) ? [box.caption] : []].every(mayListWork)
      )
    );
  const candidates = new Set(
    sections.filter((section) =>
      TASK_TITLE.test(titleOf(section)) || /^\[[ xX]\]/.test(section.title) ||
      (!hasLists && isListed(section))
    ),
  );
  for (const section of sections) {
    const holders = lineage(section.parent).filter((other) => candidates.has(other));
    const hasNumberedBoxes = section.boxes.some(({ rest }) =>
      /^(T-?\d|\d+\.\d|[A-Z]{2,6}-\d)/.test(splitId(rest).id ?? "") &&
      !/^(AC|FR|NFR|SC|REQ)-/.test(splitId(rest).id ?? "")
    );
    if (hasNumberedBoxes) [section, ...holders].forEach((group) => candidates.delete(group));
    else if (candidates.has(section) && holders.length > 0) {
      (isStep(section) ? [section] : holders).forEach((other) => candidates.delete(other));
    }
  }
  const tasks = new Map([...candidates].map((section): [SourceSection, SourceSection["boxes"]] => [section, []]));
  for (const section of sections) {
    const own = lineage(section).map((other) => tasks.get(other)).find(Boolean);
    for (const box of own ? section.boxes : []) own?.push(box);
  }
  return tasks;
}

function titleOf(section: SourceSection): string {
  return section.title.replace(DECORATION, "");
}

export function isStep(section: SourceSection): boolean {
  return /^(step|paso)/i.test(titleOf(section));
}

/** Whether it is right under "Tasks", or is a phase's "2.1". */
function isListed(section: SourceSection): boolean {
  const above = section.parent?.title ?? "";
  return PHASE_TITLE.test(above)
    ? /^\d+\.\d/.test(titleOf(section))
    : LIST_TITLE.test(above) && !PHASE_TITLE.test(section.title);
}

/** A heading's task. It is done when it says so, or when all of its steps are ticked. */
export function headingTask(
  text: string,
  section: SourceSection,
  { steps, isOptional }: { steps: SourceSection["boxes"]; isOptional: boolean },
): IdentifiedTask {
  const body = text.slice(section.start, section.outerEnd).trim().replace(/(^|\n)\s*(-{3,}|\*{3,})$/, "");
  const isDone = DONE_TITLE.test(section.title) || DONE_STATUS.test(body) ||
    (steps.length > 0 && steps.every(({ mark }) => isTicked(mark)));
  const isDropped = DROPPED_TITLE.test(section.title) || DROPPED_STATUS.test(body);
  const isSkipped = !isDone && (isOptional || /\((optional|opcional)\)/i.test(section.title));
  const { id, text: title } = splitId(section.title.replace(DECORATION, "").replace(/~~$/, ""));
  return {
    id,
    label: id ?? JSON.stringify(oneLine(title, 40)),
    text: title || section.title,
    state: isDropped ? "-" : isDone ? "x" : isSkipped ? "-" : " ",
    notes: isSkipped ? `${OPTIONAL_NOTE}\n${body}` : body,
  };
}
