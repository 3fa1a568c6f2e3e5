import { OpsError } from "../text/errors.ts";
import { oneLine } from "../text/plain.ts";
import { details } from "./details.ts";
import type { Files } from "./files.ts";
import type { Milestone, Subtask } from "./milestone.ts";
import { readMilestone, readPlan, refuseFaults } from "./read_plan.ts";

const CANDIDATES_SHOWN = 20;

/** Finds a milestone by slug, name, a prefix or a part of either. An exact slug reads only that file. */
export function findMilestone(files: Files, query: string): Milestone {
  // A name such as "UX/UI" may hold a slash; a path is refused.
  const isName = query.includes("/") && !/(^|\/)\.|^\//.test(query);
  const exact = isName ? undefined : readMilestone(files, query);
  if (exact) return exact;

  const plan = readPlan(files);
  const folded = (text: string): string => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().trim();
  const wanted = folded(query);
  const all = [...plan.milestones, ...plan.broken];
  const comparisons = [
    (text: string) => text === wanted,
    (text: string) => text.startsWith(wanted),
    (text: string) => text.includes(wanted),
  ];
  const listed = (milestones: typeof all): string =>
    milestones.slice(0, CANDIDATES_SHOWN).map(({ slug }) => slug).join(", ");
  for (const matches of comparisons) {
    for (const key of ["slug", "name"] as const) {
      const found = all.filter((milestone) =>
        matches(folded(milestone.kind === "broken" ? milestone.slug : milestone[key]))
      );
      if (found.length > 1) {
        throw new OpsError(`${JSON.stringify(query)} matches several milestones`, { "give one of": listed(found) });
      }
      if (found[0]?.kind === "broken") refuseFaults(files, found[0].faults);
      if (found[0]?.kind === "milestone") return found[0];
    }
  }
  const skipped = plan.skipped.find((file) => file.endsWith(`/${query}.md`));
  throw new OpsError(`no milestone matches ${JSON.stringify(query)}`, {
    skipped: skipped && `${files.shown(skipped)} has no \`name\` or \`status\` in a front matter`,
    milestones: listed(all) || 'none yet; start one with: ops milestone init "First milestone"',
  });
}

export function findSubtask(milestone: Milestone, id: string): Subtask {
  const subtask = milestone.byId.get(id);
  if (subtask) return subtask;
  throw new OpsError(`${milestone.slug} has no subtask ${oneLine(id, 40)}`, {
    "to list them": `ops milestone show ${milestone.slug}`,
  });
}

/** The subtask that still carries a claim's token, whatever its number is now. */
export function findClaimed(
  files: Files,
  claim: { hito: string; token: string },
): { milestone: Milestone; subtask: Subtask } | undefined {
  const milestone = readMilestone(files, claim.hito);
  const subtask = milestone?.subtasks.find((subtask) =>
    subtask.state === ">" && details(subtask).claim?.token === claim.token
  );
  return milestone && subtask && { milestone, subtask };
}
