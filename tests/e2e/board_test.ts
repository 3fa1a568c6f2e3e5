import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { browserScenario, button, visitBoard } from "../support/browser.ts";
import { CLIS, coreAgentScenarios, done, startRun } from "../support/real_agents.ts";
import { built } from "../support/review.ts";
import { independent, milestone, until, waitFor, WRITES_A_FILE } from "../support/scratch.ts";
import { team, unreliable } from "../support/team.ts";

const MARKUP = "<img src=x onerror=alert(1)>";
const lineCard = (page, line) => page.getByRole("article", { name: `Line ${line}` });
const hasState = (page, line, state) => lineCard(page, line).getByText(state, { exact: true }).waitFor();

browserScenario(
  "the board follows two live runs, their queue and their output, and keeps a reader's place",
  async (scratch, page) => {
    const project = scratch.project({
      milestones: {
        orders: milestone([`1.1 Show ${MARKUP}`], { line: "admin" }),
        cart: milestone(independent(2), { line: "web" }),
      },
      runner: { verify: [`! ls cart-* || { ${waitFor("check")}; }`] },
      agent: `${WRITES_A_FILE}; [ $OPS_LINE = web ] && exit
      seq 1 3000; printf '10%%\\r55%%\\r100%% ${MARKUP}\\r\\n'; ${waitFor("more")}; seq 5001 25000; ${waitFor("go")}`,
    });
    await visitBoard(page, project);
    await page.getByText(`Next: orders/1.1 Show ${MARKUP}`).waitFor();
    const [admin, web] = [project.start("autobuild admin"), project.start("autobuild web --jobs 2")];
    await Promise.all(["admin", "web"].map((line) => page.getByRole("heading", { name: `Run on ${line}` }).waitFor()));
    const queue = page.getByRole("region", { name: "Landing queue" }).getByRole("listitem");
    await until(async () => /^1\.[12] checking,1\.[12] (checking|waiting)$/.test(await queue.allTextContents()));

    const output = page.getByLabel("Output of orders/1.1");
    await output.getByText(`\n3000\n100% ${MARKUP}\n`).waitFor();
    assert.doesNotMatch(await output.textContent(), /55%/);
    const place = () => output.evaluate((pane) => [pane.scrollTop, pane.textContent.slice(0, 100)]);
    await output.evaluate((pane) =>
      new Promise((resolve) =>
        requestAnimationFrame(() => {
          pane.addEventListener("scroll", resolve);
          pane.scrollTop = 20_000;
        })
      )
    );
    const before = await place();
    for (const name of ["more", "check"]) scratch.write(name, "");
    assert.equal((await web.finished).code, 0);
    await page.getByText("checkpoints/cart.md: waits for review").waitFor();
    await output.getByText("25000").waitFor();
    scratch.write("go", "");
    assert.equal((await admin.finished).code, 0);
    await page.getByRole("article", { name: "orders/1.1" }).getByText(/^landed/).waitFor();
    assert.deepEqual(await place(), before);
    await button(page, "Close").click();
    await output.waitFor({ state: "detached" });
    assert.equal(await page.locator("main img").count(), 0);
    assert.match((await project.ops("logs orders/1.1")).stdout, /\n3000\n100% <img/);
  },
);

