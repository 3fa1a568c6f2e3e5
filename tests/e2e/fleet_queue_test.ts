// Candidates that stack across machines.
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { withShortBackoffs } from "../support/races.ts";
import { eventsOf, independent, milestone, scenario, until, waitFor, WRITES_A_FILE } from "../support/scratch.ts";
import { sharedState, signsOfLife, team } from "../support/team.ts";

/** Notes each check of a candidate as its subtask and the subtasks' files, and then waits to be let go. */
const HELD_CHECK = `[ -z "$OPS_TASK" ] || { echo $OPS_TASK: m-*.txt >> "$SCRATCH/checks"; ${waitFor("go")}; }`;

/** Starts each clone's run once the one before is being checked. */
async function stackUp(scratch, clones, options) {
  const runs = [];
  for (const clone of clones) {
    runs.push(clone.start("autobuild --max 1 --json", options));
    await until(() => scratch.lines("checks").length === runs.length);
  }
  return runs;
}

scenario(
  "three machines check their candidates at once, each on top of those ahead, and each once",
  async (scratch) => {
    const runner = { allowPush: true, verify: HELD_CHECK };
    const { clones, remote } = await team(scratch, { size: 3, milestones: { m: independent(3) }, runner });
    const runs = await stackUp(scratch, clones);
    assert.deepEqual(remote.landed(), []);
    assert.deepEqual(eventsOf(runs[2], "queue").at(-1).entries.map(({ by, state }) => `${by} ${state}`), [
      "Ana (ana) checking",
      "Bo (bo) checking",
      "undefined checking",
    ]);
    scratch.write("go", "");
    await Promise.all(runs.map(({ finished }) => finished));
    assert.deepEqual(scratch.lines("checks"), [
      "m/1.1: m-1.1.txt",
      "m/1.2: m-1.1.txt m-1.2.txt",
      "m/1.3: m-1.1.txt m-1.2.txt m-1.3.txt",
    ]);
    assert.deepEqual([remote.landed(), signsOfLife(remote), remote.keptRefs()], [["m/1.1", "m/1.2", "m/1.3"], "", []]);
  },
);

scenario("another machine's red candidate costs those behind it nothing, and none of it lands", async (scratch) => {
  const runner = { allowPush: true, attempts: 1, verify: `${HELD_CHECK}; test ! -e m-1.1.txt` };
  const { clones, remote } = await team(scratch, { milestones: { m: independent(2) }, runner });
  const runs = await stackUp(scratch, clones);
  scratch.write("go", "");
  await Promise.all(runs.map(({ finished }) => finished));
  assert.deepEqual([remote.landed(), scratch.calls(), eventsOf(runs[1], "attempt-failed")], [["m/1.2"], [
    "m/1.1 1 build",
    "m/1.2 1 build",
  ], []]);
});

scenario("a queue that is wrong about the line can't carry a candidate that never landed onto it", async (scratch) => {
  const runner = { allowPush: true, verify: HELD_CHECK };
  const { clones, remote } = await team(scratch, { milestones: { m: independent(2) }, runner });
  const [first, second] = await stackUp(scratch, clones);
  await until(() => sharedState(remote, "queues/main").entries.every(({ stack }) => stack));
  first.kill("SIGKILL");
  const { entries: [ahead, ...entries] } = sharedState(remote, "queues/main");
  const message = JSON.stringify({ tip: ahead.stack.commit, entries });
  const queue = "refs/ops/queues/main";
  remote.git("update-ref", queue, remote.git("commit-tree", "-p", queue, "-m", message, `${queue}^{tree}`));
  scratch.write("go", "");
  await second.finished;
  assert.deepEqual(remote.landed(), ["m/1.2"]);
});

