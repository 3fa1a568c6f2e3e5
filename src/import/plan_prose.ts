import type { Span } from "../plan/milestone.ts";
import { oneLine, plural, shortList } from "../text/plain.ts";
import { splitCriteria } from "./criteria_list.ts";
import { firstParagraph, lineage, type SourceSection } from "./markdown_sections.ts";
import { RECORD_TITLE } from "./section_titles.ts";
import type { ReadPlan } from "./source_plan.ts";

const ACCEPTANCE = String
  .raw`(?:(?:acceptance|success|exit|completion|done) criteria|definition of done|criterios de (?:aceptaci[oó]n|[eé]xito)|crit[eé]rios de aceita[cç][aã]o|acceptance(?=\W*$)|done when(?=\W*$))`;
const ACCEPTANCE_TITLE = new RegExp(ACCEPTANCE, "im");
const CAPTIONED = new RegExp(
  String
    .raw`^(?:\*\*[^*\n]{0,30}${ACCEPTANCE}[^*\n]{0,30}\*\*[^\n]{0,30}|${ACCEPTANCE}:) *\n+((?:(?:[-*+] |\d+[.)] |[ \t]+\S).*\n?)+)`,
  "gim",
);
/** Prose above a list of criteria, which isn't one itself. */
const LEAD_IN = /^(?!\s*#|\W*(?:Given|AC|Scenario))(?:(?![-*+] |\d+[.)] ).*\n)*(?=[-*+] |\d+[.)] )/;
const OBJECTIVE_TITLE =
  /^\W*(overview|goals?|objective|objetivo|summary|purpose|introduction|resumen|(user )?story|what is\b.*)$/i;
const FUTURE_WORDS = String
  .raw`future|later|deferred|postponed|someday|icebox|parking lot|wish ?list|post[ -](?:mvp|launch|v\d)|not now|futuro`;
const FUTURE_NOUNS = String
  .raw`work|tasks?|items?|ideas?|enhancements?|improvements?|features?|considerations?|extensions?|phases?|plans?|iterations?|versions?|releases?|roadmap|scope|directions?|additions?|development|steps|milestones?|optimi[sz]ations?|v\d[\d.+]*`;
/** "Future work", "Later" and "Phase 4 (post-MVP)", but not "Future-proof the schema" or "Deferred loading". */
const FUTURE_TITLE = new RegExp(
  String
    .raw`(?:^|[:/&(\[]|[—–-] )\P{L}*(?:(?:potential|possible|planned|ideas for(?: the)?|for|maybe|trabajo) )?(?:${FUTURE_WORDS})(?: (?:${FUTURE_NOUNS})\b|\P{L}*$| ?[:/&()\],]| [—–-]| to\b)|\(backlog\)|^\P{L}*(?:ideas|mejoras futuras)\P{L}*$`,
  "iu",
);
const FIRST_TITLE = /constraint|guardrail|rules|non-goals|out of scope|restricciones/i;

export function isFutureTitle({ title, level }: SourceSection): boolean {
  return level > 1 && FUTURE_TITLE.test(title);
}

/** All that a Markdown plan says outside `taken`, the spans of its tasks: its objective, criteria and background. */
export function readProse(
  text: string,
  sections: readonly SourceSection[],
  taken: readonly Span[],
): Omit<ReadPlan, "phases"> {
  const isTaken = new Uint8Array(text.length);
  for (const { start, end } of taken) isTaken.fill(1, start, end + 1);
  const own = ({ start, end }: SourceSection): string => {
    let at = start;
    return text.slice(start, end).split("\n").filter((line) => !isTaken[(at += line.length + 1) - line.length - 1])
      .join("\n");
  };
  const free = sections.filter((section) => section.level === 0 || !isTaken[section.headingStart]);
  const intro = free.find((section) => OBJECTIVE_TITLE.test(section.title) && own(section).trim()) ??
    free.find((section) => section.level <= 1 && firstParagraph(own(section)));
  const objective = intro ? objectiveIn(intro, own(intro)) : "";

  const criteria: string[] = [];
  const [first, others, records, leftOut]: [string[], string[], Set<string>, string[]] = [[], [], new Set(), []];
  for (const section of free) {
    const holders = lineage(section).filter(({ level }) => level > 1);
    const record = holders.findLast(({ title }) => RECORD_TITLE.test(title));
    const heading = section.level > 1 ? `${"#".repeat(section.level)} ${section.title}\n` : "";
    const isFuture = holders.some(isFutureTitle);
    let body = own(section);
    if (record) {
      records.add(`"${oneLine(record.title, 40)}"`);
      continue;
    }
    if (!isFuture && holders.some(({ title }) => ACCEPTANCE_TITLE.test(title))) {
      const list = (ACCEPTANCE_TITLE.test(section.title) ? "" : heading) + body;
      body = LEAD_IN.exec(list)?.[0] ?? "";
      criteria.push(...splitCriteria(list.slice(body.length)));
    } else if (!isFuture) {
      body = body.replace(CAPTIONED, (_, list) => {
        criteria.push(...splitCriteria(list));
        return "";
      });
    }
    const boxes = section.boxes.filter((box) => !isTaken[box.start] && body.includes(box.rest)).length;
    const count = plural(boxes, "checkbox").replace(/xs$/, "xes");
    if (boxes > 0) leftOut.push(`${count} under "${oneLine(section.title, 60)}": background, not tasks`);
    body = body.replace(/^<!--[^]*?-->|^(-{3,}|<\/?details>) *$/gm, "").replace(/\n{3,}/g, "\n\n").trim();
    if (!body || oneLine(body) === objective) continue;
    // A long background is cut at its end.
    (holders.some(({ title }) => FIRST_TITLE.test(title)) ? first : others).push(heading + body);
  }
  if (records.size > 0) leftOut.push(`what was recorded under ${shortList([...records], 8)}`);
  const title = sections.find(({ level }) => level === 1)?.title ?? "";
  return {
    title: title.replace(/^(implementation )?(tasks?|plan|task list|tareas|tarefas)\s*(:|[—–-] )\s*/i, ""),
    objective,
    criteria: [...new Set(criteria)],
    background: [...first, ...others].join("\n\n"),
    leftOut,
  };
}

function objectiveIn({ title }: SourceSection, text: string): string {
  // "As a…, I want…, so that…" is one sentence over several lines.
  return /story$/i.test(title) ? oneLine(text.replaceAll("**", ""), 1000) : firstParagraph(text);
}
