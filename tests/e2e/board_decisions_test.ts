import assert from "node:assert/strict";
import { browserScenario, button, openDialog, visitBoard } from "../support/browser.ts";
import { built, snapshot, TWO_MILESTONES } from "../support/review.ts";
import { waitFor, WRITES_A_FILE } from "../support/scratch.ts";
import { team } from "../support/team.ts";

const REVIEW = "hito=a&view=review";

async function approve(dialog, words) {
  await dialog.getByLabel("To approve").fill(words);
  await dialog.getByLabel("To approve").press("Enter");
}

browserScenario(
  "accepting takes the typed approval, streams the checks, and is refused for unseen work",
  async (scratch, page) => {
    const check = `[ ! -e "$SCRATCH/slow" ] || { printf '1%%\\r50%%\\rhalf way\\n'; ${
      waitFor("go")
    }; ! grep broken "$SCRATCH/go"; }`;
    const project = await built(scratch, { runner: { verify: [check] } });
    await visitBoard(page, project);
    await page.getByRole("link", { name: "Review", exact: true }).press("Enter");
    const dialog = await openDialog(page, "Accept");
    await approve(dialog, "ok");
    await dialog.getByRole("alert").getByText("isn't an explicit approval").waitFor();

    await project.ops("rework a 1.1 again");
    await project.ops("autobuild");
    await page.getByText("1 new commit since you opened this").waitFor();
    const before = snapshot(project);
    await approve(dialog, "approve a");
    await dialog.getByRole("alert").getByText("has changed since the page showed it").waitFor();
    await page.keyboard.press("Escape");
    await page.getByRole("link", { name: "Graph" }).click();
    await page.getByRole("region", { name: "Changes" }).waitFor({ state: "detached" });
    await page.getByRole("link", { name: "Review" }).click();
    await page.getByRole("region", { name: "Changes" }).waitFor();
    assert.equal(await button(page.locator("main"), "Accept").count(), 0);
    await button(page, "Include in my review").press("Enter");

    scratch.write("slow", "");
    await approve(await openDialog(page, "Accept"), "approve a");
    await dialog.getByLabel("Output of the checks").getByText(/\nhalf way\n/).waitFor();
    scratch.write("go", "broken");
    await dialog.getByRole("alert").getByText("a merged with main is red").waitFor();
    assert.deepEqual(snapshot(project), before);
    scratch.write("go", "");
    await approve(dialog, "approve a");
    await dialog.getByText(/Accepted a into main/).waitFor();
    await button(dialog, "Close").press("Enter");
    await page.getByText("It is accepted.").waitFor();
    assert.deepEqual([project.boxes("a"), project.read("a-1.3.txt")], ["xxx", "a/1.3\n"]);
  },
);

