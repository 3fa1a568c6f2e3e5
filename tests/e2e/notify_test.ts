import assert from "node:assert/strict";
import { accept } from "../support/review.ts";
import { isRunning, milestone, scenario, until, waitFor, WRITES_A_FILE } from "../support/scratch.ts";

const RECORDS = 'cat >> "$SCRATCH/events"';

async function events(scratch, count, name = "events") {
  await until(() => scratch.lines(name).length >= count);
  return scratch.lines(name).map((line) => JSON.parse(line));
}

scenario("notify gets one event for each change of state, checkpoint and end of a run", async (scratch) => {
  const title = 'Quote "$(touch ran)"';
  const project = scratch.project({ runner: { notify: RECORDS }, milestones: { a: [`1.1 ${title}`] } });
  await project.ops("autobuild");
  await accept(project, "a");
  const all = await events(scratch, 5);
  assert.deepEqual(all.map(({ type, file, to }) => [type, file, to].join(" ").trim()).sort(), [
    "checkpoint checkpoints/a.md",
    "run-finished checkpoints/a.md",
    "subtask .milestones/a.md [>]",
    "subtask .milestones/a.md [x]",
    "subtask .milestones/a.md [~]",
  ]);
  assert.equal(all.find(({ to }) => to === "[x]").text, `a/1.1 is approved: ${title}`);
  assert.ok(!project.has("ran"));
});

scenario(
  "a question reaches its own line's notifier, with secrets masked, and a stop reaches it too",
  async (scratch) => {
    const project = scratch.project({
      settings: { lines: { web: { notify: RECORDS } } },
      milestones: { a: ["1.1 One"], shop: milestone(["1.1 Paint"], { line: "web" }) },
      agent:
        `if [ $OPS_LINE = web ]; then echo '{"status":"blocked","reason":"Is '$API_KEY' right?"}' > $OPS_RESULT; else ${WRITES_A_FILE}; fi`,
    });
    await project.ops("autobuild --all", { exit: 4, env: { API_KEY: "very-secret-value" } });
    await project.ops("stop lunch");
    const all = await events(scratch, 5);
    assert.deepEqual(all.map(({ type }) => type).sort(), [
      "human-action",
      "run-finished",
      "stop",
      "subtask",
      "subtask",
    ]);
    assert.match(
      all.find(({ type }) => type === "human-action").text,
      /^shop\/1\.1 .*shop-1\.1\.md.*Is \*\*\* right\?/,
    );
  },
);

for (
  const [how, stop] of [
    ["by ops stop", (project) => project.ops("stop lunch")],
    ["by hand", (project) => project.write("planning/AWAITING_REVIEW.md", "lunch\n")],
  ]
) {
  scenario(`a run that is stopped ${how} gives one stop event`, async (scratch) => {
    const project = scratch.project({
      runner: { notify: RECORDS },
      milestones: { a: ["1.1 One"] },
      agent: waitFor("never"),
    });
    const run = project.start("autobuild");
    await until(() => scratch.calls().length === 1);
    await stop(project);
    assert.equal((await run.finished).code, 3);
    await until(() => scratch.read("events").includes("run-finished"));
    const stops = (await events(scratch, 4)).filter(({ type }) => type === "stop");
    assert.deepEqual(stops.map(({ file }) => file), ["planning/AWAITING_REVIEW.md"]);
  });
}

scenario("a notifier that fails, is missing or hangs doesn't affect the run", async (scratch) => {
  const hangs = `echo $$ >> "$SCRATCH/pids"; ${waitFor("never")}`;
  for (const [index, notify] of ["echo noise; exit 7", "./no-such-program", hangs].entries()) {
    const project = scratch.project({ name: `project-${index}`, runner: { notify }, milestones: { a: ["1.1 One"] } });
    assert.doesNotMatch((await project.ops("autobuild")).output, /noise|no-such/);
    assert.deepEqual(project.landed(), ["a/1.1"]);
  }
  await until(() => scratch.lines("pids").length === 4);
  assert.ok(scratch.lines("pids").every(isRunning), "the run ended while its notifiers still hung");
});

scenario("the tracker's changes of state are told too", async (scratch) => {
  const project = scratch.project({ runner: { notify: RECORDS }, milestones: { a: ["1.1 One"] } });
  await project.ops("milestone claim a 1.1");
  await project.ops("milestone release a 1.1");
  const told = (await events(scratch, 2)).map(({ task, from, to }) => `${task} ${from}${to}`);
  assert.deepEqual(told.sort(), ["a/1.1 [ ][>]", "a/1.1 [>][ ]"]);
});
