import { resolveCommand } from "../gates/gate.ts";
import type { Halt } from "../gates/halts.ts";
import { lineBranch } from "../history/line_refs.ts";
import { pauseNotice } from "../journal/queues.ts";
import { currentSituation } from "../line/current_situation.ts";
import { byHand, decide, lineHalts } from "../line/decide.ts";
import { askedBy } from "../line/line_report.ts";
import { checkpointFile, knownLines, milestonesWithBuiltWork, openActions, type Situation } from "../line/situation.ts";
import { details } from "../plan/details.ts";
import { MAIN_LINE } from "../plan/line.ts";
import { awaitsApproval, fullId, isCancelled, isClosed, type Milestone } from "../plan/milestone.ts";
import { slugOf } from "../plan/parse_milestone.ts";
import { briefFaults, currentMilestone } from "../plan/read_plan.ts";
import type { Caller } from "../project/caller.ts";
import { projectOf, refuseNoProject } from "../project/project.ts";
import { lineSettings } from "../settings/line_settings.ts";
import { oneLine, plural, shellWord } from "../text/plain.ts";

/** One thing that only a person can move on. */
export interface Waiting {
  /** `review` is for a closed milestone, and `approval` for one `[~]` of an open one. */
  kind: "stop" | "review" | "gate" | "human-action" | "approval" | "manual";
  /** Absent for what concerns every line. */
  line?: string;
  /** The milestone, subtask or gate. */
  name: string;
  /** The milestone's slug; absent for a `stop` or a `gate`. */
  hito?: string;
  /** What is asked of the person, in words. */
  why: string;
  /** The gate's file, or else the milestone's. */
  file: string;
  /** What to type next. */
  next: string;
}

/** All that waits for a person, on every line. */
export async function waitingForPerson(caller: Caller): Promise<{ waiting: Waiting[] }> {
  const project = await projectOf(caller);
  const situation = await currentSituation(project, { namesGates: true, skims: true });
  refuseNoProject(project, situation.files);
  const faults = situation.plan.broken.flatMap(({ faults }) => faults.slice(0, 1));
  for (const fault of briefFaults(situation.files, faults)) project.warn(fault);
  for (const notice of knownLines(situation).flatMap((line) => pauseNotice(project, line) ?? [])) project.warn(notice);
  return { waiting: waitingIn(situation) };
}

export function waitingIn(situation: Situation): Waiting[] {
  const known = knownLines(situation);
  const lines = known.length > 0 ? known : [MAIN_LINE];
  const own = lines.flatMap((line) => waitingOnLine(situation, line));
  const listed = new Set(own.map(({ file }) => file));
  const halts = new Map<string, Waiting>();
  for (const line of lines) {
    for (const halt of lineHalts(situation, line).filter(({ file }) => !listed.has(file))) {
      halts.set(halt.file, waitingAtGate(situation, halt, halts.has(halt.file) ? undefined : line));
    }
  }
  return [...halts.values(), ...own];
}

function waitingAtGate(
  { gates, files }: Situation,
  { file, why, wayOut, command }: Halt,
  line: string | undefined,
): Waiting {
  const isStop = gates.stops.some((stop) => files.shown(stop.file) === file);
  const name = slugOf(file);
  return { kind: isStop ? "stop" : "gate", line: isStop ? undefined : line, name, why, file, next: command ?? wayOut };
}

function waitingOnLine(situation: Situation, line: string): Waiting[] {
  const [built, current] = [milestonesWithBuiltWork(situation, line), currentMilestone(situation.headsOf(line))];
  const milestones = [...new Set([...current ? [current] : [], ...built])];
  const reviews = milestones.filter((milestone) => isClosed(milestone) && awaitsApproval(milestone));
  const actions = openActions(situation, line).map(({ task = "", ...action }): Waiting => ({
    ...{ kind: "human-action", line, name: task, hito: task.slice(0, task.lastIndexOf("/")) },
    why: askedBy(action),
    file: situation.files.shown(action.file),
    next: `${resolveCommand(action)} --note "your answer"`,
  }));
  return [
    ...reviews.map((milestone) => waitingForReview(situation, milestone)),
    ...actions,
    ...milestones.filter((milestone) => !isClosed(milestone) && !isCancelled(milestone))
      .flatMap((milestone) => waitingInside(situation, milestone, milestone === current)),
  ];
}

function waitingForReview(situation: Situation, milestone: Milestone): Waiting {
  const { slug, line } = milestone;
  const gates = situation.checkpointsOf(slug);
  const gate = gates.find(({ isResolved }) => !isResolved) ?? gates[0];
  const isGated = lineSettings(situation.settings, line).humanCheckpointBetweenMilestones;
  const count = milestone.subtasks.filter(({ state }) => state === "~").length;
  const note = gate?.problem
    ? `; its checkpoint has a fault: ${gate.problem.message}`
    : gate?.isResolved
    ? "; the line was let go on"
    : isGated && !gate
    ? "; its checkpoint isn't written yet"
    : "";
  return {
    ...{ kind: "review", line, name: slug, hito: slug },
    why: `${milestone.name === slug ? "" : `${oneLine(milestone.name, 200)}: `}${
      plural(count, "subtask")
    } to approve${note}`,
    file: situation.files.shown(gate?.file ?? (isGated ? checkpointFile(situation, slug) : milestone.file)),
    next: `ops review ${shellWord(slug)}`,
  };
}

/** The subtasks of an open milestone that no run will move: a `[~]` by hand or in a pull request, and manual ones. */
function waitingInside(situation: Situation, milestone: Milestone, isInHand: boolean): Waiting[] {
  const { slug: hito, line } = milestone;
  const file = situation.files.shown(milestone.file);
  const approvals = milestone.subtasks.filter(({ state }) => state === "~").filter((subtask) => {
    const { commit, pending, pullRequests } = details(subtask);
    return pullRequests.length > 0 || pending !== `${lineBranch(line)} ${commit}`;
  });
  const hasManual = isInHand && /\(manual\)/i.test(milestone.text);
  const manual = hasManual ? decide(situation, byHand(milestone)).survey.manual : [];
  return [...approvals, ...manual].map((subtask) => ({
    ...{ kind: subtask.state === "~" ? "approval" : "manual", line, name: fullId(subtask), hito, file },
    why: oneLine(details(subtask).title, 200) +
      details(subtask).pullRequests.map((number) => ` (PR #${number})`).join(""),
    next: `ops milestone ${subtask.state === "~" ? "done" : "claim"} ${shellWord(hito)} ${subtask.id}`,
  }));
}
