// Machines that vanish or sleep.
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { meanwhile, PAUSE, PAUSE_ON_CANDIDATE, preloading, withShortBackoffs } from "../support/races.ts";
import {
  eventsOf,
  independent,
  isRunning,
  milestone,
  scenario,
  until,
  waitFor,
  WRITES_A_FILE,
} from "../support/scratch.ts";
import { sharedState, signsOfLife, team, unreliable } from "../support/team.ts";

const ONE = { m: ["1.1 One"] };
const SIGNS = "git config user.name >> by";
/** Three seconds. A test that needs a live runner to keep its lease takes twice that. */
const SHORT = { allowPush: true, leaseMinutes: 0.05 };

function withClockOff(scratch, days) {
  return preloading(scratch, `const now = Date.now; Date.now = () => now() + ${days} * 86_400_000;`);
}

const renewals = (remote) => Object.values(sharedState(remote, "leases") ?? {})[0]?.serial ?? 0;

for (const days of [0, 3]) {
  const clock = days ? ", though its clock is days ahead" : "";
  scenario(
    `another runner resumes the work of a machine that vanished at the head of the queue${clock}`,
    async (scratch) => {
      const runner = { ...SHORT, verify: PAUSE_ON_CANDIDATE };
      const { clones: [ana, bo], remote, plan } = await team(scratch, {
        milestones: { m: independent(2) },
        runner,
        agent: `${SIGNS}-$(basename $OPS_TASK)`,
      });
      const vanishing = ana.start("autobuild", { env: withClockOff(scratch, days) });
      await until(() => scratch.has("paused") && sharedState(remote, "queues/main")?.entries[0].stack);
      vanishing.kill("SIGKILL");
      const { stderr } = await bo.ops("autobuild");
      assert.match(stderr, /waits for the runner of Ana \(ana\)[^]*took m\/1\.1 from Ana \(ana\)/);
      assert.deepEqual([remote.landed(), remote.git("show", "line/main:by-1.1")], [["m/1.2", "m/1.1"], "Ana\nBo"]);
      assert.match(plan("m"), /La tenía: Ana \(ana\)[^]*Motivo: its runner gave no sign of life for 3/);
      assert.equal(signsOfLife(remote), "");
      scratch.write("resume", "");
    },
  );
}

scenario("a runner that wakes after its lease lapsed keeps its work, and lands nothing", async (scratch) => {
  const agent = `${SIGNS}; if grep -q Ana by; then touch "$SCRATCH/started"; ${waitFor("never")}; fi`;
  const { clones: [ana, bo], remote } = await team(scratch, { milestones: ONE, runner: SHORT, agent });
  const sleeper = ana.start("autobuild");
  await until(() => scratch.has("started"));
  sleeper.kill("SIGSTOP");
  try {
    await until(async () => (await bo.json("context")).taken[0].recoverable);
    assert.match((await bo.ops("autobuild --dry-run")).output, /m\/1\.1 One/);
    await bo.ops("autobuild");
  } finally {
    sleeper.kill("SIGCONT");
  }
  await until(() => !isRunning(sleeper.pid), "the sleeper to end its agent");
  assert.match((await sleeper.finished).stderr, /Its lease lapsed[^]*work kept at \S+-late-/);
  assert.deepEqual([remote.landed(), remote.git("show", "line/main:by"), ana.git("show", `${ana.keptRefs()[0]}:by`)], [
    ["m/1.1"],
    "Bo",
    "Ana",
  ]);
  assert.equal(signsOfLife(remote), "");
});

scenario("a runner that wakes builds its subtask again if nobody has taken it", async (scratch) => {
  const runner = { ...SHORT, verify: PAUSE_ON_CANDIDATE };
  const { clones: [ana, bo], remote } = await team(scratch, { milestones: { m: independent(2) }, runner });
  const sleeper = ana.start("autobuild");
  await until(() => scratch.has("paused") && sharedState(remote, "queues/main")?.entries[0].stack);
  sleeper.kill("SIGSTOP");
  await bo.ops("autobuild --max 1").finally(() => sleeper.kill("SIGCONT"));
  scratch.write("resume", "");
  assert.deepEqual([(await sleeper.finished).code, remote.landed()], [0, ["m/1.2", "m/1.1"]]);
});

