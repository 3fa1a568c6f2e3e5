import { type Halt, haltsOf } from "../gates/halts.ts";
import { holdFinder } from "../gates/read_gates.ts";
import { lineBranch } from "../history/line_refs.ts";
import { dependencyFaults } from "../plan/dependency_faults.ts";
import { isCancelled, isClosed, type Milestone, type Subtask } from "../plan/milestone.ts";
import { type Surroundings, type Survey, surveyMilestone } from "../plan/pick.ts";
import { brokenAmong, currentMilestone, readEach, refuseFaults } from "../plan/read_plan.ts";
import { OpsError } from "../text/errors.ts";
import type { Fault } from "../text/fault.ts";
import { recordedWork } from "./recorded_work.ts";
import { checkpointFile, dueCheckpoints, type Situation } from "./situation.ts";

export interface Question {
  line: string;
  /** That milestone, rather than the first that is open. */
  milestone?: string;
  /** Whether a commit's work is in the line or its base. The default is to assume so: see `Decision.reliesOn`. */
  hasWork?(commit: string): boolean;
  /** Also says what waits behind a gate. */
  looksPastGates?: boolean;
  /** A person can work on a sound milestone, whatever faults would keep a run from the line. */
  isByHand?: boolean;
}

export interface Decision {
  /** `broken` has `faults`, and `stuck` has open subtasks of which none is ready. */
  kind: "halted" | "broken" | "finished" | "stuck" | "ready";
  situation: Situation;
  question: Question;
  halts: Halt[];
  faults: Fault[];
  /** The milestone in hand, and its open subtasks. */
  milestone?: Milestone;
  survey: Survey;
  /** The commits that `hasWork` was asked about. */
  reliesOn: string[];
  /** A subtask that names each of those. */
  namers: ReadonlyMap<string, Subtask>;
}

/** What a line may do now. The run, its claim, the dry run, `context` and `milestone start` all ask here. */
export function decide(situation: Situation, question: Question): Decision {
  const halts = lineHalts(situation, question.line);
  const survey: Survey = { ready: [], taken: [], held: [], manual: [], waiting: [] };
  const unless = (kind: Decision["kind"]): Decision["kind"] => halts.length > 0 ? "halted" : kind;
  const idle: Decision = {
    kind: unless("finished"),
    situation,
    question,
    halts,
    faults: [],
    survey,
    reliesOn: [],
    namers: new Map(),
  };
  if (halts.length > 0 && !question.looksPastGates) return idle;

  const milestone = milestoneInHand(situation, question);
  const faults = question.isByHand ? [] : faultsInTheWay(situation, question.line, milestone);
  if (faults.length > 0) return { ...idle, kind: unless("broken"), faults };
  if (!milestone) return idle;

  const namers = new Map<string, Subtask>();
  const surroundings = surroundingsOf({ situation, question, milestone });
  const found = surveyMilestone(milestone, {
    ...surroundings,
    hasWork: (commit, of) => namers.set(commit, of) && surroundings.hasWork(commit, of),
  });
  const kind = unless(found.ready.length > 0 ? "ready" : "stuck");
  return { ...idle, kind, milestone, survey: found, reliesOn: [...namers.keys()], namers };
}

export function surroundingsOf(
  { situation, question, milestone }: Pick<Decision, "situation" | "question" | "milestone">,
): Surroundings {
  const { plan: { find }, gates, settings } = situation;
  const solo = { find, holdOf: holdFinder(gates.humanActions), hasWork: question.hasWork ?? (() => true) };
  if (!settings.milestone_sync?.enabled) return solo;
  // The plan is shared at once, and the code only when someone pushes it.
  const approvedAt = (subtask: Subtask) => recordedWork(find(subtask.hito), subtask)?.commit;
  return { ...solo, approvedAt, ground: milestone && !question.isByHand ? groundOf(situation, milestone) : [] };
}

/** What the line landed for the milestone before. Whatever holds that holds the earlier ones too. */
function groundOf({ headsOf }: Situation, { slug, line }: Milestone): Subtask[] {
  const heads = headsOf(line);
  for (const earlier of readEach(heads.slice(0, heads.findIndex((head) => head.slug === slug)).reverse())) {
    const landed = earlier.subtasks.filter((subtask) => recordedWork(earlier, subtask)?.branch === lineBranch(line));
    if (landed.length > 0 && isClosed(earlier) && !isCancelled(earlier)) return landed;
  }
  return [];
}

/** What a person asks who works on one milestone by hand. */
export function byHand({ line, slug }: Milestone): Question {
  return { line, milestone: slug, looksPastGates: true, isByHand: true };
}

/** Throws the faults of a broken line. A gate is the answer even when the plan behind it has some. */
export function refuseBroken({ kind, situation, faults, question: { line, milestone } }: Decision): void {
  if (kind === "broken") refuseFaults(situation.files, faults);
  const isMisplaced = kind === "finished" && milestone !== undefined && situation.plan.find(milestone)?.line !== line;
  if (isMisplaced) throw new OpsError(`line ${line} has no milestone ${milestone}`);
}

/** All that halts a line, written or due, with paths as a person finds them. */
export function lineHalts(situation: Situation, line: string): Halt[] {
  const halts = haltsOf(situation.gates, line, situation.lines);
  const written = new Set(halts.map(({ file }) => file));
  for (const { slug } of dueCheckpoints(situation, line)) {
    const file = checkpointFile(situation, slug);
    const why = `${slug} is closed, and no checkpoint covers its work yet`;
    if (!written.has(file)) {
      halts.push({ file, why, wayOut: `ops autobuild ${line} writes it; then: ops review ${slug}` });
    }
  }
  return halts.map((halt) => ({ ...halt, file: situation.files.shown(halt.file) }));
}

function milestoneInHand(situation: Situation, { line, milestone: chosen }: Question): Milestone | undefined {
  const heads = situation.headsOf(line);
  return currentMilestone(chosen === undefined ? heads : heads.filter(({ slug }) => slug === chosen));
}

function faultsInTheWay({ plan, headsOf }: Situation, line: string, inHand?: Milestone): Fault[] {
  const broken = [...plan.brokenHeads.filter((head) => (head.line ?? line) === line), ...brokenAmong(headsOf(line))];
  if (broken.length > 0) return broken.flatMap(({ faults }) => faults);
  return inHand ? dependencyFaults([inHand], plan.find) : [];
}
