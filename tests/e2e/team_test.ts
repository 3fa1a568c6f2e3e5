import assert from "node:assert/strict";
import { createServer } from "node:net";
import { renameSync } from "node:fs";
import { independent, milestone, scenario, until } from "../support/scratch.ts";
import { team } from "../support/team.ts";

const FILE = ".milestones/m.md";
const THREE = { m: independent(3) };
const word = async (clone, command, options) => (await clone.ops(command, options)).stdout.trim();

scenario("of two clones with one identity that claim in the same second, one wins", async (scratch) => {
  const { clones, remote } = await team(scratch, { milestones: THREE });
  for (const clone of clones) {
    clone.git("config", "user.name", "Ana");
    clone.git("config", "user.email", "ana@example.com");
  }
  // Neither push may end before both commits are made.
  scratch.write(
    "barrier.sh",
    `#!/bin/sh\necho x >> "$SCRATCH/pushes"\nuntil [ $(wc -l < "$SCRATCH/pushes") -ge 2 ]; do sleep 0.02; done\nexec git receive-pack "$@"`,
  );
  for (const clone of clones) clone.git("config", "remote.origin.receivepack", scratch.path("barrier.sh"));
  const env = { GIT_AUTHOR_DATE: "2027-01-02T10:00:00Z", GIT_COMMITTER_DATE: "2027-01-02T10:00:00Z" };
  const results = await Promise.all(clones.map((clone) => clone.ops("milestone claim m 1.1", { env, exit: "any" })));
  assert.deepEqual(results.map(({ code }) => code).sort(), [0, 1]);
  assert.match(results.find(({ code }) => code === 1).stdout, /^(race-lost|already-claimed):Ana \(ana\)\n$/);
  assert.equal(
    remote.git("log", "--format=%s", "--grep=claim", "planning"),
    "chore(milestone): claim m 1.1 by Ana (ana) [skip ci]",
  );
});

scenario("sixteen clones claim sixteen subtasks at once, over git daemon", async (scratch) => {
  const { clones, remote, plan } = await team(scratch, { size: 16, milestones: { m: independent(16) } });
  const port = await new Promise((resolve) => {
    const server = createServer().listen(0, "127.0.0.1", () => {
      const { port } = server.address();
      server.close(() => resolve(port));
    });
  });
  const flags = [
    "--verbose",
    "--listen=127.0.0.1",
    `--port=${port}`,
    "--export-all",
    "--enable=receive-pack",
    `--base-path=${scratch.folder}`,
  ];
  const daemon = remote.spawn([`${remote.git("--exec-path")}/git-daemon`, ...flags]);
  await until(() => daemon.stderr.includes("Ready"));
  for (const clone of clones) clone.git("remote", "set-url", "origin", `git://127.0.0.1:${port}/remote.git`);
  const words = await Promise.all(clones.map((clone, index) => word(clone, `milestone claim m 1.${index + 1}`)));
  assert.deepEqual([new Set(words), plan("m").match(/🔒/g).length], [new Set(["claimed"]), 16]);
  assert.equal(await word(clones[0], "milestone claim m 1.2", { exit: 1 }), "already-claimed:Bo (bo)");
});

for (const branch of [undefined, "main"]) {
  scenario(`a stale push keeps both sides, with the plan on ${branch ?? "its own branch"}`, async (scratch) => {
    const { clones: [ana, bo], plan } = await team(scratch, { branch, milestones: THREE });
    for (const clone of [ana, bo]) await clone.ops("team pull");
    await ana.ops("milestone claim m 1.1");
    ana.replace(FILE, "[ ] 1.2", "[x] 1.2");
    ana.replace(FILE, "## Contexto\n", "## Contexto\n\n### 2027-01-02 10:00 — From Ana\n- a\n");
    assert.equal(await word(ana, "team push m"), "pushed");
    bo.replace(FILE, "Part 3 [Backend]", "Part three [Backend]\n- [ ] 1.4 Part 4 [Backend]");
    bo.replace(FILE, "## Contexto\n", "## Contexto\n\n### 2027-01-02 11:00 — From Bo\n- b\n");
    assert.equal(await word(bo, "team push m"), "pushed");
    assert.match(
      plan("m"),
      /\[>\] 1\.1 .*Ana.*\n- \[x\] 1\.2 .*\n.*Part three.*\n.*Part 4[^]*From Bo\n- b\n\n### .*From Ana\n- a$/,
    );
    assert.equal(await word(bo, "team push m"), "noop:no-change");
    await ana.ops("milestone release m 1.1");
    assert.equal(await word(bo, "team push m"), "noop:no-change");
    assert.match(plan("m"), /\[ \] 1\.1/);
  });
}

