import { element } from "./dom.js";
import { connect } from "./graph_edges.js";
import { addressOf, legend, STATES } from "./parts.js";

const HELD = { tone: "bad", mark: "!", word: "needs an answer" };

/** A row for each depth, so that what can be built at the same time stands side by side. */
export function drawGraph({ hito, nodes, page, pages }) {
  if (nodes.length === 0) return element("p.card.empty", "It has no subtasks yet.");
  const cards = new Map(nodes.map((node) => [node.id, drawNode(node)]));
  const graph = element(
    "div.graph",
    ranksOf(nodes).map((rank) => element("div.rank", rank.map(({ id }) => cards.get(id)))),
  );
  connect(graph, nodes.flatMap(({ id, after }) => after.map((from) => [cards.get(from), cards.get(id)])));
  const states = legend([...Object.values(STATES), HELD].map(({ tone, word }) => [tone, word]));
  return element("div.card.padded", element("div.heading", states, pages > 1 && drawPager(hito, page, pages)), graph);
}

/** Each node goes under the middle of those that it waits for, so that few edges cross. */
function ranksOf(nodes) {
  const ranks = [];
  for (const node of nodes) (ranks[node.depth] ??= []).push(node);
  const places = new Map();
  const pull = ({ after }) => after.reduce((sum, id) => sum + (places.get(id) ?? 0), 0) / (after.length || 1);
  for (const rank of ranks.filter(Boolean)) {
    rank.sort((a, b) => pull(a) - pull(b)).forEach(({ id }, index) => places.set(id, index - (rank.length - 1) / 2));
  }
  return ranks;
}

function drawNode({ id, title, state, isHeld, isManual, after, outside }) {
  const { tone, mark, word } = isHeld ? HELD : STATES[state];
  return element(
    `div.node.${tone}`,
    {
      tabindex: "0",
      role: "group",
      "aria-label": `${id}, ${word}${after.length > 0 ? `, after ${after.join(", ")}` : ""}`,
      title,
    },
    element(
      "div.heading",
      element("b", id),
      element("span.state", `${mark} `, element("span.word", isManual && state === " " ? "manual" : word)),
    ),
    element("p", title),
    outside.length > 0 && element("p.muted", `after ${outside.join(", ")}`),
  );
}

function drawPager(hito, page, pages) {
  const address = (page) => addressOf({ hito, page });
  const link = (to, text) =>
    to >= 1 && to <= pages ? element("a", { href: address(to) }, text) : element("span.muted", text);
  const onchange = ({ target }) => location.hash = address(target.value);
  return element(
    "nav.pager",
    { "aria-label": "Pages of the graph" },
    link(page - 1, "Previous"),
    element(
      "label",
      "Page ",
      element("input", { type: "number", min: 1, max: pages, value: page, onchange }),
      ` of ${pages}`,
    ),
    link(page + 1, "Next"),
  );
}
