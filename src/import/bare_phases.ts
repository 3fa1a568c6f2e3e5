import { groupBy } from "../text/group_by.ts";
import { lineage, type SourceSection } from "./markdown_sections.ts";
import { checklistTitles, isInPhase, PHASE_TITLE, titleList } from "./section_titles.ts";

/** "Phase 2: Search", where "Phase 2 notes" is only about one. */
const NAMES_A_PHASE = /^\P{L}*\p{L}+ [\w.]+(?:$|(?<=\.) | ?[:—–(]| - )/u;
/** A subheading or a list, where "Nothing is needed" is only a sentence. */
const LISTS_WORK = /^ *([-*+]|\d+[.)]|#+) /m;

/**
 * The phases that describe work and have no task among `taken`, so that each must be one. It reports every phase with
 * no task. Where the tasks are in no phase, the phases only describe them.
 */
export function barePhases(
  text: string,
  sections: readonly SourceSection[],
  { taken, leftOut }: { taken: readonly SourceSection[]; leftOut: string[] },
): Set<SourceSection> {
  const holders = new Set(taken.flatMap(lineage));
  const phases = sections.filter(({ title }) => PHASE_TITLE.test(title));
  const parents = new Set(phases.filter((phase) => holders.has(phase)).map(({ parent }) => parent));
  // A summary or a schedule repeats a phase's number.
  const bare = [...groupBy(phases, ({ title }) => PHASE_TITLE.exec(title)?.[1]?.replace(/\.$/, "")).values()]
    .filter((namesakes) => !namesakes.some((phase) => holders.has(phase)))
    .flatMap((namesakes) =>
      namesakes.find((phase) =>
        phase.level > 1 && NAMES_A_PHASE.test(phase.title) && !isInPhase(phase.parent) &&
        checklistTitles(phase).length === 0 &&
        (taken.length === 0 || parents.has(phase.parent))
      ) ?? []
    );
  if (taken.length === 0 && bare.length < 2) return new Set();
  const work = new Set(bare.filter(({ start, outerEnd }) => LISTS_WORK.test(text.slice(start, outerEnd))));
  const report = (some: readonly SourceSection[], outcome: string): void => {
    if (some.length > 0) leftOut.push(`no tasks under ${titleList(some)}: ${outcome}`);
  };
  report([...work], "each is one subtask, which is planned first");
  report(bare.filter((phase) => !work.has(phase)), "background");
  return work;
}
