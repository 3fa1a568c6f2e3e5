import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import * as samples from "../import/samples.ts";
import { criteriaOf, MEETS_CRITERIA, subtaskLines } from "../support/imports.ts";
import { scenario } from "../support/scratch.ts";

const lines = (text) => subtaskLines(text).map((line) => line.slice(2).replace(" [Backend]", ""));

/** Imports files that aren't committed, into a plan that has no fault. */
async function imported(scratch, files, source) {
  const project = scratch.project({ agent: MEETS_CRITERIA });
  for (const [path, text] of Object.entries(files)) project.write(path, text);
  const { leftOut } = await project.json(["import", source]);
  assert.deepEqual((await project.json("check")).warnings, []);
  return { project, leftOut: leftOut.join("\n") };
}

scenario(
  "Task Master's tasks are the subtasks, its subtasks their steps, and each tag a milestone",
  async (scratch) => {
    const { project, leftOut } = await imported(scratch, samples.TASK_MASTER, ".taskmaster");
    assert.deepEqual(lines(project.plan("task-master")), [
      "[ ] 1.1 Task 3: Buy seeds (after: none)",
      "[x] 1.2 Task 1: Dig beds",
      "[ ] 1.3 Task 2: Sow beans (after: 1.2, 1.1)",
      "[-] 1.4 Task 4: Build a pond",
      "[-] 1.5 Task 5: Keep bees",
      "[ ] 1.6 Task 6: Fell the oak (after: none) (manual)",
    ]);
    assert.match(
      project.plan("task-master"),
      /sow --deep[^]*Count the shoots\n {2}- \[x\] Soak\n {2}- \[ \] Cover[^]*grams/,
    );
    assert.equal(project.boxes("winter"), " ");
    assert.match(leftOut, /6 is \(manual\)[^]*put off, so skipped: 4/);
  },
);

scenario("Beads' issues keep their blockers, and an epic is their phase", async (scratch) => {
  const { project, leftOut } = await imported(scratch, samples.BEADS, ".beads");
  assert.deepEqual(lines(project.plan("beads")), [
    "[ ] 1.1 g-3: Fit the tap (after: 1.2)",
    "[ ] 1.2 g-2: Lay pipe (after: none)",
    "[ ] 2.1 g-4: Plant (after: 1.1, 1.2)",
    "[x] 2.2 g-5: Weed",
  ]);
  assert.match(project.plan("beads"), /Fase 1 — Water[^]*Design: Brass only/);
  assert.deepEqual([criteriaOf(project.plan("beads")), leftOut], [
    ["Water: No bed is dry"],
    "1 record: deleted, or not work",
  ]);
});

scenario("Ralph's stories go by priority, with their criteria as notes", async (scratch) => {
  const { project } = await imported(scratch, samples.RALPH, "ralph");
  assert.deepEqual(lines(project.plan("harvest-log")), [
    "[x] 1.1 US-001: Weigh it",
    "[ ] 1.2 US-002: Chart it",
    "[ ] 1.3 US-003: Export it (after: 1.1)",
  ]);
  assert.match(
    project.plan("harvest-log"),
    /Record each harvest[^]*Chart it.*\n.*criteria:\n.*a week[^]*No new packages/,
  );
  project.write("list.json", '[{"description": "Tare it", "steps": ["Empty the pan"], "passes": false}]');
  await project.ops("import list.json");
  assert.match(project.plan("list"), /\[ \] 1\.1 Tare it .*\n.*Steps:\n.*Empty the pan/);
});

