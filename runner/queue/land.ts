import { stopHalts } from "../../src/gates/halts.ts";
import { readStops } from "../../src/gates/read_gates.ts";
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
import { TEST_OR_CHECK } from "../../src/review/test_paths.ts";
import { RefMoved } from "../../src/store/store.ts";
import type { Cost } from "../../src/text/format.ts";
import type { WorkspaceContext } from "../../src/workspace/execute.ts";
import type { Line } from "./line.ts";

const FILES_NAMED = 12;

/** A change that may go on to the checks. `files` is empty when the work was said to exist already. */
export interface GuardedChange {
  kind: "guarded";
  parent: string;
  tree: string;
  files: FileChange[];
}

/** All that the queue knows of a job. It never reaches the builder's worktree. */
export interface Submission {
  readonly subtask: Subtask;
  readonly claim: Tracked<ClaimRecord>;
  readonly change: GuardedChange;
  readonly attempts: number;
  readonly cost: Cost;
  /** For its checks, in the line's checker. */
  readonly context: WorkspaceContext;
  enter(step: JobStep): void;
  emit(event: TaskEventBody): void;
}

export type LandingResult =
  | { kind: "landed"; commit: string; checkpoints: string[] }
  /** A person cancelled or released the subtask meanwhile. */
  | { kind: "claim-lost" }
  | { kind: "interrupted" };

/** Moves the line from `tip` to a checked commit and writes the record, if the claim is still ours and nobody said stop. */
export async function land(
  line: Line,
  submission: Submission,
  { tip, commit, checks }: { tip: string; commit: string; checks: CheckResult[] },
): Promise<LandingResult | "line-moved"> {
  const { claim, subtask, attempts, cost, change: { files } } = submission;
  const { token, hito, id, text } = claim.current;
  const sum = (key: "added" | "removed"): number => files.reduce((total, file) => total + file[key], 0);
  const altered = files.filter(({ path, status }) => status !== "added" && TEST_OR_CHECK.test(path));
  const landing: Landing = {
    ...{ token, line: line.name, hito, id, text, commit, checks, attempts, cost },
    handle: line.host.identity.handle,
    isSatisfied: files.length === 0,
    diffstat: { files: files.length, added: sum("added"), removed: sum("removed") },
    files: files.slice(0, FILES_NAMED).map(({ path }) => path),
    alteredTests: altered.map(({ path, status }) => ({ path, isDeleted: status === "deleted" })),
  };
  submission.enter("land");
  claim.update({ landing });
  const result = await moveAndRecord(line, tip, landing).catch((error) =>
    error instanceof RefMoved ? "line-moved" as const : Promise.reject(error)
  );
  if (result === "line-moved" || result.kind !== "landed") claim.update({ landing: undefined });
  else {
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
  let hasLanded = false;
  async function moveLine(result: LandingResult): Promise<void> {
    if (result.kind !== "landed" || hasLanded) return;
    const isUnchanged = landing.isSatisfied && !branch.isPushed;
    if (!isUnchanged && !await branch.move(tip, commit)) throw new RefMoved();
    hasLanded = true;
    recordLanding(project, landing);
  }

  const result = await changePlan<LandingResult>(project, (draft) => {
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
    ...isOnePush ? { alsoPush: [branch.remoteUpdate(tip, commit)] } : { beforeSaving: moveLine },
  });
  if (result.kind === "landed" && isOnePush) {
    recordLanding(project, landing);
    await branch.moved(tip, commit);
  }
  return result;
}
