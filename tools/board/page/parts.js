import { element } from "./dom.js";

/** Each box of a plan, with its colour and a mark that doesn't depend on colour. */
export const STATES = {
  x: { tone: "good", mark: "✓", word: "approved" },
  "~": { tone: "review", mark: "◆", word: "to approve" },
  ">": { tone: "busy", mark: "▸", word: "in progress" },
  " ": { tone: "idle", mark: "○", word: "not started" },
  "-": { tone: "gone", mark: "–", word: "cancelled" },
};

export function addressOf(route) {
  return `#/${new URLSearchParams(route)}`;
}

export function plural(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function section(title, aside, ...content) {
  return element(
    "section",
    element("div.heading", element("h2", title), aside && element("div.muted", aside)),
    content,
  );
}

export function badge(tone, text) {
  return element(`span.badge.${tone}`, text);
}

export function legend(entries) {
  return element("ul.legend", entries.map(([tone, word]) => element(`li.${tone}`, word)));
}

export function progress(counts) {
  const boxes = ["x", "~", ">", " "].filter((box) => counts[box] > 0);
  const total = boxes.reduce((sum, box) => sum + counts[box], 0);
  const label = boxes.map((box) => `${counts[box]} ${STATES[box].word}`).join(", ") || "no subtasks";
  const parts = boxes.map((box) => element(`span.${STATES[box].tone}`, { style: { flexGrow: counts[box] } }));
  return element(
    "span.progress",
    element("span.bar", { role: "img", "aria-label": label, title: label }, parts),
    element("span.count", `${counts.x + counts["~"]}/${total}`),
  );
}

export function copyable(command) {
  const code = element("code", command);
  const button = element("button", { "aria-label": `Copy: ${command}`, "aria-live": "polite", onclick: copy }, "Copy");
  async function copy() {
    button.textContent = await navigator.clipboard.writeText(command).then(() => "Copied", () => {
      getSelection().selectAllChildren(code);
      return "Selected";
    });
    setTimeout(() => button.textContent = "Copy", 1500);
  }
  return element("span.command", code, button);
}
