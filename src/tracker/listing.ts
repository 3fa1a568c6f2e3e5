import { statSync } from "node:fs";
import { join } from "node:path";
import { holdFinder, readHumanActions } from "../gates/read_gates.ts";
import { dateClaims } from "../history/date_claims.ts";
import { chooseLine } from "../line/choose_lines.ts";
import { currentPlan } from "../line/current_situation.ts";
import { details, STALE_HOURS } from "../plan/details.ts";
import { bulletOf } from "../plan/entries.ts";
import type { Files } from "../plan/files.ts";
import { type BrokenMilestone, isOpen, type Milestone, type Phase, type State } from "../plan/milestone.ts";
import { readEach, shownFaults } from "../plan/read_plan.ts";
import type { Caller } from "../project/caller.ts";
import { projectOf } from "../project/project.ts";
import type { Location } from "../store/locate.ts";
import type { Fault } from "../text/fault.ts";
import { oneLine } from "../text/plain.ts";
import { type HeldClaim, heldClaim, isAnothers } from "./claims.ts";
import { planOf } from "./next_step.ts";
import { onlyOnRemote } from "./publishers.ts";
import { entryFinder, HAND_LABELS } from "./subtask_entries.ts";
import { handleIfNeeded, isActive, type MilestoneSummary, summarise, type Viewer } from "./summary.ts";

/** A subtask's row in a listing. */
export interface ListedSubtask {
  /** `X.Y` */
  id: string;
  /** The `X` of its id. */
  phase: number;
  /** What its box holds. */
  state: State;
  /** Its text up to the definition of done, on one line. */
  title: string;
  /** Null when its line has no such tag. */
  complexity: "simple" | "complejo" | null;
  /** The names in the brackets that end its line. */
  roles: string[];
  /** Null unless it is `[>]` with a lock. */
  claim: HeldClaim | null;
  /** From a mark such as `W1/3 code-complete`. */
  wave: { finished: number; total: number } | null;
  /** The numbers that it is stamped with. */
  pullRequests: number[];
  /** Null unless it is open and `[complejo]`. */
  plan: { file: string; exists: boolean } | null;
  /** Remarks for a person, such as `waits for a person`. */
  flags: string[];
}

/** A milestone with its breakdown. */
export interface ListedMilestone extends MilestoneSummary {
  /** `description` is the line in italics under the heading, or empty. */
  phases: { number: number; name: string; description: string }[];
  /** In the file's order, cancelled ones too. */
  subtasks: ListedSubtask[];
  /** Who published it and when, if this clone has no file of it. */
  remoteOnly?: { by: string; at: string };
}

/** The answer of `ops milestone list`. */
export interface Listing {
  /** Completed and cancelled ones too. */
  milestones: ListedMilestone[];
  /** The first fault of each file that can't be read. */
  broken: Fault[];
  /** About the plan as a whole; each milestone has its own besides. */
  warnings: string[];
}

const LIMITS = { inProgress: 3, active: 10, daysSinceAudit: 14 };

/** Every milestone with its breakdown, in the order that the lines take them. */
export function listMilestones(caller: Caller, options: { line?: string } = {}): Promise<Listing> {
  return listEach(caller, options, (milestone) => milestone);
}