scenario(
  "a live runner keeps its claim past its term, with a clock days behind and no commit to the plan",
  async (scratch) => {
    const agent = `${SIGNS}; touch "$SCRATCH/started"; ${waitFor("finish")}`;
    const { clones: [ana, bo], remote } = await team(scratch, {
      milestones: ONE,
      runner: { ...SHORT, leaseMinutes: 0.1 },
      agent,
    });
    const slow = ana.start("autobuild", { env: withClockOff(scratch, -3) });
    await until(() => scratch.has("started"));
    const planAt = remote.git("rev-parse", "planning");
    await bo.ops("autobuild", { exit: 4 });
    const watcher = bo.start("autobuild --watch --json");
    await until(() => eventsOf(watcher, "watching").length > 0);
    const first = renewals(remote);
    await until(() => renewals(remote) > first + 5 || scratch.calls().length > 1);
    assert.equal(remote.git("rev-parse", "planning"), planAt);
    scratch.write("finish", "");
    assert.deepEqual([(await slow.finished).code, remote.git("show", "line/main:by")], [0, "Ana"]);
  },
);

scenario("time without the remote doesn't count against a lease", async (scratch) => {
  const agent = `${SIGNS}; touch "$SCRATCH/started"; ${waitFor("finish")}`;
  const { clones: [ana, bo], remote } = await team(scratch, {
    milestones: ONE,
    runner: { ...SHORT, leaseMinutes: 0.1 },
    agent,
  });
  unreliable(scratch, [ana, bo], '[ "$1" = upload-pack ] || [ ! -e "$SCRATCH/slow" ] || sleep 1; exec git "$@"');
  const holder = ana.start("autobuild");
  await until(() => scratch.has("started"));
  const watcher = bo.start("autobuild --watch --json", { env: withShortBackoffs(scratch, 500) });
  await until(() => eventsOf(watcher, "watching").length > 0);
  for (const file of ["down", "slow"]) scratch.write(file, "");
  await until(() => eventsOf(watcher, "remote").length > 0);
  await new Promise((resolve) => setTimeout(resolve, 6500));
  const before = renewals(remote);
  rmSync(scratch.path("down"));
  await until(() => eventsOf(watcher, "remote").length > 1 && renewals(remote) > before);
  rmSync(scratch.path("slow"));
  scratch.write("finish", "");
  assert.deepEqual([(await holder.finished).code, remote.git("show", "line/main:by"), scratch.calls().length], [
    0,
    "Ana",
    1,
  ]);
});

scenario("a lapse frees its runner's claims alone: not a person's, nor one with no lease", async (scratch) => {
  const agent = `if [ $(git config user.name) = Ana ]; then touch "$SCRATCH/started"; ${
    waitFor("never")
  }; fi; ${WRITES_A_FILE}`;
  const older = "1.3 [simple] Old `🔒 Cy (cy) via ops 0123456789ab · 2020-01-01 09:00`";
  const { clones: [ana, bo], plan } = await team(scratch, {
    milestones: { m: [...independent(2), `- [>] ${older}`] },
    runner: { leaseMinutes: 0.02 },
    agent,
  });
  await ana.ops("milestone claim m 1.1");
  const vanishing = ana.start("autobuild");
  await until(() => scratch.has("started"));
  vanishing.kill("SIGKILL");
  await until(async () => (await bo.ops("autobuild", { exit: 4 }), bo.landed().length > 0));
  assert.deepEqual(plan("m").match(/^- \[.\] 1\.\d/gm), ["- [>] 1.1", "- [~] 1.2", "- [>] 1.3"]);
});

