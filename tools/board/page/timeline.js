import { element } from "./dom.js";
import { addressOf, legend, section } from "./parts.js";

export const PHASES = {
  prepare: { tone: "idle", word: "preparing" },
  plan: { tone: "think", word: "planning" },
  build: { tone: "busy", word: "building" },
  review: { tone: "think", word: "reviewing" },
  audit: { tone: "think", word: "auditing" },
  validate: { tone: "think", word: "validating" },
  fix: { tone: "busy", word: "formatting" },
  retest: { tone: "good", word: "retesting" },
  control: { tone: "good", word: "checking without it" },
  pause: { tone: "idle", word: "paused" },
  wait: { tone: "idle", word: "waiting" },
  queue: { tone: "idle", word: "queued" },
  verify: { tone: "good", word: "checking" },
  land: { tone: "good", word: "landing" },
};
const LEGEND = [["think", "plan or review"], ["busy", "build"], ["good", "checks"], ["bad", "failed"], [
  "idle",
  "waiting",
]];

export function drawTimelines(runs) {
  return runs.map(({ isLive, summary, claims }) =>
    section(isLive ? "Timeline" : "Last run", summary, claims.length > 0 && drawTimeline(claims))
  );
}

function drawTimeline(claims) {
  const start = Math.min(...claims.map(({ start }) => start));
  const length = Math.max(1, ...claims.map(({ end }) => end - start));
  const percent = (time) => `${100 * time / length}%`;
  // A queued subtask has given its worker to the next, so a row for each worker would overlap.
  const lanes = [];
  for (const claim of claims) {
    const lane = lanes.find((lane) => lane.at(-1).end <= claim.start);
    if (lane) lane.push(claim);
    else lanes.push([claim]);
  }
  const rows = lanes.map((lane, index) => {
    const bars = lane.map((claim) =>
      drawClaim(claim, { left: percent(claim.start - start), width: percent(claim.end - claim.start) })
    );
    return [element("span.muted", `Job ${index + 1}`), element("div.track", bars)];
  });
  const clock = (part) =>
    new Date(start + part * length).toLocaleTimeString([], {
      timeStyle: length < 600_000 ? "medium" : "short",
      hourCycle: "h23",
    });
  const axis = element("div.axis.muted", [0, 0.5, 1].map((part) => element("span", clock(part))));
  return element("div.card.padded", element("div.timeline", rows, element("span"), axis), legend(LEGEND));
}

function drawClaim({ task, title, outcome, duration, spans }, style) {
  const slash = task.lastIndexOf("/");
  const label = `${task} ${title}: ${outcome}, ${duration}`;
  const parts = spans.map(({ phase, start, end, failure }) =>
    element(`span.${failure ? "bad" : PHASES[phase].tone}`, { style: { flexGrow: end - start } })
  );
  return element(
    "a.claim",
    { href: addressOf({ hito: task.slice(0, slash) }), title: label, "aria-label": label, style },
    element("span.label", `${task.slice(slash + 1)} ${title}`),
    element("span.bar", parts),
  );
}
