import { resolveCommand } from "../gates/gate.ts";
import type { FindHold } from "../gates/read_gates.ts";
import type { FindMilestone } from "../plan/dependencies.ts";
import { complexityOf, details, notesOf } from "../plan/details.ts";
import { type Files, milestoneFile, planFile, PLANS } from "../plan/files.ts";
import { fullId, isCancelled, type Milestone, type Subtask } from "../plan/milestone.ts";
import { type Survey, surveyMilestone } from "../plan/pick.ts";
import { readMilestoneFile } from "../plan/read_plan.ts";
import { oneLine, shellWord } from "../text/plain.ts";
import { isOwnClaim } from "./claims.ts";
import { titleOf } from "./subtask_entries.ts";

/** The one thing to do next in a milestone. */
export interface NextStep {
  /** `plan` asks for the plan of a `[complejo]` subtask, and `add` for a first subtask. */
  action: "approve" | "continue" | "plan" | "start" | "add" | "wait" | "none";
  /** The subtask's `X.Y`; null for `add`, `wait` and `none`. */
  id: string | null;
  /** The step in words. */
  text: string;
  /** What to type; null when there is nothing to. */
  command: string | null;
}

/** Reads other milestones only when a reference names them. */
export function milestoneFinder(files: Files, own: Milestone): FindMilestone {
  return (slug) => {
    if (slug === own.slug) return own;
    const other = /[/\\\0]|^\./.test(slug) ? undefined : readMilestoneFile(files, milestoneFile(slug));
    return other?.kind === "milestone" ? other : undefined;
  };
}

/** The survey that `decide` makes for a person, up to the first ready subtask and without reading the rest of the plan. */
export function surveyByHand(files: Files, milestone: Milestone, holdOf: FindHold): Survey {
  return surveyMilestone(milestone, { find: milestoneFinder(files, milestone), hasWork: () => true, holdOf }, {
    stopsAtReady: true,
  });
}

/** One's own claim, else the first subtask that is ready. A manual one is ready for a person. */
export function workToTake(survey: Survey, handle: string | undefined): Subtask | undefined {
  const own = survey.taken.find((subtask) => isOwnClaim(subtask, handle) || !details(subtask).claim);
  return own ?? survey.ready[0] ?? survey.manual[0];
}

/** The plan of a `[complejo]` subtask: the one that its notes name, else the one at the usual path. */
export function planOf(files: Files, milestone: Milestone, subtask: Subtask): { file: string; exists: boolean } | null {
  if (complexityOf(subtask) !== "complejo") return null;
  const named = /Plan: `(?:[^`]*\/)?([^`/]+\.md)`/.exec(notesOf(milestone, subtask))?.[1];
  const found = [...named ? [`${PLANS}/${named}`] : [], planFile(subtask)].find((path) => {
    const text = files.read(path);
    return typeof text === "string" && text.trim() !== "";
  });
  return { file: found ?? planFile(subtask), exists: found !== undefined };
}

/** The first `[~]`, else one's own `[>]`, else the first `[ ]` that is ready. Another's claim is never it. */
export function nextStep(
  files: Files,
  milestone: Milestone,
  { handle, holdOf }: { handle: string | undefined; holdOf: FindHold },
): NextStep {
  const slug = shellWord(milestone.slug);
  const about = (action: NextStep["action"], subtask: Subtask, verb: string, command: string): NextStep => ({
    action,
    id: subtask.id,
    text: `${verb} ${subtask.id} ${titleOf(subtask)}`,
    command: `ops milestone ${command} ${slug} ${subtask.id}`,
  });
  if (isCancelled(milestone)) return { action: "none", id: null, text: "nothing: it is cancelled", command: null };
  if (milestone.subtasks.length === 0) {
    return {
      action: "add",
      id: null,
      text: "add its first subtask",
      command: `ops milestone add ${slug} "what to build"`,
    };
  }
  const pending = milestone.subtasks.find(({ state }) => state === "~");
  if (pending) return about("approve", pending, "approve", "done");

  const survey = surveyByHand(files, milestone, holdOf);
  const work = workToTake(survey, handle);
  if (work?.state === ">") return about("continue", work, "continue", "start");
  const plan = work && planOf(files, milestone, work);
  if (work && plan?.exists === false) {
    return about("plan", work, `write ${files.shown(plan.file)}, then start`, "start");
  }
  if (work) return about("start", work, "start", "start");

  const wait = (text: string, command: string | null = null): NextStep => ({ action: "wait", id: null, text, command });
  const [[blocked], [taken], [waiting]] = [survey.held, survey.taken, survey.waiting];
  const action = blocked && holdOf(blocked);
  if (action) return wait(`answer the human action on ${blocked.id}`, resolveCommand(action));
  if (taken) return wait(`wait for ${taken.id}, held by ${oneLine(details(taken).claim?.handle ?? "")}`);
  if (waiting) return wait(`wait for ${fullId(waiting.on)}, which ${waiting.subtask.id} needs`);
  return { action: "none", id: null, text: "nothing: it is complete", command: null };
}
