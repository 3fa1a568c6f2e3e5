import { details } from "../../src/plan/details.ts";
import { planFile } from "../../src/plan/files.ts";
import { findClaimed } from "../../src/plan/find_milestone.ts";
import { changePlan } from "../../src/project/change_plan.ts";
import { type Failure, failure } from "../../src/text/failure.ts";
import { plainText } from "../../src/text/plain.ts";
import { type Candidate, namingHidden, submit } from "../queue/candidate.ts";
import type { Audited, GuardedChange, Submission } from "../queue/land.ts";
import { keepAside } from "./aside.ts";
import { askAgent, askForPlan } from "./ask_agent.ts";
import { guard } from "./guard.ts";
import { type Attempt, contextOf, type Job, type JobResult } from "./job.ts";
import { auditChange, review } from "./judge.ts";
import { buildPrompt } from "./prompt.ts";
import { applyFix, followTip, startWorktree, stillInConflict } from "./worktree.ts";

const NO_CHANGE = "the agent changed nothing (plans, gates, ignored files and what `setup` made don't count)";

/** An attempt failed, and this is what the next one starts from. */
interface Retry {
  kind: "retry";
  next: Attempt & { failure: Failure };
}

/** Takes a claimed subtask through its attempts. It throws when interrupted, and leaves the work in the worktree. */
export async function buildSubtask(job: Job): Promise<JobResult> {
  const { record, line: { settings: { attempts } } } = job;
  if (record.current.gaveUp && job.answers.length > 0) {
    record.update({ failedAttempts: 0, gaveUp: undefined, failure: undefined });
  }
  const { gaveUp, failedAttempts, failure: earlier } = record.current;
  // Its human action was deleted rather than resolved, so it is written again at no cost.
  if (gaveUp) return gaveUp.question ? { kind: "blocked", question: gaveUp.question } : { kind: "exhausted" };

  const number = failedAttempts + 1;
  job.emit({ type: "phase", phase: "prepare", attempt: number });
  let input: Attempt = { ...await startWorktree(job, number), number, undo: [], plan: job.plan, failure: earlier };
  while (input.number <= attempts) {
    const result = await attempt(job, input);
    if (result.kind !== "retry") return result;
    const { why, output } = result.next.failure;
    job.emit({ type: "attempt-failed", attempt: input.number, attempts, why, output });
    record.update({ failedAttempts: input.number, failure: failure(why, output) });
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
  const planned = { ...input, undo: [], plan: planning.plan };

  const { answer, session } = await askAgent(job, planned, { phase: "build", prompt: buildPrompt(job, planned) });
  const built = { ...planned, session, conflicts: await stillInConflict(job.workspace, input.conflicts) };
  if (answer.kind !== "finished") return retryOrEnd(answer, built);

  await applyFix(job, built);
  const { parent, undo, change } = await guard(job.workspace, built.parent, { ...job.line, subtask: job.subtask });
  const guarded = { ...built, parent, undo };
  if (change.kind === "failed") return retryOrEnd(change, guarded);
  if (change.files.length === 0 && !answer.isSatisfied) {
    return retryOrEnd(namingHidden(failure(NO_CHANGE, answer.text), change.hidden), guarded);
  }

  const objection = job.line.settings.review ? await review(job, guarded, change) : undefined;
  if (objection) return retryOrEnd(objection, guarded);

  const verdict = await checkAndLand(job, guarded, change);
  if (verdict.kind !== "failed") return verdict;
  return retryOrEnd(verdict, await followTip(job, guarded, verdict.candidate));
}

/** An audit takes minutes, so it is made outside the line's turn, and the change then queues again. */
async function checkAndLand(
  job: Job,
  input: Attempt,
  change: GuardedChange,
): Promise<JobResult | Failure & { candidate: Candidate }> {
  const { subtask, claim, record, line, emit, workspace } = job;
  const submission = (audited?: Audited): Submission => ({
    ...{ subtask, claim, change, audited, emit, attempts: input.number, cost: record.current.cost },
    context: contextOf(job, input.number, line.checker),
    enter: (phase) => emit({ type: "phase", phase, attempt: input.number }),
    keepHidden: (files) => keepAside(job, workspace, { ...change, files }),
  });
  let audited: Audited | undefined;
  for (;;) {
    const verdict = await submit(line, submission(audited));
    if (verdict.kind !== "needs-audit") return verdict;
    const answer = await auditChange(job, input, { change, broken: verdict.broken });
    if (answer.kind !== "passed") {
      return answer.kind === "failed" ? { ...answer, candidate: verdict.candidate } : answer;
    }
    audited = { ...verdict, reason: answer.reason };
  }
}

function retryOrEnd(result: JobResult | Failure, last: Attempt): JobResult | Retry {
  return result.kind === "failed"
    ? { kind: "retry", next: { ...last, number: last.number + 1, failure: result } }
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
