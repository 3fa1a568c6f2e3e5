import { readHumanActions } from "../gates/read_gates.ts";
import { dependencyFaults } from "../plan/dependency_faults.ts";
import type { Draft } from "../plan/draft.ts";
import { appendToSection } from "../plan/edit_milestone.ts";
import { findMilestone } from "../plan/find_milestone.ts";
import { withHoursInNotes } from "../plan/hours.ts";
import { insertBelow, leadOf, type NewSubtask, subtaskText } from "../plan/insert_subtask.ts";
import type { Milestone } from "../plan/milestone.ts";
import { refuseFaults } from "../plan/read_plan.ts";
import { type Annotations, readBody, subtaskBody } from "../plan/subtask_body.ts";
import { type Caller, requireCount, requireOneOf } from "../project/caller.ts";
import { changePlan } from "../project/change_plan.ts";
import { writableProjectOf } from "../project/project.ts";
import type { Settings } from "../settings/schema.ts";
import { OpsError, UsageError } from "../text/errors.ts";
import type { Splice } from "../text/lines.ts";
import { indentedBlockEnd } from "../text/outline.ts";
import { oneLine } from "../text/plain.ts";
import { phaseHeading } from "./new_milestone.ts";
import { milestoneFinder } from "./next_step.ts";
import { rememberReuse } from "./number_reuse.ts";
import { openForChange } from "./open_milestone.ts";
import { renumber } from "./renumber.ts";
import { chosenRoles, defaultRole, knownRole } from "./roles.ts";

/** A new subtask, and where it goes. */
export interface Addition extends Annotations {
  /** As a person would type it on the line, so it may hold annotations. Dependencies go by today's numbers. */
  text: string;
  /** A number or a name. One that doesn't exist is made; the default is the last. */
  phase?: string;
  /** From 1, within the phase. The default is its end. */
  position?: number;
  /** Written as indented lines below it. */
  notes?: string;
}

/** The answer of `ops milestone add`. */
export interface Added {
  /** The milestone's slug. */
  hito: string;
  /** The new subtask's `X.Y`. */
  id: string;
  /** The siblings' new numbers, by old number. */
  renumbered: Record<string, string>;
}

/** A number that no subtask has, which the new one holds until its siblings have made room. */
const SPARE_POSITION = 999_999;

/** Adds a subtask to a milestone, and renumbers those that have to make room. */
export async function addSubtask(caller: Caller, name: string, given: Addition): Promise<Added> {
  validate(given);
  const addition = { ...given, ...withHoursInNotes(given) };
  const project = await writableProjectOf(caller);
  const body = bodyOf(addition, project.settings);
  const { slug } = (await openForChange(project, name)).milestone;
  const result = await changePlan(project, (draft) => {
    const milestone = draft.edit(findMilestone(draft, slug), []);
    const added = insertSubtask(draft, milestone, { ...addition, body });
    refuseUnfollowed(draft, added);
    const faultsOf = (one: Milestone) => dependencyFaults([one], milestoneFinder(draft, one));
    const faults = faultsOf(findMilestone(draft, slug));
    const hadFaults = milestone.subtasks.length > 0 ? faultsOf(milestone).length : 0;
    if (faults.length > hadFaults) refuseFaults(draft, faults);
    return added;
  }, { summary: `add to ${slug}: ${oneLine(addition.text, 60)}`, isTyped: true });
  rememberReuse(project, slug, Object.keys(result.renumbered));
  return result;
}

/** A human action with a bare number isn't renumbered, since it may mean another milestone. It would let its subtask go. */
function refuseUnfollowed(draft: Draft, { hito, renumbered }: Added): void {
  if (Object.keys(renumbered).length === 0) return;
  const action = readHumanActions(draft).find(({ isResolved, task = "" }) =>
    !isResolved && Object.hasOwn(renumbered, task)
  );
  if (!action) return;
  throw new OpsError(
    `${draft.shown(action.file)} names no milestone, so it wouldn't follow ${action.task} to its new number`,
    {
      fix: `write \`task: ${hito}/${action.task}\` in it, or add the subtask at the end`,
    },
  );
}

