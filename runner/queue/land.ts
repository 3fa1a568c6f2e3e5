import { stopHalts } from "../../src/gates/halts.ts";
import { readStops } from "../../src/gates/read_gates.ts";
import { isAncestor } from "../../src/git/git.ts";
import type { FileChange } from "../../src/git/read_changes.ts";
import { type CheckResult, type Landing, recordLanding } from "../../src/journal/landings.ts";
import type { Tracked } from "../../src/journal/records.ts";
import type { ClaimRecord } from "../../src/journal/runs.ts";
import { writeDueCheckpoints } from "../../src/line/checkpoint.ts";
import { landingSplices } from "../../src/line/evidence.ts";
import { summariseTask } from "../../src/line/line_report.ts";
import type { JobStep, TaskEventBody } from "../../src/logs/events.ts";
import { details } from "../../src/plan/details.ts";
import { findClaimed } from "../../src/plan/find_milestone.ts";
import { isClosed, type Subtask } from "../../src/plan/milestone.ts";
import { changePlan } from "../../src/project/change_plan.ts";
import { outlasting } from "../../src/project/project.ts";
import { RefMoved } from "../../src/store/store.ts";
import type { Cost } from "../../src/text/format.ts";
import { shortList } from "../../src/text/plain.ts";
import { altersChecks, isSensitive } from "../../src/workspace/path_kinds.ts";
import { Fence } from "../fleet/fence.ts";
import { LEASE_LAPSED } from "../fleet/leases.ts";
import { flakesOf, forgetFlakes } from "./checker.ts";
import type { Line } from "./line.ts";
import type { Place } from "./place.ts";
import type { BrokenChecks } from "./retest.ts";

const FILES_NAMED = 12;

/** A change that may go on to the checks. `files` is empty when the work was said to exist already. */
export interface GuardedChange {
  kind: "guarded";
  parent: string;
  tree: string;
  files: FileChange[];
  /** Those of them that have a say in how the checks run, and those that its `(allow: ...)` names. */
  checkFiles: string[];
  allowed: ReadonlySet<string>;
  /** New source files that an ignore rule keeps out of it. */
  hidden: string[];
}

/** A candidate that was green, and whose breaking of the earlier tests an audit has passed. */
export interface Audited {
  candidate: { on: string };
  green: Green;
  broken: BrokenChecks;
  reason: string;
}

/** What the checks showed of a candidate that passed them. */
export interface Green {
  checks: CheckResult[];
  /** The hidden files that the checks don't make themselves. */
  hidden: string[];
}

/** All that the queue knows of a job. It never reaches the builder's worktree. */
export interface Submission {
  readonly subtask: Subtask;
  readonly claim: Tracked<ClaimRecord>;
  readonly change: GuardedChange;
  readonly audited?: Audited;
  readonly attempts: number;
  readonly history: string[];
  readonly told: Pick<Landing, "summary" | "followUps">;
  readonly cost: Cost;
  /** The line's, when the guard saw it. */
  readonly rules: string;
  /** What its checks are told, and where they are logged. */
  readonly purpose: { task: string; attempt: number; logFile: string };
  readonly place: Place;
  readonly signal: AbortSignal;
  enter(step: JobStep): void;
  emit(event: TaskEventBody): void;
  /** Keeps its candidate from `git gc`. */
  pin(commit: string): void;
  /** Keeps the work on its ref, before a long wait. */
  keep(): Promise<unknown>;
  /** Keeps hidden files on a ref, and gives that. */
  keepHidden(files: readonly string[]): Promise<string | undefined>;
}

export type LandingResult =
  | { kind: "landed"; commit: string; checkpoints: string[] }
  /** A person cancelled or released the subtask meanwhile, unless `why` says otherwise. */
  | { kind: "claim-lost"; why?: string }
  | { kind: "interrupted" };

