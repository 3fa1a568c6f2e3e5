import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { groupBy } from "../../../src/text/group_by.ts";
import type { GraphNode, GraphView } from "../graph_view.ts";
import { CARD, layOut } from "./graph_layout.ts";
import { useQuery } from "./live.ts";
import { Legend, Notice } from "./parts.tsx";
import { addressOf, type Route } from "./route.ts";
import { HELD, lookOf, STATES } from "./states.ts";

export function Graph({ hito, page }: Pick<Route, "hito" | "page">): VNode {
  // The default page follows the work, but mustn't turn under a reader.
  const opened = useRef<number>(undefined);
  const { data: view, problem } = useQuery("graph", { hito, page: page ?? opened.current }, {
    follows: "plan",
    keepsLast: true,
  });
  if (view && view.pages > 1) opened.current ??= view.page;
  return (
    <>
      <Notice text={problem ?? view?.faults.join("\n")} />
      {!view && !problem && <p class="muted">Reading the plan…</p>}
      {view?.nodes.length === 0 && <p class="card empty">It has no subtasks yet.</p>}
      {view && view.nodes.length > 0 && (
        <div class="card padded stack">
          <div class="heading">
            <Legend entries={[...Object.values(STATES), HELD]} />
            {view.pages > 1 && <Pager hito={hito} page={view.page} pages={view.pages} />}
          </div>
          <Drawing key={view.page} hito={hito} view={view} />
        </div>
      )}
    </>
  );
}

function Drawing({ hito, view: { nodes, edges } }: { hito?: string; view: GraphView }): VNode {
  const keys = nodes.map(({ key }) => key);
  const { width, height, cards, junctions, wires } = useMemo(() => layOut(keys, edges), [
    JSON.stringify([keys, edges]),
  ]);
  const [active, setActive] = useState("");
  const frame = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const [own, first] = [frame.current, frame.current?.querySelector<HTMLElement>(".node")];
    if (own && first) own.scrollLeft = first.offsetLeft + (first.offsetWidth - own.clientWidth) / 2;
  }, []);

  const names = new Map(nodes.map((node) => [node.key, nameOf(node, hito)]));
  const incoming = groupBy(edges, ({ to }) => to);
  const card = (node: GraphNode): VNode => {
    const spot = cards.get(node.key);
    const percent = (length: number): string => `${100 * length / width}%`;
    const style = spot &&
      { left: percent(spot.x - CARD.width / 2), width: percent(CARD.width), top: `${spot.y - CARD.height / 2}px` };
    const after = (incoming.get(node.key) ?? []).map(({ from }) => names.get(from) ?? "");
    return <Card key={node.key} {...{ node, hito, after, style, setActive }} />;
  };
  const loose = nodes.filter(({ key }) => !cards.has(key));
  return (
    <>
      {cards.size > 0 && (
        <div class="graph-frame" ref={frame}>
          {/* Cards narrow to fit the window, down to a limit. Past that it scrolls, since a wrapped row would lie. */}
          <div class="graph" style={{ height: `${height}px`, "--width": `${width}px` }}>
            <svg viewBox={`0 0 ${width} ${height}`} preserveAspectRatio="none" aria-hidden="true">
              {wires.map(({ from, to, path, ends, isInCycle }) => (
                <path
                  key={`${from} ${to}`}
                  d={path}
                  class={`edge ${ends.includes(active) ? "active" : ""} ${isInCycle ? "cycle" : ""}`}
                />
              ))}
              {junctions.map(({ x, y }) => <path key={`${x} ${y}`} class="junction" d={`M${x} ${y}v0`} />)}
            </svg>
            {nodes.filter(({ key }) => cards.has(key)).map(card)}
          </div>
        </div>
      )}
      {loose.length > 0 && cards.size > 0 && <h2 class="muted">Independent of all others</h2>}
      {loose.length > 0 && <div class="loose">{loose.map(card)}</div>}
    </>
  );
}

function nameOf({ hito, id, count }: GraphNode, own: string | undefined): string {
  return count ? `${count} subtasks` : hito === own ? id : `${hito}/${id}`;
}

interface CardProps {
  node: GraphNode;
  hito?: string;
  after: string[];
  style?: Record<string, string>;
  setActive(key: string): void;
}

function Card({ node, hito, after, style, setActive }: CardProps): VNode {
  const { key, id, title, phase, page, count } = node;
  const [{ tone, mark, word }, name] = [lookOf(node), nameOf(node, hito)];
  const where = count ? "not on this page" : page ? `on page ${page}` : page === 0 ? "another milestone" : phase;
  const label = [`${name}${count ? "" : ` ${title}, ${word}`}`, where, after.length > 0 && `after ${after.join(", ")}`];
  const [enter, leave] = [() => setActive(key), () => setActive("")];
  return (
    <a
      class={`node ${count ? "idle" : tone} ${page === undefined ? "" : "neighbour"}`}
      href={addressOf(page ? { hito, view: "graph", page } : { hito: node.hito, view: "subtask", id })}
      title={title}
      aria-label={label.filter(Boolean).join(", ")}
      style={{ ...style, height: `${CARD.height}px` }}
      {...{ onFocus: enter, onPointerEnter: enter, onBlur: leave, onPointerLeave: leave }}
    >
      <span class="heading">
        <b>{name}</b>
        {!count && (
          <span class="state">
            {mark} <span class="word">{word}</span>
          </span>
        )}
      </span>
      <span class="title">{count ? `${id} and others` : title}</span>
      <span class="where">{where}</span>
    </a>
  );
}

function Pager({ hito, page, pages }: { hito?: string; page: number; pages: number }): VNode {
  const address = (page: number | string): string => addressOf({ hito, view: "graph", page });
  const link = (to: number, text: string): VNode =>
    to >= 1 && to <= pages ? <a href={address(to)}>{text}</a> : <span class="muted">{text}</span>;
  return (
    <nav class="pager" aria-label="Pages of the graph">
      {link(page - 1, "Previous")}
      <label>
        Page{" "}
        <input
          key={page}
          type="number"
          min={1}
          max={pages}
          defaultValue={page}
          onChange={({ currentTarget }) => location.hash = address(currentTarget.value)}
        />{" "}
        of {pages}
      </label>
      {link(page + 1, "Next")}
    </nav>
  );
}
