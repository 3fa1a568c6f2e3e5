import { details } from "../plan/details.ts";
import { findMilestone, findSubtask } from "../plan/find_milestone.ts";
import { fullId, type Subtask } from "../plan/milestone.ts";
import { requireMove } from "../plan/transitions.ts";
import { type Caller, type Progress, requireCount } from "../project/caller.ts";
import { changePlan } from "../project/change_plan.ts";
import { currentBranch, writableProjectOf } from "../project/project.ts";
import { commitRules, lineSettings } from "../settings/line_settings.ts";
import { commitSubject } from "../text/commit_message.ts";
import { OpsError, UsageError } from "../text/errors.ts";
import { oneLine } from "../text/plain.ts";
import { type CheckedWork, checkWork } from "./check_work.ts";
import { heldClaim, isAnothers } from "./claims.ts";
import { commitWork, gatherWork } from "./gather_work.ts";
import type { NamedEvidence } from "./named_evidence.ts";
import { openMilestone, sameSubtask } from "./open_milestone.ts";
import { recordWork, type Wave, type WorkRecord } from "./record_work.ts";
import { readSources } from "./working_copy.ts";

/** What a person says of a sitting as it ends. */
export interface EndRequest extends NamedEvidence, Progress {
  /** The subtask's `X.Y`. */
  id: string;
  /** The commit that holds the work, when nothing ties it to the subtask. */
  revision?: string;
  /** The default is what its line says; with waves left, it stays `[>]`. */
  wave?: Wave;
  /** Some of the scope is left, so it stays `[>]` whatever the checks say. */
  isPartial?: boolean;
  /** Gives unfinished work back as `[ ]`, for someone else. */
  handsOff?: boolean;
  /** Commits the uncommitted work, unless a check fails. */
  commits?: boolean;
  /** The subject for `commits`; the default is made from the subtask's title. */
  message?: string;
  /** Goes into its entry in the Contexto. */
  note?: string;
  /** For whoever resumes it; after a failed check, the default is to make that pass. */
  nextStep?: string;
  /** Why recovery moved it, for its entry. */
  recovery?: string;
}

/** The answer of `ops milestone end`. */
export interface Ended extends CheckedWork {
  /** The milestone's slug. */
  hito: string;
  /** The subtask's `X.Y`. */
  id: string;
  /** What its box holds now. */
  state: " " | ">" | "~";
  /** Those that show the work. */
  files: string[];
  /** The one that holds all of the work; null when none does. */
  commit: string | null;
  /** Whether some of the work is only on the disk. */
  isUncommitted: boolean;
}

/** Closes a sitting: finds the evidence, runs the checks, sets the state and the lock, and writes the entry. */
export async function endSitting(caller: Caller, name: string, request: EndRequest): Promise<Ended> {
  if (request.wave) requireWave(request.wave);
  const project = await writableProjectOf(caller, request);
  const { files, milestone } = await openMilestone(project, name);
  const subtask = findSubtask(milestone, request.id);
  const sources = await readSources(project, files);
  const { handle } = sources.identity;
  const wave = request.wave ?? details(subtask).wave;
  const isPartial = Boolean(request.isPartial || request.handsOff || (wave && wave.finished < wave.total));
  refuseEnding(subtask, { handle, isPartial });

  let work = await gatherWork(sources, { milestone, subtask }, request);
  const hasEvidence = work.files.length + work.commits.length > 0;
  const advances = !isPartial || subtask.state === " " || (request.wave?.finished ?? 0) > 0;
  if (!hasEvidence && advances) {
    throw new OpsError(`nothing shows new work on ${fullId(subtask)}, so it stays [${subtask.state}]`, {
      "looked for": `uncommitted changes, your commits since the claim, and commits that name ${fullId(subtask)}`,
      "to point at it": "--rev <commit>, --file <path> or --symbol <name>",
      "to give it up": subtask.state === ">" ? `ops milestone release ${subtask.hito} ${subtask.id}` : undefined,
    });
  }
  const checked = hasEvidence ? await checkWork(project, { milestone, subtask, commit: work.apart }) : { results: [] };
  const isWhole = !isPartial && !checked.failure;
  if (request.commits && work.isUncommitted && !checked.failure) {
    const { style, sign } = commitRules(lineSettings(project.settings, milestone.line));
    const subject = request.message ?? commitSubject(style, { title: oneLine(details(subtask).title, 72) });
    const commit = await commitWork(sources, `${subject}\n\nTask: ${fullId(subtask)}`, sign);
    const at = { branch: await currentBranch(project) ?? "commit", commit };
    work = { ...work, commits: [commit, ...work.commits], isUncommitted: false, at };
  }
  if (isWhole && work.missing.length > 0) {
    project.warn(`${subtask.id} names files that aren't there: ${work.missing.join(", ")}`);
  }

  const state = isWhole || subtask.state === "~" ? "~" : request.handsOff ? " " : ">";
  const record: WorkRecord = {
    state,
    handle,
    files: work.files,
    commits: work.commits,
    at: isWhole ? work.at : undefined,
    fingerprint: work.isUncommitted ? sources.fingerprint : undefined,
    checks: hasEvidence ? checked.results : undefined,
    wave: request.wave,
    note: request.note,
    nextStep: request.nextStep ?? (checked.failure ? `make it pass: ${checked.failure.why}` : undefined),
    recovery: request.recovery,
  };
  const id = await changePlan(project, (draft) => {
    const current = findMilestone(draft, milestone.slug);
    const { id } = sameSubtask(current, subtask);
    recordWork(draft, current, { id, record });
    return id;
  }, { summary: `end ${milestone.slug} ${subtask.id} by ${handle}` });
  const { isUncommitted, at: { commit = null } = {} } = work;
  return { hito: milestone.slug, id, state, files: work.files, commit, isUncommitted, ...checked };
}

function requireWave({ finished, total }: Wave): void {
  requireCount("a wave's total", total);
  requireCount("a wave", finished, 0);
  if (finished > total) throw new UsageError(`a wave is like 1/3, not ${finished}/${total}`);
}

function refuseEnding(subtask: Subtask, { handle, isPartial }: { handle: string; isPartial: boolean }): void {
  if (isAnothers(subtask, handle)) {
    throw new OpsError(`${fullId(subtask)} is held by ${heldClaim(subtask, new Date())?.handle}`, {
      "to take it over": `ops milestone release ${subtask.hito} ${subtask.id} --force --reason "why"`,
    });
  }
  // A `[~]` whose work wasn't committed may be ended again, to name its commit.
  const lacksCommit = subtask.state === "~" && !details(subtask).commit && !isPartial;
  if (!lacksCommit) requireMove(subtask, "~");
}
