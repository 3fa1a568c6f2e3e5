import type { FailureCause } from "../../src/logs/events.ts";
import { details } from "../../src/plan/details.ts";
import { planFile } from "../../src/plan/files.ts";
import { findClaimed } from "../../src/plan/find_milestone.ts";
import { changePlan } from "../../src/project/change_plan.ts";
import { type Failure, failure } from "../../src/text/failure.ts";
import { oneLine, plainText } from "../../src/text/plain.ts";
import { wasSplit } from "../../src/tracker/split_subtask.ts";
import { captureTree } from "../../src/workspace/capture.ts";
import { prepareForAgent } from "../../src/workspace/prepare.ts";
import type { Audited, Submission } from "../queue/land.ts";
import { namingHidden, submit, type Verdict } from "../queue/submit.ts";
import { keepAside } from "./aside.ts";
import { type Answer, askAgent } from "./ask_agent.ts";
import { guard } from "./guard.ts";
import { exchangesIn, historyOf } from "./history.ts";
import { askIn, type Attempt, contextOf, type Job, type JobResult, purposeOf } from "./job.ts";
import { auditChange, review } from "./judge.ts";
import { keepTree, keepWork } from "./keep.ts";
import { buildPrompt, planPrompt } from "./prompt.ts";
import { partsAsked } from "./split.ts";
import { asPlanText, mergedReport } from "./told.ts";
import { applyFix, followTip, startWorktree, stillInConflict } from "./worktree.ts";

const NO_CHANGE = "the agent changed nothing (plans, gates, ignored files and what `setup` made don't count)";

/** From this many lost conflicts on, the line waits for it. Past the second number, a conflict costs an attempt. */
const [LOSSES_TO_KEEP_PLACE, FREE_LOSSES] = [2, 6];

/** What the agent is asked again from. It has the next number if the last attempt failed. */
interface Retry {
  kind: "retry";
  next: Attempt;
  cause?: FailureCause;
}

/** Takes a claimed subtask through its attempts. It throws when interrupted, and leaves the work in the worktree. */
export async function buildSubtask(job: Job): Promise<JobResult> {
  const { record, line: { settings: { attempts } } } = job;
  if (record.current.gaveUp && job.answers.length > 0) {
    record.update({
      failedAttempts: 0,
      gaveUp: undefined,
      ...record.current.gaveUp.question && { failure: undefined },
    });
  }
  const { gaveUp, failedAttempts, parts, failure: earlier } = record.current;
  // The plan has gone back in time, as by `git stash`. Its parts may have landed already.
  if (parts && !wasSplit(job.milestone, job.subtask)) return { kind: "split", texts: parts };
  // Its human action was deleted rather than resolved, so it is written again at no cost.
  if (gaveUp) return gaveUp.question ? { kind: "blocked", question: gaveUp.question } : { kind: "exhausted" };

  const number = failedAttempts + 1;
  job.emit({ type: "phase", phase: "prepare", attempt: number });
  const start = await startWorktree(job, number);
  const isSetAside = !start.isResumed && failedAttempts === 0;
  let input: Attempt = {
    ...start,
    number,
    undo: [],
    losses: 0,
    plan: job.plan,
    failure: isSetAside ? undefined : earlier,
  };
  while (input.number <= attempts) {
    const result = await attempt(job, input);
    if (result.kind !== "retry") return result;
    if (result.next.failure && result.cause) {
      const { why, output } = result.next.failure;
      await job.place.leave();
      job.emit({ type: "attempt-failed", attempt: input.number, attempts, cause: result.cause, why, output });
      const failures = [...record.current.failures ?? [], {
        why: oneLine(why, 400),
        answers: exchangesIn(job.answers).length,
      }];
      record.update({ failedAttempts: input.number, failure: failure(why, output), failures });
    }
    if (!findClaimed((await job.host.project.store.read()).files, job.claim.current)) return { kind: "claim-lost" };
    input = result.next;
  }
  return { kind: "exhausted" };
}

/** Plan, build, fix, guard, review, then check and land. Each step adds what it learnt to the one before. */
async function attempt(job: Job, input: Attempt): Promise<JobResult | Retry> {
  if (input.undo.length > 0) await job.workspace.restore(input.undo, input.parent);

  const planning = await planFor(job, input);
  if (planning.kind !== "planned") return retryOrEnd(planning, { ...input, undo: [] });
  // A retry may be a fresh conversation.
  const hasRunBefore = input.report !== undefined;
  const planned = { ...input, undo: [], plan: planning.plan };

  const { answer, conversation } = await askAgent(job, {
    ...askIn(job, input.number),
    phase: "build",
    conversation: input.conversation,
    prompt: (agent, isTakingOver) =>
      buildPrompt(job, { ...planned, isResumed: planned.isResumed || isTakingOver || hasRunBefore }, agent),
  });
  const built = {
    ...planned,
    conversation,
    lostTo: undefined,
    report: mergedReport(answer.kind === "finished" ? answer.report : {}, input),
    conflicts: await stillInConflict(job.workspace, input.conflicts),
  };
  if (answer.kind !== "finished") return retryOrEnd(answer, built);
  if (answer.status === "split") return retryOrEnd(partsAsked(job, answer.report), built);

  await applyFix(job, built);
  return handIn(job, built, answer);
}

