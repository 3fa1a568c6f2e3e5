import { type Gate, gistOf, parseGate } from "../gates/gate.ts";
import { isStopName } from "../gates/read_gates.ts";
import { details } from "../plan/details.ts";
import type { Draft } from "../plan/draft.ts";
import { MILESTONES, textOf } from "../plan/files.ts";
import { MAIN_LINE } from "../plan/line.ts";
import { fullId, type Milestone, type State, type Subtask } from "../plan/milestone.ts";
import { parseMilestone } from "../plan/parse_milestone.ts";
import { writtenMilestones } from "../plan/read_plan.ts";
import { textField } from "../text/front_matter.ts";
import { groupBy } from "../text/group_by.ts";
import { oneLine } from "../text/plain.ts";
import { type Notification, notify } from "./notify.ts";
import type { Project } from "./project.ts";

const STATE_WORDS: Record<State, string> = {
  " ": "not started",
  ">": "in progress",
  "~": "waiting for approval",
  x: "approved",
  "-": "cancelled",
};

/** Tells of every subtask whose state a change moved, and of every gate that it closed. */
export function notifyOfChange(project: Project, draft: Draft): void {
  const milestones = writtenMilestones(draft);
  for (const milestone of milestones) {
    for (const [subtask, from] of movedSubtasks(draft, milestone)) {
      const [task, title] = [fullId(subtask), oneLine(details(subtask).title, 200)];
      notify(project, {
        type: "subtask",
        text: `${task} is ${STATE_WORDS[subtask.state]}: ${title}`,
        file: draft.shown(milestone.file),
        line: milestone.line,
        ...{ task, title, from: `[${from}]`, to: `[${subtask.state}]`, commit: details(subtask).commit },
      });
    }
  }
  for (const [path, text] of draft.writes) {
    const gate = text === null || path.startsWith(MILESTONES) ? undefined : parseGate(path, text);
    const wasPending = draft.before.read(path) !== undefined && !parseGate(path, draft.before.read(path)).isResolved;
    if (!gate?.frontMatter || gate.isResolved || wasPending) continue;
    // A checkpoint names its line, and an empty name is the main line. A human action comes with its milestone.
    const line = (textField(gate.frontMatter, "line") ?? milestones[0]?.line) || MAIN_LINE;
    notify(project, { ...describeGate(gate, draft.shown(path)), line });
  }
}

function describeGate(
  gate: Gate,
  file: string,
): Pick<Notification, "type" | "text" | "file"> & { task?: string; hito?: string } {
  if (isStopName(`${gate.name}.md`)) {
    return { type: "stop", file, text: `Every line is stopped by ${file}: ${gistOf(gate)}` };
  }
  if (gate.file.includes("/human/")) {
    const task = gate.frontMatter && textField(gate.frontMatter, "task");
    return { type: "human-action", file, task, text: `${task} waits for an answer in ${file}. ${gistOf(gate)}` };
  }
  return { type: "checkpoint", file, hito: gate.name, text: `${gate.name} waits for review in ${file}` };
}

/** Subtasks are matched by text, since the same change may have renumbered them. */
function* movedSubtasks(draft: Draft, milestone: Milestone): Generator<[Subtask, State]> {
  const before = parseMilestone(milestone.file, textOf(draft.before, milestone.file) ?? "");
  const old = groupBy(before?.kind === "milestone" ? before.subtasks.toReversed() : [], (one) => details(one).text);
  for (const subtask of milestone.subtasks) {
    const from = old.get(details(subtask).text)?.pop()?.state;
    if (from !== undefined && from !== subtask.state) yield [subtask, from];
  }
}