function validate({ position, complexity, after = [] }: Addition): void {
  requireCount("position", position);
  requireOneOf("complexity", complexity, ["simple", "complejo"]);
  const unreadable = after.find((word) => !/^([^\s,()`]+\/)?\d+\.\d+$/.test(word));
  if (unreadable !== undefined) {
    throw new UsageError(`after takes X.Y or <milestone>/X.Y, not ${JSON.stringify(unreadable)}`);
  }
}

function bodyOf(addition: Addition, settings: Settings): string {
  let text = oneLine(addition.text);
  const typed = readBody(text);
  if (!typed.text) throw new OpsError("a subtask needs a text", { example: 'ops milestone add orders "Encode CSV"' });
  // A closing `[Beta]` that is no role stays in the title.
  const hasTag = typed.roles.length > 0 && text.endsWith("]") && typed.roles.every((role) => knownRole(settings, role));
  if (hasTag) text = text.slice(0, text.lastIndexOf("["));
  const roles = chosenRoles(settings, [...hasTag ? typed.roles : [], ...addition.roles ?? []]);
  return subtaskBody(text, { ...addition, roles: roles.length > 0 ? roles : [defaultRole(settings)] });
}

export function insertSubtask(draft: Draft, milestone: Milestone, addition: Addition & { body: string }): Added {
  const phase = choosePhase(milestone, addition.phase?.trim());
  const siblings = milestone.subtasks.filter((subtask) => subtask.phase === phase.number);
  const end = siblings.reduce((last, { position }) => Math.max(last, position), 0) + 1;
  const { position = end, body, notes } = addition;
  if (position > end) {
    throw new OpsError(`${phase.number}.${position} would leave a gap`, { fix: `give a position from 1 to ${end}` });
  }
  const id = `${phase.number}.${position}`;
  const later = siblings.filter((subtask) => subtask.position >= position);
  const numbers = new Map<string, string>();
  for (let free = position; milestone.byId.has(`${phase.number}.${free}`); free++) {
    numbers.set(`${phase.number}.${free}`, `${phase.number}.${free + 1}`);
  }
  const subtask = { id: numbers.size > 0 ? `${phase.number}.${SPARE_POSITION}` : id, body, notes };
  const [below, above] = [later[0], siblings.at(-1)];
  const splice = below
    ? { start: below.start, end: below.start, text: `${subtaskText(subtask, leadOf(milestone, below))}\n` }
    : above
    ? insertBelow(milestone, above, subtask)
    : firstOfPhase(milestone, phase, subtask);
  const edited = draft.edit(milestone, [splice]);
  if (edited.subtasks.length !== milestone.subtasks.length + 1) {
    throw new OpsError(`cannot tell where ${id} goes in ${draft.shown(milestone.file)}`, {
      fix: "add its line by hand",
    });
  }
  if (numbers.size > 0) renumber(draft, edited, new Map([...numbers, [subtask.id, id]]));
  return { hito: milestone.slug, id, renumbered: Object.fromEntries(numbers) };
}

function choosePhase(milestone: Milestone, given: string | undefined): { number: number; name?: string } {
  const last = Math.max(...milestone.phases.map(({ number }) => number), milestone.subtasks.at(-1)?.phase ?? 0);
  if (!given) return { number: last || 1 };
  if (!/^\d+$/.test(given)) {
    const named = milestone.phases.find(({ name }) => name.toLowerCase() === given.toLowerCase());
    return named ?? { number: last + 1, name: given };
  }
  if (Number(given) <= Math.max(last, 1) + 1) return { number: Number(given) };
  throw new OpsError(`${milestone.slug} has no phase ${given}`, { fix: `give one up to ${last + 1}, or a new name` });
}

function firstOfPhase(milestone: Milestone, phase: { number: number; name?: string }, subtask: NewSubtask): Splice {
  const { phases, subtasks, text } = milestone;
  const own = phases.find(({ number }) => number === phase.number);
  if (own && !text.startsWith("#", own.start)) {
    const at = indentedBlockEnd(milestone.plain, { end: own.end, indent: 0 });
    return { start: at, end: at, text: `\n${subtaskText(subtask, "  - ")}` };
  }
  const needsHeading = !own && (phase.name !== undefined || phase.number !== 1 || phases.length > 0);
  const block = `${needsHeading ? `${phaseHeading(phase.number, phase.name)}\n\n` : ""}${subtaskText(subtask)}`;
  const next = phases.find(({ number }) => number > phase.number) ?? subtasks.find((one) => one.phase > phase.number);
  if (next) return { start: next.start, end: next.start, text: `${block}\n\n` };
  return appendToSection(milestone, "subtasks", `\n${block}`);
}