/** Moves the line from `tip` to a checked commit and writes the record, if the claim is still ours and nobody said stop. */
export async function land(
  line: Line,
  submission: Submission,
  { tip, commit, checks, hidden }: Green & { tip: string; commit: string },
): Promise<LandingResult | "line-moved"> {
  const { claim, subtask, attempts, history, cost, audited, change: { files, checkFiles } } = submission;
  const { token, hito, id, text } = claim.current;
  const sum = (key: "added" | "removed"): number => files.reduce((total, file) => total + file[key], 0);
  const flagged = (isFlagged: (file: FileChange) => boolean) =>
    files.filter(isFlagged).map(({ path, status }) => ({
      path,
      isDeleted: status === "deleted",
      isAdded: status === "added",
    }));
  const ref = await submission.keepHidden(hidden);
  if (ref) {
    line.host.project.warn(
      `an ignore rule kept ${shortList(hidden, FILES_NAMED)} out of ${hito}/${id}; that is kept at ${ref}`,
    );
  }
  const traffic = [...line.host.traffic.get(submission.purpose.task) ?? []];
  const hosts = (outcome: string): string[] =>
    traffic.flatMap(([host, how]) => how === outcome ? [line.host.secrets.mask(host)] : []).sort();
  const flakes = flakesOf(line, submission.purpose.task);
  const landing: Landing = {
    ...{ token, line: line.name, hito, id, text, commit, checks, attempts, history, cost },
    ...submission.told,
    handle: line.host.identity.handle,
    isSatisfied: files.length === 0,
    diffstat: { files: files.length, added: sum("added"), removed: sum("removed") },
    files: files.slice(0, FILES_NAMED).map(({ path }) => path),
    alteredTests: flagged(({ path, status }) => altersChecks(path, status) || checkFiles.includes(path)),
    sensitive: flagged(({ path }) => isSensitive(path)),
    audit: audited && { broke: audited.broken.why, reason: audited.reason },
    flakes: flakes.length > 0 ? flakes.map(({ why }) => why) : undefined,
    hosts: traffic.length > 0 ? { reached: hosts("reached"), refused: hosts("refused") } : undefined,
    hidden: ref ? { paths: hidden.slice(0, FILES_NAMED), ref } : undefined,
  };
  submission.enter("land");
  claim.update({ landing });
  const result = await moveAndRecord(line, tip, landing).catch((error) =>
    error instanceof RefMoved ? "line-moved" as const : Promise.reject(error)
  );
  if (result === "line-moved" || result.kind !== "landed") claim.update({ landing: undefined });
  else {
    line.health = "green";
    forgetFlakes(line, flakes);
    const { title } = summariseTask(subtask);
    submission.emit({ type: "landed", title, commit, isSatisfied: landing.isSatisfied, attempts, cost });
  }
  return result;
}

async function moveAndRecord(
  { host: { project }, branch, name }: Line,
  tip: string,
  landing: Landing,
): Promise<LandingResult> {
  const { commit } = landing;
  const isOnePush = branch.isPushed && project.store.carriesCode;
  const pass = branch.isPushed ? await Fence.of(project, name)?.passFor(landing.token) : undefined;
  if (pass?.isBarred) return { kind: "claim-lost", why: LEASE_LAPSED };
  let [hasLanded, hasTriedToMove] = [false, false];
  async function moveLine(result: LandingResult): Promise<void> {
    if (result.kind !== "landed" || hasLanded) return;
    const isUnchanged = landing.isSatisfied && !branch.isPushed;
    hasTriedToMove = !isUnchanged;
    if (!isUnchanged && !await branch.tryToMove(tip, commit, pass?.updates)) throw new RefMoved();
    hasLanded = true;
    recordLanding(project, landing);
  }

  const alsoPush = isOnePush ? [await outlasting(project, () => branch.remoteUpdate(tip, commit))] : undefined;
  const record = () =>
    changePlan<LandingResult>(project, (draft) => {
      const claimed = findClaimed(draft, landing);
      // Once the line has moved there is no way back; a plan that lost the claim just then is restored from the journal.
      if (!claimed) return hasLanded ? { kind: "landed", commit, checkpoints: [] } : { kind: "claim-lost" };
      if (!hasLanded && stopHalts(readStops(draft)).length > 0) return { kind: "interrupted" };
      const { milestone, subtask } = claimed;
      landing = { ...landing, id: subtask.id, text: details(subtask).text };
      const edited = draft.edit(milestone, landingSplices(milestone, { subtask, landing }, draft.now));
      const checkpoints = isClosed(edited) ? writeDueCheckpoints(draft, project.settings, name) : [];
      return { kind: "landed", commit, checkpoints };
    }, {
      summary: `land ${landing.hito} ${landing.id}`,
      ...alsoPush ? { alsoPush } : { beforeSaving: moveLine },
    });
  let result = await record();
  // The remote went away in the middle of the move, which may have arrived.
  if (result.kind !== "landed" && hasTriedToMove && await isAncestor(project.git, commit, await branch.existingTip())) {
    hasLanded = true;
    recordLanding(project, landing);
    result = await record();
  }
  if (result.kind === "landed" && isOnePush) {
    recordLanding(project, landing);
    await branch.moved(tip, commit);
  }
  return result;
}