scenario("one machine's outage pauses that machine alone", async (scratch) => {
  const runner = { allowPush: true, verify: 'test ! -e "$SCRATCH/outage-$(git config user.name)"' };
  const agent = `[ $OPS_TASK != m/1.1 ] || touch "$SCRATCH/outage-Ana"; ${WRITES_A_FILE}`;
  const { clones: [ana, bo], remote } = await team(scratch, { milestones: { m: independent(4) }, runner, agent });
  const paused = ana.start("autobuild --jobs 2 --max 2 --json", { env: withShortBackoffs(scratch, 20) });
  await until(() => eventsOf(paused, "outage").length > 0 && eventsOf(paused, "claimed").length === 2);
  assert.match((await ana.ops("context")).output, /line main is paused/);
  await bo.ops("autobuild", { exit: 4 });
  assert.deepEqual(remote.landed().slice(-2), ["m/1.3", "m/1.4"]);
  rmSync(scratch.path("outage-Ana"));
  await paused.finished;
  assert.deepEqual([remote.landed().length, scratch.calls().length, signsOfLife(remote)], [4, 4, ""]);
});

scenario("one machine checks a merge of the base, and the others take its word", async (scratch) => {
  const verify = '[ -n "$OPS_TASK" ] || echo $(git config user.name; ls news) >> "$SCRATCH/baselines"';
  const agent = `${WRITES_A_FILE}; case $OPS_TASK in m/1.[12]) ${waitFor("go")}; esac; sleep 0.5`;
  const { clones, remote, founder } = await team(scratch, {
    branch: "main",
    milestones: { m: independent(6) },
    runner: { allowPush: true, verify },
    agent,
  });
  const runs = clones.map((clone) => clone.start("autobuild"));
  await until(() => scratch.calls().length === 2);
  founder.git("pull", "-q", "origin", "main");
  founder.write("news", "");
  founder.commit();
  founder.git("push", "-q", "origin", "main");
  scratch.write("go", "");
  await Promise.all(runs.map(({ finished }) => finished));
  assert.equal(remote.landed().length, 6);
  assert.equal(scratch.lines("baselines").filter((line) => line.endsWith("news")).length, 1);
});

scenario("a line that fails leaves the queue, though its run goes on with another", async (scratch) => {
  const milestones = {
    a: milestone(independent(2), { line: "a" }),
    b: milestone(["- [ ] 1.1 By hand (manual)"], { line: "b" }),
  };
  const { clones: [ana], remote } = await team(scratch, { size: 1, milestones, runner: { allowPush: true } });
  remote.write(
    "hooks/update",
    '#!/bin/sh\n! git log -1 --format=%s $3 2>&1 | grep -q \'"stack"\' || { echo "too large"; exit 1; }\n',
  );
  const run = ana.start("autobuild --all --watch --json");
  await until(() => eventsOf(run, "line-finished").length > 0);
  assert.match(eventsOf(run, "line-finished")[0].error, /too large/);
  assert.equal(sharedState(remote, "queues/a"), undefined);
});

scenario("a clone that follows one branch lands several subtasks at once", async (scratch) => {
  const agent = `${WRITES_A_FILE}; [ $OPS_TASK != m/1.2 ] || sleep 2`;
  const { clones: [ana], remote } = await team(scratch, {
    size: 1,
    milestones: { m: independent(2) },
    runner: { allowPush: true },
    agent,
  });
  ana.git("remote", "set-branches", "origin", "main");
  await ana.ops("autobuild --jobs 2");
  assert.equal(remote.landed().length, 2);
});

scenario("after a line is squashed and deleted, every machine goes on, whichever starts it again", async (scratch) => {
  const milestones = { m: milestone(independent(2), { order: 1 }), n: milestone(independent(2), { order: 2 }) };
  const { clones: [ana, bo], remote, founder } = await team(scratch, { milestones, runner: { allowPush: true } });
  await bo.ops("autobuild --max 1");
  await ana.ops("autobuild");
  founder.git("fetch", "-q", "origin");
  founder.git("merge", "-q", "--squash", "origin/line/main");
  founder.git("commit", "-qm", "The first milestone (#1)");
  founder.git("push", "-q", "origin", "main", ":line/main");
  await ana.ops("resolve m");
  await bo.ops("autobuild --max 1");
  await ana.ops("autobuild");
  assert.equal(remote.git("diff", "--name-only", "main", "line/main"), "n-1.1.txt\nn-1.2.txt");
});
