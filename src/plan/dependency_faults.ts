import { errorIn, type Fault, type Problem } from "../text/fault.ts";
import { dependencyGraph, type FindMilestone, isGroup, resolveReference, walkDependencies } from "./dependencies.ts";
import { details } from "./details.ts";
import { fullId, isOpen, type Milestone, type Subtask } from "./milestone.ts";

const CYCLE_SHOWN = 8;
const MARK = /\((?:after|verify|allow)/i;

/** What keeps `milestones` from being run: no subtasks, unreadable annotations, unknown references and cycles. */
export function dependencyFaults(milestones: readonly Milestone[], find: FindMilestone): Fault[] {
  const faults: Fault[] = [];
  const report = (subtask: Subtask, problem: Omit<Problem, "line">): void => {
    const milestone = find(subtask.hito);
    if (milestone) faults.push(errorIn(milestone.file, { ...problem, line: milestone.lineAt(subtask.start) }));
  };
  const roots: Subtask[] = [];
  for (const milestone of milestones) {
    if (milestone.subtasks.length === 0) {
      const line = milestone.lineAt(milestone.sections.subtasks?.start ?? 0);
      const fix = "list them under `## Subtareas`, each as `- [ ] 1.1 What to build`";
      faults.push(errorIn(milestone.file, { line, message: "no subtasks", fix }));
    }
    for (const subtask of milestone.subtasks.filter(mayBeFaulty)) {
      const { problems, after = [] } = details(subtask);
      for (const problem of problems) report(subtask, problem);
      for (const reference of after) {
        const target = resolveReference(reference, find);
        // As long as the phases are in order, only a reference that doesn't point upward can close a cycle.
        const pointsUp = reference.hito === subtask.hito && (target?.start ?? 0) < subtask.start;
        if (!pointsUp) roots.push(subtask);
        if (target) continue;
        const missing = find(reference.hito) ? "no such subtask" : "no such milestone, or it is broken";
        const message = `${subtask.id} waits for ${reference.hito}/${reference.id}: ${missing}`;
        report(subtask, { message, fix: "name an existing subtask in its `(after: ...)`" });
      }
    }
    const isOutOfOrder = milestone.subtasks.some(({ phase }, index, all) => phase < (all[index - 1]?.phase ?? 0));
    if (isOutOfOrder) milestone.subtasks.forEach((subtask) => roots.push(subtask));
  }

  const waitsFor = dependencyGraph(find);
  walkDependencies(roots, (node) => isGroup(node) || isOpen(node) ? waitsFor(node) : [], {
    onCycle(cycle) {
      const steps = cycle.slice(0, CYCLE_SHOWN).map((subtask) =>
        `${fullId(subtask)} (line ${find(subtask.hito)?.lineAt(subtask.start)})`
      );
      if (!cycle[0]) return;
      const message = `a cycle: ${[...steps, cycle.length > CYCLE_SHOWN ? "…" : fullId(cycle[0])].join(" waits for ")}`;
      report(cycle[0], { message, fix: "change an `(after: ...)`; with none, a subtask waits for those above it" });
    },
  });
  return faults;
}

function mayBeFaulty(subtask: Subtask): boolean {
  return isOpen(subtask) && subtask.body.includes("(") && MARK.test(subtask.body);
}
