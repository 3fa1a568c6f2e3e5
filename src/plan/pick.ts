import {
  dependencyGraph,
  type FindMilestone,
  type Group,
  isGroup,
  type Node,
  walkDependencies,
} from "./dependencies.ts";
import { details, isManual } from "./details.ts";
import { isOpen, type Milestone, type Subtask } from "./milestone.ts";

/** The open subtasks of a milestone, by what keeps each from starting. All are in file order. */
export interface Survey {
  ready: Subtask[];
  taken: Subtask[];
  held: Subtask[];
  manual: Subtask[];
  waiting: { subtask: Subtask; on: Subtask }[];
}

export interface Surroundings {
  find: FindMilestone;
  /** Whether a commit's work is in this line's branch or the base. */
  hasWork(commit: string, of: Subtask): boolean;
  /** The commit of an `[x]`, where approved work may be missing, as in a team. */
  approvedAt?(subtask: Subtask): string | undefined;
  /** Built subtasks that the whole milestone goes on top of. */
  ground?: readonly Subtask[];
  /** The open human action that names the subtask, if there is one. */
  holdOf(subtask: Subtask): unknown;
}

/** With `stopsAtReady`, what comes after the first ready subtask is left out, but for the claims. */
export function surveyMilestone(
  milestone: Milestone,
  surroundings: Surroundings,
  { stopsAtReady = false } = {},
): Survey {
  const survey: Survey = { ready: [], taken: [], held: [], manual: [], waiting: [] };
  const firstUnmet = unmetFinder(surroundings);
  const lacking = unmetGround(surroundings);
  for (const subtask of milestone.subtasks.filter(isOpen)) {
    if (stopsAtReady && survey.ready.length > 0) {
      survey.taken = milestone.subtasks.filter(({ state }) => state === ">");
      break;
    }
    const on = firstUnmet(subtask) ?? lacking;
    if (subtask.state === ">") survey.taken.push(subtask);
    else if (surroundings.holdOf(subtask)) survey.held.push(subtask);
    else if (isManual(subtask)) survey.manual.push(subtask);
    else if (on) survey.waiting.push({ subtask, on });
    else survey.ready.push(subtask);
  }
  return survey;
}

/** Of the ready subtasks, the one that the longest chain of others waits for; the earlier one on a tie. */
export function headOfLongestChain(
  milestone: Milestone,
  ready: readonly Subtask[],
  find: FindMilestone,
): Subtask | undefined {
  const waitsFor = dependencyGraph(find);
  const order: [Node, readonly Node[]][] = [];
  const isPending = (node: Node): boolean => isGroup(node) || (isOpen(node) && node.hito === milestone.slug);
  walkDependencies(milestone.subtasks, (node) => isPending(node) ? waitsFor(node) : [], {
    visit: (node, dependencies) => order.push([node, dependencies]),
  });
  const behind = new Map<Node, number>();
  const chain = (node: Node): number => behind.get(node) ?? 0;
  for (const [node, dependencies] of order.reverse()) {
    const length = chain(node) + (isGroup(node) ? 0 : 1);
    for (const dependency of dependencies) behind.set(dependency, Math.max(chain(dependency), length));
  }
  return ready.reduce<Subtask | undefined>((best, next) => !best || chain(next) > chain(best) ? next : best, undefined);
}

/** The subtasks that a run could build if each one landed, every one after those that it waits for. */
export function buildOrder(survey: Survey, surroundings: Omit<Surroundings, "holdOf">): Subtask[] {
  if (unmetGround(surroundings)) return [];
  const free = [...survey.ready, ...survey.waiting.map(({ subtask }) => subtask)].sort((a, b) => a.start - b.start);
  const isFree = new Set<Node>(free);
  const waitsFor = dependencyGraph(surroundings.find);
  const reached = new Set<Node>();
  walkDependencies(free, (node) => isGroup(node) || isFree.has(node) ? waitsFor(node) : [], {
    visit(node, dependencies) {
      const canStart = isGroup(node) || isFree.has(node);
      if (canStart ? dependencies.every((other) => reached.has(other)) : isMet(node, surroundings)) reached.add(node);
    },
  });
  return [...reached].filter((node): node is Subtask => isFree.has(node));
}

function isMet(subtask: Subtask, { hasWork, approvedAt }: Omit<Surroundings, "holdOf">): boolean {
  if (subtask.state !== "~" && subtask.state !== "x") return !isOpen(subtask);
  const commit = subtask.state === "x" ? approvedAt?.(subtask) : details(subtask).commit;
  return commit === undefined ? subtask.state === "x" : hasWork(commit, subtask);
}

/** Asks about all of it, since what isn't asked about isn't looked for. */
function unmetGround(surroundings: Omit<Surroundings, "holdOf">): Subtask | undefined {
  return surroundings.ground?.filter((subtask) => !isMet(subtask, surroundings))[0];
}

/** Asks about all that a subtask waits for, since what isn't asked about isn't looked for. */
function unmetFinder(surroundings: Omit<Surroundings, "holdOf">): (subtask: Subtask) => Subtask | undefined {
  const waitsFor = dependencyGraph(surroundings.find);
  const unmet = new Map<Group, Subtask | undefined>();
  function firstUnmet(nodes: readonly Node[]): Subtask | undefined {
    let first: Subtask | undefined;
    for (const node of nodes) {
      const blocker = isGroup(node) ? unmetIn(node) : isMet(node, surroundings) ? undefined : node;
      first ??= blocker;
    }
    return first;
  }
  function unmetIn(group: Group): Subtask | undefined {
    if (unmet.has(group)) return unmet.get(group);
    // Each group starts with the one before, and the chain may be too long for recursion.
    const unknown: Group[] = [];
    for (let next: Node | undefined = group; next && isGroup(next) && !unmet.has(next); next = next.members[0]) {
      unknown.push(next);
    }
    for (let next; (next = unknown.pop());) unmet.set(next, firstUnmet(next.members));
    return unmet.get(group);
  }
  return (subtask) => subtask.state === " " ? firstUnmet(waitsFor(subtask)) : undefined;
}
