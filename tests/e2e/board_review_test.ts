import assert from "node:assert/strict";
import { browserScenario, button, openDialog, visitBoard } from "../support/browser.ts";
import { built } from "../support/review.ts";
import { milestone, REPOSITORY, until, WRITES_A_FILE } from "../support/scratch.ts";

const REVIEW = "hito=a&view=review";
const MARKUP = "<img src=x onerror=alert(1)>";
const says = (result) => `echo '${JSON.stringify(result)}' > "$OPS_RESULT"`;
const fileIn = (page, name) => page.getByRole("region", { name: "Changes" }).getByRole("group", { name, exact: true });
const numbered = (count) =>
  Array.from({ length: count }, (_, index) => `const n${index + 1} = ${index + 1};\n`).join("");

browserScenario("a review opens with its findings, and shows each kind of change", async (scratch, page) => {
  scratch.write(
    "picture.svg",
    '<svg xmlns="http://www.w3.org/2000/svg" width="33" height="9"><script>alert(1)</script></svg>',
  );
  const project = await built(scratch, {
    milestones: {
      a: milestone([`1.1 Show ${MARKUP}`, "1.2 Two"]).replace("## Sub", "## Acceptance\n- It adds up\n\n## Sub"),
    },
    files: { "sum.js": numbered(40), "test/sum.test.js": "old\n" },
    runner: {
      verify: [
        '[ ! -e logo.png ] || [ -e "$SCRATCH/flaked" ] || { touch "$SCRATCH/flaked"; false; }',
        "[ ! -e logo.png ] || grep -q new test/sum.test.js",
      ],
    },
    agent: `case $OPS_PHASE-$OPS_TASK in
      build-a/1.1) sed -i 's/n20 = 20/n20 = 21/' sum.js; echo '${MARKUP}' > "$(printf 'a\\342\\200\\256txt.exe')"
        ${says({ status: "done", summary: `Counts ${MARKUP}` })};;
      build-a/1.2) sed -i 's/n20 = 21/n20 = 22/' sum.js; echo new > test/sum.test.js; head -c 2500 /dev/zero > data.bin
        cp "${REPOSITORY}/docs/terminal.png" logo.png; cp "$SCRATCH/picture.svg" .;;
      audit-*) ${says({ verdict: "pass", reason: "The plan asks for it" })};;
      validate-*) ${says({ criteria: [{ n: 1, met: true, evidence: "It gave 3" }] })};;
    esac`,
  });
  await visitBoard(page, project, REVIEW);
  await page.getByRole("region", { name: "Acceptance criteria" }).getByText("It gave 3").waitFor();
  assert.deepEqual((await page.locator("h2").allInnerTexts()).slice(0, 6), [
    "Acceptance criteria",
    "Checks that it broke on purpose",
    "Flaky checks",
    "Agents' summaries",
    "Changed tests and files of the checks",
    "Changes",
  ]);
  await page.getByText("The plan asks for it").waitFor();
  await page.getByText(`Counts ${MARKUP}`).waitFor();
  await fileIn(page, "a<U+202E>txt.exe").scrollIntoViewIfNeeded();
  await fileIn(page, "a<U+202E>txt.exe").getByText(MARKUP).waitFor();
  assert.equal(await page.locator("img[src=x]").count(), 0);
  await fileIn(page, "data.bin").getByText("binary, 2.5 kB").waitFor();
  for (const name of ["logo.png", "picture.svg"]) {
    await fileIn(page, name).scrollIntoViewIfNeeded();
    await until(() => fileIn(page, name).getByRole("img").evaluate((image) => image.naturalWidth > 30));
  }
  assert.match((await project.ops("review a")).stdout, /a<U\+202E>txt\.exe[^]*data\.bin binary, 2\.5 kB/);

  await button(page, "Whole milestone").click();
  await until(async () => await fileIn(page, "sum.js").count() === 1);
  const sum = fileIn(page, "sum.js");
  const changedRows = () => sum.locator(".row:has(.differs)").allTextContents();
  await sum.scrollIntoViewIfNeeded();
  await sum.locator(".hljs-keyword").first().waitFor();
  assert.deepEqual(await changedRows(), ["20const n20 = 20;20const n20 = 22;"]);
  await button(page, "Unified").click();
  await sum.locator(".unified").waitFor();
  assert.deepEqual(await changedRows(), ["20const n20 = 20;", "20const n20 = 22;"]);
  assert.deepEqual(await sum.locator(".differs").allTextContents(), ["20", "22"]);
  await button(sum, "Show 16 unchanged lines").click();
  await sum.getByText("const n1 = 1;").waitFor();

  await page.setViewportSize({ width: 360, height: 640 });
  assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 360);
  await page.emulateMedia({ colorScheme: "dark" });
  assert.equal(await page.evaluate("getComputedStyle(document.body).backgroundColor"), "rgb(15, 18, 23)");

  // Once the base has it, there is no merge to compare with.
  await project.ops(["accept", "a", "--approve", "approve a"]);
  await page.reload();
  await page.getByText("It is accepted.").waitFor();
  await sum.scrollIntoViewIfNeeded();
  await sum.getByText("const n20 = 22;").waitFor();
  assert.deepEqual(await changedRows(), ["20const n20 = 20;", "20const n20 = 22;"]);
});

