import { element, region } from "./dom.js";
import { milestonePage } from "./milestone.js";
import { overviewPage } from "./overview.js";
import { ask, Refusal } from "./server.js";

const POLL_MS = 1000;

const main = document.querySelector("main");
const connection = document.querySelector("#connection");
const problem = region((text) => text && element("pre.notice.bad", { role: "alert" }, text));
/** A page is a node, and for `plan` and `runs` the function that brings it up to date when that has changed. */
let page;
let seen;
let timer;

function openPage() {
  const route = new URLSearchParams(location.hash.slice(2));
  page = route.has("hito") ? milestonePage(Object.fromEntries(route)) : overviewPage();
  seen = {};
  problem.show("");
  main.replaceChildren(problem.node, page.node);
  refresh();
}

async function refresh() {
  clearTimeout(timer);
  // A tab that nobody looks at asks nothing.
  if (document.hidden) return;
  const [own, ownSeen] = [page, seen];
  try {
    const stale = Object.entries(await ask("versions")).filter(([name, version]) => ownSeen[name] !== version);
    showConnection("live", "Live");
    await Promise.all(stale.map(async ([name, version]) => {
      await (name === "plan" ? updatePlan(own) : own.runs?.());
      ownSeen[name] = version;
    }));
    if (own === page) problem.show("");
  } catch (error) {
    if (!(error instanceof Refusal)) showConnection("lost", "Not connected: is ops board running?");
    else if (own === page) problem.show(error.message);
  }
  clearTimeout(timer);
  timer = setTimeout(refresh, POLL_MS);
}

async function updatePlan(own) {
  const plan = await ask("plan");
  document.querySelector("#project").textContent = plan.project;
  document.title = `${plan.waiting.length > 0 ? `(${plan.waiting.length}) ` : ""}${plan.project} · autobuild`;
  await own.plan(plan);
}

function showConnection(state, text) {
  if (connection.className !== state) Object.assign(connection, { className: state, textContent: text });
}

addEventListener("hashchange", () => {
  openPage();
  main.focus();
  scrollTo(0, 0);
});
document.addEventListener("visibilitychange", refresh);
openPage();