browserScenario(
  "a subtask's page has its notes, attempts and output, and the report their sums",
  async (scratch, page) => {
    const project = await built(scratch, {
      milestones: { a: ["1.1 One — it adds up", "    Mind the rounding.", "1.2 Two"] },
      runner: { verify: ["! grep -x a/1.1-1 out.txt"] },
      agent:
        `echo "try $OPS_ATTEMPT"; echo $OPS_TASK-$OPS_ATTEMPT > out.txt; echo '{"status":"done","costUsd":0.25}' > "$OPS_RESULT"`,
    });
    await visitBoard(page, project, "hito=a");
    await page.getByRole("link", { name: /^1\.1 One/ }).press("Enter");
    for (const text of ["it adds up", "Mind the rounding.", /^Attempt 2/, /^failed: .*exited 1/, /try 1[^]*try 2/]) {
      await page.getByText(text).waitFor();
    }
    await page.getByRole("link", { name: "Read its diff" }).click();
    await page.getByLabel("Patch of out.txt").getByText("a/1.1-2").waitFor();
    assert.equal(await page.getByRole("article").count(), 1);

    await page.getByRole("link", { name: "Report" }).click();
    const row = page.getByRole("region", { name: "By milestone" }).getByRole("group", { name: "a" });
    assert.match(await row.textContent(), /landed2 of 2.*first time50%.*Cost\$0\.75$/);
    assert.deepEqual(await row.locator(".bar > *").evaluateAll((bars) => bars.map(({ style }) => style.width)), [
      "100%",
      "50%",
      "100%",
      "100%",
    ]);
    assert.match(await page.getByRole("group", { name: "checks" }).textContent(), /Times1.*\$0\.25$/);
    await Promise.all([page.waitForResponse(/report\?since=7d/), button(page, "Week").click()]);
  },
);

browserScenario(
  "a run that is killed, out of budget, limited or failed is told as the command tells it",
  async (scratch, page) => {
    const project = scratch.project({
      milestones: { a: ["1.1 One", "1.2 Two"] },
      agent: `echo started; ${waitFor("never")}`,
    });
    await visitBoard(page, project);
    const killed = project.start("autobuild");
    await page.getByLabel("Output of a/1.1").getByText("started").waitFor();
    killed.kill("SIGKILL");
    await hasState(page, "main", "killed");
    const remark = /recoverable.*/.exec((await project.ops("context")).stdout)[0];
    await lineCard(page, "main").getByText(remark).waitFor();
    await page.getByRole("region", { name: "Last run" }).getByText(/^killed · /).waitFor();
    await page.getByRole("link", { name: /a\/1\.1 One: cut short/ }).waitFor();

    project.configure({ budgetUsd: 1 });
    scratch.agent(`${WRITES_A_FILE}; echo '{"status":"done","costUsd":2}' > "$OPS_RESULT"`);
    await project.ops("autobuild", { exit: "any" });
    await hasState(page, "main", "out of budget");
    await page.getByRole("region", { name: "Last run" }).getByText(
      /Line main .*/.exec((await project.ops("logs")).stdout)[0],
    ).waitFor();

    const resetsAt = Math.floor(Date.now() / 1000) + 1800;
    scratch.agent(`echo '{"status":"limited","reason":"Out of quota","resetsAt":${resetsAt}}' > "$OPS_RESULT"`);
    const limited = project.start("autobuild");
    await until(() => /because of .*\n/.test(limited.stdout + limited.stderr));
    const [, why] = /because of (.*)/.exec(limited.stdout + limited.stderr);
    await page.getByRole("article", { name: "a/1.2" }).getByText(/waits until [\d-]+ \d\d:\d\d/).getByText(why)
      .waitFor();
    limited.kill("SIGINT");
    await limited.finished;

    project.configure({ verify: ["echo no database; false"] });
    const [, error] = /error: (.*)/.exec((await project.ops("autobuild", { exit: 1 })).output);
    await hasState(page, "main", "failed");
    await page.getByRole("alert").filter({ hasText: error.replaceAll("`", "") }).getByText("no database").last()
      .waitFor();
  },
);

