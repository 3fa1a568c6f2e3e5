import assert from "node:assert/strict";
import { accept, addRemote, TWO_MILESTONES } from "../support/review.ts";
import { milestone, scenario, until, WRITES_A_FILE } from "../support/scratch.ts";

const watches = (run) => run.stdout.split('"type":"watching"').length - 1;

scenario("--watch waits at each gate with no agent call, and goes on after rework and accept", async (scratch) => {
  const project = scratch.project({ milestones: TWO_MILESTONES });
  const run = project.start("autobuild --watch --json");
  await until(() => watches(run) === 1);
  assert.equal(scratch.calls().length, 1);
  await project.ops("rework a 1.1 again");
  await until(() => watches(run) === 2);
  await accept(project, "a");
  await until(() => watches(run) === 3);
  assert.deepEqual(scratch.calls(), ["a/1.1 1 build", "a/1.2 1 build", "b/1.1 1 build"]);
  await accept(project, "b");
  run.kill("SIGINT");
  assert.equal((await run.finished).code, 130);
  assert.equal(project.git("status", "--porcelain"), "");
});

scenario("--watch outlasts a stop, a question and a half-edited plan, and takes up new work", async (scratch) => {
  const project = scratch.project({
    runner: { humanCheckpointBetweenMilestones: false },
    milestones: { a: ["1.1 One"] },
    agent:
      `if grep -q blue $PROMPT || [ $OPS_TASK = b/1.1 ]; then ${WRITES_A_FILE}; else echo '{"status":"blocked"}' > $OPS_RESULT; fi`,
  });
  await project.ops("stop");
  const run = project.start("autobuild --watch --json");
  await until(() => watches(run) === 1);
  await project.ops("resolve AWAITING_REVIEW");
  await until(() => watches(run) === 2);
  await project.ops("resolve a-1.1 --note blue");
  await until(() => watches(run) === 3);
  project.write(".milestones/b.md", milestone(["1.1 New (after: 9.9)"]));
  await until(() => run.stdout.includes("until its plan is mended"));
  project.replace(".milestones/b.md", " (after: 9.9)", "");
  await until(() => watches(run) === 4);
  assert.deepEqual(project.landed(), ["a/1.1", "b/1.1"]);
});

scenario("--watch builds on another line's work once that is accepted", async (scratch) => {
  const project = scratch.project({
    milestones: { a: milestone(["1.1 One"], { line: "api" }), b: ["1.1 Two (after: a/1.1)"] },
  });
  addRemote(scratch, project);
  await project.ops("autobuild api");
  const run = project.start("autobuild --watch --json --milestone b");
  await until(() => watches(run) === 1);
  await accept(project, "a");
  await until(() => project.boxes("b") === "~");
  assert.equal(project.git("show", "line/main:a-1.1.txt"), "a/1.1");
});
