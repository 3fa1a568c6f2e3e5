import { element, longList } from "./dom.js";
import { badge, copyable, plural, section } from "./parts.js";
import { changeCounts, drawFile } from "./patch.js";

const VERDICTS = {
  ready: "To decide, run one of these in a terminal. The board only reads.",
  merged: "The base lacks none of its work; only the approval is missing.",
  accepted: "It is accepted.",
};
const FLAGGED = "div.card.rows.flagged";
const PLACES = {
  existed: ["bad", "said to exist already"],
  base: ["good", "in the base"],
  elsewhere: ["idle", "no commit"],
  lost: ["bad", "not on the line"],
};

export function drawPacket(packet) {
  const { hito, branch, base, totals, alteredTests, subtasks, otherCommits } = packet;
  const list = (title, aside, spec, items, draw) =>
    items.length > 0 && section(title, aside, longList(`${title} ${hito}`, element(spec), items, draw));
  const summary = [
    `${branch} → ${base} · ${plural(totals.files, "file")} `,
    changeCounts(totals),
    totals.cost && ` · cost ${totals.cost}`,
  ];
  const drawTest = (test) => drawFile(test.commit, test, { aside: `${test.status} by ${test.id ?? test.commit}` });
  return [
    drawDecision(packet),
    list("Acceptance criteria", "", FLAGGED, packet.criteria, drawCriterion),
    list(
      "The closing checks are red",
      "",
      FLAGGED,
      packet.closingFailure ? [{ text: packet.closingFailure }] : [],
      drawNote,
    ),
    list("Checks that it broke on purpose", "as an audit found", FLAGGED, packet.audits, drawNote),
    list("New files that an ignore rule kept out", "", FLAGGED, packet.hidden, drawNote),
    list("Commits by hand that it leaves on the line", "behind other work", FLAGGED, packet.leftBehind, drawNote),
    list("Flaky checks", "", FLAGGED, packet.flakes, drawNote),
    list("Changed workflows and instructions", "", FLAGGED, packet.sensitive, drawTest),
    list("Changed tests and files of the checks", "read these first", FLAGGED, alteredTests, drawTest),
    list("Subtasks", summary, "div.stack", subtasks, drawEntry),
    list(
      "Follow-ups that agents propose",
      "",
      FLAGGED,
      packet.followUps,
      ({ command }) => element("p.padded", copyable(command)),
    ),
    list("Hosts that builds asked for", "", FLAGGED, packet.hosts, drawNote),
    list("Other commits that come with it", "", "div.stack", otherCommits, drawEntry),
  ];
}

function drawCriterion({ text, isMet, evidence }) {
  const mark = isMet === null ? badge("idle", "not tried") : isMet ? badge("good", "met") : badge("bad", "not met");
  return element("p.padded", mark, ` ${text} `, element("span.muted", evidence));
}

function drawNote({ id, text }) {
  return element("p.padded", id && element("span.muted", `${id} `), text.replaceAll("`", ""));
}

function drawDecision({ state, obstacle, commands }) {
  const isOffered = !obstacle || commands.some(({ command }) => command === obstacle.wayOut);
  return element(
    "div.card.padded.decision",
    element("p", obstacle ? `It can't be accepted yet: ${obstacle.why}.` : VERDICTS[state]),
    !isOffered && element("p.muted", `To go on: ${obstacle.wayOut}`),
    commands.length > 0 &&
      element(
        "dl",
        commands.map(({ label, command }) =>
          element("div", element("dt.muted", label), element("dd", copyable(command)))
        ),
      ),
  );
}

function drawEntry({ id, title, summary, place, commit, note, files, checks, attempts, history, cost }) {
  const facts = [
    commit,
    note,
    attempts && plural(attempts, "attempt"),
    cost && `cost ${cost}`,
    `checks: ${checks?.replaceAll("`", "") ?? "none recorded"}`,
  ];
  return element(
    "article.card.entry",
    element(
      "div.padded",
      element(
        "div.heading",
        element("h3", id && element("span.muted", `${id} `), title),
        PLACES[place] && badge(...PLACES[place]),
      ),
      summary && element("p", summary),
      element("p.muted", facts.filter(Boolean).join(" · ")),
      history.map((text) => element("p", text)),
    ),
    longList(`files ${commit}`, element("div.rows"), files, (file) => drawFile(commit, file)),
  );
}
