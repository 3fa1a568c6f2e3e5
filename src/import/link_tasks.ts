import type { MilestoneOutline } from "../tracker/new_milestone.ts";
import type { SourcePlan, SourceTask } from "./source_plan.ts";

interface TaskPlace {
  slug: string;
  id: string;
  /** Among all tasks, and that of its milestone's first. */
  index: number;
  first: number;
}

/** Turns stated dependencies into `(after: ...)` lists that hold no cycle, with the file's order or among themselves. */
export function linkTasks({ milestones }: SourcePlan): { outlines: MilestoneOutline[]; leftOut: string[] } {
  const places = new Map<SourceTask, TaskPlace>();
  for (const { slug, phases } of milestones) {
    const first = places.size;
    phases.forEach(({ tasks }, phase) =>
      tasks.forEach((task, at) => places.set(task, { slug, id: `${phase + 1}.${at + 1}`, index: places.size, first }))
    );
  }
  const tasks = [...places.keys()];
  const indexOf = (task: SourceTask): number => places.get(task)?.index ?? 0;
  const needs = new Map(
    tasks.map((task) => [task, task.needs && [...new Set(task.needs)].filter((other) => other !== task)]),
  );

  const leftOut: string[] = [];
  const orderly = new Set(dependentsFirst(tasks, needs));
  for (const task of tasks.filter((task) => !orderly.has(task))) {
    const later = needs.get(task)?.filter((other) => indexOf(other) > indexOf(task)) ?? [];
    if (later.length === 0) continue;
    needs.set(task, needs.get(task)?.filter((other) => indexOf(other) < indexOf(task)));
    leftOut.push(
      `that ${task.label} waits for ${later.map(({ label }) => label).join(", ")}: the dependencies form a cycle`,
    );
  }

  // A task that an earlier one needs can't also wait for all above it: it waits for what is above that one.
  const earliestDependent = new Map<SourceTask, number>();
  for (const task of dependentsFirst(tasks, needs)) {
    const limit = Math.min(earliestDependent.get(task) ?? Infinity, indexOf(task));
    const own = needs.get(task);
    for (const other of own ?? []) {
      earliestDependent.set(other, Math.min(earliestDependent.get(other) ?? Infinity, limit));
    }
    if (own || limit === indexOf(task)) continue;
    needs.set(task, limit > (places.get(task)?.first ?? 0) ? tasks.slice(limit - 1, limit) : []);
  }

  const outlines = milestones.map((milestone) => ({
    ...milestone,
    phases: milestone.phases.map(({ tasks, ...phase }) => ({
      ...phase,
      subtasks: tasks.map((task) => ({
        ...task,
        after: needs.get(task)?.flatMap((other) => places.get(other) ?? [])
          .map(({ slug, id }) => slug === milestone.slug ? id : `${slug}/${id}`),
      })),
    })),
  }));
  return { outlines, leftOut };
}

/** Each task before those that it needs. The tasks in a cycle, and all that they need, are left out. */
function dependentsFirst(
  tasks: readonly SourceTask[],
  needs: ReadonlyMap<SourceTask, SourceTask[] | undefined>,
): SourceTask[] {
  const dependents = new Map<SourceTask, number>();
  for (const other of tasks.flatMap((task) => needs.get(task) ?? [])) {
    dependents.set(other, (dependents.get(other) ?? 0) + 1);
  }
  const order = tasks.filter((task) => !dependents.has(task));
  for (const task of order) {
    for (const other of needs.get(task) ?? []) {
      dependents.set(other, (dependents.get(other) ?? 0) - 1);
      if (dependents.get(other) === 0) order.push(other);
    }
  }
  return order;
}
