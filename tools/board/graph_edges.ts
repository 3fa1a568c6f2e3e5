import { dependencyGraph, isGroup, type Node, walkDependencies } from "../../src/plan/dependencies.ts";
import { isOpen, type Milestone, type Subtask } from "../../src/plan/milestone.ts";

export interface Edges {
  /** What a subtask waits for, less what it waits for through another. */
  after(subtask: Subtask): Subtask[];
  /** For each of a stretch of the subtasks, those outside it that wait for it so. */
  waitingOutside(start: number, end: number): Map<Subtask, Subtask[]>;
  /** Each step of a cycle, from the one that waits to the one that it waits for. */
  cycles: Map<Subtask, Subtask>;
}

/** A milestone's dependencies without those that a longer path implies. Sets of subtasks are bit masks, for speed. */
export function reducedEdges(milestone: Milestone): Edges {
  const { subtasks } = milestone;
  const bits = new Map<Node, bigint>(subtasks.map((subtask, index) => [subtask, 1n << BigInt(index)]));
  const open = subtasks.filter(isOpen).reduce((mask, subtask) => mask | (bits.get(subtask) ?? 0n), 0n);
  const reach = new Map<Node, { direct: bigint; indirect: bigint }>();
  const cycles = new Map<Subtask, Subtask>();

  /** Nothing waits through a cancelled subtask, nor through a built one for what is still open. */
  function reachedThrough(node: Node): bigint {
    const { direct = 0n, indirect = 0n } = reach.get(node) ?? {};
    if (isGroup(node)) return indirect;
    return node.state === "-" ? 0n : isOpen(node) ? direct | indirect : (direct | indirect) & ~open;
  }

  walkDependencies(subtasks, dependencyGraph((slug) => slug === milestone.slug ? milestone : undefined), {
    visit(node, dependencies) {
      let [direct, indirect] = [0n, 0n];
      for (const other of dependencies) {
        direct |= (isGroup(other) ? reach.get(other)?.direct : bits.get(other)) ?? 0n;
        indirect |= reachedThrough(other);
      }
      reach.set(node, { direct, indirect });
    },
    onCycle(cycle) {
      if (cycle.every(isOpen)) cycle.forEach((one, index) => cycles.set(one, cycle[(index + 1) % cycle.length] ?? one));
    },
  });

  function maskOf(subtask: Subtask): bigint {
    const { direct = 0n, indirect = 0n } = reach.get(subtask) ?? {};
    return direct & ~indirect | (bits.get(cycles.get(subtask) as Node) ?? 0n);
  }
  function members(mask: bigint, start = 0): Subtask[] {
    const digits = mask.toString(2);
    return Array.from(digits.matchAll(/1/g), ({ index }) => subtasks[start + digits.length - 1 - index] as Subtask)
      .reverse();
  }
  return {
    cycles,
    after: (subtask) => members(maskOf(subtask)),
    waitingOutside(start, end) {
      const waiting = new Map(subtasks.slice(start, end).map((subtask): [Subtask, Subtask[]] => [subtask, []]));
      for (const other of subtasks.filter((subtask) => !waiting.has(subtask))) {
        const mask = BigInt.asUintN(end - start, maskOf(other) >> BigInt(start));
        for (const subtask of members(mask, start)) waiting.get(subtask)?.push(other);
      }
      return waiting;
    },
  };
}
