// What an ordinary week does to a shared plan: hand edits, renumbering, pull requests and new clones.
import assert from "node:assert/strict";
import { renameSync, rmSync } from "node:fs";
import { accept } from "../support/review.ts";
import { independent, milestone, scenario, until, waitFor } from "../support/scratch.ts";
import { team } from "../support/team.ts";

const FILE = ".milestones/m.md";
const STOP = "planning/AWAITING_REVIEW.md";
const THREE = { m: independent(3) };
const blocked = async (clone) => (await clone.json("context")).blocked;

scenario("any command publishes a stop that was written by hand, or says that it holds only here", async (scratch) => {
  const { clones: [ana, bo, cy], remote } = await team(scratch, { size: 3, milestones: THREE });
  ana.write(STOP, "");
  renameSync(remote.root, scratch.path("away"));
  assert.match((await ana.ops("context")).stderr, /only this clone is stopped[^]*ops team push/);
  renameSync(scratch.path("away"), remote.root);
  assert.match((await ana.ops("logs", { exit: "any" })).stderr, /published planning\/AWAITING_REVIEW\.md/);
  assert.equal(await blocked(bo), "awaiting-review");
  assert.equal((await ana.ops("context")).stderr, "");

  ana.write(STOP, "status: resuelta\n");
  assert.match((await ana.ops("context")).stderr, /says resuelta only in this clone.*ops team push/);
  assert.equal(await blocked(bo), "awaiting-review");
  await ana.ops("team push");
  assert.equal(await blocked(bo), "");

  cy.write(STOP, "");
  assert.match((await cy.ops("team check")).stderr, /published planning/);
  assert.equal(await blocked(bo), "awaiting-review");
});

for (const branch of [undefined, "main"]) {
  scenario(
    `a stop that is committed is published once, and never from an old commit, on ${branch ?? "its own branch"}`,
    async (scratch) => {
      const { clones: [ana, bo] } = await team(scratch, { branch, milestones: THREE });
      ana.git("switch", "-qc", "work");
      const commitStop = (text) => {
        ana.write(STOP, text);
        ana.git("add", "-f", STOP);
        ana.commit(text);
      };
      commitStop("Long ago.\n");
      commitStop("status: resuelta\n");
      for (const _again of [false, true]) {
        commitStop("Wait.\n");
        assert.match((await ana.ops("context")).stderr, /published planning\/AWAITING_REVIEW\.md/);
        await bo.ops("resolve AWAITING_REVIEW");
        await ana.ops("team pull");
        ana.git("restore", STOP);
        assert.deepEqual([await blocked(ana), await blocked(bo)], ["", ""]);
        commitStop("status: resuelta\n");
      }
      ana.git("switch", "-qd", ":/^Long ago");
      assert.match((await ana.ops("context")).stderr, /only this clone is stopped.*git brought it here/);
      assert.equal(await blocked(bo), "");
    },
  );
}

scenario("a committed stop that a squash published isn't published again once it is resolved", async (scratch) => {
  const { clones: [ana, bo] } = await team(scratch, { branch: "main", milestones: THREE });
  ana.git("switch", "-qc", "work");
  ana.write(STOP, "Wait.\n");
  ana.commit();
  ana.git("push", "-q", "origin", "work");
  squash(bo, "work", "Stop");
  await bo.ops("resolve AWAITING_REVIEW");
  assert.deepEqual([await blocked(ana), await blocked(ana), await blocked(bo)], ["", "", ""]);
});

scenario("a published stop that a rebase wrote again isn't published again once it is resolved", async (scratch) => {
  const { clones: [ana, bo] } = await team(scratch, { milestones: THREE });
  ana.write(STOP, "Wait.\n");
  await ana.ops("context");
  ana.git("add", "-f", STOP);
  ana.commit();
  await bo.ops("resolve AWAITING_REVIEW");
  ana.git("rebase", "-q", "--force-rebase", "origin/main");
  assert.deepEqual([await blocked(ana), await blocked(ana), await blocked(bo)], ["", "", ""]);
});