scenario(
  "the same subtask changed on both sides is diverged, and nothing is overwritten until a side is chosen",
  async (scratch) => {
    const { clones: [ana, bo], plan } = await team(scratch, { milestones: THREE });
    assert.deepEqual([await word(bo, "team check m"), await word(bo, "team pull m"), await word(bo, "team check m")], [
      "remote-newer",
      "pulled",
      "up-to-date",
    ]);
    bo.replace(FILE, "[ ] 1.1", "[-] 1.1");
    bo.replace(FILE, "Ship it.", "Ship it soon.");
    assert.equal(await word(bo, "team check m"), "local-only");
    await ana.ops("milestone claim m 1.1");
    const [mine, theirs] = [bo.read(FILE), plan("m")];
    assert.equal(await word(bo, "team check m"), "diverged");
    for (const command of ["pull", "push"]) {
      const { result, files: [{ conflicts, copies }] } = await bo.json(`team ${command} m`, { exit: 1 });
      assert.deepEqual([result, conflicts, bo.read(FILE), plan("m"), scratch.read(copies.mine)], [
        "diverged",
        ["1.1"],
        mine,
        theirs,
        mine,
      ]);
    }
    await bo.ops("milestone claim m 1.2");
    assert.equal(bo.read(FILE), mine);
    assert.equal(await word(bo, "team push m --keep theirs"), "pushed");
    assert.match(plan("m"), /Ship it soon[^]*\[>\] 1\.1 .*Ana.*\n- \[>\] 1\.2 .*Bo/);
    assert.equal(await word(bo, "team check m"), "up-to-date");
  },
);

scenario("pull keeps a local edit, in the file's own line ends", async (scratch) => {
  const { clones: [ana, bo], plan } = await team(scratch, { milestones: THREE });
  await bo.ops("team pull");
  bo.write(FILE, bo.read(FILE).replace("Part 3", "Part three").replaceAll("\n", "\r\n"));
  await ana.ops("milestone claim m 1.1");
  await bo.ops("team pull");
  assert.match(bo.read(FILE), /\[>\] 1\.1 .*\r\n.*\r\n.*Part three/);
  await bo.ops("team push");
  assert.ok(plan("m").includes("Part three") && !plan("m").includes("\r"));
});

scenario("a plan that git took back in time undoes nobody's claim", async (scratch) => {
  const { clones: [ana, bo], plan } = await team(scratch, { branch: "main", milestones: THREE });
  ana.git("switch", "-qc", "topic");
  await bo.ops("milestone claim m 1.1");
  await ana.ops("milestone claim m 1.2");
  ana.git("stash", "-q");
  ana.replace(FILE, "Ship it.", "Ship it soon.");
  ana.git("stash", "-q");
  await ana.ops("milestone claim m 1.3");
  assert.equal(plan("m").match(/🔒/g).length, 3);
});

scenario(
  "with the remote unreachable, writes fail with the cause, reads say how old they are, and stop holds here",
  async (scratch) => {
    const { clones: [ana], remote } = await team(scratch, { milestones: THREE });
    await ana.ops("context");
    renameSync(remote.root, scratch.path("away"));
    const claim = await ana.ops("milestone claim m 1.1", { exit: 1 });
    assert.match(claim.stderr, /cannot reach origin[^]*does not appear to be a git repository/);
    assert.doesNotMatch(claim.output, /race|claimed/);
    assert.match((await ana.ops("context")).output, /m\/1\.1[^]*the plan as it was .*s ago/);
    assert.match((await ana.ops("stop", { exit: 1 })).stderr, /only this machine is stopped/);
    assert.equal((await ana.json("context")).blocked, "awaiting-review");
    renameSync(scratch.path("away"), remote.root);
    await ana.ops("team push");
    assert.match(remote.git("show", "planning:planning/AWAITING_REVIEW.md"), /Stopped by Ana/);
  },
);

scenario("a protected branch is named as the cause, never as a race", async (scratch) => {
  const { clones: [ana], remote } = await team(scratch, { milestones: THREE });
  remote.write("hooks/pre-receive", "#!/bin/sh\necho 'this branch is protected'; exit 1\n");
  const { output } = await ana.ops("milestone claim m 1.1", { exit: 1 });
  assert.match(output, /this branch is protected/);
  assert.doesNotMatch(output, /race/);
  assert.deepEqual((await ana.json("context")).taken, []);
});