browserScenario(
  "each question is shown whole, the latest only, and its answer reaches the agent",
  async (scratch, page) => {
    const questions = [
      "Tabs or spaces?",
      `${"Some background. ".repeat(13)}Which one?`,
      `${"Much more background. ".repeat(20)}\nSo what now?`,
    ];
    questions.forEach((reason, index) =>
      scratch.write(`result-${index + 1}`, JSON.stringify({ status: "blocked", reason }))
    );
    const project = scratch.project({
      milestones: { a: ["1.1 One"] },
      agent:
        `ls; touch "draft-$(grep -c . "$SCRATCH/calls")"; cp "$SCRATCH/result-$(grep -c . "$SCRATCH/calls")" "$OPS_RESULT" || true`,
    });
    await project.ops("autobuild", { exit: 4 });
    await visitBoard(page, project);
    const waiting = page.getByRole("region", { name: "Waiting for you" });
    const dialog = await openDialog(page, "Answer", waiting);
    await dialog.getByLabel("Your answer").fill("Spaces");
    await project.ops("resolve a-1.1 --note Tabs");
    await project.ops("autobuild", { exit: 4 });
    await button(dialog, "Answer").click();
    await dialog.getByText("has changed since the page showed it").waitFor();
    await button(dialog, "Close").click();
    for (const command of ["context", "review"]) {
      const { stdout } = await project.ops(command);
      assert.ok(stdout.includes(questions[1]) && !stdout.includes(questions[0]), stdout);
    }

    await waiting.getByText("Which one?").waitFor();
    assert.equal(await waiting.locator(".question").textContent(), questions[1]);
    await openDialog(page, "Answer", waiting);
    assert.equal(await dialog.getByLabel("Your answer").inputValue(), "Spaces", "a refusal loses nothing");
    await dialog.getByLabel("Your answer").fill("The second `$(one)`");
    await page.keyboard.press("Control+Enter");
    await page.getByText("Resolved planning/human/a-1.1.md").waitFor();
    await project.ops("autobuild", { exit: 4 });
    assert.ok(scratch.read("prompt-3").includes("The second `$(one)`"));

    await waiting.getByRole("link", { name: "a/1.1" }).click();
    await page.getByRole("link", { name: "Subtask 1.1" }).waitFor();
    await page.getByText("So what now?").waitFor();
    assert.deepEqual((await page.locator(".question").textContent()).split(/\s*\n/), questions[2].split(/\s*\n/));
    await openDialog(page, "Answer");
    await dialog.getByLabel("Your answer").fill("Start over");
    await dialog.getByLabel("whole milestone").check();
    await dialog.getByLabel("Start again").check();
    await button(dialog, "Answer").click();
    await page.getByText("Resolved planning/human/a-1.1.md").waitFor();
    await project.ops("autobuild");
    assert.match(project.plan("a"), /## Decisiones\n[^#]*Start over/);
    assert.equal(project.git("diff", "--name-only", "main", "line/main"), "draft-4");
  },
);

browserScenario(
  "a follow-up is added, work is cancelled, and a line is let past its checkpoint",
  async (scratch, page) => {
    const project = await built(scratch, {
      milestones: TWO_MILESTONES,
      agent:
        `${WRITES_A_FILE}; [ $OPS_TASK != a/1.1 ] || echo '{"status":"done","followUps":["Add an index"]}' > "$OPS_RESULT"`,
    });
    const board = await visitBoard(page, project, REVIEW);
    await button(await openDialog(page, "Add to the plan"), "Add").click();
    await page.getByText("Added a/1.2").waitFor();
    await page.getByText("1 subtask left to build").waitFor();
    assert.match(project.plan("a"), /- \[ \] 1\.2 Add an index/);
    await project.ops("resolve a");
    await project.ops("autobuild");

    await page.getByRole("article", { name: "1.2" }).getByRole("link", { name: "Details" }).click();
    const dialog = await openDialog(page, "Cancel subtask");
    await dialog.getByLabel("Why").fill("It isn't needed");
    await button(dialog, "Cancel the subtask").click();
    await dialog.getByText("reverted by").waitFor();
    await button(dialog, "Close").click();
    assert.match(project.plan("a"), /\[-\] 1\.2[^]*Motivo: It isn't needed/);
    assert.equal(project.git("diff", "--name-only", "main", "line/main"), "a-1.1.txt");

    await page.getByRole("link", { name: "Review" }).click();
    await button(page, "Include in my review").click();
    await button(await openDialog(page, "Go on without accepting"), "Go on").click();
    await page.getByText("Resolved checkpoints/a.md").waitFor();
    await project.ops("autobuild");
    assert.deepEqual([project.boxes("a"), project.boxes("b")], ["~-", "~"]);

    await page.goto(`${board.url}#/hito=b&view=review`);
    await page.getByText("a comes before it").waitFor();
    await openDialog(page, "Cancel milestone");
    await dialog.getByLabel("Keep its code").check();
    await button(dialog, "Cancel the milestone").click();
    await page.getByText("stays on line/main, on record").waitFor();
    assert.deepEqual([project.boxes("b"), project.git("show", "line/main:b-1.1.txt")], ["-", "b/1.1"]);
  },
);

browserScenario("code that the plan no longer vouches for is taken only as it is, on record", async (scratch, page) => {
  const project = await built(scratch);
  project.replace(".milestones/a.md", "[~] 1.2", "[-] 1.2");
  await visitBoard(page, project, REVIEW);
  await page.getByText("holds the code of a/1.2").waitFor();
  assert.equal(await button(page, "Accept").count(), 0);
  await approve(await openDialog(page, "Accept as it is"), "approve a");
  await page.getByText(/Accepted a into main/).waitFor();
  assert.deepEqual([project.boxes("a"), project.has("a-1.2.txt")], ["x-", true]);
});

browserScenario("a stop ends the agents of a watching run, which goes on when it is opened", async (scratch, page) => {
  const project = scratch.project({
    milestones: { a: ["1.1 One"] },
    agent: `echo started; ${waitFor("go")}; ${WRITES_A_FILE}`,
  });
  project.start("autobuild --watch");
  await visitBoard(page, project);
  await page.getByLabel("Output of a/1.1").getByText("started").waitFor();
  const dialog = await openDialog(page, "Stop");
  await page.keyboard.type("The schema changes");
  await button(dialog, "Stop").click();
  await page.getByRole("region", { name: "Waiting for you" }).getByText("The schema changes").waitFor();
  await page.getByRole("link", { name: /a\/1\.1 One: released/ }).waitFor();
  scratch.write("go", "");
  await button(await openDialog(page, "Go on"), "Go on").click();
  await page.getByText("checkpoints/a.md: waits for review").waitFor();
  assert.deepEqual(project.landed(), ["a/1.1"]);
});

browserScenario("with a shared plan, a teammate's board sends work back and accepts it", async (scratch, page) => {
  const { clones: [ana, bo], plan, published } = await team(scratch, {
    milestones: { a: ["1.1 One"] },
    runner: { allowPush: true },
  });
  await ana.ops("autobuild");
  await visitBoard(page, bo);
  await page.getByRole("link", { name: "Review", exact: true }).click();
  await page.getByLabel("Patch of a-1.1.txt").getByText("a/1.1").waitFor();
  const dialog = await openDialog(page, "Send back");
  await page.keyboard.type("Once more");
  await button(dialog, "Send back").click();
  await page.getByText("Sent a back as a/1.2.").waitFor();
  assert.match(plan("a"), /- \[ \] 1\.2 Rework the milestone: Once more/);

  await ana.ops("autobuild");
  // Any command fetches, which spares the wait for the board's own.
  await bo.ops("context");
  await page.getByLabel("Patch of a-1.2.txt").getByText("a/1.2").waitFor();
  await button(page, "Include in my review").click();
  await approve(await openDialog(page, "Accept"), "approve a");
  await dialog.getByText("git push origin main").waitFor();
  assert.match(plan("a"), /\[x\] 1\.1[^]*\[x\] 1\.2/);
  assert.match(published("checkpoints/a.md"), /Accepted by Bo/);
});
