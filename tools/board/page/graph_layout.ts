import { graphlib, layout } from "@dagrejs/dagre";
import { groupBy } from "../../../src/text/group_by.ts";
import type { GraphEdge } from "../graph_view.ts";

export const CARD = { width: 200, height: 84 };
const JUNCTION = { width: 2, height: 2 };
const MARGIN = 4;

interface Spot {
  x: number;
  y: number;
}

export interface Wire extends GraphEdge {
  path: string;
  /** The cards that it concerns, through a junction too. */
  ends: string[];
}

export interface GraphLayout {
  width: number;
  height: number;
  /** The middle of each card that has an edge. */
  cards: Map<string, Spot>;
  junctions: Spot[];
  wires: Wire[];
}

/** Lays cards out in rows, and leads each edge between the cards of the rows that it passes. */
export function layOut(keys: readonly string[], all: readonly GraphEdge[]): GraphLayout {
  const edges = withJunctions(all.filter(({ from, to }) => from !== to));
  const [isCard, joined] = [new Set(keys), new Set(edges.flatMap(({ from, to }) => [from, to]))];
  const graph = new graphlib.Graph().setGraph({
    nodesep: 16,
    edgesep: 14,
    ranksep: 40,
    marginx: MARGIN,
    marginy: MARGIN,
  });
  for (const key of new Set([...keys.filter((key) => joined.has(key)), ...joined])) {
    graph.setNode(key, { ...isCard.has(key) ? CARD : JUNCTION });
  }
  for (const { from, to } of edges) graph.setEdge(from, to, {});
  if (edges.length > 0) layout(graph);
  const { width = 0, height = 0 } = graph.graph();

  const nodes = new Map([...joined].map((key): [string, Spot & typeof CARD] => [key, graph.node(key)]));
  if (readsBackward(keys.flatMap((key) => nodes.get(key) ?? []))) {
    const bends = edges.flatMap(({ from, to }): Spot[] => graph.edge(from, to).points);
    for (const spot of [...nodes.values(), ...bends]) spot.x = width - spot.x;
  }
  const rowHeights = new Map<number, number>();
  for (const { y, height } of nodes.values()) rowHeights.set(y, Math.max(height, rowHeights.get(y) ?? 0));
  const wires = edges.map((edge): Wire => {
    const between = (graph.edge(edge.from, edge.to).points as Spot[]).slice(1, -1).filter(({ y }) => rowHeights.has(y));
    const stops = [graph.node(edge.from), ...between, graph.node(edge.to)];
    return { ...edge, path: pathThrough(stops, rowHeights) };
  });
  return {
    ...{ width, height, wires },
    cards: new Map([...nodes].filter(([key]) => isCard.has(key))),
    junctions: [...nodes].flatMap(([key, spot]) => isCard.has(key) ? [] : [spot]),
  };
}

/** A layout is as good as its mirror image, and people expect the plan's order from left to right. */
function readsBackward(cards: readonly Spot[]): boolean {
  const steps = [...groupBy(cards, ({ y }) => y).values()]
    .flatMap((row) => row.slice(1).map(({ x }, index) => Math.sign(x - (row[index]?.x ?? x))));
  return steps.reduce((sum, step) => sum + step, 0) < 0;
}

/** Where several cards wait for the same several others, as a phase does for the one before, the edges meet in a point. */
function withJunctions(edges: readonly GraphEdge[]): Omit<Wire, "path">[] {
  const incoming = [...groupBy(edges, ({ to }) => to).values()];
  const alike = groupBy(
    incoming,
    (own) => own.map(({ from, to, isInCycle }) => isInCycle ? to : from).sort().join("\n"),
  );
  return [...alike.values()].flatMap((group, index) => {
    const [sources, targets] = [group[0]?.map(({ from }) => from) ?? [], group.map(([edge]) => edge?.to ?? "")];
    if (sources.length * targets.length <= sources.length + targets.length) {
      return group.flat().map((edge) => ({ ...edge, ends: [edge.from, edge.to] }));
    }
    const junction = `junction ${index}`;
    return [
      ...sources.map((from) => ({ from, to: junction, isInCycle: false, ends: [from, ...targets] })),
      ...targets.map((to) => ({ from: junction, to, isInCycle: false, ends: [to, ...sources] })),
    ];
  });
}

/** Straight through each row and curved only between rows, so that it never runs behind a card. */
function pathThrough(stops: readonly (Spot & { height?: number })[], rowHeights: ReadonlyMap<number, number>): string {
  const [first, last] = [stops[0], stops.at(-1)];
  if (!first || !last) return "";
  // An edge that closes a cycle runs upward, and beside the one that comes down.
  const [down, aside] = last.y > first.y ? [1, 0] : [-1, CARD.width / 4];
  const xOf = ({ x, height }: typeof first): number => height === CARD.height ? x + aside : x;
  const rim = ({ y }: Spot, side: number): number => y + side * down * (rowHeights.get(y) ?? 0) / 2;
  const curves = stops.slice(1).map((stop, index) => {
    const previous = stops[index] ?? first;
    const [top, bottom] = [rim(previous, 1), rim(stop, -1) - down * 6];
    const middle = (top + bottom) / 2;
    return `V${top}C${xOf(previous)} ${middle} ${xOf(stop)} ${middle} ${xOf(stop)} ${bottom}`;
  });
  const arrow = last.height === CARD.height ? `m-5 ${-5 * down}l5 ${5 * down}l5 ${-5 * down}` : "";
  const end = last.y - down * ((last.height ?? 0) / 2 + 1);
  return `M${xOf(first)} ${first.y + down * (first.height ?? 0) / 2}${curves.join("")}V${end}${arrow}`;
}