scenario("a push whose answer is lost is recognised as ours", async (scratch) => {
  const { clones: [ana], remote } = await team(scratch, { milestones: THREE });
  remote.write("hooks/reference-transaction", '#!/bin/sh\n[ "$1" != committed ] || kill -9 $PPID\n');
  assert.equal(await word(ana, "milestone claim m 1.1"), "claimed");
  assert.equal(remote.git("log", "--format=%an", "--grep=claim", "planning"), "Ana");
});

scenario(
  "on the checked-out shared branch no code is published, no hook runs, and git pull keeps working",
  async (scratch) => {
    const { clones: [ana, bo], remote } = await team(scratch, {
      branch: "main",
      milestones: { m: ["1.1 One"], other: independent(1) },
    });
    bo.write("unpushed.txt", "private");
    bo.commit();
    bo.write(".git/hooks/pre-push", "#!/bin/sh\nexit 1\n");
    await bo.ops("milestone claim other 1.1");
    assert.doesNotMatch(remote.git("ls-tree", "main"), /unpushed/);
    await ana.ops("autobuild");
    await ana.ops("resolve m");
    assert.equal(ana.git("status", "--porcelain") + bo.git("status", "--porcelain"), "");
    assert.equal(ana.git("rev-list", "--count", "--merges", "line/main"), "0");
    ana.git("pull", "-q");
    assert.deepEqual([ana.boxes("m"), ana.boxes("other")], ["~", ">"]);
    assert.match(ana.read("checkpoints/m.md"), /status: resuelta/);
  },
);

scenario("a claim's age comes from its commit, whatever the time zones", async (scratch) => {
  const { clones: [ana, bo] } = await team(scratch, { milestones: THREE });
  await ana.ops("milestone claim m 1.1", { env: { TZ: "America/Los_Angeles" } });
  const twoDaysAgo = new Date(Date.now() - 48.5 * 3600_000).toISOString();
  await ana.ops("milestone claim m 1.2", { env: { GIT_COMMITTER_DATE: twoDaysAgo } });
  assert.equal(await word(bo, "milestone stale m 1", { env: { TZ: "Asia/Tokyo" } }), "1.2\tAna (ana)\t48");
});

scenario("a checkpoint resolved offline stays pending once a second round is published", async (scratch) => {
  const { clones: [ana, bo, cy], published } = await team(scratch, {
    size: 3,
    milestones: { m: ["1.1 One"] },
    runner: { allowPush: true },
  });
  await bo.ops("autobuild");
  for (const clone of [ana, cy]) await clone.ops("team pull");
  ana.write(
    "checkpoints/m.md",
    `${ana.read("checkpoints/m.md").replace("pendiente", "resuelta")}\nRound one is fine.\n`,
  );
  await bo.ops("resolve m");
  bo.replace(FILE, "\n\n## Decisiones", "\n- [ ] 1.2 Two\n\n## Decisiones");
  await bo.ops("autobuild");
  assert.equal((await ana.json("context")).blocked, "awaiting-review");
  await ana.ops("team push");
  assert.match(published("checkpoints/m.md"), /^---\nstatus: pendiente[^]*1\.2 Two[^]*Round one is fine/);
  assert.match((await cy.ops("resolve m", { exit: 1 })).stderr, /new work since this clone last read it/);
});

scenario(
  "the listing shows what only the remote has, from one fetch, and init refuses a published name",
  async (scratch) => {
    const { clones: [ana, bo] } = await team(scratch, { milestones: THREE });
    ana.write(".milestones/order-export.md", milestone(independent(1), { name: "Order export" }));
    await ana.ops("milestone claim order-export 1.1");
    scratch.write("count.sh", '#!/bin/sh\necho x >> "$SCRATCH/fetches"; exec git upload-pack "$@"');
    bo.git("config", "remote.origin.uploadpack", scratch.path("count.sh"));
    assert.match((await bo.ops("milestone")).stdout, /🆕.*order-export.*Ana.*\d{4}-\d\d-\d\d/);
    assert.equal(scratch.lines("fetches").length, 1);
    assert.match(await word(bo, "team index"), /^m\tTest User\t.*\norder-export\tAna\t\d{4}-\d\d-\d\d \d\d:\d\d\t/);
    assert.match((await bo.ops("milestone init Order_Export", { exit: 1 })).stderr, /Ana.*\d{4}-\d\d-\d\d/);
  },
);

