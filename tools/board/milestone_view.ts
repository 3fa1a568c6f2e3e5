import { holdFinder } from "../../src/gates/read_gates.ts";
import type { Situation } from "../../src/line/situation.ts";
import {
  dependencyGraph,
  type FindMilestone,
  isGroup,
  type Node,
  walkDependencies,
} from "../../src/plan/dependencies.ts";
import { details } from "../../src/plan/details.ts";
import { fullId, isOpen, type Milestone, type State, type Subtask } from "../../src/plan/milestone.ts";
import { objectiveOf } from "../../src/project/snapshot.ts";
import { oneLine } from "../../src/text/plain.ts";
import { type MilestoneCard, summariseMilestone } from "./plan_view.ts";

/** A larger graph can't be read, so a long milestone is shown a page at a time. */
const PAGE_SIZE = 100;

export interface GraphNode {
  id: string;
  title: string;
  state: State;
  isHeld: boolean;
  isManual: boolean;
  /** The nodes of this page that it waits for, less those that it waits for through another. */
  after: string[];
  /** What its `(after: ...)` names outside this page. */
  outside: string[];
  /** The length of the longest chain that leads to it. */
  depth: number;
}

export interface MilestoneView extends MilestoneCard {
  line: string;
  objective: string;
  page: number;
  pages: number;
  nodes: GraphNode[];
}

/** One page of a milestone's dependency graph; by default, the one with its first open subtask. */
export function milestoneView(situation: Situation, milestone: Milestone, wanted?: number): MilestoneView {
  const { subtasks } = milestone;
  const pages = Math.max(1, Math.ceil(subtasks.length / PAGE_SIZE));
  const page = Math.min(pages, Math.max(1, Math.floor(wanted ?? subtasks.findIndex(isOpen) / PAGE_SIZE + 1)));
  const shown = subtasks.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE);
  const ids = new Set(shown.map(fullId));
  const holdOf = holdFinder(situation.gates.humanActions);
  const edges = reducedEdges(shown, (slug) => slug === milestone.slug ? milestone : situation.plan.find(slug));
  const nodes = shown.map((subtask): GraphNode => {
    const { title, isManual, after = [] } = details(subtask);
    return {
      ...{ id: subtask.id, title: oneLine(title, 200), state: subtask.state, isManual },
      isHeld: isOpen(subtask) && holdOf(subtask) !== undefined,
      after: edges.get(subtask)?.after.map(({ id }) => id) ?? [],
      outside: after.map(({ hito, id }) => `${hito}/${id}`).filter((id) => !ids.has(id)),
      depth: edges.get(subtask)?.depth ?? 0,
    };
  });
  return {
    ...summariseMilestone(milestone),
    line: milestone.line,
    objective: objectiveOf(milestone),
    page,
    pages,
    nodes,
  };
}

/** The transitive reduction among `shown`. Sets of them are bit masks, so the time is linear in the plan's size. */
export function reducedEdges(
  shown: readonly Subtask[],
  find: FindMilestone,
): Map<Subtask, { after: Subtask[]; depth: number }> {
  const bits = new Map<Node, bigint>(shown.map((subtask, index) => [subtask, 1n << BigInt(index)]));
  const reach = new Map<Node, { direct: bigint; indirect: bigint }>();
  const edges = new Map<Subtask, { after: Subtask[]; depth: number }>();
  const waitsFor = dependencyGraph(find);
  walkDependencies(shown, (node) => isGroup(node) || bits.has(node) ? waitsFor(node) : [], {
    visit(node, dependencies) {
      let [direct, indirect] = [0n, 0n];
      for (const other of dependencies) {
        const theirs = reach.get(other) ?? { direct: 0n, indirect: 0n };
        direct |= isGroup(other) ? theirs.direct : bits.get(other) ?? 0n;
        indirect |= isGroup(other) ? theirs.indirect : theirs.direct | theirs.indirect;
      }
      reach.set(node, { direct, indirect });
      if (isGroup(node) || !bits.has(node)) return;
      const after = shown.filter((other) => direct & ~indirect & (bits.get(other) ?? 0n));
      edges.set(node, { after, depth: Math.max(-1, ...after.map((other) => edges.get(other)?.depth ?? 0)) + 1 });
    },
  });
  return edges;
}
