import { element, longList } from "./dom.js";
import { addressOf, badge, copyable, legend, plural, progress, section, STATES } from "./parts.js";

const TONES = { halted: "review", running: "busy", ready: "idle", blocked: "bad", finished: "good" };
/** Past this many, a line's finished milestones are folded away. */
const FINISHED_SHOWN = 3;
const unfolded = new Set();

export function drawLines(lines) {
  const empty = element(
    "div.card.empty",
    element("p", "There is no milestone yet."),
    copyable("ops milestone init <name>"),
  );
  const states = legend(["x", "~", ">"].map((box) => [STATES[box].tone, STATES[box].word]));
  return section(
    "Lines",
    lines.length > 0 && states,
    lines.length > 0 ? element("div.grid", lines.map(drawLine)) : empty,
  );
}

function drawLine({ line, state, notes, milestones }) {
  const isFinished = (milestone) => milestone.state === "accepted" || milestone.state === "cancelled";
  const finished = milestones.filter(isFinished);
  const isFolded = finished.length > FINISHED_SHOWN;
  const list = (key, items) => longList(`${key} ${line}`, element("ul.milestones"), items, drawMilestone);
  const ontoggle = ({ target }) => target.open ? unfolded.add(line) : unfolded.delete(line);
  return element(
    "article.card.line",
    element("div.heading", element("h3", line), badge(TONES[state], state)),
    notes.map((note) => element("p.muted", note)),
    list("open", isFolded ? milestones.filter((milestone) => !isFinished(milestone)) : milestones),
    isFolded && element(
      "details",
      { open: unfolded.has(line), ontoggle },
      element("summary.muted", plural(finished.length, "finished milestone")),
      list("finished", finished),
    ),
  );
}

function drawMilestone({ hito, name, state, counts }) {
  const href = addressOf({ hito, view: state === "review" ? "review" : "graph" });
  return element("li", element(`a.${state}-milestone`, { href }, element("span.name", name), progress(counts)));
}