scenario("a resolved `ops stop` doesn't come back with a stash or a squash, but can be reopened", async (scratch) => {
  const { clones: [ana, bo] } = await team(scratch, { branch: "main", milestones: THREE });
  const halts = async () => [await blocked(ana), await blocked(bo)];
  ana.git("switch", "-qc", "work");
  await ana.ops("stop wait");
  const pending = ana.read(STOP);
  await bo.ops("resolve AWAITING_REVIEW");
  ana.git("stash", "-u");
  ana.git("stash", "pop");
  assert.deepEqual(await halts(), ["", ""]);
  ana.commit();
  for (const branch of ["second", "third"]) {
    ana.git("switch", "-qfc", branch, "main");
    ana.git("merge", "-q", "--squash", "work");
    ana.commit();
    assert.deepEqual(await halts(), ["", ""]);
    await ana.ops("team pull");
  }
  ana.commit();
  ana.write(STOP, pending);
  ana.commit();
  assert.deepEqual(await halts(), ["awaiting-review", "awaiting-review"]);
});

scenario("a live run publishes a stop that was written by hand", async (scratch) => {
  const { clones: [ana, bo] } = await team(scratch, { milestones: THREE, agent: waitFor("never") });
  const run = ana.start("autobuild");
  await until(() => scratch.calls().length > 0);
  ana.write(STOP, "Production is down.\n");
  const { code, output } = await run.finished;
  assert.equal(code, 3);
  assert.match(output, /published planning\/AWAITING_REVIEW\.md/);
  assert.match((await bo.ops("context")).stdout, /Production is down/);
});

scenario("a stop that a pull wrote again isn't published again once it is resolved", async (scratch) => {
  const { clones: [ana, bo] } = await team(scratch, { branch: "main", milestones: THREE });
  ana.write(STOP, "Wait.\n");
  await ana.ops("context");
  ana.git("stash", "-qu");
  ana.git("pull", "-q");
  await bo.ops("resolve AWAITING_REVIEW");
  assert.deepEqual([await blocked(ana), await blocked(ana), await blocked(bo)], ["", "", ""]);
});

scenario("text and state merge apart, and keeping mine takes no state back", async (scratch) => {
  const { clones: [ana, bo], plan } = await team(scratch, { milestones: THREE });
  for (const clone of [ana, bo]) await clone.ops("team pull");
  ana.replace(FILE, "[ ] 1.2 [simple] Part 2", "[x] 1.2 [simple] Second part");
  await ana.ops("milestone claim m 1.1");
  await ana.ops("milestone claim m 1.3");
  bo.replace(FILE, "Part 1 [Backend]", "Part one [Backend]\n  - a note");
  assert.equal((await bo.json("team check")).files[0].state, "mergeable");

  bo.replace(FILE, "Part 2", "Part two");
  bo.replace(FILE, /.*Part 3.*\n/, "");
  const { stderr } = await bo.ops("team push", { exit: 1 });
  assert.match(stderr, /mine: +- \[ \] 1\.2 .*Part two.*\n.*theirs: - \[x\] 1\.2 .*Second part/);
  assert.match(stderr, /mine: +\(deleted\)\n.*theirs: - \[>\] 1\.3.*\n.*state stays/);
  await bo.ops("team push --keep mine");
  assert.match(
    plan("m"),
    /\[>\] 1\.1 \[simple\] Part one `🔒 Ana[^`]*` \[Backend\]\n {2}- a note\n- \[x\] 1\.2 .*Part two.*\n- \[>\] 1\.3 .*Ana/,
  );
  assert.equal((await bo.json("team check")).result, "up-to-date");
});

for (const how of ["in place", "as a new file"]) {
  scenario(`a subtask that is deleted ${how} is deleted, though the code branch tracks the plan`, async (scratch) => {
    const { clones: [ana], plan } = await team(scratch, { milestones: THREE });
    await ana.ops("team pull");
    ana.git("add", "-f", FILE);
    ana.commit();
    const added = "\n\n### Fase 2 — More\n- [ ] 2.1 Extra\n  - one note\n  - another";
    const publishExtra = async () => {
      ana.replace(FILE, "\n\n## Decisiones", `${added}\n\n## Decisiones`);
      await ana.ops("team push");
    };
    await publishExtra();
    const without = ana.read(FILE).replace(added, "");
    if (how !== "in place") rmSync(ana.path(FILE));
    ana.write(FILE, without);
    assert.equal((await ana.json("team push")).result, "pushed");
    assert.doesNotMatch(plan("m"), /Extra|note/);

    // The same bytes are no edit when git wrote them.
    await ana.ops("milestone update m --note hello");
    ana.commit();
    await publishExtra();
    ana.git("restore", FILE);
    assert.equal((await ana.json("team push")).result, "noop:no-change");
    ana.replace(FILE, "Ship it.", "Ship it soon.");
    await ana.ops("team push");
    assert.match(plan("m"), /Ship it soon[^]*Extra/);
  });
}

