import assert from "node:assert/strict";
import { commitOnLine, KILL_RUNNER, meanwhile, PAUSE, PAUSE_ON_CANDIDATE } from "../support/races.ts";
import { independent, milestone, scenario } from "../support/scratch.ts";
import { team } from "../support/team.ts";

const ONE = { m: ["1.1 One"] };

/** One clone that pushes its line, with the plan in a central store, so that code and record are two pushes. */
async function withCentralStore(scratch, runner) {
  const { clones: [ana], remote } = await team(scratch, {
    size: 1,
    branch: "main",
    runner: { allowPush: true, ...runner },
  });
  const central = scratch.folderAt("central.git");
  central.git("init", "-q", "--bare");
  const store = `home/.claude/projects/${ana.root.replaceAll("/", "-")}/milestones`;
  await ana.ops(["team", "join", central.root]);
  scratch.write(`${store}/config.yml`, ana.read(".milestones/config.yml"));
  scratch.write(`${store}/m.md`, milestone(ONE.m));
  ana.git("rm", "-rq", ".milestones");
  await ana.ops("init --team");
  return { ana, remote };
}

scenario("a commit that was taken off the shared branch isn't pushed back with the next change", async (scratch) => {
  const { clones: [ana], remote } = await team(scratch, { size: 1, milestones: { m: independent(2) } });
  await ana.ops("milestone claim m 1.1");
  const dropped = remote.git("rev-parse", "planning");
  remote.git("branch", "-f", "planning", "planning^");
  await ana.ops("milestone claim m 1.2");
  assert.ok(!remote.git("rev-list", "planning").includes(dropped));
});

scenario("a claim isn't refused on what the clone last saw of the plan", async (scratch) => {
  const { clones: [ana, bo] } = await team(scratch, { milestones: ONE });
  await bo.ops("milestone claim m 1.1");
  await ana.ops("milestone claim m 1.1", { exit: 1 });
  await bo.ops("milestone release m 1.1");
  assert.equal((await ana.ops("milestone claim m 1.1")).stdout, "claimed\n");
});

scenario("a claim that a teammate frees during the checks doesn't land on the clone's own line", async (scratch) => {
  const { clones: [ana, bo] } = await team(scratch, { milestones: ONE, runner: { verify: [PAUSE_ON_CANDIDATE] } });
  await meanwhile(scratch, ana.ops("autobuild", { exit: 4 }), () => bo.ops("milestone release m 1.1 --force"));
  assert.deepEqual([ana.landed(), ana.keptRefs().length], [[], 1]);
});

scenario("a runner that dies as its claim reaches the remote has that claim recovered", async (scratch) => {
  const { clones: [ana], remote, plan } = await team(scratch, { size: 1, milestones: ONE });
  remote.write("hooks/post-receive", `#!/bin/sh\ngrep -q planning || exit 0\nrm "$0"; ${KILL_RUNNER}\n`);
  await ana.ops("autobuild", { exit: "SIGKILL" });
  assert.match(plan("m"), /- \[>\] 1\.1/);
  await ana.ops("autobuild");
  assert.deepEqual(ana.landed(), ["m/1.1"]);
});

scenario("a subtask whose record is refused after the line moved isn't freed for others to build", async (scratch) => {
  const { clones: [ana], remote, plan } = await team(scratch, { size: 1, milestones: ONE });
  remote.write("hooks/pre-receive", '#!/bin/sh\n[ -f "$SCRATCH/calls" ] || exit 0\nrm "$0"; exit 1\n');
  await ana.ops("autobuild", { exit: 1 });
  assert.deepEqual(ana.landed(), ["m/1.1"]);
  assert.match(plan("m"), /- \[~\] 1\.1/);
});

scenario("a landing doesn't delete kept work that another machine pushed meanwhile", async (scratch) => {
  const { clones: [ana], remote } = await team(scratch, {
    size: 1,
    milestones: ONE,
    runner: { allowPush: true },
    agent: `touch half; echo '{"status":"blocked"}' > $OPS_RESULT`,
  });
  await ana.ops("autobuild", { exit: 4 });
  await ana.ops("resolve m-1.1");
  const [ref] = remote.keptRefs();
  const theirs = remote.git("commit-tree", "-p", ref, "-m", "More work", `${ref}^{tree}`);
  scratch.agent(PAUSE);
  await meanwhile(scratch, ana.ops("autobuild"), () => remote.git("update-ref", ref, theirs));
  assert.deepEqual([remote.landed(), remote.keptRefs()], [["m/1.1"], [ref]]);
});

scenario("a line's own push that loses a race is made again on the new tip", async (scratch) => {
  const { ana, remote } = await withCentralStore(scratch, { verify: [PAUSE_ON_CANDIDATE] });
  let theirs;
  await meanwhile(scratch, ana.ops("autobuild"), () => theirs = commitOnLine(scratch, remote, { fix: "" }));
  assert.deepEqual([remote.landed(), remote.git("rev-parse", "line/main^")], [["m/1.1"], theirs]);
});

scenario("a line's own push whose answer is lost is recognised as ours", async (scratch) => {
  const { ana, remote } = await withCentralStore(scratch);
  remote.write("hooks/reference-transaction", '#!/bin/sh\n[ "$1" != committed ] || kill -9 $PPID\n');
  await ana.ops("autobuild");
  assert.deepEqual([remote.landed(), scratch.calls().length], [["m/1.1"], 1]);
});

async function withSharedBranch(scratch, runner) {
  const { clones: [ana], remote } = await team(scratch, {
    size: 1,
    milestones: ONE,
    runner: { allowPush: true, ...runner },
  });
  return { ana, remote };
}

for (const [store, setUp] of [["a shared branch", withSharedBranch], ["a central store", withCentralStore]]) {
  scenario(
    `with ${store}, a commit taken off the remote's line during the checks isn't pushed back`,
    async (scratch) => {
      const { ana, remote } = await setUp(scratch, { verify: [PAUSE_ON_CANDIDATE] });
      remote.git("branch", "line/main", "main");
      commitOnLine(scratch, remote, { mistake: "" });
      await meanwhile(scratch, ana.ops("autobuild"), () => remote.git("branch", "-f", "line/main", "main"));
      assert.equal(remote.git("diff", "--name-only", "main", "line/main"), "m-1.1.txt");
    },
  );
}

scenario("a line that was deleted on the remote is made again, with one run of the checks", async (scratch) => {
  // The check outlasts a look by the free worker, which must not bring the old tracking ref back to life.
  const check =
    '[ -z "$OPS_TASK" ] || { echo x >> "$SCRATCH/checked"; [ $(grep -c . "$SCRATCH/checked") -lt 3 ] && sleep 1.2; }';
  const { ana, remote } = await withSharedBranch(scratch, { verify: [check], attempts: 1 });
  remote.git("branch", "line/main", "main");
  ana.git("fetch", "-q");
  ana.git("branch", "line/main", "origin/line/main");
  remote.git("branch", "-D", "line/main");
  await ana.ops("autobuild --jobs 2");
  assert.deepEqual([remote.landed(), scratch.lines("checked").length], [["m/1.1"], 1]);
});

scenario("a base whose upstream branch is gone is built on with a warning", async (scratch) => {
  const { ana, remote } = await withSharedBranch(scratch, {});
  remote.git("branch", "-m", "main", "trunk");
  assert.match((await ana.ops("autobuild")).stderr, /warning: cannot fetch origin\/main/);
});
