import type { FindHold } from "../gates/read_gates.ts";
import { identityOf } from "../git/identity.ts";
import { details, STALE_HOURS } from "../plan/details.ts";
import type { Files } from "../plan/files.ts";
import { isCancelled, isOpen, type Milestone, progressOf, statusOf, type Subtask } from "../plan/milestone.ts";
import type { Project } from "../project/project.ts";
import { isIdle, objectiveOf } from "../project/snapshot.ts";
import { oneLine } from "../text/plain.ts";
import { claimsOf, type HeldClaim } from "./claims.ts";
import { type NextStep, nextStep, planOf } from "./next_step.ts";

/** What both the listing and a milestone's own context say of it. */
export interface MilestoneSummary {
  /** Its file's name, without `.md`. */
  slug: string;
  /** The slug, when the front matter gives none. */
  name: string;
  /** Its path, as it is shown to a person. */
  file: string;
  /** The default is main. */
  line: string;
  /** As the boxes call for, even when the front matter lags behind an edit by hand. */
  status: string;
  /** `YYYY-MM-DD HH:MM`. */
  updated: string;
  /** Whether it is active and hasn't been updated for over 30 days. */
  isIdle: boolean;
  /** The first line of its objective. */
  objective: string;
  /** `built` counts `[~]` and `[x]`, `pending` the `[~]` alone, and `total` all but `[-]`. */
  progress: { built: number; total: number; pending: number };
  /** The locks on its `[>]` subtasks. */
  claims: HeldClaim[];
  /** The open `[complejo]` subtasks that have no plan yet. */
  missingPlans: string[];
  /** Never another's claim. */
  next: NextStep;
  /** Stale claims, idleness, and a file that has grown too long. */
  warnings: string[];
}

export interface Viewer {
  handle: string | undefined;
  now: Date;
  holdOf: FindHold;
}

const MANY_SUBTASKS = 20;
const MANY_ENTRIES = 50;

export function summarise(files: Files, milestone: Milestone, viewer: Viewer): MilestoneSummary {
  const { slug, subtasks } = milestone;
  const { status, progress, missingPlans } = standingOf(files, milestone);
  const claims = claimsOf(milestone, viewer.now);

  const idle = isActive(status) && isIdle(milestone, viewer.now);
  const entries = milestone.sections.context?.subheadings.length ?? 0;
  const updated = oneLine(milestone.updated || milestone.created).replace("T", " ").slice(0, 16);
  const warnings = [
    ...claims.filter(({ hours }) => (hours ?? 0) >= STALE_HOURS)
      .map(({ id, handle, hours }) => `${id} is stale: ${handle} has held it for ${hours} h`),
    idle && "idle for over 30 days",
    subtasks.length > MANY_SUBTASKS && subtasks.some(isOpen) && `${subtasks.length} subtasks: consider splitting it`,
    entries > MANY_ENTRIES && `${entries} entries: move old ones under \`## Contexto archivado\``,
  ];
  return {
    slug,
    name: oneLine(milestone.name),
    file: files.shown(milestone.file),
    line: milestone.line,
    status,
    updated: updated.length === 10 ? `${updated} 00:00` : updated,
    isIdle: idle,
    objective: objectiveOf(milestone),
    progress,
    claims,
    missingPlans,
    next: nextStep(files, milestone, viewer),
    warnings: warnings.filter((warning) => warning !== false),
  };
}

export function standingOf(
  files: Files,
  milestone: Milestone,
): Pick<MilestoneSummary, "status" | "progress" | "missingPlans"> {
  const { subtasks } = milestone;
  const { built, total } = progressOf(subtasks);
  return {
    status: isCancelled(milestone) ? "cancelled" : statusOf(milestone),
    progress: { built, total, pending: subtasks.filter(({ state }) => state === "~").length },
    missingPlans: subtasks.filter((subtask) => isOpen(subtask) && planOf(files, milestone, subtask)?.exists === false)
      .map(({ id }) => id),
  };
}

export function isActive(status: string): boolean {
  return status !== "completed" && status !== "cancelled";
}

/** The person's handle, which costs a git process, and so is read only when a person holds a claim. */
export async function handleIfNeeded(project: Project, milestones: readonly Milestone[]): Promise<string | undefined> {
  const isPersons = (subtask: Subtask): boolean => {
    const claim = subtask.state === ">" && details(subtask).claim;
    return Boolean(claim && !claim.token);
  };
  const isNeeded = milestones.some(({ subtasks }) => subtasks.some(isPersons));
  return isNeeded ? (await identityOf(project.git)).handle : undefined;
}