for (const branch of [undefined, "main"]) {
  scenario(
    `what is unpublished follows a teammate's renumbering, on ${branch ?? "its own branch"}`,
    async (scratch) => {
      const milestones = { m: independent(3), n: ["1.1 Later"] };
      const { clones: [ana, bo], plan, published } = await team(scratch, { branch, milestones });
      if (!branch) await ana.ops("team pull");
      ana.write(".milestones/plans/m-1.1.md", "The plan of part one.\n");
      ana.write(".milestones/plans/m-1.2.md", "The plan of part two.\n");
      ana.write("planning/human/m-1.3.md", "---\ntask: m/1.3\nstatus: pendiente\n---\nWhich colour?\n");
      ana.replace(FILE, "Part 2", "Part 2 (after: 1.1)");
      ana.replace(".milestones/n.md", "Later", "Later (after: m/1.2)");
      await bo.ops("team pull");
      bo.write(
        FILE,
        bo.read(FILE).replace(/\] 1\.(\d)/g, (_, n) => `] 1.${Number(n) + 1}`).replace("- [ ]", "- [ ] 1.1 New\n- [ ]"),
      );
      await bo.ops("team push");

      assert.match((await ana.ops("context")).stderr, /m-1\.2\.md is now \.milestones\/plans\/m-1\.3\.md/);
      await bo.ops("milestone update m --note hello");
      await ana.ops("team push");
      assert.deepEqual(
        ["1.2", "1.3"].map((id) => published(`.milestones/plans/m-${id}.md`)),
        ["The plan of part one.", "The plan of part two."],
      );
      assert.match(published("planning/human/m-1.4.md"), /task: m\/1\.4/);
      assert.match(plan("m") + plan("n"), /1\.3 \[simple\] Part 2 \(after: 1\.2\)[^]*Later \(after: m\/1\.3\)/);
      await ana.ops("autobuild --max 2");
      assert.doesNotMatch(scratch.read("prompt-1"), /The plan of/);
      assert.match(scratch.read("prompt-2"), /The plan of part one/);
    },
  );
}

scenario("a plan file that was written after git pulled a renumbering stays where it is", async (scratch) => {
  const { clones: [ana, bo], published } = await team(scratch, { branch: "main", milestones: THREE });
  await ana.ops("context");
  bo.replace(FILE, "1.3", "1.4");
  bo.replace(FILE, "1.2", "1.3");
  await bo.ops("team push");
  ana.git("pull", "-q");
  ana.write(".milestones/plans/m-1.3.md", "The plan of part two.\n");
  await ana.ops("team push");
  assert.equal(published(".milestones/plans/m-1.3.md"), "The plan of part two.");
});

scenario("the plan of a deleted subtask doesn't pass to the one that takes its number", async (scratch) => {
  const { clones: [ana, bo], published } = await team(scratch, { branch: "main", milestones: THREE });
  ana.write(".milestones/plans/m-1.2.md", "The plan of part two.\n");
  bo.replace(FILE, /.*Part 2.*\n(.*)1\.3/, (_, box) => `${box}1.2`);
  for (const clone of [bo, ana]) await clone.ops("team push");
  assert.equal(published(".milestones/plans/m-1.2-removed.md"), "The plan of part two.");
});

/** Squashes a branch into main on a clone of its own and deletes it, as a forge does. */
function squash(forge, branch, message) {
  forge.git("pull", "-q");
  forge.git("merge", "-q", "--squash", `origin/${branch}`);
  forge.git("commit", "-qm", message);
  forge.git("push", "-q", "origin", "main", `:${branch}`);
}

const CHECK = { verify: ['ls > "$SCRATCH/checked"; test ! -e "$SCRATCH/red"'] };

