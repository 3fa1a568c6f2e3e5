import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { decode } from "../../../../src/plan/files.ts";
import { readPlan } from "../../../../src/plan/read_plan.ts";
import { literalText, subtaskBody } from "../../../../src/plan/subtask_body.ts";
import type { Project } from "../../../../src/project/project.ts";
import { writeByRename } from "../../../../src/system/files.ts";
import { OpsError } from "../../../../src/text/errors.ts";
import { addCall, formatCost, NO_COST } from "../../../../src/text/format.ts";
import { oneLine, shellWord } from "../../../../src/text/plain.ts";
import { type Drafted, draftMilestone, type DraftRequest } from "../../../../src/tracker/draft_milestone.ts";
import { phaseHeading, slugFrom } from "../../../../src/tracker/new_milestone.ts";
import { readProposal } from "../../../../src/tracker/read_draft.ts";
import { printText, STDERR } from "../../screen/output.ts";
import { confirm } from "./work_flags.ts";

const SPEC_LIMIT = 2 ** 20;
const SAVED = ".draft.json";

/**
 * Shows a draft, and gives it once a person agrees. `goal` may also name a spec file, or a draft that was saved here:
 * asking again would cost another call, and give another plan than the one that was seen.
 */
export async function confirmedDraft(project: Project, request: DraftRequest & { yes?: boolean }): Promise<Drafted> {
  const goal = readGoal(request.goal);
  const isSaved = request.goal.endsWith(SAVED);
  const proposal = isSaved
    ? await readSaved(project, request.goal, goal)
    : await askAgent(project, { ...request, goal });
  printText(STDERR, `\n${proposalText(proposal)}\n`);
  // Ctrl-C is a no here, so that the draft that was paid for is saved.
  if (await confirm("Write this milestone?", request).catch(() => false)) return proposal;
  const file = join(project.stateFolder, "drafts", slugFrom(request.name) + SAVED);
  writeByRename(file, `${JSON.stringify(proposal, null, 2)}\n`);
  throw new OpsError("the draft wasn't confirmed, so no milestone was written", {
    "to write it": `run this again with: --draft ${shellWord(file)} --yes`,
    "to change it": "edit that file first",
  });
}

async function askAgent(project: Project, request: DraftRequest): Promise<Drafted> {
  printText(STDERR, "Asking the agent for a draft…");
  const onActivity = (text: string): void => printText(STDERR, `· ${oneLine(text, 100)}`);
  const { costUsd, ...proposal } = await draftMilestone(project, { ...request, onActivity });
  printText(STDERR, `Cost: ${formatCost(addCall(NO_COST, costUsd))}`);
  return proposal;
}

async function readSaved({ store, settings }: Project, file: string, text: string): Promise<Drafted> {
  const proposal = readProposal(text, { settings, find: readPlan((await store.read()).files).find });
  if (typeof proposal === "object") return proposal;
  throw new OpsError(`${file} isn't a usable draft`, { cause: proposal });
}

function readGoal(goal: string): string {
  const stats = existsSync(goal) ? statSync(goal) : undefined;
  if (!stats?.isFile()) {
    // A mistyped path would otherwise be paid for as a goal.
    if (!/^\S*(\/\S*|\.\w+)$/.test(goal) && !goal.endsWith(SAVED)) return goal;
    throw new OpsError(`there is no file ${goal}`, { fix: "give a spec file, or a goal of a few words" });
  }
  const text = stats.size > SPEC_LIMIT
    ? { message: "it is over 1 MB", fix: "give a part of it" }
    : decode(readFileSync(goal));
  if (typeof text === "string") return text;
  throw new OpsError(`cannot draft from ${goal}: ${text.message}`, { fix: text.fix });
}

function proposalText({ objective, criteria = [], phases }: Drafted): string {
  const blocks = phases.map(({ name, description, subtasks }, phase) => [
    phaseHeading(phase + 1, name),
    ...description ? [oneLine(description)] : [],
    ...subtasks.map((subtask, position) =>
      `${phase + 1}.${position + 1} ${subtaskBody(literalText(subtask.text), subtask)}\n${subtask.notes ?? ""}`
        .trim().replaceAll("\n", "\n    ")
    ),
  ]);
  if (criteria.length > 0) blocks.unshift(["## Acceptance", ...criteria.map((text) => `- ${text}`)]);
  return [objective, ...blocks.map((lines) => lines.join("\n"))].join("\n\n");
}