browserScenario("settings, a base with a slash and a plan that goes missing are followed", async (scratch, page) => {
  const project = scratch.project({
    milestones: { shop: ["1.1 One", "1.2 Two"], "shop-two": ["1.1 Other"] },
    runner: { base: "release/v1" },
  });
  project.git("branch", "release/v1");
  const work = project.git("commit-tree", "HEAD^{tree}", "-p", "HEAD", "-m", "Work");
  project.git("update-ref", "refs/heads/release/v1", work);
  await project.ops("autobuild --milestone shop --max 1");
  const landed = project.git("rev-parse", "line/main");
  project.git("update-ref", "refs/heads/release/v1", landed);
  project.git("branch", "-D", "line/main");
  const { url } = await visitBoard(page, project);
  await hasState(page, "main", "ready");
  project.git("update-ref", "refs/heads/release/v1", work);
  await lineCard(page, "main").getByText("isn't in this line or the base").waitFor();

  project.write(".milestones/config.yml", "runner:\n  jobs: many\n");
  await page.getByRole("alert").getByText(".milestones/config.yml:2").waitFor();
  await hasState(page, "main", "broken");
  project.configure({ base: "release/v1" }, { lines: { docs: { jobs: 2 } } });
  await lineCard(page, "docs").waitFor();
  await hasState(page, "main", "blocked");

  await page.goto(`${url}#/hito=shop`);
  await page.getByRole("link", { name: /^1\.2 Two/ }).waitFor();
  project.replace(".milestones/shop.md", /^---[^]*?---/, "");
  await page.getByRole("alert").getByText("shop.md has no name and status front matter").waitFor();
  await page.getByRole("link", { name: "Overview" }).click();
  await page.getByRole("alert").getByText("shop.md is skipped").waitFor();
  rmSync(project.path(".milestones/shop.md"));
  await page.getByRole("alert").getByText("shop.md was a milestone, and is now gone").waitFor();
  for (const view of ["graph", "review"]) {
    await page.goto(`${url}#/hito=shop&view=${view}`);
    await page.getByRole("alert").getByText("shop.md is gone").waitFor();
    assert.doesNotMatch(await page.locator("main").textContent(), /shop-two|Other/);
  }
});

for (const [name, cli] of Object.entries(CLIS)) {
  coreAgentScenarios(name, browserScenario)(
    `the board tells what ${name} is doing, in words`,
    async (scratch, page) => {
      const runner = { agent: name, model: cli.model, verify: [`[ ! -e answer.txt ] || echo checked-$((6 * 7))`] };
      const project = scratch.project({
        milestones: { shop: ["1.1 [simple] Write the answer"] },
        runner: { ...runner, readable: [scratch.path("signals")] },
      });
      scratch.write("signals/.keep", "");
      await visitBoard(page, project);
      const wait = `while [ ! -e ${scratch.path("signals/go")} ]; do sleep 0.05; done`;
      const run = startRun(project, name, [cli.shell("echo 41 > answer.txt"), cli.shell(wait), done()]);
      const output = page.getByLabel("Output of shop/1.1");
      await output.getByText("echo 41").waitFor();
      assert.doesNotMatch(await output.textContent(), /"type":/);
      scratch.write("signals/go", "");
      assert.equal((await run.finished).code, 0);
      await page.getByRole("link", { name: /shop\/1\.1 .*: landed/ }).click();
      await button(page, "Output").click();
      await output.getByText("checked-42").waitFor();
    },
  );
}

browserScenario("the board shows a fleet's queue, and a run that waits for the remote", async (scratch, page) => {
  const runner = {
    allowPush: true,
    verify: `[ -z "$OPS_TASK" ] || { echo x >> "$SCRATCH/checks"; ${waitFor("go")}; }`,
  };
  const { clones } = await team(scratch, { milestones: { m: independent(2) }, runner });
  unreliable(scratch, clones);
  for (const [index, clone] of clones.entries()) {
    clone.start("autobuild --max 1");
    await until(() => scratch.lines("checks").length > index);
  }
  await visitBoard(page, clones[1]);
  const queue = page.getByRole("region", { name: "Landing queue" }).getByRole("listitem");
  await until(async () => (await queue.allTextContents()).join() === "1.1 of Ana (ana) checking,1.2 checking");
  scratch.write("down", "");
  await page.getByText(/waits for the remote: cannot/).waitFor();
});