browserScenario(
  "comments and marks outlast the page and the board, and go back as one rework",
  async (scratch, page) => {
    const project = await built(scratch, {
      files: { "sum.js": numbered(3), "list.md": "" },
      agent: `case $OPS_TASK in
      a/1.1) sed -i 's/n2 = 2/n2 = 7/' sum.js; echo "- [ ] 1.9 Not a subtask" > list.md;;
      a/1.2) echo two > two.txt;;
      *) echo "$OPS_TASK" >> sum.js;;
    esac`,
    });
    const first = await visitBoard(page, project, REVIEW);
    const [sum, list, two] = ["sum.js", "list.md", "two.txt"].map((name) => fileIn(page, name));
    async function write(text) {
      await page.getByLabel(/^Your comment on/).fill(text);
      await page.keyboard.press("Control+Enter");
      await page.getByRole("region", { name: "Your comments" }).getByText(text).waitFor();
      await page.getByLabel(/^Your comment on/).waitFor({ state: "detached" });
    }
    await button(sum, "Comment on line 1").waitFor();
    await sum.scrollIntoViewIfNeeded();
    await button(sum, "Comment on line 1").press("ArrowDown");
    await page.keyboard.press("Enter");
    await write("Why did this go?");
    await page.keyboard.press("ArrowDown");
    await page.keyboard.press("Enter");
    await write("Seven");
    await button(sum, "Edit").last().click();
    await write(`Seven is wrong ${MARKUP}`);
    await button(list, "Comment on line 1").click();
    await write("Tick it");
    await button(two, "Comment on line 1").click();
    await write("Never mind");
    await button(two, "Delete").click();
    await button(page, "Send back (3)").waitFor();
    await two.getByLabel("Read").check();
    await page.getByText("1 of 3 files read").waitFor();
    await button(page, "Whole milestone").click();
    await sum.getByText("Seven is wrong").waitFor();
    await page.reload();
    await sum.getByText("Why did this go?").waitFor();

    first.kill("SIGINT");
    await page.getByText("Not connected").waitFor();
    await visitBoard(page, project, REVIEW);
    await sum.getByText("Seven is wrong").waitFor();
    assert.deepEqual([await two.getByLabel("Read").isChecked(), await two.getByRole("region").count()], [true, 0]);
    await sum.getByLabel("Read").check();
    await page.getByText("2 of 3 files read").waitFor();
    const dialog = await openDialog(page, "Send back (3)");
    await dialog.getByLabel("What else to change").fill("And add a test.");
    await button(dialog, "Send back").click();
    await page.getByText("Sent a/1.1 back as a/1.3.").waitFor();
    await button(page, "Send back").waitFor();
    assert.equal(project.boxes("a"), "~~ ");

    await project.ops("autobuild");
    assert.equal(project.boxes("a"), "~~~");
    const feedback = [
      ...["And add a test.", "list.md:1: Tick it", "> - [ ] 1.9 Not a subtask"],
      ...["sum.js:2 (a removed line): Why did this go?", "> const n2 = 2;"],
      ...[`sum.js:2: Seven is wrong ${MARKUP}`, "> const n2 = 7;"],
    ];
    assert.deepEqual(feedback.filter((line) => !scratch.read("prompt-3").includes(line)), []);
    await page.getByText("1 new commit since you opened this").waitFor();
    await button(page, "Whole milestone").click();
    await sum.getByText("a/1.3").waitFor();
    assert.deepEqual([await sum.getByLabel("Read").isChecked(), await two.getByLabel("Read").isChecked()], [
      false,
      true,
    ]);
  },
);

