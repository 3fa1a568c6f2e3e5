import { element } from "./dom.js";
import { ask } from "./server.js";

const LINES_SHOWN = 3000;
const KINDS = { "+": "added", "-": "removed", " ": "kept" };
/** A commit never changes, so its patches are asked for once. */
const patches = new Map();
const opened = new Set();

export function changeCounts({ added, removed }) {
  return element("span.counts", element("span.good", `+${added}`), " ", element("span.bad", `−${removed}`));
}

/** A file that opens to its patch, and stays open when the packet is drawn again. */
export function drawFile(commit, file, { aside } = {}) {
  const key = `${commit} ${file.path} ${aside}`;
  const body = element("div.patch", { tabindex: "0", role: "region", "aria-label": `Patch of ${file.path}` });
  async function ontoggle({ target }) {
    if (!target.open) return opened.delete(key);
    opened.add(key);
    try {
      if (!patches.has(commit)) patches.set(commit, await ask("diff", { commit }));
      body.replaceChildren(drawPatch(patches.get(commit).find(({ path }) => path === file.path)?.patch));
    } catch (error) {
      body.replaceChildren(element("p.padded.muted", `The patch can't be loaded: ${error.message}`));
    }
  }
  const summary = element(
    "summary",
    element("code", file.from ? `${file.from} → ${file.path}` : file.path),
    element("span.muted", aside ?? (file.status === "changed" ? "" : file.status)),
    !aside && changeCounts(file),
  );
  return element("details.file", { open: opened.has(key), ontoggle }, summary, body);
}

function drawPatch(patch) {
  if (!patch) return element("p.padded.muted", "No line changed.");
  const lines = patch.replace(/\n$/, "").split("\n");
  let [before, after] = [0, 0];
  const rows = lines.slice(0, LINES_SHOWN).map((line) => {
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    if (hunk) [before, after] = [Number(hunk[1]), Number(hunk[2])];
    const kind = KINDS[line[0]] ?? "note";
    const number = (isShown, next) => element("span.number", isShown && String(next()));
    return element(
      `div.${kind}`,
      number(kind === "removed" || kind === "kept", () => before++),
      number(kind === "added" || kind === "kept", () => after++),
      element("span", line),
    );
  });
  const rest = lines.length > LINES_SHOWN &&
    element("p.padded.muted", `${lines.length - LINES_SHOWN} more lines: read them with ops review --diff`);
  return element("div.patch-lines", rows, rest);
}
