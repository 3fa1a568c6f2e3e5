import { section } from "../../src/agents/prompt_text.ts";
import { evidenceFinder } from "../../src/line/evidence.ts";
import { resolveReference } from "../../src/plan/dependencies.ts";
import { details } from "../../src/plan/details.ts";
import { fullId, type Subtask } from "../../src/plan/milestone.ts";
import { oneLine } from "../../src/text/plain.ts";
import type { Briefing } from "./job.ts";

// Each part is cut to a size, nearest first, so that a prompt doesn't grow with the plan.
const [DEPENDENCIES_LIMIT, BUILT_LIMIT, TITLES_LIMIT] = [6000, 4000, 1500];
const MOST_LISTED = 20;

/** What a subtask's agent should know of the others: what they built and said, and what isn't its to build. */
export function outline({ milestone, subtask, find }: Briefing): (string | false)[] {
  const isBuilt = ({ state }: Subtask): boolean => state === "~" || state === "x";
  const nearest = milestone.subtasks.filter((other) => other !== subtask);
  const place = milestone.subtasks.indexOf(subtask);
  const distance = new Map(milestone.subtasks.map((other, index) => [other, Math.abs(index - place)]));
  nearest.sort((a, b) => (distance.get(a) ?? 0) - (distance.get(b) ?? 0));
  const named =
    details(subtask).after?.flatMap((reference) => resolveReference(reference, find) ?? []).filter(isBuilt) ?? [];

  const finders = new Map<string, ReturnType<typeof evidenceFinder>>();
  const titled = (other: Subtask): string =>
    `- ${other.hito === subtask.hito ? other.id : fullId(other)} ${oneLine(details(other).title, 200)}`;
  function described(other: Subtask): string {
    const finder = finders.get(other.hito) ?? evidenceFinder(find(other.hito) ?? milestone);
    finders.set(other.hito, finder);
    const { summary, files } = finder(other);
    const told = [
      summary?.replace(/\.$/, "") !== details(other).title && summary && oneLine(summary, 700),
      files && `Files: ${oneLine(files.replace(/^\d+ files?, \S+ \S+ /, ""), 400)}`,
    ];
    return [titled(other), ...told].filter(Boolean).join("\n  ");
  }
  return [
    section("Built already: what it depends on", upTo(DEPENDENCIES_LIMIT, named, described)),
    section(
      "Built already",
      upTo(BUILT_LIMIT, nearest.filter((other) => isBuilt(other) && !named.includes(other)), described),
    ),
    section(
      "Being built beside it, by others",
      upTo(TITLES_LIMIT, nearest.filter(({ state }) => state === ">"), titled),
    ),
    section("Still to come, for others", upTo(TITLES_LIMIT, nearest.filter(({ state }) => state === " "), titled)),
  ];
}

function upTo(limit: number, subtasks: readonly Subtask[], describe: (subtask: Subtask) => string): string {
  const lines: string[] = [];
  let length = 0;
  for (const subtask of subtasks) {
    if (length >= limit || lines.length >= MOST_LISTED) break;
    const line = describe(subtask);
    length += line.length;
    lines.push(line);
  }
  return [...lines, ...lines.length < subtasks.length ? [`- and ${subtasks.length - lines.length} more`] : []].join(
    "\n",
  );
}
