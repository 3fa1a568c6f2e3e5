import { join } from "node:path";
import { chooseAgents } from "../../src/agents/choose_agent.ts";
import { readChanges, reverting } from "../../src/git/read_changes.ts";
import { trialCommitter } from "../../src/history/commit_rules.ts";
import type { Closed } from "../../src/line/closing.ts";
import type { TaskEventBody } from "../../src/logs/events.ts";
import { acceptanceCriteria } from "../../src/plan/criteria.ts";
import type { Milestone } from "../../src/plan/milestone.ts";
import { removeTree } from "../../src/system/files.ts";
import { randomToken } from "../../src/system/token.ts";
import { OpsError } from "../../src/text/errors.ts";
import { lastLines } from "../../src/text/failure.ts";
import { contextIn } from "../../src/workspace/execute.ts";
import { prepareForAgent } from "../../src/workspace/prepare.ts";
import { stopServices } from "../../src/workspace/services.ts";
import { lockWorkspace, type Workspace } from "../../src/workspace/workspace.ts";
import { type Answer, askAgent, type Asker } from "../job/ask_agent.ts";
import { instructionsAmong } from "../job/judge.ts";
import { validationPrompt } from "../job/prompt.ts";
import { baseTip } from "../queue/follow_base.ts";
import type { Line } from "../queue/line.ts";

export type Validation = Pick<Closed, "criteria" | "needsPerson">;

/**
 * Has an agent try the line's `tip` against a milestone's criteria, in a fresh conversation and a throwaway worktree.
 * That has no history, since commits carry the builders' words, and its instruction files are the base's.
 */
export async function validate(
  { line, usage, worker, signal }: Pick<Asker, "line" | "usage" | "worker" | "signal">,
  { milestone, tip }: { milestone: Milestone; tip: string },
): Promise<Validation | "over-budget"> {
  const { host, name, settings } = line;
  if (usage.budget.isSpent(settings.budgetUsd)) return "over-budget";
  await worker.takeBack(signal);
  const about = { line: name, task: `${milestone.slug}/acceptance`, token: randomToken() };
  const emit = (event: TaskEventBody): void => line.emit({ ...event, ...about });
  emit({ type: "validating", title: "Try the acceptance criteria", worker: worker.number });
  const { workspace, release } = await lockWorkspace(host, (number) => `validate-${number}`);
  let why = "It was interrupted";
  try {
    const context = contextIn(workspace, {
      line: name,
      attempt: 1,
      logFile: join(line.logFolder, `${about.token}.log`),
      signal,
    });
    emit({ type: "phase", phase: "prepare", attempt: 1 });
    const unprepared = await prepareForAgent(context, await withoutWords(line, workspace, tip));
    if (unprepared) {
      throw new OpsError(`setup ${unprepared.why}`, {
        output: lastLines(unprepared.output),
        "to go on": "run this again once it works",
      });
    }
    // Its branches lead to those commits too.
    removeTree(join(workspace.ownRepository, "packed-refs"));
    const { answer } = await askAgent({ line, usage, worker, signal, emit, agents: chooseAgents(settings) }, {
      ...{ phase: "validate", attempt: 1, context },
      prompt: (agent) => validationPrompt(milestone, settings, agent),
    });
    if (answer.kind === "over-budget") return answer.kind;
    const validation = validationOf(acceptanceCriteria(milestone), answer);
    why = `${
      validation.criteria.filter(({ isMet }) => isMet).length
    } of ${validation.criteria.length} criteria are met`;
    return validation;
  } finally {
    await stopServices(workspace);
    release();
    emit({ type: "validated", why });
  }
}

async function withoutWords(line: Line, workspace: Workspace, tip: string): Promise<{ tree: string; head: string }> {
  const { git } = line.host.project;
  const fork = (await git.attempt(["merge-base", tip, await baseTip(line)])).stdout.trim() || tip;
  await workspace.checkOut(tip, tip);
  const theirs = await instructionsAmong(line.host, fork, await readChanges(git, fork, tip));
  const head = await trialCommitter(git)(await workspace.editTree(`${tip}^{tree}`, reverting(theirs)), {
    parents: [],
    wording: "",
  });
  workspace.pin(head);
  return { tree: head, head };
}

function validationOf(texts: readonly string[], answer: Exclude<Answer, { kind: "over-budget" }>): Validation {
  if (answer.kind !== "finished") {
    const evidence = `It wasn't tried: ${
      answer.kind === "blocked" ? `the agent asks: ${answer.question}` : answer.why
    }`;
    return { criteria: texts.map((text) => ({ text, isMet: false, evidence })), needsPerson: true };
  }
  return {
    criteria: texts.map((text, index) => {
      const told = answer.report.criteria?.filter(({ n }) => n === index + 1) ?? [];
      const { met = false, evidence = "It wasn't reported." } = told.find(({ met }) => !met) ?? told[0] ?? {};
      return { text, isMet: met, evidence };
    }),
  };
}
