import { groupBy } from "../text/group_by.ts";
import { afterOf, complexityOf, type Reference } from "./details.ts";
import type { Milestone, Subtask } from "./milestone.ts";

/** Stands for many subtasks at once, such as "all above this one", which keeps the graph's size linear. */
export interface Group {
  members: Node[];
}

export type Node = Subtask | Group;

export type FindMilestone = (slug: string) => Milestone | undefined;

export function isGroup(node: Node): node is Group {
  return "members" in node;
}

export function resolveReference(reference: Pick<Reference, "hito" | "id">, find: FindMilestone): Subtask | undefined {
  return find(reference.hito)?.byId.get(reference.id);
}

/** Gives what a node waits for directly. A reference to nothing is left out; `dependencyFaults` reports it. */
export function dependencyGraph(find: FindMilestone): (node: Node) => readonly Node[] {
  const [above, earlierPhases] = [perMilestone(find, groupsAbove), perMilestone(find, groupsOfEarlierPhases)];
  return (node) => {
    if (isGroup(node)) return node.members;
    const after = afterOf(node);
    // Most milestones haven't begun, and this spares them their groups.
    if (!after && isFirstOfAll(node, find)) return [];
    if (after) return after.flatMap((reference) => resolveReference(reference, find) ?? []);
    const group = complexityOf(node) === "simple"
      ? earlierPhases(node.hito).get(node.phase)
      : above(node.hito).get(node);
    return group ? [group] : [];
  };
}

/**
 * Visits each node that `roots` lead to once, after all that it waits for, without recursion. `onCycle` gets the
 * subtasks of the first cycle found from each root.
 */
export function walkDependencies(
  roots: readonly Node[],
  waitsFor: (node: Node) => readonly Node[],
  visitor: { visit?(node: Node, dependencies: readonly Node[]): void; onCycle?(cycle: Subtask[]): void },
): void {
  const isOnPath = new Map<Node, boolean>();
  const path: { node: Node; dependencies: readonly Node[]; next: number }[] = [];
  const enter = (node: Node): void => {
    isOnPath.set(node, true);
    path.push({ node, dependencies: waitsFor(node), next: 0 });
  };
  for (const root of roots) {
    let hasCycle = false;
    if (!isOnPath.has(root)) enter(root);
    for (let step; (step = path.at(-1));) {
      const dependency = step.dependencies[step.next++];
      if (!dependency) {
        isOnPath.set(step.node, false);
        path.pop();
        visitor.visit?.(step.node, step.dependencies);
      } else if (!isOnPath.has(dependency)) enter(dependency);
      else if (isOnPath.get(dependency) && !hasCycle) {
        hasCycle = true;
        const cycle = path.slice(path.findLastIndex(({ node }) => node === dependency));
        visitor.onCycle?.(cycle.flatMap(({ node }) => isGroup(node) ? [] : [node]));
      }
    }
  }
}

function isFirstOfAll(subtask: Subtask, find: FindMilestone): boolean {
  const all = subtask.position === 1 && subtask.phase === 1 ? find(subtask.hito)?.subtasks : undefined;
  return all?.[0] === subtask && all.every(({ phase }) => phase > 0);
}

function perMilestone<T>(find: FindMilestone, make: (subtasks: readonly Subtask[]) => T): (slug: string) => T {
  const made = new Map<string, T>();
  return (slug) => {
    let value = made.get(slug);
    if (value === undefined) made.set(slug, value = make(find(slug)?.subtasks ?? []));
    return value;
  };
}

function groupsAbove(subtasks: readonly Subtask[]): Map<Subtask, Group> {
  const above = new Map<Subtask, Group>();
  let soFar: Node[] = [];
  for (const subtask of subtasks) {
    const group = { members: soFar };
    above.set(subtask, group);
    soFar = [group, subtask];
  }
  return above;
}

function groupsOfEarlierPhases(subtasks: readonly Subtask[]): Map<number, Group> {
  const earlierPhases = new Map<number, Group>();
  const phases = groupBy(subtasks, ({ phase }) => phase);
  let soFar: Node[] = [];
  for (const number of [...phases.keys()].sort((a, b) => a - b)) {
    const group = { members: soFar };
    earlierPhases.set(number, group);
    soFar = [group as Node].concat(phases.get(number) ?? []);
  }
  return earlierPhases;
}