/** As `listMilestones`, but it holds on only to what `keep` makes of each. */
export async function listEach<Kept>(
  caller: Caller,
  options: { line?: string },
  keep: (milestone: ListedMilestone) => Kept,
): Promise<Omit<Listing, "milestones"> & { milestones: Kept[] }> {
  const project = await projectOf(caller);
  const only = options.line === undefined ? undefined : await chooseLine(project, options.line);
  const { plan, files } = await currentPlan(project);
  const isChosen = ({ line }: { line: string }): boolean => line === (only ?? line);
  const chosen = plan.heads.filter(isChosen);
  const claimed = [...readEach(chosen.filter(({ text }) => text.includes(">") && /\[\s*>/.test(text)))];
  const holdOf = holdFinder(readHumanActions(files));
  const viewer = { handle: await handleIfNeeded(project, claimed), now: new Date(), holdOf };
  const [remoteOnly] = await Promise.all([onlyOnRemote(project, chosen), dateClaims(project, claimed)]);
  const [milestones, statuses, broken]: [Kept[], string[], BrokenMilestone[]] = [[], [], [...plan.brokenHeads]];
  for (const head of plan.heads) {
    const milestone = head.glance?.() ?? head.read();
    if (milestone.kind === "broken") broken.push(milestone);
    else if (isChosen(milestone)) {
      const whole = Object.assign(listed(files, milestone, viewer), { remoteOnly: remoteOnly.get(milestone.slug) });
      statuses.push(whole.status);
      milestones.push(keep(whole));
    }
  }
  const inProgress = statuses.filter((status) => status === "in-progress").length;
  const active = statuses.filter(isActive).length;
  const audited = statSync(auditStamp(project), { throwIfNoEntry: false })?.mtimeMs ??
    Math.min(...chosen.map(({ created }) => Date.parse(created) || Infinity));
  const days = Math.floor((viewer.now.getTime() - audited) / 86_400_000);
  return {
    milestones,
    broken: shownFaults(files, broken.flatMap(({ faults }) => faults.slice(0, 1))),
    warnings: [
      only !== undefined && chosen.length === 0 && `no milestone is on line ${only}`,
      inProgress > LIMITS.inProgress && `${inProgress} milestones are in progress at once`,
      active > LIMITS.active && `${active} milestones are active`,
      active > 0 && days > LIMITS.daysSinceAudit && `${days} days without an audit: ops milestone sync`,
      ...plan.skipped.map((file) => `${files.shown(file)} is skipped: no \`name\` or \`status\` in a front matter`),
    ].filter((warning) => warning !== false),
  };
}

/** The file whose time says when this clone last ran `sync`. */
export function auditStamp(location: Location): string {
  return join(location.stateFolder, "audited");
}

function listed(files: Files, milestone: Milestone, viewer: Viewer): ListedMilestone {
  const entriesAbout = milestone.text.includes(`${HAND_LABELS.recovery}:`) ? entryFinder(milestone) : undefined;
  const subtasks = milestone.subtasks.map((subtask): ListedSubtask => {
    const { title, complexity = null, roles, wave = null, pullRequests } = details(subtask);
    const claim = heldClaim(subtask, viewer.now) ?? null;
    const plan = isOpen(subtask) ? planOf(files, milestone, subtask) : null;
    const newest = entriesAbout?.(subtask)[0];
    const flags: string[] = [];
    if (isAnothers(subtask, viewer.handle)) flags.push("not yours to claim");
    if ((claim?.hours ?? 0) >= STALE_HOURS) flags.push(`stale >${STALE_HOURS}h`);
    if (isOpen(subtask) && viewer.holdOf(subtask)) flags.push("waits for a person");
    if (newest && bulletOf(newest, HAND_LABELS.recovery)) flags.push("restored by recovery");
    return {
      id: subtask.id,
      phase: subtask.phase,
      state: subtask.state,
      title: oneLine(title, 400),
      complexity,
      roles,
      claim,
      wave,
      pullRequests,
      plan: plan && { ...plan, file: files.shown(plan.file) },
      flags,
    };
  });
  const phases = milestone.phases.map((phase) => ({
    number: phase.number,
    name: oneLine(phase.name),
    description: descriptionOf(milestone, phase),
  }));
  return Object.assign(summarise(files, milestone, viewer), { phases, subtasks });
}

function descriptionOf({ text }: Milestone, phase: Phase): string {
  return oneLine(/^\s*([*_])([^\s*[].*)\1[ \t]*(?:[\r\n]|$)/.exec(text.slice(phase.end, phase.end + 600))?.[2] ?? "");
}
