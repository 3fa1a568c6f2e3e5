import { existsSync } from "node:fs";
import { join } from "node:path";
import { shortCommit } from "../../src/git/git.ts";
import { SUBMODULE } from "../../src/git/read_changes.ts";
import { findClaimed } from "../../src/plan/find_milestone.ts";
import type { Milestone, Subtask } from "../../src/plan/milestone.ts";
import { checksOf } from "../../src/settings/line_settings.ts";
import { OpsError } from "../../src/text/errors.ts";
import { type Failure, failure } from "../../src/text/failure.ts";
import { shortList } from "../../src/text/plain.ts";
import type { CheckRequest } from "../../src/workspace/verify.ts";
import { waitOutOutage } from "./baseline.ts";
import { type Candidate, candidateMaker, clashOf } from "./candidate.ts";
import { baselineOf, mayBeOutage, verifyOnLine, withChecker } from "./checker.ts";
import { baseTip } from "./follow_base.ts";
import { type Green, land, type LandingResult, type Submission } from "./land.ts";
import type { Line } from "./line.ts";
import { bearsOnChecks, type BrokenChecks, retest } from "./retest.ts";
import { unrecordedCommits } from "./unrecorded.ts";

/** A change that is red again after this many outages may well be what causes them. */
const OUTAGES_EXCUSED = 3;
const FRUITLESS_LANDINGS = 3;

export type Verdict =
  | LandingResult
  /** It is red on the line's tip, twice, and the tip alone isn't. */
  | Failure
  | { kind: "conflict"; why: string }
  /** It is green, but only with its own edits to the tests or the checks. */
  | { kind: "needs-audit"; candidate: Candidate; green: Green; broken: BrokenChecks }
  /** The guard saw it under settings that no longer hold. */
  | { kind: "outdated" };

/** What the checks found. `outage` is how they failed without the change too. */
type Examined = ({ kind: "green"; green: Green } | Exclude<Verdict, LandingResult>) & { outage?: Failure };

/**
 * Queues a change, has exactly the tree that would land checked, and lands it when it is first. Unless it lands, its
 * place is still first when this returns, and is the caller's to leave or keep.
 */
export async function submit(line: Line, submission: Submission): Promise<Verdict> {
  const { claim, place, signal } = submission;
  const isOutdated = async (): Promise<boolean> => (await line.refresh(signal), line.rules !== submission.rules);
  const candidateFor = candidateMaker(line, submission);
  for (let outages = 0, fruitless = 0;;) {
    submission.enter("queue");
    const ground = await place.ground(signal, candidateFor);
    if (await isOutdated()) return { kind: "outdated" };
    // A person may have cancelled it or given it another number, which its commit must carry.
    const claimed = findClaimed((await line.host.project.store.read()).files, claim.current);
    if (!claimed) return { kind: "claim-lost" };
    if (claimed.subtask.id !== claim.current.id) claim.update({ id: claimed.subtask.id });

    const candidate = await candidateFor(ground);
    const found = await place.speculate(
      candidate,
      (signal, onRed) => examine(line, { ...submission, signal, onRed, milestone: claimed.milestone }, candidate),
      signal,
    );
    if (!found) continue;
    if (await isOutdated()) return { kind: "outdated" };
    if (await hasLandedElsewhere(line, claimed.subtask, candidate.on)) {
      return { kind: "claim-lost", why: "The runner that had it before has landed it after all" };
    }
    if (found.kind === "green") {
      const result = await land(line, submission, { tip: candidate.on, commit: candidate.commit, ...found.green });
      if (result === "line-moved") {
        fruitless = await line.branch.existingTip() === candidate.on ? fruitless + 1 : 0;
        if (fruitless < FRUITLESS_LANDINGS) continue;
        throw new OpsError(
          `${line.branch.name} refuses to move from ${shortCommit(candidate.on)}, though nobody else has moved it`,
        );
      }
      // It has landed whatever becomes of the queue, whose failure its job meets again as it leaves.
      if (result.kind === "landed") await place.leave("landed").catch(() => {});
      return result;
    }
    if (await line.branch.existingTip() !== candidate.on) continue;
    if (!found.outage || ++outages > OUTAGES_EXCUSED) return found;
    submission.enter("pause");
    await submission.keep();
    await waitOutOutage(line, place, { failure: found.outage, signal, task: submission.purpose.task });
  }
}

/** With a central store the code and its record are two pushes, so a claim that a person frees in between still lands. */
async function hasLandedElsewhere(line: Line, subtask: Subtask, tip: string): Promise<boolean> {
  const { project } = line.host;
  if (!line.branch.isPushed || !project.store.isShared || project.store.carriesCode) return false;
  return (await unrecordedCommits(project, [subtask], { tip, base: await baseTip(line) })).length > 0;
}

/** A hidden file may be why a change is red or empty, and its agent can't see that. */
export function namingHidden({ why, output }: Failure, hidden: readonly string[]): Failure {
  const note = `An ignore rule keeps these new files out of the change: ${
    shortList(hidden, 10)
  }. If they are part of it, add an exception to .gitignore.`;
  return failure(why, hidden.length > 0 ? `${output}\n\n${note}`.trim() : output);
}

async function examine(
  line: Line,
  submission: Submission & { milestone: Milestone; onRed(): Promise<void> },
  candidate: Candidate,
): Promise<Examined> {
  const [{ change, subtask, audited, purpose, signal, emit }, { settings }] = [submission, line];
  const clash = clashOf(line, change, candidate);
  if (clash) return { kind: "conflict", why: clash };
  if (audited?.candidate.on === candidate.on) return { kind: "green", green: audited.green };
  const checks = checksOf(settings, subtask);
  const movesSubmodule = change.files.some(({ after }) => after.mode === SUBMODULE);
  const hasNothingToRun = checks.length + settings.setup.length === 0 && !movesSubmodule;
  const mayBreakTests = !audited && change.files.some((file) => bearsOnChecks(change, file));
  if (hasNothingToRun && !mayBreakTests) return { kind: "green", green: { checks: [], hidden: change.hidden } };

  return await withChecker(line, { ...purpose, signal }, async (context): Promise<Examined> => {
    // At once, and not when it is first: by then an outage may be over.
    const withoutChange = async (): Promise<Failure | undefined> => {
      submission.enter("control");
      const { OPS_ATTEMPT: _, ...env } = context.env;
      const request = { ...baselineOf(line, candidate.on), before: undefined };
      return (await verifyOnLine(line, { ...context, env: { ...env, OPS_TASK: "" } }, request)).failure;
    };
    submission.enter("verify");
    const onFinished: CheckRequest["onFinished"] = (result) => emit({ type: "check-finished", ...result });
    // Only the line itself can vouch for a file that the checks always rewrite. A candidate ahead may have left it stale.
    const request = { commit: candidate.commit, checks, before: candidate.tip, onFinished };
    const checked = await verifyOnLine(line, context, request, submission.onRed);
    const hidden = change.hidden.filter((path) => !existsSync(join(context.workspace.tree, path)));
    if (checked.failure) {
      return {
        ...namingHidden(checked.failure, hidden),
        outage: mayBeOutage(line, checked) ? await withoutChange() : undefined,
      };
    }
    const green = { checks: checked.results, hidden };
    const broken = mayBreakTests ? await retest(line, { ...submission, context }, candidate) : undefined;
    if (!broken) return { kind: "green", green };
    return {
      kind: "needs-audit",
      candidate,
      green,
      broken,
      outage: line.health === "green" ? await withoutChange() : undefined,
    };
  });
}