for (const message of ["Add one (#7)", "Add one"]) {
  scenario(`another clone lists and approves a pull request that was squashed as "${message}"`, async (scratch) => {
    const milestones = { m: ["1.1 One", "1.2 Two"] };
    const { clones: [ana, bo, forge], plan } = await team(scratch, { size: 3, milestones, runner: CHECK });
    await ana.ops("milestone claim m 1.1");
    ana.git("switch", "-qc", "one");
    ana.write("one.txt", "1");
    await ana.ops("milestone end m 1.1 --commit");
    await ana.ops("milestone stamp m 1.1 7");
    const done = (exit) => bo.ops(["milestone", "done", "m", "1.1", "--approve", "apruebo 1.1"], { exit });
    assert.match((await done(1)).stderr, /main shows no sign of it[^]*have Ana \(ana\) push it/);
    ana.git("push", "-q", "origin", "one");
    squash(forge, "one", message);

    assert.match((await bo.ops("review")).stdout, /m\/1\.1.*PR #7[^]*ops milestone done m 1\.1/);
    assert.equal((await bo.json("context")).task.id, "m/1.2");
    scratch.write("red", "");
    assert.match((await done(1)).stderr, /stays \[~\]/);
    rmSync(scratch.path("red"));
    await done(0);
    assert.ok(/\[x\] 1\.1/.test(plan("m")) && scratch.lines("checked").includes("one.txt"));
    await bo.ops("autobuild");
    assert.equal(bo.git("show", "line/main:one.txt"), "1");
  });
}

scenario(
  "another clone accepts `review --pr` work whose squash dropped the trailers, and builds on it",
  async (scratch) => {
    const milestones = { a: ["1.1 One", "1.2 Two"], b: ["1.1 Next"] };
    const { clones: [ana, bo, forge], plan } = await team(scratch, { size: 3, milestones, runner: CHECK });
    for (const command of ["autobuild", "review a --pr"]) await ana.ops(command);
    ana.git("push", "-q", "origin", "review/a");
    squash(forge, "review/a", "The first milestone");
    scratch.write("red", "");
    assert.match((await accept(bo, "a", { exit: 1 })).stderr, /is red/);
    rmSync(scratch.path("red"));
    await accept(bo, "a");
    assert.match(plan("a"), /\[x\] 1\.1[^]*\[x\] 1\.2/);
    await bo.ops("autobuild");
    assert.equal(bo.git("show", "line/main:a-1.2.txt"), "a/1.2");
  },
);

for (
  const [what, b] of [["a dependency", milestone(["1.1 B (after: a/1.1)"], { line: "other" })], [
    "the milestone before",
    ["1.1 B"],
  ]]
) {
  scenario(`${what} that is [x] but was never pushed is waited for`, async (scratch) => {
    const { clones: [ana, bo] } = await team(scratch, { milestones: { a: ["1.1 A"], b } });
    const line = Array.isArray(b) ? "main" : "other";
    await ana.ops("autobuild");
    await accept(ana, "a");
    if (line === "other") ana.replace(".milestones/a.md", "[x] 1.1 A", "[x] 1.1 Reworded");
    await ana.ops("team push");
    const waits = /b\/1\.1 waits for a\/1\.1: it is \[x\].*Ana \(ana\) has it/;
    assert.match((await bo.ops(`context --line ${line}`)).stdout, waits);
    assert.match((await bo.ops(`autobuild ${line}`, { exit: 4 })).output, waits);
    ana.git("push", "-q");
    assert.equal((await bo.json(`context --line ${line}`)).task.id, "b/1.1");
    await bo.ops(`autobuild ${line}`);
    assert.equal(bo.git("show", `line/${line}:a-1.1.txt`), "a/1.1");
  });
}

scenario("a fresh clone's context works, names files that are there, and agrees with a run", async (scratch) => {
  const milestones = { m: ["1.1 One", "1.2 Two"] };
  const { clones: [ana, bo, cy] } = await team(scratch, { size: 3, milestones, runner: { allowPush: true } });
  assert.equal((await bo.json("context planning")).task.id, "m/1.1");
  await bo.ops("context plannig", { exit: 1 });
  await ana.ops("autobuild --max 1");
  assert.equal((await bo.json("context planning")).task.id, "m/1.2");
  assert.match((await cy.ops("autobuild --dry-run")).stdout, /m\/1\.2/);
  await bo.ops("autobuild");
  const { checkpoints: [file] } = await cy.json("context planning");
  cy.replace(file, "status: pendiente", "status: resuelta");
  assert.deepEqual([await blocked(cy), cy.git("status", "--porcelain")], ["", ""]);
});

scenario("where the shared branch is checked out, context says how to get the gate that it names", async (scratch) => {
  const { clones: [ana, bo] } = await team(scratch, { branch: "main", milestones: { m: ["1.1 One"] } });
  await ana.ops("autobuild");
  assert.match((await bo.ops("context")).stderr, /checkpoints\/m\.md is pending on origin\/main.*: git pull/);
  bo.git("pull", "-q");
  assert.equal((await bo.ops("context")).stderr, "");
});

scenario("a remote of any name is used, and a doubt between several is an error", async (scratch) => {
  const { clones: [ana, bo], remote } = await team(scratch, { milestones: THREE, runner: { allowPush: true } });
  await ana.ops("milestone claim m 1.1");
  bo.git("remote", "rename", "origin", "company");
  bo.git("remote", "add", "fork", scratch.path("nowhere"));
  await bo.ops("autobuild --max 1");
  assert.deepEqual(remote.landed(), ["m/1.2"]);

  bo.git("branch", "--unset-upstream");
  assert.match((await bo.ops("autobuild", { exit: 1 })).stderr, /cannot tell which remote.*company, fork/);
  bo.git("remote", "remove", "fork");
  assert.match((await bo.ops("milestone claim m 1.1", { exit: 1 })).stdout, /already-claimed:Ana/);
  bo.git("remote", "add", "fork", scratch.path("nowhere"));
  assert.match((await bo.ops("stop")).stderr, /only this clone/);
  assert.ok(bo.has(STOP));
});

scenario("in central mode, the roles that the first milestone brings are published", async (scratch) => {
  const { clones: [ana, bo] } = await team(scratch, { branch: "main" });
  const central = scratch.folderAt("central.git");
  central.git("init", "-q", "--bare");
  const [asAna, asBo] = ["ana", "bo"].map((name) => ({
    env: { MILESTONE_CENTRAL_ROOT: scratch.path(name + "-root") },
  }));
  for (const clone of [ana, bo]) clone.git("rm", "-rq", ".milestones");
  await ana.ops(["team", "join", central.root], asAna);
  await ana.ops("init --central --team", asAna);
  await bo.ops(["team", "join", central.root], asBo);
  const settings = `${ana.root.replaceAll("/", "-")}/milestones/config.yml`;
  const published = () => central.git("show", `main:${settings}`);
  assert.doesNotMatch(published(), /^roles:/m);

  await ana.ops("milestone init Orders", asAna);
  assert.match(published(), /^roles:/m);
  await bo.ops("milestone init Billing", asBo);
  for (const [clone, as] of [[ana, asAna], [bo, asBo]]) {
    await clone.ops("team pull", as);
    const root = scratch.folderAt(as.env.MILESTONE_CENTRAL_ROOT);
    assert.deepEqual([root.read(settings).trimEnd(), root.git("status", "--porcelain", "-uno")], [published(), ""]);
  }
});

scenario("an edit to a published plan follows it when `add` renumbers", async (scratch) => {
  const { clones: [ana, bo], published } = await team(scratch, { milestones: THREE });
  for (const id of ["1.1", "1.2"]) ana.write(`.milestones/plans/m-${id}.md`, `Written for ${id}.\n`);
  await ana.ops("team push");
  ana.write(".milestones/plans/m-1.1.md", "Better.\n");
  await bo.ops("milestone add m New --position 1.1");
  await ana.ops("milestone update m --note hello");
  assert.deepEqual(["1.2", "1.3"].map((id) => published(`.milestones/plans/m-${id}.md`)), [
    "Better.",
    "Written for 1.2.",
  ]);
  assert.equal((await ana.json("team check")).result, "up-to-date");
});

scenario("work since a claim is found after a teammate has reworded the subtask", async (scratch) => {
  const { clones: [ana, bo] } = await team(scratch, { milestones: { m: ["1.1 One"] } });
  await ana.ops("milestone claim m 1.1");
  ana.write("one", "1");
  ana.commit();
  await bo.ops("team pull");
  bo.replace(".milestones/m.md", "1.1 One", "1.1 Renamed");
  await bo.ops("team push");
  assert.match((await ana.ops("milestone end m 1.1")).stdout, /\[~\]/);
});