browserScenario(
  "a patch of 5,000 lines is whole, and keeps the reader's place as more lands",
  async (scratch, page) => {
    scratch.write("long.js", numbered(5000));
    const project = scratch.project({
      milestones: { a: ["1.1 One", "1.2 Two", "1.3 Three"] },
      agent: `[ $OPS_TASK = a/1.1 ] && cp "$SCRATCH/long.js" . || ${WRITES_A_FILE}`,
    });
    await project.ops("autobuild --max 1");
    await visitBoard(page, project, REVIEW);
    const long = fileIn(page, "long.js");
    await long.getByText("const n5000 = 5000;").waitFor();
    assert.equal((await long.textContent()).match(/const n\d+ = \d+;/g).length, 5000);
    assert.ok(await long.locator("*").count() < 10_000, "only what is near is drawn");

    for (const [scope, landed] of [["By subtask", "1 new commit"], ["Whole milestone", "2 new commits"]]) {
      await button(page, scope).click();
      await until(async () => await page.getByRole("article").count() === (scope === "By subtask" ? 1 : 0));
      await long.getByText("const n4100 = 4100;").scrollIntoViewIfNeeded();
      const line = button(long, "Comment on line 4100");
      await line.scrollIntoViewIfNeeded();
      const { y } = await line.boundingBox();
      await project.ops("autobuild --max 1");
      await page.getByText(landed).waitFor();
      await fileIn(page, scope === "By subtask" ? "a-1.2.txt" : "a-1.3.txt").waitFor();
      assert.ok(Math.abs((await line.boundingBox()).y - y) < 2, scope);
    }
  },
);

browserScenario(
  "a board that only reads offers the commands, and no button that changes anything",
  async (scratch, page) => {
    const project = await built(scratch, {
      agent: `${WRITES_A_FILE}; ${says({ status: "done", followUps: ["More"] })}`,
    });
    const board = await visitBoard(page, project, "", ["--read-only"]);
    await page.goto(board.url.slice(0, -1));
    await button(page, "Copy: ops review a").waitFor();
    assert.equal(await button(page, "Stop").count(), 0);
    await page.getByRole("link", { name: "a", exact: true }).first().press("Enter");
    await fileIn(page, "a-1.2.txt").getByText("a/1.2").waitFor();
    await button(page, "Copy: ops accept a").press("Enter");
    await page.getByText("Copied").waitFor();
    assert.equal(await page.evaluate("navigator.clipboard.readText()"), "ops accept a");
    const offered = await page.locator("button, input").allTextContents();
    assert.deepEqual(offered.filter((text) => !/^(Cop|By subtask|Whole|Unified|Split|Fold all|a-1)/.test(text)), []);
  },
);

browserScenario("a file whose name isn't UTF-8 has its patch", async (scratch, page) => {
  const project = await built(scratch, {
    milestones: { a: ["1.1 One"] },
    agent: `echo first > "$(printf 'a\\376')"; echo second > "$(printf 'a\\377')"`,
  });
  await visitBoard(page, project, REVIEW);
  const patches = page.getByLabel("Patch of a\ufffd");
  await until(async () => await patches.count() + await page.getByRole("alert").count() === 2);
  assert.deepEqual(await patches.locator(".code").allTextContents(), ["first", "second"]);
}, { ignore: Deno.build.os !== "linux" });

