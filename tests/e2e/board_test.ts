import assert from "node:assert/strict";
import { request } from "node:http";
import { browserScenario, startBoard } from "../support/browser.ts";
import { built, snapshot } from "../support/review.ts";
import { milestone, scenario, waitFor } from "../support/scratch.ts";

const MARKUP = "<img src=x onerror=alert(1)>";

function statusOf(url, options = {}) {
  return new Promise((resolve, reject) =>
    request(url, options, (response) => resolve(response.resume().statusCode)).on("error", reject).end()
  );
}

scenario("the board answers only a GET with its token and its own Host, and changes nothing", async (scratch) => {
  const project = await built(scratch);
  const before = snapshot(project);
  const board = await startBoard(project);
  const { origin, port, pathname } = new URL(board.url);
  assert.match(board.url, /^http:\/\/127\.0\.0\.1:\d+\/[0-9a-f]{32}\/$/);
  for (const path of ["", "app.js", "style.css", "api/versions", "api/plan", "api/runs", "api/packet?hito=a"]) {
    assert.equal(await statusOf(board.url + path), 200, path);
    assert.equal(await statusOf(`${origin}/${path}`), 403);
    assert.equal(await statusOf(`${origin}/${"0".repeat(32)}/${path}`), 403);
    assert.equal(await statusOf(board.url + path, { headers: { host: `board.example:${port}` } }), 403);
    assert.equal(await statusOf(board.url + path, { method: "POST" }), 405);
  }
  assert.equal(await statusOf(origin, { path: `${pathname}../README.md` }), 404);
  for (const query of ["packet?hito=../a", "milestone?hito=nothing", "diff?commit=--all", "diff?commit=1234567"]) {
    assert.equal(await statusOf(`${board.url}api/${query}`), 400, query);
  }
  assert.match((await project.ops(`board --port ${port}`, { exit: 1 })).stderr, /in use/);
  await project.ops("board --port 70000", { exit: 2 });
  await scratch.folderAt("empty").ops("board", { exit: 1 });
  board.kill("SIGINT");
  assert.equal((await board.finished).code, 0);
  assert.deepEqual(snapshot(project), before);
});

browserScenario("the board follows a run to its checkpoint, and opens the diff by keyboard", async (scratch, page) => {
  const project = scratch.project({
    milestones: { orders: milestone([`1.1 Show ${MARKUP}`, "1.2 Encode CSV"], { name: "Orders" }) },
    agent: `echo "working on ${MARKUP}"; ${waitFor("go")}; echo "$OPS_TASK ${MARKUP}" >> out.txt`,
  });
  const board = await startBoard(project);
  await page.goto(board.url);
  await page.getByText(`Next: orders/1.1 Show ${MARKUP}`).waitFor();
  const run = project.start("autobuild");
  await page.getByLabel("Output of orders/1.1").getByText(`working on ${MARKUP}`).waitFor();
  await page.getByRole("img", { name: "1 in progress, 1 not started" }).waitFor();
  scratch.write("go", "");
  assert.equal((await run.finished).code, 0);
  await page.getByText("checkpoints/orders.md: waits for review").waitFor();
  await page.getByRole("link", { name: /orders\/1\.2 Encode CSV: landed/ }).waitFor();

  await page.getByRole("link", { name: "orders", exact: true }).press("Enter");
  await page.locator("summary").first().press("Enter");
  await page.getByText(`+orders/1.1 ${MARKUP}`).waitFor();
  await page.getByRole("button", { name: "Copy: ops accept orders" }).press("Enter");
  await page.getByText("Copied").waitFor();
  assert.equal(await page.evaluate("navigator.clipboard.readText()"), "ops accept orders");

  await project.ops(["accept", "orders", "--approve", "apruebo orders"]);
  await page.getByText("It is accepted.").waitFor();
  await page.getByText(`+orders/1.1 ${MARKUP}`).waitFor();
  await page.setViewportSize({ width: 360, height: 640 });
  assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 360);
  await page.getByRole("link", { name: "Graph" }).press("Enter");
  await page.getByRole("group", { name: "1.2, approved, after 1.1" }).waitFor();
  assert.equal(await page.locator("main img").count(), 0);
  board.kill("SIGTERM");
  await page.getByText("Not connected").waitFor();
});

browserScenario(
  "with 10,000 subtasks the page stays small, and when idle asks only for versions",
  async (scratch, page) => {
    const subtasks = Array.from(
      { length: 10_000 },
      (_, index) => `- [${index < 5000 ? "~" : " "}] 1.${index + 1} Part`,
    );
    const board = await startBoard(scratch.project({ milestones: { big: subtasks } }));
    const isSmall = async () => assert.ok(await page.locator("*").count() < 2000);
    await page.goto(board.url);
    await page.getByText("5000/10000").waitFor();
    await isSmall();
    await page.getByText("5000/10000").click();
    await page.getByRole("group", { name: "1.5002, not started, after 1.5001" }).waitFor();
    await isSmall();
    await page.getByRole("link", { name: "Next" }).click();
    await page.getByRole("group", { name: "1.5101," }).first().waitFor();
    await page.getByRole("link", { name: "Review" }).click();
    await page.getByRole("button", { name: "4,950 left" }).click();
    await page.getByRole("button", { name: "4,750 left" }).waitFor();
    for (let poll = 0; poll < 2; poll++) assert.match((await page.waitForRequest(/api/)).url(), /api\/versions/);
  },
);
