import { details } from "../../src/plan/details.ts";
import { planFile } from "../../src/plan/files.ts";
import { changePlan } from "../../src/project/change_plan.ts";
import { plainText } from "../../src/text/plain.ts";
import { prepare } from "../../src/workspace/prepare.ts";
import { type Failure, failure, type Job, type JobResult } from "../loop/run.ts";
import { verifyAndLand } from "../queue/candidate.ts";
import { type Answer, askAgent } from "./ask_agent.ts";
import { findClaimed } from "./claim.ts";
import { guard, type Guarded } from "./guard.ts";
import { startWorktree } from "./hand_over.ts";
import { attemptOf, enterPhase, saveRecord, siteOf } from "./job.ts";
import { buildPrompt, planPrompt, reviewPrompt } from "./prompt.ts";

/** Takes a claimed subtask through its attempts. It throws when interrupted, and leaves the work in the worktree. */
export async function buildSubtask(job: Job): Promise<JobResult> {
  const { record, line: { settings, run } } = job;
  if (record.gaveUp && job.answers.length > 0) {
    Object.assign(record, { failedAttempts: 0, gaveUp: undefined, failure: undefined });
  }
  // Its human action was deleted rather than resolved, so it is written again at no cost.
  if (record.gaveUp?.question) return { kind: "blocked", question: record.gaveUp.question };
  if (record.gaveUp) return { kind: "exhausted" };

  enterPhase(job, "prepare");
  const isResumed = await startWorktree(job);
  while (record.failedAttempts < settings.attempts) {
    const outcome = await attempt(job, isResumed);
    if (outcome.kind !== "failed") return outcome;
    job.emit({
      type: "attempt-failed",
      attempt: attemptOf(job),
      attempts: settings.attempts,
      why: outcome.why,
      output: outcome.output,
    });
    record.failedAttempts++;
    record.failure = outcome;
    saveRecord(job);
    if (!findClaimed((await run.project.store.read()).files, job.claim)) return { kind: "claim-lost" };
  }
  return { kind: "exhausted" };
}

async function attempt(job: Job, isResumed: boolean): Promise<JobResult | Failure> {
  if (job.undo) await job.workspace.restore(job.undo.splice(0), job.parent);
  job.undo = undefined;
  const needsPlan = details(job.subtask).complexity === "complejo" && job.plan === undefined;
  const unplanned = needsPlan ? await writePlan(job) : undefined;
  if (unplanned) return unplanned;

  const answer = await askAgent(job, "build", buildPrompt(job, { isResumed }));
  if (answer.kind === "blocked") return { kind: "blocked", question: answer.text };
  if (answer.kind === "failed" || answer.kind === "over-budget") return answer;

  const work = await guard(job);
  if (work.kind === "failed") return work;
  if (work.changes.length === 0 && answer.kind !== "satisfied") {
    return failure(
      "the agent changed nothing (plans, gates, ignored files and what `setup` made don't count)",
      answer.text,
    );
  }
  const objection = job.line.settings.review ? await review(job, work) : undefined;
  return objection ?? verifyAndLand(job, work);
}

async function writePlan(job: Job): Promise<JobResult | Failure | undefined> {
  const answer = await askReadOnly(job, "plan", planPrompt(job), await job.workspace.capture());
  if (answer.kind === "blocked") return { kind: "blocked", question: answer.text };
  if (answer.kind === "failed" || answer.kind === "over-budget") return answer;
  const plan = plainText(answer.text).trim();
  if (!plan) return failure("the agent gave an empty plan");
  job.plan = await changePlan(job.line.run.project, (draft) => {
    const claimed = findClaimed(draft, job.claim);
    if (!claimed) return undefined;
    const written = draft.read(planFile(claimed.subtask));
    if (typeof written === "string") return written;
    draft.write(planFile(claimed.subtask), `${plan}\n`);
    return plan;
  }, { summary: `plan ${job.claim.hito} ${job.claim.id}` });
  return job.plan === undefined ? { kind: "claim-lost" } : undefined;
}

async function review(job: Job, work: Guarded): Promise<JobResult | Failure | undefined> {
  const diff = await job.workspace.git.run(["diff-tree", "-r", "-p", "-M", job.parent, work.tree]);
  const answer = await askReadOnly(job, "review", reviewPrompt(job, diff), work.tree);
  if (answer.kind === "done") return undefined;
  if (answer.kind === "over-budget") return answer;
  if (answer.kind === "failed") return failure(`the review gave no verdict: ${answer.why}`, answer.output);
  return failure("the review found problems", answer.text);
}

/** Whatever a read-only call wrote all the same is undone. */
async function askReadOnly(job: Job, phase: "plan" | "review", prompt: string, tree: string): Promise<Answer> {
  try {
    return await askAgent(job, phase, prompt);
  } finally {
    if (await job.workspace.capture() !== tree) {
      await prepare({ ...siteOf(job), signal: undefined }, { tree, head: job.parent });
    }
  }
}
