import { element } from "./dom.js";
import { section } from "./parts.js";
import { PHASES } from "./timeline.js";

/** The agents at work. Their cards are changed in place, so that a reader's scrolling and selection last. */
export function runningAgents() {
  const grid = element("div.grid");
  const node = section("Running now", "", grid);
  const cards = new Map();
  node.hidden = true;

  function show(claims) {
    node.hidden = claims.length === 0;
    for (const [token, card] of cards) {
      if (claims.some((claim) => claim.token === token)) continue;
      card.node.remove();
      cards.delete(token);
    }
    for (const claim of claims) {
      if (!cards.has(claim.token)) {
        cards.set(claim.token, agentCard(claim));
        grid.append(cards.get(claim.token).node);
      }
      cards.get(claim.token).show(claim);
    }
  }
  return { node, show };
}

function agentCard({ task, title }) {
  const status = element("span.badge.busy");
  const log = element("pre.output", { tabindex: "0", role: "region", "aria-label": `Output of ${task}` });
  const heading = element("div.heading", element("h3", title), status);
  return {
    node: element("article.card.agent", heading, element("p.muted", task), log),
    show({ spans, duration, output }) {
      const { phase = "prepare", attempt = 1 } = spans.at(-1) ?? {};
      status.textContent = `${PHASES[phase].word}${attempt > 1 ? `, attempt ${attempt}` : ""} · ${duration}`;
      if (log.textContent === output) return;
      const isAtEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 24;
      log.textContent = output;
      if (isAtEnd) log.scrollTop = log.scrollHeight;
    },
  };
}
