import { shortCommit } from "../git/git.ts";
import type { CheckResult } from "../journal/landings.ts";
import { formatChecks, LABELS } from "../line/evidence.ts";
import { restoreLandings } from "../line/restore.ts";
import { details } from "../plan/details.ts";
import { markSubtask } from "../plan/edit_milestone.ts";
import { findMilestone, findSubtask } from "../plan/find_milestone.ts";
import { fullId } from "../plan/milestone.ts";
import { requireMove } from "../plan/transitions.ts";
import type { Caller, Progress } from "../project/caller.ts";
import { changePlan } from "../project/change_plan.ts";
import { writableProjectOf } from "../project/project.ts";
import { OpsError } from "../text/errors.ts";
import { requireApproval } from "./approval.ts";
import { checkWork } from "./check_work.ts";
import { openMilestone, sameSubtask, withHandle } from "./open_milestone.ts";
import { failedQa, qaBullets, qaFor, type QaList, qaPassCommand, type QaVerdict } from "./qa.ts";
import { entryFinder, stateBullet, subtaskEntry } from "./subtask_entries.ts";
import { treeHolding } from "./tree_holding.ts";

/** The subtask to approve, and how to hear from the person. */
export interface DoneRequest extends Progress {
  /** The `X.Y` of a `[~]`. */
  id: string;
  /** Called once the checks have passed. */
  askQa(lists: readonly QaList[]): readonly QaVerdict[] | Promise<readonly QaVerdict[]>;
  /** The person's words, or a way to ask for them once QA has passed. */
  words?: string | (() => Promise<string | undefined>);
}

/** The answer of `ops milestone done`. */
export interface Approved {
  /** The milestone's slug. */
  hito: string;
  /** The subtask's `X.Y`. */
  id: string;
  /** After `qa-failed` it stays `[~]`. */
  outcome: "approved" | "already-approved" | "qa-failed";
  /** The milestone's, afterwards. */
  status: string;
  /** All passed, since a failure throws. */
  checks: CheckResult[];
  /** The QA lines that were written into its entry. */
  qa: string[];
}

/** Turns a `[~]` into `[x]`: on green checks, no failed QA and a person's explicit words, and on nothing less. */
export async function approveSubtask(caller: Caller, name: string, approval: DoneRequest): Promise<Approved> {
  const project = await writableProjectOf(caller, approval);
  const { handle, milestone, forgotten } = await withHandle(project, openMilestone(project, name));
  const subtask = findSubtask(milestone, approval.id);
  const { hito, id } = subtask;
  if (subtask.state === "x") {
    return { hito, id, outcome: "already-approved", status: milestone.status, checks: [], qa: [] };
  }
  requireMove(subtask, "x");
  const names = [id, fullId(subtask), `${hito} ${id}`];
  if (typeof approval.words === "string") requireApproval(approval.words, names);

  const { commit, isMerged } = await treeHolding(project, milestone, subtask);
  const { results: checks, failure } = await checkWork(project, { milestone, subtask, commit });
  if (failure) {
    const where = commit ? shortCommit(commit) : "your checkout";
    throw new OpsError(`${fullId(subtask)} stays [~]: ${failure.why} on ${where}`, {
      output: failure.output,
      "to go on": `fix it, then: ops milestone done ${hito} ${id}`,
    });
  }
  const lists = qaFor(subtask);
  const verdicts = await approval.askQa(lists);
  const hasPassed = verdicts.every(({ passed }) => passed);
  const qa = qaBullets(lists, verdicts);
  const failed = hasPassed ? failedQa(entryFinder(milestone)(subtask), qa) : [];
  if (failed.length > 0) {
    throw new OpsError(`${fullId(subtask)} stays [~]: its ${failed.join(" and ")} failed, and hasn't passed since`, {
      "once it does": qaPassCommand(subtask, failed),
    });
  }
  const words = hasPassed && typeof approval.words === "function"
    ? await approval.words()
    : approval.words as string | undefined;
  if (hasPassed) requireApproval(words, names);

  const own = details(subtask).commit;
  const bullets = [
    hasPassed && own && `${LABELS.commit}: ${own}`,
    hasPassed && isMerged && commit && `${LABELS.merged}: ${shortCommit(commit)}`,
    `${LABELS.checks}: ${formatChecks(checks)}${commit ? ` (${shortCommit(commit)})` : ""}`,
    ...qa,
    hasPassed ? `Aprobada por: ${handle}: ${JSON.stringify(words)}` : `${LABELS.by}: ${handle}`,
    hasPassed ? stateBullet("x") : "Estado: [~] (QA fallida)",
  ];
  const { status } = await changePlan(project, (draft) => {
    restoreLandings(draft, forgotten);
    const current = findMilestone(draft, hito);
    const same = sameSubtask(current, subtask);
    const entry = subtaskEntry(current, { subtask: same, bullets }, draft.now);
    return draft.edit(current, [...hasPassed ? markSubtask(current, same, { state: "x" }) : [], entry]);
  }, { summary: `${hasPassed ? "done" : "fail QA of"} ${hito} ${id} by ${handle}` });
  return { hito, id, outcome: hasPassed ? "approved" : "qa-failed", status, checks, qa };
}