async function handIn(
  job: Job,
  built: Attempt,
  answer: Extract<Answer, { kind: "finished" }>,
  reviewedTree?: string,
): Promise<JobResult | Retry> {
  const { settings, rules } = job.line;
  const { parent, undo, change } = await guard(job.workspace, built.parent, { settings, subtask: job.subtask });
  const guarded = { ...built, parent, undo };
  if (change.kind === "failed") return retryOrEnd(change, guarded, "guard");
  if (change.files.length === 0 && answer.status !== "satisfied") {
    return retryOrEnd(namingHidden(failure(NO_CHANGE, answer.text), change.hidden), guarded, "no change");
  }

  const objection = settings.review && change.tree !== reviewedTree ? await review(job, guarded, change) : undefined;
  if (objection) return retryOrEnd(objection, guarded, "review");

  // If this machine vanishes, another goes on from here.
  if (job.line.queue.isShared && change.files.length > 0) await keepTree(job, change);
  const verdict = await checkAndLand(job, guarded, { change, rules });
  if (verdict.kind === "outdated") return handIn(job, guarded, answer, settings.review ? change.tree : undefined);
  if (verdict.kind !== "conflict" && verdict.kind !== "failed") return verdict;
  if (verdict.kind === "conflict" && guarded.losses < FREE_LOSSES) {
    const losses = guarded.losses + 1;
    const keepsPlace = losses >= LOSSES_TO_KEEP_PLACE;
    job.emit({ type: "conflict", why: verdict.why, keepsPlace });
    await (keepsPlace ? job.place.hold(job.signal) : job.place.leave());
    return { kind: "retry", next: await followTip(job, { ...guarded, losses, failure: undefined }, change) };
  }
  await job.place.leave(verdict.kind === "failed" ? "failed" : "left");
  const hasNext = guarded.number < settings.attempts;
  return retryOrEnd(
    { output: "", ...verdict, kind: "failed" },
    hasNext ? await followTip(job, guarded, change) : guarded,
    verdict.kind === "conflict" ? "conflict" : "isAudit" in verdict ? "audit" : "checks",
  );
}

/** An audit takes minutes, so it is made outside the queue, and the change then queues again. */
async function checkAndLand(
  job: Job,
  input: Attempt,
  guarded: Pick<Submission, "change" | "rules">,
): Promise<JobResult | Exclude<Verdict, { kind: "needs-audit" }> | Failure & { isAudit: true }> {
  const [{ subtask, claim, record, line, emit, workspace, place, signal }, { change }] = [job, guarded];
  const submission = (audited?: Audited): Submission => ({
    ...{ ...guarded, subtask, claim, audited, emit, place, signal, cost: record.current.cost },
    ...historyOf(job),
    told: asPlanText(input.report),
    purpose: purposeOf(job, input.number),
    enter: (phase) => emit({ type: "phase", phase, attempt: input.number }),
    pin: (commit) => workspace.pin(commit, "-candidate"),
    keep: () => keepWork(job, workspace),
    keepHidden: (files) => keepAside(job, workspace, { ...change, files }),
  });
  let audited: Audited | undefined;
  for (;;) {
    job.worker.lend();
    const verdict = await submit(line, submission(audited));
    if (verdict.kind !== "needs-audit") return verdict;
    await place.leave();
    const answer = await auditChange(job, input, { change, broken: verdict.broken });
    if (answer.kind !== "passed") return answer.kind === "failed" ? { ...answer, isAudit: true } : answer;
    audited = { ...verdict, reason: answer.reason };
  }
}

function retryOrEnd(result: JobResult | Failure, last: Attempt, cause: FailureCause = "agent"): JobResult | Retry {
  return result.kind === "failed"
    ? { kind: "retry", cause, next: { ...last, number: last.number + 1, failure: result } }
    : result;
}

/** A `[complejo]` subtask with no plan gets one written first. */
async function planFor(job: Job, input: Attempt): Promise<{ kind: "planned"; plan?: string } | JobResult | Failure> {
  if (details(job.subtask).complexity !== "complejo" || input.plan !== undefined) {
    return { kind: "planned", plan: input.plan };
  }
  const answer = await askForPlan(job, input);
  if (answer.kind !== "finished") return answer;
  const plan = plainText(answer.text).trim();
  if (!plan) return failure("the agent gave an empty plan");
  const claim = job.claim.current;
  return changePlan(job.host.project, (draft) => {
    const claimed = findClaimed(draft, claim);
    if (!claimed) return { kind: "claim-lost" };
    const written = draft.read(planFile(claimed.subtask));
    if (typeof written !== "string") draft.write(planFile(claimed.subtask), `${plan}\n`);
    return { kind: "planned", plan: typeof written === "string" ? written : plan };
  }, { summary: `plan ${claim.hito} ${claim.id}` });
}

/** Whatever a call for a plan wrote all the same is undone. */
async function askForPlan(job: Job, { number, parent }: Attempt): Promise<Answer> {
  const before = await captureTree(job.workspace, parent);
  try {
    return (await askAgent(job, { ...askIn(job, number), phase: "plan", prompt: (agent) => planPrompt(job, agent) }))
      .answer;
  } finally {
    if (await captureTree(job.workspace, parent) !== before) {
      await prepareForAgent({ ...contextOf(job, number), signal: undefined }, { tree: before, head: parent });
    }
  }
}
