// An old copy of a shared file, however it came back, is no edit.
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { independent, scenario } from "../support/scratch.ts";
import { team } from "../support/team.ts";

const FILE = ".milestones/m.md";
const STOP = "planning/AWAITING_REVIEW.md";
const THREE = { m: independent(3) };

scenario("switching between branches with older plans undoes no claim", async (scratch) => {
  const { clones: [ana, bo], plan } = await team(scratch, { branch: "main", milestones: THREE });
  ana.git("switch", "-qc", "first");
  await ana.ops("milestone claim m 1.1");
  ana.commit();
  await bo.ops("milestone claim m 1.2");
  ana.git("switch", "-qc", "second", "main");
  await ana.ops("milestone claim m 1.3");
  ana.commit();
  ana.git("switch", "-q", "first");
  await ana.ops("milestone update m --note hello");
  ana.git("switch", "-qf", "main");
  ana.replace(FILE, "Ship it.", "Ship it soon.");
  assert.match((await ana.ops("milestone claim m 1.2", { exit: 1 })).stdout, /already-claimed:Bo/);
  await ana.ops("team push");
  assert.match(plan("m"), /Ship it soon[^]*🔒 Ana[^]*🔒 Bo[^]*🔒 Ana/);
});

scenario("an editor's old buffer, saved with an edit, undoes no claim", async (scratch) => {
  const { clones: [ana, bo], plan } = await team(scratch, { milestones: THREE });
  await ana.ops("team pull");
  const buffer = ana.read(FILE);
  await bo.ops("milestone claim m 1.1");
  await ana.ops("team pull");
  ana.write(FILE, buffer.replace("Part 3", "Part three"));
  await ana.ops("team push");
  assert.match(plan("m"), /🔒 Bo[^]*Part three/);
});

scenario("a pull of the code steals no claim when the plan is shared under another path", async (scratch) => {
  const { clones: [ana, bo] } = await team(scratch, { branch: "main", milestones: THREE });
  for (const clone of [ana, bo]) {
    clone.configure({}, { milestone_sync: { enabled: true, branch: "main", path: "plan/ms" } });
  }
  await ana.ops("milestone claim m 1.1");
  bo.git("pull", "-q");
  assert.match((await bo.ops("milestone claim m 1.1", { exit: 1 })).stdout, /already-claimed:Ana/);
});

scenario("a branch with an old resolved stop file lifts no new stop", async (scratch) => {
  const { clones: [ana, bo], published } = await team(scratch, { branch: "main", milestones: THREE });
  ana.git("switch", "-qc", "first");
  for (const command of ["stop one", "resolve AWAITING_REVIEW"]) await ana.ops(command);
  ana.commit();
  ana.git("switch", "-qc", "second", "main");
  await bo.ops("stop two");
  await ana.ops("team pull");
  ana.commit();
  ana.git("switch", "-q", "first");
  await ana.ops("milestone claim m 1.1");
  assert.match(published(STOP), /^---\nstatus: pendiente/);
  assert.equal((await ana.json("context")).blocked, "awaiting-review");
});

scenario(
  "a stop file written by hand counts every time, however it is written; a broken checkpoint isn't pushed in silence",
  async (scratch) => {
    const { clones: [ana, bo] } = await team(scratch, { milestones: THREE });
    for (const text of ["", "", "---\nreason: prod: is down\n---\n"]) {
      rmSync(ana.path(STOP), { force: true });
      ana.write(STOP, text);
      assert.equal((await ana.json("team push")).result, "pushed");
      assert.equal((await bo.json("context")).blocked, "awaiting-review");
      if (!text) await bo.ops("resolve AWAITING_REVIEW");
    }
    ana.write("checkpoints/m.md", "---\nstatus: [\n---\n");
    assert.match((await ana.ops("team push", { exit: 1 })).stderr, /checkpoints\/m\.md:\d+: broken YAML/);
  },
);

scenario("keeping theirs settles a divergence where the shared branch is checked out", async (scratch) => {
  const { clones: [ana, bo] } = await team(scratch, { branch: "main", milestones: THREE });
  ana.replace(FILE, "Part 1", "Part one");
  bo.replace(FILE, "Part 1", "First part");
  await bo.ops("team push");
  await ana.ops("team push", { exit: 1 });
  await ana.ops("team push --keep theirs");
  assert.equal((await ana.json("team check")).result, "remote-newer");
});

scenario(
  "a subtask whose record the shell helper erased is reported, and restored rather than built again",
  async (scratch) => {
    const { clones: [ana, bo], remote, plan } = await team(scratch, {
      branch: "main",
      milestones: THREE,
      runner: { allowPush: true },
    });
    const stale = bo.read(FILE);
    await ana.ops("autobuild --max 1");
    bo.git("pull", "-q");
    bo.write(FILE, stale);
    bo.commit("chore(milestone): sync m [skip ci]");
    bo.git("push", "-q");
    assert.match((await bo.ops("check", { exit: 1 })).stdout, /1\.1: its \[~\] was erased/);
    await bo.ops("autobuild");
    assert.deepEqual([remote.landed(), plan("m").match(/^- \[~\]/gm).length], [["m/1.1", "m/1.2", "m/1.3"], 3]);
  },
);

scenario("allowPush publishes neither unpushed code nor a commit that was taken off the line", async (scratch) => {
  const { clones: [ana], remote } = await team(scratch, { milestones: THREE, runner: { allowPush: true } });
  ana.write("private.txt", "");
  ana.commit();
  assert.match((await ana.ops("autobuild --max 2")).stderr, /main has commits that aren't pushed/);
  assert.equal(remote.git("diff", "--name-only", "main", "line/main"), "m-1.1.txt\nm-1.2.txt");
  remote.git("branch", "-f", "line/main", "line/main~1");
  assert.match((await ana.ops("autobuild", { exit: 1 })).stderr, /commits were taken off origin\/line\/main/);
});

scenario(
  "the next milestone isn't built without an earlier one's work that only another clone has",
  async (scratch) => {
    const { clones: [ana, bo] } = await team(scratch, { milestones: { a: ["1.1 A"], b: ["1.1 B"] } });
    for (const command of ["autobuild", "resolve a"]) await ana.ops(command);
    assert.match(
      (await bo.ops("autobuild", { exit: 1 })).stderr,
      /a\/1\.1 landed as \w+, which is only in the clone of Ana/,
    );
  },
);
