import { element, region } from "./dom.js";
import { drawGraph } from "./graph.js";
import { drawPacket } from "./packet.js";
import { addressOf, badge, progress } from "./parts.js";
import { ask } from "./server.js";

const BADGES = {
  review: ["review", "waits for review"],
  accepted: ["good", "accepted"],
  cancelled: ["gone", "cancelled"],
};
const VIEWS = { graph: "Graph", review: "Review" };

export function milestonePage({ hito, view, page = "" }) {
  const isReview = view === "review";
  const head = region((milestone) => drawHead(milestone, isReview ? "review" : "graph"));
  const body = region(isReview ? drawPacket : drawGraph);
  return {
    node: element("div.page", head.node, body.node),
    async plan() {
      const milestone = await ask("milestone", { hito, page });
      head.show({ ...milestone, nodes: undefined });
      body.show(isReview ? await ask("packet", { hito }) : milestone);
    },
  };
}

function drawHead({ hito, name, line, state, objective, counts }, current) {
  const tabs = Object.entries(VIEWS).map(([view, label]) =>
    element("a", { href: addressOf({ hito, view }), "aria-current": view === current && "page" }, label)
  );
  return element(
    "div.head",
    element("p.muted", element("a", { href: "#/" }, "Overview"), ` / line ${line} / ${hito}`),
    element("div.heading", element("h1", name), BADGES[state] && badge(...BADGES[state]), progress(counts)),
    objective && element("p.muted", objective),
    element("nav.tabs", { "aria-label": "Views of this milestone" }, tabs),
  );
}