async function killedInTheQueue(scratch) {
  const runner = { allowPush: true, verify: PAUSE_ON_CANDIDATE };
  const { clones: [ana], remote } = await team(scratch, { size: 1, milestones: ONE, runner, agent: SIGNS });
  const killed = ana.start("autobuild");
  await until(() => scratch.has("paused") && sharedState(remote, "queues/main")?.entries[0].stack);
  killed.kill("SIGKILL");
  await killed.finished;
  return { ana, remote };
}

scenario("a machine that restarts doesn't wait for its own dead run's lease", async (scratch) => {
  const { ana, remote } = await killedInTheQueue(scratch);
  const again = ana.start("autobuild");
  await until(() => remote.landed().length > 0);
  assert.deepEqual([(await again.finished).code, signsOfLife(remote)], [0, ""]);
});

for (
  const [refuses, hook, warning] of [
    ["refs/ops/", "case $1 in refs/ops/*) exit 1; esac", /takes no lease/],
    ["the queue", "case $1 in refs/ops/queues/*) exit 1; esac", /takes no shared queue/],
    ["forced pushes and deletions", "case $2 in 0000*) ;; *) git merge-base --is-ancestor $2 $3; esac", /landed as/],
  ]
) {
  scenario(`a fleet works through a remote that refuses ${refuses}`, async (scratch) => {
    const { clones, remote } = await team(scratch, { milestones: { m: independent(4) }, runner: { allowPush: true } });
    remote.write("hooks/update", `#!/bin/sh\n${hook}\n`);
    const results = await Promise.all(clones.map((clone) => clone.ops("autobuild", { exit: "any" })));
    const output = results.map(({ output }) => output).join("\n");
    assert.ok(results.every(({ code }) => code !== 1), output);
    assert.match(output, warning);
    assert.equal(new Set(remote.landed()).size, 4);
  });
}

/** Two clones with a home each, whose plan is in a central repository. */
async function centralTeam(scratch, runner, agent) {
  const { clones, remote } = await team(scratch, { branch: "main", runner, agent });
  const central = scratch.folderAt("central.git");
  central.git("init", "-q", "--bare");
  const homeOf = (clone) => ({ env: { HOME: `${clone.root}-home` } });
  const [ana, bo] = clones;
  await ana.ops(["team", "join", central.root], homeOf(ana));
  const store = `${ana.root}-home/.claude/projects/${ana.root.replaceAll("/", "-")}/milestones`;
  scratch.write(`${store}/config.yml`, ana.read(".milestones/config.yml"));
  scratch.write(`${store}/m.md`, milestone(ONE.m));
  for (const clone of clones) clone.git("rm", "-rq", ".milestones");
  await ana.ops("init --team", homeOf(ana));
  await bo.ops(["team", "join", central.root], homeOf(bo));
  return { clones, remote, central, homeOf };
}

/** Holds up the first push of built code at the server, before any of its refs is locked. */
function holdUpLanding(remote) {
  const script = `grep -q refs/heads/line/main && [ -e "$SCRATCH/calls" ] || exit 0\n${PAUSE}`;
  remote.write("hooks/pre-receive", `#!/bin/sh\n${script}\n`);
}

const BO_WAITS = `${SIGNS}; ! grep -q Bo by || { touch "$SCRATCH/resumed"; ${waitFor("finish")}; }`;
const BRIEF = { allowPush: true, leaseMinutes: 0.02 };

/** Runs `action` while Ana's runner sleeps with its push held up and its lease overdue. Gives that runner's result. */
async function whileAnaSleeps(scratch, { clones: [ana, bo], remote, homeOf }, action) {
  holdUpLanding(remote);
  // With no more to take, it won't judge Bo's lease when it wakes.
  const sleeper = ana.start("autobuild --max 1", homeOf(ana));
  await until(() => scratch.has("paused"));
  sleeper.kill("SIGSTOP");
  try {
    await until(async () => (await bo.json("context", homeOf(bo))).taken[0].recoverable);
    await action();
  } finally {
    sleeper.kill("SIGCONT");
  }
  return sleeper.finished;
}

