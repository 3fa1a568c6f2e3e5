import assert from "node:assert/strict";
import { independent, milestone, scenario, until, waitFor, WRITES_A_FILE } from "../support/scratch.ts";
import { team } from "../support/team.ts";

const FLEET = { allowPush: true };

scenario("runners on three machines work one line, each landing in one push with its record", async (scratch) => {
  const agent = `until [ "$(grep -c . "$SCRATCH/calls")" -ge 3 ]; do sleep 0.02; done; ${WRITES_A_FILE}`;
  const { clones, remote, plan, published } = await team(scratch, {
    size: 3,
    milestones: { m: independent(6) },
    runner: FLEET,
    agent,
  });
  remote.write("hooks/post-receive", `#!/bin/sh\necho $(cut -d ' ' -f 3) >> "$SCRATCH/pushes"\n`);
  const results = await Promise.all(clones.map((clone) => clone.ops("autobuild", { exit: "any" })));
  assert.ok(results.every(({ code }) => code !== 1), results.map(({ output }) => output).join("\n"));
  assert.deepEqual([new Set(remote.landed()).size, scratch.calls().length, plan("m").match(/^- \[~\]/gm).length], [
    6,
    6,
    6,
  ]);
  assert.equal(
    scratch.lines("pushes").filter((refs) => refs.includes("line/main") && refs.includes("planning")).length,
    6,
  );
  assert.equal(published("checkpoints/m.md").match(/checks: `true` exit 0/g).length, 6);
  assert.equal(remote.git("rev-list", "--count", "main"), "2");
});

scenario("a runner whose claim was forced away doesn't land, and its work is kept on the remote", async (scratch) => {
  const agent = `git config user.name > by; if [ $(cat by) = Ana ]; then touch "$SCRATCH/started"; ${
    waitFor("wake")
  }; fi`;
  const { clones: [ana, bo], remote } = await team(scratch, { milestones: { m: ["1.1 One"] }, runner: FLEET, agent });
  const asleep = ana.start("autobuild");
  await until(() => scratch.has("started"));
  await bo.ops("autobuild", { exit: 4 });
  await bo.ops("milestone release m 1.1", { exit: 1 });
  await bo.ops("milestone release m 1.1 --force");
  await bo.ops("autobuild");
  scratch.write("wake", "");
  await asleep.finished;
  assert.deepEqual([
    remote.landed(),
    remote.git("show", "line/main:by"),
    remote.git("show", `${remote.keptRefs()[0]}:by`),
  ], [["m/1.1"], "Bo", "Ana"]);
});

scenario("a stop reaches another machine's run, and a third resumes the kept work", async (scratch) => {
  const agent = `test -f half && exit; touch half "$SCRATCH/started"; ${waitFor("never")}`;
  const { clones: [ana, bo], remote } = await team(scratch, { milestones: { m: ["1.1 One"] }, runner: FLEET, agent });
  const run = ana.start("autobuild");
  await until(() => scratch.has("started"));
  await bo.ops("stop");
  assert.equal((await run.finished).code, 3);
  await bo.ops("resolve AWAITING_REVIEW");
  await bo.ops("autobuild");
  assert.deepEqual([remote.git("diff", "--name-only", "main", "line/main"), remote.keptRefs()], ["half", []]);
});

scenario("without allowPush no code is pushed, and another clone is told whose commits it lacks", async (scratch) => {
  const { clones: [ana, bo], remote } = await team(scratch, { milestones: { m: independent(2) } });
  await ana.ops("autobuild --max 1");
  assert.equal(remote.git("for-each-ref", "--format=%(refname)"), "refs/heads/main\nrefs/heads/planning");
  assert.match((await bo.ops("autobuild", { exit: 1 })).stderr, /only in the clone of Ana \(ana\)/);
  assert.equal(scratch.calls().length, 1);
});

scenario("when the line's push is refused, neither the code nor the record lands", async (scratch) => {
  const { clones: [ana], remote, plan } = await team(scratch, { milestones: { m: ["1.1 One"] }, runner: FLEET });
  remote.git("branch", "line/main", "main");
  remote.write("hooks/update", '#!/bin/sh\n[ "$1" = refs/heads/planning ] || { echo "no code today"; exit 1; }\n');
  const { stderr } = await ana.ops("autobuild", { exit: 1 });
  assert.match(stderr, /no code today[^]*work kept at +refs\/ops\/kept/);
  assert.deepEqual([remote.landed(), ana.keptRefs().length], [[], 1]);
  assert.match(plan("m"), /- \[ \] 1\.1 One\n/);
});

scenario("two lines each close a milestone, and merging their branches changes neither checkpoint", async (scratch) => {
  const milestones = { a: milestone(["1.1 A"], { line: "a" }), b: milestone(["1.1 B"], { line: "b" }) };
  const { clones: [ana, bo], published } = await team(scratch, { branch: "main", milestones, runner: FLEET });
  await Promise.all([ana.ops("autobuild a"), bo.ops("autobuild b")]);
  await ana.ops("resolve a");
  const before = ["a", "b"].map((slug) => published(`checkpoints/${slug}.md`));
  ana.git("pull", "-q");
  for (const line of ["a", "b"]) ana.git("merge", "-q", "--no-edit", `origin/line/${line}`);
  ana.git("push", "-q");
  assert.deepEqual(["a", "b"].map((slug) => published(`checkpoints/${slug}.md`)), before);
  assert.deepEqual([(await bo.json("context --line a")).blocked, (await bo.json("context --line b")).blocked], [
    "",
    "awaiting-review",
  ]);
});

scenario(
  "with a central store the code goes to the project's remote, and the record to the central one",
  async (scratch) => {
    const { clones: [ana], remote } = await team(scratch, { branch: "main", runner: FLEET });
    const central = scratch.folderAt("central.git");
    central.git("init", "-q", "--bare");
    const store = `${ana.root.replaceAll("/", "-")}/milestones`;
    await ana.ops(["team", "join", central.root]);
    scratch.write(`home/.claude/projects/${store}/config.yml`, ana.read(".milestones/config.yml"));
    scratch.write(`home/.claude/projects/${store}/m.md`, milestone(independent(2)));
    ana.git("rm", "-rq", ".milestones");
    await ana.ops("init --team");
    await ana.ops("autobuild");
    assert.deepEqual(remote.landed(), ["m/1.1", "m/1.2"]);
    assert.match(central.git("show", `main:${store}/checkpoints/m.md`), /status: pendiente/);
  },
);
