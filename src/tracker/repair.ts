import { details, endsInRoles } from "../plan/details.ts";
import type { Draft } from "../plan/draft.ts";
import { markSubtask, removeAnnotations } from "../plan/edit_milestone.ts";
import { findHours, hoursNote } from "../plan/hours.ts";
import { isCancelled, type Milestone, statusOf, type Subtask } from "../plan/milestone.ts";
import { byPhase, isInPlace } from "../plan/style_faults.ts";
import type { Settings } from "../settings/schema.ts";
import type { Splice } from "../text/lines.ts";
import { plural, shortList } from "../text/plain.ts";
import { renumber } from "./renumber.ts";
import { defaultRole, knownRole, roleNames } from "./roles.ts";

type Repair = (milestone: Milestone, subtask: Subtask, settings: Settings) => Splice[];

const REPAIRS: Record<string, Repair> = {
  "box or number respelt": respell,
  "leftover badge removed": dropLeftovers,
  "hours moved to a note": moveHours,
  "role tag repaired": repairRoles,
};

const IDS_SHOWN = 12;

/** Brings an old or hand-edited file to today's form, and says what it did. No state or dependency changes. */
export function repairMilestone(
  draft: Draft,
  milestone: Milestone,
  options: { settings: Settings; closesGaps: boolean },
): { milestone: Milestone; repairs: string[]; reused: string[] } {
  const repairs: string[] = [];
  const unnumbered = milestone.subtasks.filter(({ isNumbered }) => !isNumbered).length;
  if (unnumbered > 0) repairs.push(`${plural(unnumbered, "subtask")} numbered`);
  if (!isCancelled(milestone) && milestone.status !== statusOf(milestone)) {
    repairs.push(`status set to ${statusOf(milestone)}`);
  }
  if (repairs.length > 0) milestone = draft.edit(milestone, []);

  // One kind at a time, since two repairs of one line could overlap.
  for (const [what, repair] of Object.entries(REPAIRS)) {
    const repairOf = (subtask: Subtask): Splice[] => repair(milestone, subtask, options.settings);
    const needed = milestone.subtasks.filter((subtask) => repairOf(subtask).length > 0);
    if (needed.length === 0) continue;
    milestone = draft.edit(milestone, needed.flatMap(repairOf));
    repairs.push(`${what}: ${shortList(needed.map(({ id }) => id), IDS_SHOWN)}`);
  }
  const numbers = (options.closesGaps ? byPhase(milestone) : [])
    .flatMap((subtasks) =>
      subtasks.every(isInPlace)
        ? []
        : subtasks.filter(({ position }) => position > 0).map(({ id, phase }, index) =>
          [id, `${phase}.${index + 1}`] as const
        )
    )
    .filter(([id, next]) => id !== next);
  if (numbers.length > 0) repairs.push(`renumbered: ${shortList(numbers.map((pair) => pair.join(" → ")), IDS_SHOWN)}`);
  return { milestone: renumber(draft, milestone, new Map(numbers)), repairs, reused: numbers.map(([, next]) => next) };
}

/** A runner finds its landing, and a checkpoint a `[~]` with no commit, by the subtask's text. */
function mayReword(subtask: Subtask): boolean {
  const { claim, commit } = details(subtask);
  return subtask.state === "~" ? commit !== undefined : !claim?.token;
}

function respell({ text }: Milestone, subtask: Subtask): Splice[] {
  const start = subtask.boxStart;
  const end = subtask.end - subtask.body.length;
  const written = text.slice(start, end);
  const wanted = `${"-*+".includes(text[start - 1] ?? " ") ? " " : ""}[${subtask.state}] ${subtask.id} `;
  if (written === wanted || !subtask.body) return [];
  // `**1.2 Title**` has its closing stars in the body.
  const closing = written.split("**").length === 2 ? subtask.body.indexOf("**") : -1;
  return [
    { start, end, text: wanted },
    ...closing < 0 ? [] : [{ start: end + closing, end: end + closing + 2, text: "" }],
  ];
}

function dropLeftovers(milestone: Milestone, subtask: Subtask): Splice[] {
  const { state, body } = subtask;
  // Every badge has one of these.
  if (!/[`<]/.test(body)) return [];
  const { pending } = details(subtask);
  if (state === "~" && pending !== undefined && body.includes("<sub>")) {
    return markSubtask(milestone, subtask, { state, reason: pending || "sin commit" });
  }
  return removeAnnotations(milestone, subtask, [
    ...state === ">" ? [] : ["lock" as const],
    ...state === "~" ? [] : ["pending" as const, "stamp" as const],
  ]);
}

function moveHours({ text }: Milestone, subtask: Subtask): Splice[] {
  const estimate = findHours(subtask.body);
  if (!estimate || !mayReword(subtask)) return [];
  const offset = subtask.end - subtask.body.length;
  const indent = /^[ \t]*/.exec(text.slice(subtask.start, subtask.end))?.[0];
  return [
    { start: offset + estimate.start, end: offset + estimate.end, text: "" },
    { start: subtask.end, end: subtask.end, text: `\n${indent}  ${hoursNote(estimate.hours)}` },
  ];
}

function repairRoles(_: Milestone, subtask: Subtask, settings: Settings): Splice[] {
  if (settings.roles && endsInRoles(subtask, (role) => knownRole(settings, role) === role)) return [];
  const { roles, annotations } = details(subtask);
  if (roles.length > 0 && roles.every((role) => (knownRole(settings, role) ?? role) === role)) return [];
  const tag = annotations.find(({ kind }) => kind === "roles");
  const respelt = (written: string[]): string[] => written.map((role) => knownRole(settings, role.trim()) ?? role);
  if (tag) return [{ ...tag, text: `[${respelt(roles).join(", ")}]` }];

  const end = subtask.end - (subtask.body.length - subtask.body.trimEnd().length);
  const lowerCase = / \[([^[\]]+)\]$/.exec(subtask.body.trimEnd())?.[1];
  const areRoles = roleNames(settings).length > 0 &&
    lowerCase?.split(",").every((role) => knownRole(settings, role.trim()));
  if (!lowerCase || !areRoles) return [{ start: end, end, text: ` [${defaultRole(settings)}]` }];
  const text = respelt(lowerCase.split(",")).join(", ");
  return mayReword(subtask) ? [{ start: end - lowerCase.length - 1, end: end - 1, text }] : [];
}