scenario(
  "in central mode, code that a sleeper had on its way doesn't land once its lease has lapsed",
  async (scratch) => {
    const fleet = await centralTeam(scratch, BRIEF, BO_WAITS);
    const { clones: [, bo], remote, central, homeOf } = fleet;
    let second;
    const { stderr } = await whileAnaSleeps(scratch, fleet, async () => {
      // Another project of the central repository must have leases of its own, or it would end these and free nothing.
      assert.match(signsOfLife(central), /^refs\/ops\/leases-\w+$/);
      second = bo.start("autobuild", homeOf(bo));
      await until(() => scratch.has("resumed"));
      scratch.write("resume", "");
    });
    assert.deepEqual(remote.landed(), []);
    scratch.write("finish", "");
    assert.deepEqual([(await second.finished).code, remote.git("show", "line/main:by")], [0, "Ana\nBo"]);
    assert.match(stderr, /work kept at \S+-late-/);
  },
);

scenario("in central mode, a sleeper's code that arrived in time is recorded, and not freed", async (scratch) => {
  const fleet = await centralTeam(scratch, BRIEF, SIGNS);
  const { clones: [, bo], remote, central, homeOf } = fleet;
  await whileAnaSleeps(scratch, fleet, async () => {
    scratch.write("resume", "");
    await until(() => remote.landed().length > 0);
    await bo.ops("autobuild", { ...homeOf(bo), exit: 3 });
  });
  const plan = central.git("grep", "-h", "", "main", "--", "*/m.md");
  assert.deepEqual([remote.landed(), plan.match(/\[~\] 1\.1|Commit:|Liberada/g)], [["m/1.1"], ["[~] 1.1", "Commit:"]]);
  assert.deepEqual(sharedState(remote, "fences/main"), { tokens: [] });
});

scenario("in central mode, a claim that is barred doesn't land though the plan still has it", async (scratch) => {
  const runner = { allowPush: true, verify: PAUSE_ON_CANDIDATE };
  const { clones: [ana], remote, central, homeOf } = await centralTeam(scratch, runner, SIGNS);
  const { stderr } = await meanwhile(scratch, ana.ops("autobuild", homeOf(ana)), () => {
    // As a runner leaves it that dies before it has freed the claim.
    const tokens = central.git("grep", "-ho", "via ops [0-9a-f]*", "main").split(" ").slice(-1);
    const fence = remote.git("commit-tree", "-m", JSON.stringify({ tokens }), "main^{tree}");
    remote.git("update-ref", "refs/ops/fences/main", fence);
  });
  assert.match(stderr, /Its lease lapsed[^]*landed as/);
});

scenario("in central mode with no fence, code that was on its way isn't landed a second time", async (scratch) => {
  const { clones: [ana, bo], remote, homeOf } = await centralTeam(scratch, { allowPush: true }, BO_WAITS);
  remote.write("hooks/update", "#!/bin/sh\ncase $1 in refs/ops/*) exit 1; esac\n");
  holdUpLanding(remote);
  let second;
  const { stderr } = await meanwhile(scratch, ana.ops("autobuild", { ...homeOf(ana), exit: "any" }), async () => {
    await bo.ops("milestone release m 1.1 --force", homeOf(bo));
    second = bo.start("autobuild", homeOf(bo));
    await until(() => scratch.has("resumed"));
  });
  scratch.write("finish", "");
  assert.match(stderr, /takes no fence/);
  assert.match((await second.finished).stderr, /has landed it after all[^]*restored the records/);
  assert.deepEqual(remote.landed(), ["m/1.1"]);
});

scenario("a dead run's place in the queue goes, though the next run has nothing to queue", async (scratch) => {
  const { ana, remote } = await killedInTheQueue(scratch);
  await ana.ops("stop");
  await ana.ops("autobuild", { exit: 3 });
  assert.equal(signsOfLife(remote), "");
});
