import type { AgentReport } from "../../src/agents/agent.ts";
import { shortCommit } from "../../src/git/git.ts";
import { claimRecords } from "../../src/journal/runs.ts";
import { findClaimed } from "../../src/plan/find_milestone.ts";
import { literalText, readBody, titleFrom } from "../../src/plan/subtask_body.ts";
import { changePlan } from "../../src/project/change_plan.ts";
import { type Failure, failure } from "../../src/text/failure.ts";
import { oneLine } from "../../src/text/plain.ts";
import { rememberReuse } from "../../src/tracker/number_reuse.ts";
import { isPart, splitSubtask } from "../../src/tracker/split_subtask.ts";
import { exchangesIn } from "./history.ts";
import type { Job, JobResult } from "./job.ts";

const [FEWEST_PARTS, MOST_PARTS] = [2, 6];

/** The parts that an agent asked for, or why it can't have them. */
export function partsAsked({ milestone, subtask }: Job, { subtasks = [] }: AgentReport): JobResult | Failure {
  if (isPart(milestone, subtask)) return failure("the agent asked to split a subtask that is itself a part of one");
  const texts = subtasks.map((text) => titleFrom(text, 400).trim());
  const isUsable = texts.length >= FEWEST_PARTS && texts.length <= MOST_PARTS &&
    texts.every((text) => readBody(text).text);
  return isUsable
    ? { kind: "split", texts }
    : failure(`the agent asked for a split, but not into ${FEWEST_PARTS} to ${MOST_PARTS} parts with a text each`);
}

/** Ends the claim by replacing its subtask. Gives the parts' numbers, or nothing when the claim is gone. */
export async function replaceWithParts(
  job: Job,
  texts: readonly string[],
  keptRef: string | undefined,
): Promise<string[] | undefined> {
  const [{ project, objects }, claim] = [job.host, job.claim.current];
  const kept = keptRef && await objects.resolve(keptRef);
  const remarks = [
    ...exchangesIn(job.answers).filter(({ answer }) => answer).map(({ question, answer }) =>
      literalText(`Asked "${oneLine(question, 300)}", a person answered: ${oneLine(answer, 1000)}`)
    ),
    ...kept ? [`Unfinished work on the whole is kept at ${keptRef}; \`git show ${shortCommit(kept)}\` shows it.`] : [],
  ];
  job.record.update({ parts: [...texts], failedAttempts: 0, failure: undefined });
  const split = await changePlan(project, (draft) => {
    const claimed = findClaimed(draft, claim);
    return claimed && splitSubtask(draft, claimed, { texts, remarks });
  }, { summary: `split ${claim.hito} ${claim.id}` });
  if (!split) return undefined;
  rememberReuse(project, claim.hito, split.renumbered);
  claimRecords(project).remove(claim.token);
  return split.ids;
}
