// Only the agent's own faults cost an attempt.
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { sleep } from "../../src/system/sleep.ts";
import { meanwhile, PAUSE, PAUSE_ON_CANDIDATE, withShortBackoffs } from "../support/races.ts";
import { eventsOf, independent, milestone, scenario, until, waitFor, WRITES_A_FILE } from "../support/scratch.ts";
import { terminalScenario } from "../support/terminal.ts";

const ONE = { m: ["1.1 One"] };
const DATABASE = 'test ! -e "$SCRATCH/down"';
/** A check that fails the first time that it meets a tree. */
const flaky = (name) => `! mkdir "$SCRATCH/${name}-$(git rev-parse HEAD^{tree})"`;

scenario("a check that fails once costs nothing, and the review counts its flakes", async (scratch) => {
  const project = scratch.project({
    files: { "flaky.sh": flaky("seen"), "e2e.sh": flaky("closed") },
    milestones: { m: independent(2) },
    runner: { verify: "sh flaky.sh", verifyMilestone: "sh e2e.sh", attempts: 1 },
  });
  assert.match((await project.ops("autobuild")).stderr, /m\/1\.2: a flake/);
  assert.deepEqual([scratch.calls().length, project.boxes("m")], [2, "~~"]);
  for (const text of [(await project.ops("review m")).stdout, project.read("checkpoints/m.md")]) {
    assert.match(
      text,
      /Flaky checks[^]*sh flaky\.sh` exited 1.*seen 3 times, at 1\.1, 1\.2\n.*e2e\.sh.*seen 1 time, at the close/,
    );
  }
});

scenario("a flake in the run with the earlier tests costs no audit, and one in `setup` no run", async (scratch) => {
  const project = scratch.project({
    files: { "tests/a": "1\n" },
    milestones: ONE,
    runner: { setup: `[ "$PWD" = "\${PWD#*build-}" ] || ! mkdir "$SCRATCH/set-up"`, verify: flaky("seen") },
    agent: `echo 2 >> tests/a; ${WRITES_A_FILE}`,
  });
  await project.ops("autobuild");
  assert.deepEqual(scratch.calls(), ["m/1.1 1 build"]);
  assert.deepEqual((await project.json("review m")).flakes.map(({ count }) => count), [3, 1]);
});

for (const [where, runner] of Object.entries({ verify: { verify: DATABASE }, setup: { setup: DATABASE } })) {
  scenario(`an outage that \`${where}\` meets pauses the line, and costs no call and no person`, async (scratch) => {
    const project = scratch.project({
      milestones: { m: independent(10) },
      runner: { ...runner, checkJobs: 3, attempts: 1, notify: 'cat >> "$SCRATCH/told"' },
      agent: `${WRITES_A_FILE}; [ $OPS_TASK != m/1.3 ] || touch "$SCRATCH/down"`,
    });
    const run = project.start("autobuild --jobs 3 --json");
    await until(() =>
      eventsOf(run, "outage").length > 0 && scratch.lines("told").some((line) => JSON.parse(line).type === "outage")
    );
    rmSync(scratch.path("down"));
    assert.equal((await run.finished).code, 0, run.stdout);
    const [{ time, until: retry }] = eventsOf(run, "outage");
    assert.equal(Math.round((Date.parse(retry) - Date.parse(time)) / 1000), 2);
    assert.deepEqual([project.landed().length, scratch.calls().length, project.keptRefs()], [10, 10, []]);
  });
}

scenario("after an hour's outage a run exits 1 with the work kept; one that watches waits on", async (scratch) => {
  const project = scratch.project({
    milestones: { m: independent(2) },
    runner: { verify: DATABASE },
    agent: `${WRITES_A_FILE}; [ $OPS_TASK != m/1.1 ] || touch "$SCRATCH/down"`,
  });
  const ended = await project.ops("autobuild --json", { env: withShortBackoffs(scratch), exit: 1 });
  const waits = eventsOf(ended, "outage").map(({ time, until }) =>
    Math.round((Date.parse(until) - Date.parse(time)) / 1000)
  );
  assert.deepEqual([waits.slice(0, 3), Math.round(waits.reduce((a, b) => a + b) / 600)], [[2, 4, 8], 6]);
  assert.match(ended.stdout, /red with no change for an hour/);
  assert.deepEqual([scratch.calls(), project.keptRefs().length, project.has("planning/human")], [
    ["m/1.1 1 build"],
    1,
    false,
  ]);

  rmSync(scratch.path("down"));
  const run = project.start("autobuild --watch --json", { env: withShortBackoffs(scratch) });
  await until(() => eventsOf(run, "outage").length > waits.length + 2);
  rmSync(scratch.path("down"));
  await until(() => project.boxes("m") === "~~");
});

scenario("a paused line keeps its work at once, and goes on when the base mends it", async (scratch) => {
  const project = scratch.project({
    milestones: ONE,
    runner: { verify: `test -e mended || ${DATABASE}`, attempts: 1 },
    agent: `${WRITES_A_FILE}; touch "$SCRATCH/down"`,
  });
  const run = project.start("autobuild --watch --json", { env: withShortBackoffs(scratch) });
  await until(() => eventsOf(run, "outage").length > 0);
  assert.equal(project.git("diff", "--name-only", "main", ...project.keptRefs()), "m-1.1.txt");
  await until(async () => (await project.ops("review")).stderr.includes("line main is paused"));
  await until(async () => (await project.ops("context")).stderr.includes("line main is paused"));
  project.write("mended", "");
  project.git("add", "mended");
  project.git("commit", "-qm", "Mend");
  await until(() => project.boxes("m") === "~");
  assert.equal(scratch.calls().length, 1);
});

scenario("an outage at the close adds no subtask", async (scratch) => {
  const project = scratch.project({
    milestones: ONE,
    runner: { verify: [DATABASE, '[ -z "$OPS_TASK" ] || touch "$SCRATCH/down"'], verifyMilestone: "test -e README.md" },
  });
  const run = project.start("autobuild --json");
  await until(() => eventsOf(run, "outage").length > 0);
  rmSync(scratch.path("down"));
  assert.deepEqual([(await run.finished).code, project.boxes("m")], [0, "~"]);
});

scenario("a change that itself brings the database down is charged in the end", async (scratch) => {
  const project = scratch.project({
    milestones: ONE,
    runner: {
      attempts: 1,
      verify:
        'if [ -e m-1.1.txt ]; then touch "$SCRATCH/1" "$SCRATCH/2"; exit 1; fi; ! rm "$SCRATCH/1" && ! rm "$SCRATCH/2"',
    },
  });
  const { stderr } = await project.ops("autobuild", { env: withShortBackoffs(scratch), exit: 4 });
  assert.equal(stderr.match(/first seen with m\/1\.1/g).length, 3);
});

const APPENDS =
  `if grep -q '^<<<<<<<' list; then grep -v '^[<=>]' list > merged; mv merged list; else echo $OPS_TASK >> list; fi`;

scenario("six subtasks that each add a line to one file all land, on one attempt each", async (scratch) => {
  const project = scratch.project({
    files: { list: "" },
    milestones: { m: independent(6) },
    runner: { attempts: 1, checkJobs: 3 },
    agent: `until [ "$(grep -c . "$SCRATCH/calls")" -ge 6 ]; do sleep 0.02; done; sleep 0.2; ${APPENDS}`,
  });
  const run = await project.ops("autobuild --jobs 6 --json");
  assert.deepEqual(project.git("show", "line/main:list").split("\n").sort(), project.landed().sort());
  assert.deepEqual(eventsOf(run, "landed").map(({ attempts }) => attempts), [1, 1, 1, 1, 1, 1]);
  for (const task of project.landed()) {
    assert.ok(scratch.calls().filter((call) => call.startsWith(task)).length <= 3, `${task} lost more than twice`);
  }
});

scenario("conflicts that never end are bounded", async (scratch) => {
  const project = scratch.project({
    files: { list: "" },
    milestones: ONE,
    runner: { attempts: 1 },
    agent: `echo mine > list; cd "$SCRATCH/linked"; echo $$ > list; git commit -qam Theirs`,
  });
  project.git("worktree", "add", "-q", "-b", "line/main", "../linked");
  assert.match((await project.ops("autobuild", { exit: 4 })).stderr, /attempt 1 of 1 failed: the change conflicts/);
  assert.equal(scratch.calls().length, 7);
});

scenario(
  "after the attempts ran out, an answer resumes the work, and --fresh starts again just once",
  async (scratch) => {
    const project = scratch.project({
      milestones: ONE,
      runner: { attempts: 1, verify: '[ -z "$OPS_TASK" ] || test -e "$SCRATCH/mended"' },
      agent: 'echo $(ls work-* 2>/dev/null) . >> "$SCRATCH/found"; touch work-$(grep -c . "$SCRATCH/calls")',
    });
    for (const answer of ["--note right", "--fresh", "--note again"]) {
      await project.ops("autobuild", { exit: 4 });
      await project.ops(`resolve m-1.1 ${answer}`);
    }
    scratch.write("mended", "");
    await project.ops("autobuild");
    assert.deepEqual(scratch.lines("found"), [".", "work-1 .", ".", "work-3 ."]);
    assert.match(scratch.read("prompt-2"), /> right[^]*holds unfinished work[^]*The last one failed/);
    assert.doesNotMatch(scratch.read("prompt-3"), /The last one failed/);
    assert.match(project.git("log", "--format=", "--name-only", ...project.keptRefs()), /work-1/);
    assert.match((await project.ops("resolve m --fresh", { exit: 2 })).stderr, /is for a human action/);
    assert.match(project.read("checkpoints/m.md"), /status: pendiente/);
  },
);

scenario("the caps of eight calls at once add up to the budget", async (scratch) => {
  const project = scratch.project({
    milestones: { m: independent(12) },
    runner: { budgetUsd: 20 },
    agent: `until [ "$(grep -c . "$SCRATCH/calls")" -ge 8 ]; do sleep 0.02; done
      ${WRITES_A_FILE}; echo "{\\"costUsd\\": $OPS_BUDGET_USD}" > "$OPS_RESULT"`,
  });
  const [{ cost }] = eventsOf(await project.ops("autobuild --jobs 8 --json", { exit: 4 }), "run-finished");
  assert.deepEqual([cost.usd, project.landed().length], [20, 8]);
});

scenario("a call that stops at its share goes on with a larger one, on the same attempt", async (scratch) => {
  const project = scratch.project({
    milestones: ONE,
    runner: { budgetUsd: 16, attempts: 1 },
    agent: `echo $OPS_BUDGET_USD >> "$SCRATCH/caps"; echo "{\\"costUsd\\": $OPS_BUDGET_USD}" > "$OPS_RESULT"
      echo step >> work; [ $(wc -l < work) = 3 ]`,
  });
  await project.ops("autobuild --jobs 8");
  assert.deepEqual(scratch.lines("caps").map(Number), [2, 4, 8]);
});

scenario("SIGHUP doesn't end a run that writes to no terminal", async (scratch) => {
  const project = scratch.project({
    milestones: ONE,
    agent: `kill -HUP "\${OPS_CALL%%_*}"; sleep 0.3; ${WRITES_A_FILE}`,
  });
  await project.ops("autobuild");
  assert.deepEqual(project.landed(), ["m/1.1"]);
});

terminalScenario("SIGHUP ends a run on a terminal", async (scratch, open) => {
  const project = scratch.project({ milestones: ONE, agent: `touch work; kill -HUP "\${OPS_CALL%%_*}"; sleep 30` });
  assert.deepEqual([await (await open(project, "autobuild")).exitCode(), project.keptRefs().length], [143, 1]);
});

scenario("the time that a runner is suspended counts against no limit and in no duration", async (scratch) => {
  const runner = '"${OPS_CALL%%_*}"';
  const project = scratch.project({
    milestones: ONE,
    runner: { attempts: 1, idleMinutes: 0.05, taskMinutes: 0.05 },
    agent: `sleep 0.1; kill -STOP ${runner}; sleep 4; kill -CONT ${runner}; sleep 0.1; ${WRITES_A_FILE}`,
  });
  const [{ durationMs }] = eventsOf(await project.ops("autobuild --json"), "agent-finished");
  assert.ok(durationMs < 4000, String(durationMs));
});

for (
  const [what, runner, why] of [
    ["check", { verify: "test ! -e m-1.1.txt" }, /test ! -e m-1\.1\.txt` exited 1/],
    ["protected path", { protect: "*.txt" }, /protected path/],
  ]
) {
  scenario(`under --watch, a new ${what} holds for a candidate that is already in check`, async (scratch) => {
    const project = scratch.project({ milestones: ONE, runner: { verify: PAUSE_ON_CANDIDATE, attempts: 1 } });
    const run = project.ops("autobuild --watch --max 1", { exit: 4 });
    const { stderr } = await meanwhile(scratch, run, () => project.configure({ attempts: 1, ...runner }));
    assert.match(stderr, why);
    assert.deepEqual([project.landed(), scratch.calls().length], [[], 1]);
  });
}

scenario("under --watch, broken settings hold all work until they are mended, and then apply", async (scratch) => {
  const project = scratch.project({ milestones: { m: independent(3) }, agent: `${PAUSE}; ${WRITES_A_FILE}` });
  const run = project.start("autobuild --watch");
  await until(() => scratch.has("paused"));
  project.write(".milestones/config.yml", "");
  scratch.write("resume", "");
  await until(() => run.stderr.includes("waits until its settings are mended"));
  assert.deepEqual(project.landed(), []);
  const command = `touch "$SCRATCH/\${OPS_TASK#*/}" new-$OPS_SLOT; ${waitFor("1.2")}; ${waitFor("1.3")}`;
  project.configure({ jobs: 2, agent: { command } });
  await until(() => project.boxes("m") === "~~~");
  assert.equal(scratch.calls().length, 1);
});

scenario("a small budget goes to a few calls that finish, not to eight that are cut short", async (scratch) => {
  const project = scratch.project({
    milestones: { m: independent(8) },
    runner: { budgetUsd: 5 },
    agent: `case $OPS_BUDGET_USD in 0.*) echo "{\\"costUsd\\": $OPS_BUDGET_USD}" > "$OPS_RESULT"; exit 1;; esac
      sleep 0.3; ${WRITES_A_FILE}; echo '{"costUsd": 1}' > "$OPS_RESULT"`,
  });
  await project.ops("autobuild --jobs 8", { exit: 4 });
  assert.equal(project.landed().length, 5);
});

scenario("a paused line leaves the only worker to another", async (scratch) => {
  const project = scratch.project({
    milestones: Object.fromEntries(["a", "b"].map((line) => [line, milestone(independent(3), { line })])),
    settings: { lines: { a: { verify: DATABASE } } },
    agent: `${WRITES_A_FILE}; [ $OPS_LINE = b ] || touch "$SCRATCH/down"`,
  });
  project.start("autobuild --all");
  await until(() => project.boxes("b") === "~~~");
});

scenario("when two red runs differ, the agent hears of both", async (scratch) => {
  const verify =
    `test ! -e bad || { if mkdir "$SCRATCH/once"; then echo the real one; else echo a flake; fi; exit 1; }`;
  const project = scratch.project({
    files: { "v.sh": verify },
    milestones: ONE,
    runner: { verify: "sh v.sh", attempts: 2 },
    agent: "touch bad",
  });
  await project.ops("autobuild", { exit: 4 });
  assert.match(scratch.read("prompt-2"), /the real one[^]*a flake/);
});

scenario(
  "under --watch, lowering `jobs` doesn't stall one that keeps its place, and costs no second review",
  async (scratch) => {
    const runner = { review: true, verify: `[ $(wc -l < list) -lt 2 ] || { ${waitFor("lowered")}; }` };
    const project = scratch.project({
      files: { list: "" },
      milestones: { m: independent(4) },
      runner: { ...runner, jobs: 4 },
      agent: `[ $OPS_PHASE = build ] || { echo '{"status": "done"}' > "$OPS_RESULT"; exit; }
      if [ $OPS_TASK = m/1.4 ]; then ${waitFor("last")}; touch other; exit; fi
      until [ "$(grep -c build "$SCRATCH/calls")" -ge 4 ]; do sleep 0.02; done
      ${APPENDS}`,
    });
    const run = project.start("autobuild --watch --json");
    await until(() => eventsOf(run, "agent-finished").length === 10);
    // Both of those that lost once have lent their workers by then.
    await sleep(500);
    project.configure({ ...runner, jobs: 1 });
    await until(() => run.stdout.includes("changed settings"));
    scratch.write("lowered", "");
    await until(() => eventsOf(run, "conflict").some(({ keepsPlace }) => keepsPlace));
    scratch.write("last", "");
    await until(() => project.boxes("m") === "~~~~");
    assert.equal(scratch.calls().filter((call) => call.endsWith("review")).length * 2, scratch.calls().length);
  },
);

scenario("a red base lets the work in hand land, and under --watch is waited out", async (scratch) => {
  const project = scratch.project({
    milestones: { m: independent(3) },
    runner: { verify: "test ! -e red" },
    agent: `${waitFor("go-${OPS_TASK#*/}")}; ${WRITES_A_FILE}`,
  });
  const commit = (...change) => [project.git(...change, "red"), project.git("commit", "-qm", "Change")];
  const first = project.start("autobuild --jobs 2 --json");
  await until(() => scratch.calls().length === 2);
  project.write("red", "");
  commit("add");
  scratch.write("go-1.1", "");
  await until(() => eventsOf(first, "baseline").filter(({ state }) => state !== "started").length >= 3);
  scratch.write("go-1.2", "");
  assert.deepEqual([(await first.finished).code, project.boxes("m")], [1, "~~ "]);

  scratch.write("go-1.3", "");
  const second = project.start("autobuild --watch");
  await until(() => second.stderr.includes("waits until its base is mended"));
  commit("rm", "-q");
  await until(() => project.boxes("m") === "~~~");
});