scenario("check reports a claim and an approval that the shell helper's push erased", async (scratch) => {
  const { clones: [ana, bo] } = await team(scratch, { branch: "main", milestones: THREE });
  const stale = bo.read(FILE);
  ana.replace(FILE, "[ ] 1.2", "[x] 1.2");
  await ana.ops("milestone claim m 1.1");
  bo.git("pull", "-q");
  bo.write(FILE, stale);
  bo.commit("chore(milestone): sync m [skip ci]");
  bo.git("push", "-q");
  const { errors } = await bo.json("check", { exit: 1 });
  assert.match(
    errors.map(({ message }) => message).join("\n"),
    /^1\.1: the claim of Ana.* erased by Bo.*\n1\.2: its \[x\] was erased/,
  );
  await bo.ops("milestone claim m 1.1");
  assert.equal((await bo.json("check", { exit: 1 })).errors.length, 1);
});

scenario(
  "the default branch is develop once origin has one; an older ops only reads; no remote means solo",
  async (scratch) => {
    const { clones: [ana, bo], remote } = await team(scratch, { branch: "main", milestones: THREE });
    ana.configure({}, { milestone_sync: { enabled: true } });
    await ana.ops("milestone claim m 1.1");
    remote.git("branch", "develop", "main");
    await ana.ops("milestone claim m 1.2");
    assert.deepEqual(["main", "develop"].map((branch) => remote.git("show", `${branch}:${FILE}`).match(/🔒/g).length), [
      1,
      2,
    ]);
    ana.configure({}, { milestone_sync: { enabled: true }, minVersion: "99.0" });
    assert.match((await ana.ops("milestone claim m 1.3", { exit: 1 })).stderr, /minVersion is 99\.0/);
    await ana.ops("context");
    bo.git("remote", "remove", "origin");
    assert.deepEqual([await word(bo, "milestone claim m 1.1"), await word(bo, "team push")], [
      "claimed",
      "noop:no-remote",
    ]);
  },
);

scenario("a central store leaves the project free of files, and a gate put there still halts", async (scratch) => {
  const project = scratch.project({ name: "my.app" });
  project.git("rm", "-rq", ".milestones");
  project.commit();
  await project.ops("init --central");
  const store = scratch.folderAt(`home/.claude/projects/${project.root.replaceAll("/", "-")}/milestones`);
  store.write(
    "config.yml",
    `runner: { humanCheckpointBetweenMilestones: true, verify: [], agent: { command: 'sh "$SCRATCH/agent.sh"' } }`,
  );
  store.write("m.md", milestone(independent(2)));
  await project.ops("autobuild");
  assert.deepEqual([(await project.json("context planning")).checkpoints, project.git("status", "--porcelain")], [[
    store.path("checkpoints/m.md"),
  ], ""]);
  await project.ops("resolve m");
  project.write("planning/AWAITING_REVIEW.md", "");
  await project.ops("autobuild", { exit: 3 });
  project.configure();
  assert.match((await project.ops("context")).stderr, /ignoring the central store/);
});

scenario("teammates with different paths join one central store and share its claims", async (scratch) => {
  const { clones: [ana, bo] } = await team(scratch, { branch: "main" });
  const central = scratch.folderAt("central.git");
  central.git("init", "-q", "--bare");
  const [asAna, asBo] = ["ana", "bo"].map((name) => ({
    env: { MILESTONE_CENTRAL_ROOT: scratch.path(`${name}-projects`) },
  }));
  for (const clone of [ana, bo]) clone.git("rm", "-rq", ".milestones");
  scratch.write("ana-projects/-other/chat.jsonl", "a conversation");
  await ana.ops(["team", "join", central.root], asAna);
  await ana.ops("init --central --team", asAna);
  scratch.write(`ana-projects/${ana.root.replaceAll("/", "-")}/milestones/m.md`, milestone(independent(2)));
  await ana.ops("milestone claim m 1.1", asAna);
  scratch.write("bin/claude", "#!/bin/sh\n");
  await bo.ops(["team", "join", central.root], {
    env: { ...asBo.env, PATH: `${scratch.path("bin")}:${scratch.env.PATH}` },
  });
  assert.ok(scratch.has("home/.claude/skills/milestone/SKILL.md"));
  assert.equal(await word(bo, "milestone claim m 1.1", { ...asBo, exit: 1 }), "already-claimed:Ana (ana)");
  await bo.ops("milestone claim m 1.2", asBo);
  assert.equal(await word(ana, "team pull", asAna), "pulled");
  assert.match(scratch.read(`ana-projects/${ana.root.replaceAll("/", "-")}/milestones/m.md`), /Ana[^]*Bo/);
  assert.doesNotMatch(scratch.folderAt("ana-projects").git("status", "--porcelain", "-uall"), /chat/);
  assert.deepEqual([ana, bo].map((clone) => clone.git("ls-files", "--others")), ["", ""]);
});
