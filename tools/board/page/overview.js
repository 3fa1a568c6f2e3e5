import { element, longList, region } from "./dom.js";
import { drawLines } from "./lines.js";
import { addressOf, badge, copyable, section } from "./parts.js";
import { runningAgents } from "./running.js";
import { ask } from "./server.js";
import { drawTimelines } from "./timeline.js";

const KINDS = {
  stop: ["bad", "Stopped"],
  gate: ["bad", "Gate"],
  review: ["review", "Review"],
  "human-action": ["bad", "Question"],
  approval: ["review", "Approve"],
  manual: ["idle", "Manual"],
};

export function overviewPage() {
  const warnings = region((texts) => texts.map((text) => element("p.notice.bad", text)));
  const waiting = region(drawWaiting);
  const lines = region(drawLines);
  const timelines = region(drawTimelines);
  const running = runningAgents();
  const parts = [warnings, waiting, lines, running, timelines];
  return {
    node: element("div.page", element("h1.unseen", "Overview"), parts.map(({ node }) => node)),
    plan(plan) {
      warnings.show(plan.warnings);
      waiting.show(plan.waiting);
      lines.show(plan.lines);
    },
    async runs() {
      const runs = await ask("runs");
      running.show(runs.flatMap(({ claims }) => claims).filter(({ output }) => output !== undefined));
      timelines.show(runs);
    },
  };
}

function drawWaiting(items) {
  return items.length > 0 &&
    section("Waiting for you", "", longList("waiting", element("ul.card.rows"), items, drawItem));
}

function drawItem({ kind, name, hito, why, next }) {
  const href = hito && addressOf({ hito, view: kind === "review" ? "review" : "graph" });
  return element(
    "li.waiting",
    badge(...KINDS[kind]),
    element("div", element(href ? "a.name" : "span.name", { href }, name), element("p.muted", why)),
    next.startsWith("ops ") ? copyable(next) : element("span.muted", next),
  );
}
