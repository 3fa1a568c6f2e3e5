import { type Gate, PENDING, RESOLVED, statusProblem } from "../gates/gate.ts";
import { scopeOf } from "../gates/halts.ts";
import { quickSituation } from "../line/quick_situation.ts";
import { type Situation, subtaskNamed } from "../line/situation.ts";
import { dependencyFaults } from "../plan/dependency_faults.ts";
import { textOf } from "../plan/files.ts";
import { type Milestone, sectionText } from "../plan/milestone.ts";
import { shownFaults } from "../plan/read_plan.ts";
import { styleFaults } from "../plan/style_faults.ts";
import type { Caller } from "../project/caller.ts";
import { projectOf, readFiles, refuseNoProject, sharedStoreOf } from "../project/project.ts";
import { errorIn, type Fault, warningIn } from "../text/fault.ts";
import { lineOfField, textField } from "../text/front_matter.ts";
import { oneLine } from "../text/plain.ts";

/** The answer of `ops check`. */
export interface CheckReport {
  /** Whether there are no errors; warnings don't count. */
  ok: boolean;
  /** By file, then by line. */
  errors: Fault[];
  /** In the same order. */
  warnings: Fault[];
  /** How many there are, broken ones too. */
  milestones: number;
  /** How many the milestones that aren't broken have. */
  subtasks: number;
  /** How many stop files, checkpoints and human actions there are, resolved or not. */
  gates: number;
}

/** Finds every fault in plans, gates and settings.   */
export async function check(caller: Caller): Promise<CheckReport> {
  const project = await projectOf({ ...caller, toleratesFaults: true });
  const files = await readFiles(project);
  refuseNoProject(project, files);
  const situation = quickSituation(project, files);
  const { plan, gates } = situation;
  const shared = sharedStoreOf(project);
  const erased = shared ? await (await import("../history/plan_history.ts")).erasures(shared, plan) : [];
  const found = [...erased, ...project.settingsFaults, ...planFaults(situation), ...gateFaults(situation)];
  const faults = shownFaults(files, found);
  faults.sort((a, b) => a.file < b.file ? -1 : a.file > b.file ? 1 : a.line - b.line);
  const errors = faults.filter(({ severity }) => severity === "error");
  return {
    ok: errors.length === 0,
    errors,
    warnings: faults.filter(({ severity }) => severity === "warning"),
    milestones: plan.milestones.length + plan.broken.length,
    subtasks: plan.milestones.reduce((sum, { subtasks }) => sum + subtasks.length, 0),
    gates: gates.stops.length + gates.checkpoints.length + gates.humanActions.length,
  };
}

/** The faults of the milestone files. */
export function planFaults({ plan, files, settings }: Situation): Fault[] {
  const skipped = plan.skipped.map((file) => {
    const fix = 'start it with `---`, `name: "…"`, `status: not-started` and `---`, or move it out of the folder';
    const message = textOf(files, file)?.trim()
      ? "skipped: no `name` or `status` in a front matter"
      : "skipped: the file is empty";
    return warningIn(file, { line: 1, message, fix });
  });
  const blank = new Set(plan.milestones.filter(isBlank).map(({ file }) => file));
  const roles = settings.roles?.length ? settings.roles.map(({ name }) => name) : undefined;
  return [
    ...plan.broken.flatMap(({ faults }) => faults),
    // One that was just started, with its list still blank, can't be run yet but has nothing wrong in it.
    ...dependencyFaults(plan.milestones, plan.find).map((fault) =>
      blank.has(fault.file) ? warningIn(fault.file, fault) : fault
    ),
    ...styleFaults(plan.milestones, roles),
    ...skipped,
  ];
}

function isBlank(milestone: Milestone): boolean {
  return milestone.subtasks.length === 0 && milestone.sections.subtasks !== undefined &&
    sectionText(milestone, "subtasks") === "";
}

function gateFaults(situation: Situation): Fault[] {
  const { gates, plan, lines } = situation;
  const faults: Fault[] = [];
  const at = (gate: Gate, key: string, message: string, fix: string) => ({
    line: gate.frontMatter ? lineOfField(gate.text, gate.frontMatter, key) : 1,
    message,
    fix,
  });
  for (const gate of gates.stops) if (gate.problem && !gate.isBare) faults.push(errorIn(gate.file, gate.problem));
  for (const gate of [...gates.checkpoints, ...gates.humanActions]) {
    const problem = statusProblem(gate);
    if (gate.problem) faults.push(errorIn(gate.file, gate.problem));
    else if (problem) {
      faults.push(
        errorIn(gate.file, at(gate, "status", problem, `write \`status: ${PENDING}\` or \`status: ${RESOLVED}\``)),
      );
    }
  }
  for (const gate of gates.checkpoints) {
    if (!gate.frontMatter) continue;
    const hito = textField(gate.frontMatter, "hito");
    if (hito !== gate.name) {
      const message = hito
        ? `a checkpoint must be named after its hito, \`${oneLine(hito, 80)}\``
        : "it names no `hito`";
      faults.push(errorIn(gate.file, at(gate, "hito", message, `write \`hito: ${gate.name}\`, or rename the file`)));
    }
    if ("line" in gate.frontMatter.fields && !scopeOf(gate, lines)) {
      const message = `\`line: ${oneLine(String(gate.frontMatter.fields.line), 80)}\` isn't a line of this project`;
      const known = lines.join(", ") || "a name in lower case with hyphens";
      const fix = `write one of: ${known}; as it is, it stands for every line`;
      faults.push((gate.isResolved ? warningIn : errorIn)(gate.file, at(gate, "line", message, fix)));
    }
  }
  for (const action of gates.humanActions) {
    const isKnown = action.task && (plan.milestones.length === 0 || subtaskNamed(plan, action.task));
    if (!action.frontMatter || action.isResolved || isKnown) continue;
    const message = action.task ? `\`task: ${oneLine(action.task, 80)}\` names no subtask` : "it names no `task`";
    // Cauce lets an action be about an epic or about nothing.
    const isCauces = action.task?.includes("/") === false && situation.files.read("ops.config.json") !== undefined;
    const problem = at(action, "task", message, "write `task: <milestone>/<X.Y>`");
    faults.push((isCauces ? warningIn : errorIn)(action.file, problem));
  }
  return faults;
}