browserScenario("a comment goes back with the place that its line has now", async (scratch, page) => {
  const project = await built(scratch, {
    files: { "sum.js": numbered(20) },
    agent: `case $OPS_TASK in
      a/1.1) sed -i 's/n5 = 5/n5 = 0/' sum.js;;
      a/1.2) { printf '// one\\n// two\\n'; sed 's/n7 = 7/n7 = 0/; /n2 = /d' sum.js; } > total.js; rm sum.js;;
      *) ${WRITES_A_FILE};;
    esac`,
  });
  await visitBoard(page, project, REVIEW);
  for (const line of [5, 7]) {
    await button(fileIn(page, "sum.js"), `Comment on line ${line}`).click();
    await page.getByLabel(`Your comment on sum.js:${line}`).fill(`About n${line}`);
    await page.keyboard.press("Control+Enter");
    await page.getByLabel(/^Your comment on/).waitFor({ state: "detached" });
  }
  await button(await openDialog(page, "Send back (2)"), "Send back").click();
  await page.getByText("Sent a/1.1 back").waitFor();
  assert.deepEqual(project.plan("a").match(/(?<=^ {2}).*About.*\n.*/gm), [
    "total.js:6: About n5\n  > const n5 = 0;",
    "total.js:8 (changed since): About n7\n  > const n7 = 7;",
  ]);
});

browserScenario("a comment that is being written outlasts a change to its file", async (scratch, page) => {
  const project = scratch.project({
    milestones: { a: ["1.1 One", "1.2 Two"] },
    agent: `[ $OPS_TASK = a/1.1 ] && echo old > list.txt || printf 'new\\nold\\n' > list.txt`,
  });
  await project.ops("autobuild --max 1");
  await visitBoard(page, project, REVIEW);
  await button(page, "Whole milestone").click();
  await page.getByRole("article").waitFor({ state: "detached" });
  await button(page, "Comment on line 1").click();
  await page.getByLabel(/^Your comment on/).fill("Half a");
  await project.ops("autobuild");
  await button(page, "Comment on line 2").waitFor();
  assert.equal(await page.getByLabel(/^Your comment on/).count(), 1);
  await page.keyboard.type(" thought");
  await page.keyboard.press("Control+Enter");
  await button(page, "Include in my review").click();
  await button(await openDialog(page, "Send back (1)"), "Send back").click();
  await page.getByText("Sent a/1.1 back").waitFor();
  assert.match(project.plan("a"), /list\.txt:2: Half a thought\n {2}> old/);
});

browserScenario(
  "a link says that it is one, and characters that can't be seen are spelt out",
  async (scratch, page) => {
    scratch.write("hidden.js", "// note\u2028run(a\u3164);\u200b\u{e0041}\n");
    const project = await built(scratch, {
      milestones: { a: ["1.1 One"] },
      agent: 'cp "$SCRATCH/hidden.js" .; ln -s README.md notes.md',
    });
    await visitBoard(page, project, REVIEW);
    assert.equal(
      await fileIn(page, "hidden.js").locator(".code").textContent(),
      "// note<U+2028>run(a<U+3164>);<U+200B><U+E0041>",
    );
    assert.deepEqual(await fileIn(page, "notes.md").locator(".badge").allTextContents(), ["symbolic link"]);
  },
);

browserScenario("code that one NUL makes binary can be read as text", async (scratch, page) => {
  const project = await built(scratch, {
    milestones: { a: ["1.1 One"] },
    agent: "printf '// \\000\\nrun();\\n' > hidden.js",
  });
  await visitBoard(page, project, REVIEW);
  const file = fileIn(page, "hidden.js");
  await file.getByText("binary, 12 B").waitFor();
  assert.equal(await button(file, "Show as text").count(), 1);
  await button(file, "Show as text").press("Enter");
  await button(file, "Comment on line 2").waitFor();
  assert.deepEqual(await file.locator(".code").allTextContents(), ["// <U+0000>", "run();"]);
});

browserScenario("comments on several subtasks go back under a title that names their files", async (scratch, page) => {
  const project = await built(scratch);
  await visitBoard(page, project, REVIEW);
  for (const name of ["a-1.1.txt", "a-1.2.txt"]) {
    await button(fileIn(page, name), "Comment on line 1").click();
    await page.getByLabel(`Your comment on ${name}`).fill("Not so");
    await page.keyboard.press("Control+Enter");
    await page.getByLabel(/^Your comment on/).waitFor({ state: "detached" });
  }
  await button(await openDialog(page, "Send back (2)"), "Send back").click();
  await page.getByText("Sent a back").waitFor();
  assert.match(project.plan("a"), /1\.3 Rework the milestone: 2 comments on a-1\.1\.txt, a-1\.2\.txt \[Backend\]\n/);
});