scenario("ralphy's groups run together, its rules reach the agent, and none of its text is run", async (scratch) => {
  const { project } = await imported(scratch, samples.RALPHY, "paths.yaml");
  assert.deepEqual(lines(project.plan("paths")), [
    "[x] 1.1 Mark out",
    "[ ] 1.2 Level",
    "[ ] 1.3 North path (after: 1.2)",
    "[ ] 1.4 South path (verify – `touch ran`) (after: 1.2)",
    "[ ] 1.5 Rake",
  ]);
  project.write("hours.md", "- [ ] Sweep (verify (2h) (3h): `touch ran`)\n");
  await project.ops("import hours.md --line other");
  await project.ops("milestone update hours");
  assert.deepEqual(lines(project.plan("hours")), ["[ ] 1.1 Sweep (verify – `touch ran`)"]);
  await project.ops("autobuild --max 1");
  assert.match(scratch.read("prompt-1"), /## Checks\n\n- true\n\n/);
  assert.match(scratch.read("prompt-1"), /Keep paths gravel/);
});

scenario("Cursor's to-dos are the subtasks, and no heading or box of the plan below them is", async (scratch) => {
  const { project } = await imported(scratch, samples.CURSOR, "shed_roof_0a1b2c3d.plan.md");
  assert.deepEqual(lines(project.plan("shed-roof")), [
    "[x] 1.1 Strip the felt",
    "[ ] 1.2 Board it: use ply",
    "[ ] 1.3 Felt it (after: 1.2)",
    "[-] 1.4 Paint it",
  ]);
  assert.deepEqual(criteriaOf(project.plan("shed-roof")), ["The floor stays dry"]);
  assert.match(project.plan("shed-roof"), /Objetivo\nKeep the rain out.\n\nIt leaks[^]*Tie the ladder[^]*Try these/);
  project.write("old.plan.md", "<!-- 0a1b -->\n# Old\n## Step 1: Look\n### To-dos\n- [x] Look\n- [ ] Leap\n");
  await project.ops("import old.plan.md");
  assert.equal(project.boxes("old"), "x ");
});

scenario("each file of Backlog.md is one subtask, with its title, status and dependencies", async (scratch) => {
  const { project, leftOut } = await imported(scratch, samples.BACKLOG, "backlog/tasks");
  assert.deepEqual(lines(project.plan("backlog")), [
    "[x] 1.1 task-1: Survey",
    "[ ] 1.2 task-2: Plant the trees (after: 1.1, 1.3)",
    "[ ] 1.3 task-2.1: Dig holes (after: none)",
    "[x] 1.4 task-3: Fence",
    "[ ] 1.5 TASK-10: Prune (after: 1.2)",
  ]);
  assert.match(project.plan("backlog"), /name: "Orchard"[^]*\n {2}Six apples[^]*\n {2}- \[ \] #1 Each has a stake/);
  assert.match(project.plan("backlog"), /Dig holes.*\n {2}- Part of: Plant the trees\n {4}Six apples/);
  assert.equal(leftOut, "1 file in drafts/");
  await project.ops(["import", "backlog/tasks/task-2 - Plant.md", "--name", "one"]);
  assert.equal(project.boxes("one"), " ");
});

scenario("BMAD's stories are milestones in their order, and their notes reach the agent whole", async (scratch) => {
  const notes = `${"Air the heap. ".repeat(2000)}\n\nTurn it last.`;
  const files = { ...samples.BMAD };
  files["stories/1-2-bin.md"] = files["stories/1-2-bin.md"].replace("## Dev Notes", `$&\n\n${notes}`);
  const { project, leftOut } = await imported(scratch, files, "stories");
  assert.deepEqual(lines(project.plan("1-2-bin")), [
    "[x] 1.1 Task 1: Build the bin (AC: 1)",
    "[ ] 1.2 Task 2: Fit a lid (AC: 2)",
    "[ ] 2.1 [AI-Review] Sand the edges",
  ]);
  assert.deepEqual(criteriaOf(project.plan("1-2-bin")), [
    "Given peelings When a month passes Then they are brown",
    "Given rain Then the lid holds",
  ]);
  assert.equal(project.boxes("1-1-site"), "xxx");
  assert.match(leftOut, /2 of its boxes are open[^]*Dev Agent Record[^]*epic-1-retro\.md/);
  await project.ops("autobuild");
  assert.deepEqual(scratch.calls().map((call) => call.replace(/ \d+ /, " ")), [
    "1-2-bin/1.2 build",
    "1-2-bin/2.1 build",
    " validate",
  ]);
  assert.match(scratch.read("prompt-1"), /Screw them on[^]*Untreated wood only[^]*Turn it last[^]*I want a heap/);
  assert.doesNotMatch(scratch.read("prompt-1"), /Logged by/);
});

scenario("a GSD roadmap queues each plan once, and a plan its tasks", async (scratch) => {
  const { project } = await imported(scratch, samples.GSD, ".planning");
  assert.deepEqual(lines(project.plan("greenhouse")), [
    "[x] 1.1 Plan 01-01: Bolt it together",
    "[x] 2.1 Plan 02-01: Walls",
    "[ ] 2.2 Plan 02-02: Roof",
    "[ ] 3.1 [complejo] Phase 3: Heating",
    "[-] 4.1 [complejo] Phase 999.1: A vine (BACKLOG)",
  ]);
  assert.deepEqual(criteriaOf(project.plan("greenhouse")), ["The door shuts"]);
  assert.match(
    project.plan("greenhouse"),
    /Roof.*\n[^]*Cut the panes[^]*It is closed[^]*It is warm[^]*Face south[^]*No plastic/,
  );

  await project.ops("import .planning/phases/02-glazing");
  const plan = project.plan("02-02-glazing");
  assert.deepEqual(lines(plan), ["[ ] 1.1 Task 1: Cut the panes", "[ ] 1.2 Verify: The roof (manual)"]);
  assert.deepEqual([criteriaOf(plan), project.boxes("02-01-glazing")], [["No pane rattles", "It sheds water"], "xx"]);
  assert.match(plan, /Objetivo\nGlaze the roof[^]*<b>snap<\/b>[^]*a < b && c[^]*No plastic/);
  assert.doesNotMatch(plan, /workflow\.md/);
});

scenario("a table's rows are subtasks, unless it only sums up tasks that are written out", async (scratch) => {
  const { project } = await imported(scratch, samples.TABLE, "pond.md");
  assert.deepEqual(lines(project.plan("pond")), [
    "[x] 1.1 T1: Dig",
    "[ ] 1.2 T2: Line it (after: 1.1)",
    "[ ] 1.3 T3: Fill it (after: 1.1, 1.2)",
    "[-] 1.4 T4: ~~Fountain~~",
    "[ ] 1.5 T5: Add fish",
  ]);
  assert.match(project.plan("pond"), /Notes: Use `a\|b` \| sand[^]*Depends on: all of the above[^]*Herons/);
  assert.deepEqual(criteriaOf(project.plan("pond")), ["Frogs move in"]);
  const table = "| # | Task | Status |\n|-|-|-|\n| 1 | Dig | Done |\n| 2 | Fill | |\n";
  project.write("sum.md", `${table}\n## Task 1: Dig\n## Task 2: Fill\n## Verification\n- [ ] It holds\n`);
  project.write(
    "boxed.md",
    "| Task ID | Task |\n|-|-|\n| P1 | Dig |\n| P2 | Fill |\n\nChecklist:\n- [x] P1: dug\n## Legend\n- [ ] Open\n",
  );
  for (const name of ["sum", "boxed"]) await project.ops(`import ${name}.md`);
  project.write("mixed.md", "- [ ] Dig\n## Rota\n| Task | Who |\n|-|-|\n| Feed | Me |\n");
  assert.deepEqual((await project.json("import mixed.md")).leftOut, [
    '1 table row under "Rota": background, not tasks',
  ]);
  assert.deepEqual([project.boxes("sum"), project.boxes("boxed")], ["x ", "x "]);
});

scenario("future work is skipped and named, and work in progress is open", async (scratch) => {
  const { project, leftOut } = await imported(scratch, samples.CHECKLIST, "lawn.md");
  assert.deepEqual([project.boxes("lawn"), leftOut], ["  --", '2 tasks under "Future work": future work, so skipped']);
  assert.match(project.plan("lawn"), /## Background\n> ## Constraints\n> Never on Sundays/);
});

scenario("a spec's other files are copied, but not through a link, and a cut is reported", async (scratch) => {
  const project = scratch.project();
  scratch.write("private.txt", "A private note");
  project.write("specs/a/tasks.md", "- [ ] Sow\n");
  project.write("specs/a/design.md", `Rows run north. ${"Then more. ".repeat(4000)}`);
  symlinkSync(scratch.path("private.txt"), project.path("specs/a/spec.md"));
  assert.match((await project.json("import specs")).leftOut.join(), /from prompts, the last \d+ characters/);
  assert.match(project.plan("a"), /From design\.md:\n>\n> Rows run north/);
  assert.doesNotMatch(project.plan("a"), /private/);
});

scenario("a file that isn't understood is refused with the cause, and nothing is written", async (scratch) => {
  const project = scratch.project();
  const cases = {
    "cut.json": ['{"userStories": [\n{"title": "A"},\n{"title": ', /cut\.json:3: broken JSON/],
    "editor.json": ['{"version": "2.0.0", "tasks": [{"label": "build"}]}', /no tasks recognised/],
    "untitled.yaml": ["tasks:\n  - title: A\n  - name: B\n", /task 2 of the list has no `title`/],
    "twins.json": ['{"userStories": [{"id": 1, "title": "A"}, {"id": 1, "title": "B"}]}', /two tasks have the id 1/],
    "two.json": ['{"a": [{"passes": true}], "b": [{"passes": false}]}', /several lists of stories: a, b/],
    "merged.jsonl": ['{"id": "a", "title": "A"}\n<<<<<<< HEAD\n', /merged\.jsonl:2: a conflict marker/],
    "log.jsonl": ['{"id": "a", "title": "A"}\n{"event": 1}\n', /log\.jsonl:2: this isn't a Beads issue/],
    "odd.md": [
      "| Task | Status |\n|-|-|\n| Dig | Done |\n| Sow | Muddy |\n",
      /odd\.md:4: "Sow" has the status "Muddy"/,
    ],
    "open.md": ["<task><name>A</name>\n<task><name>B</name></task>\n", /a <task> is never closed/],
    "bad.plan.md": ["---\ntodos:\n  - content: a: b\n---\n- [ ] A box\n", /bad\.plan\.md:3: broken YAML/],
    "prose.plan.md": ["---\ntodos: []\n---\n## Manual tests\n- [ ] It opens\n", /no tasks recognised/],
  };
  for (const [file, [text, message]] of Object.entries(cases)) {
    project.write(file, text);
    assert.match((await project.ops(["import", file], { exit: 1 })).stderr, message);
  }
  assert.equal(project.git("status", "--porcelain", ".milestones"), "");
});
