import { holdFinder } from "../../src/gates/read_gates.ts";
import type { Situation } from "../../src/line/situation.ts";
import { resolveReference } from "../../src/plan/dependencies.ts";
import { dependencyFaults } from "../../src/plan/dependency_faults.ts";
import { details } from "../../src/plan/details.ts";
import { fullId, isOpen, type Milestone, type Subtask } from "../../src/plan/milestone.ts";
import { briefFaults } from "../../src/plan/read_plan.ts";
import { oneLine } from "../../src/text/plain.ts";
import { reducedEdges } from "./graph_edges.ts";
import { type SubtaskCard, subtaskCard } from "./subtask_view.ts";

/** A larger graph can't be read, so a long milestone is shown a page at a time. */
const PAGE_SIZE = 100;
/** Past this many neighbours on other pages, one card stands for them all. */
const NEIGHBOURS_SHOWN = 12;
const FAULTS_SHOWN = 5;

export interface GraphNode extends SubtaskCard {
  key: string;
  /** Where a neighbour of this page is: on another page, or with 0 in another milestone. */
  page?: number;
  /** How many neighbours the card stands for, when it is more than its own subtask. */
  count?: number;
}

/** `to` waits for `from`. */
export interface GraphEdge {
  from: string;
  to: string;
  isInCycle: boolean;
}

export interface GraphView {
  page: number;
  pages: number;
  nodes: GraphNode[];
  edges: GraphEdge[];
  faults: string[];
}

/** One page of a milestone's dependency graph, with its neighbours; by default, the one with its first open subtask. */
export function graphView(situation: Situation, milestone: Milestone, wanted?: number): GraphView {
  const [{ subtasks }, { plan, files, gates }] = [milestone, situation];
  const pageOf = (index: number): number => Math.floor(index / PAGE_SIZE) + 1;
  const pages = Math.max(1, pageOf(subtasks.length - 1));
  const page = Math.min(pages, Math.max(1, Math.floor(wanted ?? pageOf(subtasks.findIndex(isOpen)))));
  const [start, end] = [(page - 1) * PAGE_SIZE, page * PAGE_SIZE];
  const reduced = reducedEdges(milestone);
  const waiting = reduced.waitingOutside(start, end);
  const inOthers = (subtask: Subtask): Subtask[] =>
    (details(subtask).after ?? []).filter(({ hito }) => hito !== milestone.slug)
      .flatMap((reference) => resolveReference(reference, plan.find) ?? []);
  const after = new Map([...waiting.keys()].map((one) => [one, [...reduced.after(one), ...inOthers(one)]]));

  const holdOf = holdFinder(gates.humanActions);
  const nodeOf = (subtask: Subtask, more?: Partial<GraphNode>): GraphNode => {
    const card = subtaskCard(plan.find(subtask.hito) ?? milestone, subtask, holdOf);
    return { ...card, title: oneLine(card.title, 200), key: fullId(subtask), ...more };
  };
  const nodes = new Map([...waiting.keys()].map((subtask) => [subtask, nodeOf(subtask)]));
  for (const [side, lists] of Object.entries({ before: after, behind: waiting })) {
    const neighbours = [...new Set([...lists.values()].flat())].filter((subtask) => !nodes.has(subtask));
    const isMany = neighbours.length > NEIGHBOURS_SHOWN;
    let standIn: GraphNode | undefined;
    for (const subtask of neighbours) {
      const more = isMany ? { key: side, count: neighbours.length } : {};
      const node = standIn ?? nodeOf(subtask, { page: pageOf(subtasks.indexOf(subtask)), ...more });
      nodes.set(subtask, isMany ? standIn = node : node);
    }
  }

  const edges = new Map<string, GraphEdge>();
  function join(first: Subtask, then: Subtask): void {
    const [from = "", to = ""] = [nodes.get(first)?.key, nodes.get(then)?.key];
    edges.set(`${from}\n${to}`, { from, to, isInCycle: reduced.cycles.get(then) === first });
  }
  for (const [subtask, all] of after) for (const other of all) join(other, subtask);
  for (const [subtask, all] of waiting) for (const other of all) join(subtask, other);
  const faults = subtasks.length > 0 ? dependencyFaults([milestone], plan.find).slice(0, FAULTS_SHOWN) : [];
  return {
    ...{ page, pages, nodes: [...new Set(nodes.values())], edges: [...edges.values()] },
    faults: briefFaults(files, faults),
  };
}
