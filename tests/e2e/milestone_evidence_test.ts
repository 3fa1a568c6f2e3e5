import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { independent, milestone, scenario } from "../support/scratch.ts";

const lock = (holder) => `\`🔒 ${holder} · 2020-01-01 09:00\``;
const approve = (project, id, more = [], options = {}) =>
  project.ops(["milestone", "done", "m", id, "--approve", `apruebo ${id}`, ...more], options);

scenario("a milestone goes from init to completed by hand", async (scratch) => {
  const project = scratch.project({ runner: { verify: ["test ! -e broken"] } });
  await project.ops("milestone init m --objective Export");
  await project.ops("milestone add m Query");
  await project.ops("milestone add m Screen --roles Frontend,UX/UI");
  project.commit("Plan");
  await project.ops("milestone start m");
  assert.match((await project.ops("milestone end m 1.1", { exit: 1 })).stderr, /nothing shows new work/);
  assert.match((await approve(project, "1.1", [], { exit: 1 })).stderr, /is \[>\][^]*\[~\] by: ops milestone end/);

  project.write("query.sql", "select 1");
  project.write("broken", "");
  await project.ops("milestone end m 1.1 --commit", { exit: 1 });
  assert.equal(project.boxes("m"), "> ");
  rmSync(project.path("broken"));
  await project.ops("milestone end m 1.1 --commit");
  const commit = project.git("rev-parse", "--short=10", "HEAD");
  assert.ok(project.plan("m").includes(`- [~] 1.1 Query \`⏳ pendiente aprobación (main ${commit})\` [Backend]\n`));
  assert.equal(project.git("show", "--format=%B", "--name-only"), "Query\n\nTask: m/1.1\n\n\nquery.sql");

  for (const words of ["ok", "listo", "apruebo 1.2"]) {
    await project.ops(["milestone", "done", "m", "1.1", "--approve", words], { exit: 1 });
  }
  assert.match((await project.ops("milestone done m 1.1", { exit: 1 })).stderr, /QA backend:[^]*explicit approval/);
  await approve(project, "1.1", ["--qa", "ran it twice"]);

  await project.ops("milestone start m");
  project.write("screen.html", "<p>");
  project.commit("Something");
  await project.ops("milestone end m 1.2");
  await approve(project, "1.2", ["--qa-failed", "design: wrong blue"], { exit: 1 });
  assert.equal(project.boxes("m"), "x~");
  await approve(project, "1.2", ["--qa", "design: the right blue"]);
  assert.match(
    project.plan("m"),
    /status: completed[^]*QA frontend: not reported[^]*❌ QA diseño: wrong blue[^]*✅ QA backend: ran it twice/,
  );
  assert.match((await approve(project, "1.2")).stderr, /already \[x\]/);
  const memory = `home/.claude/projects/${project.root.replaceAll("/", "-")}/memory`;
  assert.match(scratch.read(`${memory}/milestone_m.md`), /completed \| 2\/2/);
  assert.equal(scratch.lines(`${memory}/MEMORY.md`).length, 1);
  const { milestones: [audited], unplanned } = await project.json("milestone sync");
  assert.deepEqual([audited.unproven, audited.proposals, unplanned], [[], [], []]);
});

scenario("waves keep a subtask in progress, and one change vouches for one subtask", async (scratch) => {
  const project = scratch.project({ milestones: { m: independent(3) } });
  for (const flags of ["--wave 1/2", "--file nowhere.ts", "--symbol Part", "--rev nothing"]) {
    await project.ops(`milestone update m 1.1 ${flags}`, { exit: 1 });
  }
  project.write("a.ts", "export function encode() {}");
  await project.ops("milestone update m 1.1 --note thinking");
  assert.equal(project.boxes("m"), "   ");
  await project.ops("milestone update m 1.1 --wave 1/2 --next tests");
  assert.match(
    project.plan("m"),
    /\[>\] 1\.1 \[simple\] Part 1 — W1\/2 code-complete `🔒 Test User \(test\) · [^`]+` \[Backend\]/,
  );
  assert.match((await project.ops("milestone m")).stdout, /W1\/2[^]*left to do +tests[^]*a\.ts/);
  assert.equal((await project.json("milestone end m 1.1")).state, ">");
  assert.equal((await project.json("milestone end m 1.1 --wave 2/2")).state, "~");
  await project.ops("milestone end m 1.2", { exit: 1 });
  project.commit("Encode");
  assert.equal((await project.json("milestone end m 1.1")).commit, project.git("rev-parse", "HEAD"));
  await project.ops("milestone update m 1.2 --symbol encode");
  assert.equal(project.boxes("m"), "~~ ");
  assert.match(
    project.plan("m"),
    /1\.1 \[simple\] Part 1 — W2\/2 code-complete `⏳ pendiente aprobación \(main \w+\)` \[Backend\]/,
  );
});

scenario("neither a twin's work nor what ops init installed is evidence", async (scratch) => {
  const project = scratch.project({ milestones: { m: ["1.1 Run the tests", "1.2 Run the tests"] } });
  await project.ops("init");
  await project.ops("milestone end m 1.1", { exit: 1 });
  project.write("a", "");
  await project.ops("milestone end m 1.1 --commit");
  await project.ops("milestone end m 1.2", { exit: 1 });
  assert.equal(project.boxes("m"), "~ ");
});

scenario("end hands work over, refuses another's claim, and commits no secret", async (scratch) => {
  const project = scratch.project({
    milestones: { m: ["1.1 A", `- [>] 1.2 B ${lock("Test User (test) via ops abc")}`] },
  });
  project.write(".env", "KEY=1");
  assert.match((await project.ops("milestone end m 1.2", { exit: 1 })).stderr, /held by/);
  await project.ops("milestone claim m 1.1");
  assert.match((await project.ops("milestone end m 1.1 --commit", { exit: 1 })).stderr, /\.env looks like a secret/);
  await project.ops("milestone end m 1.1 --release --next finish");
  assert.equal(project.boxes("m"), " >");
  assert.equal(project.git("rev-list", "--count", "HEAD"), "1");
});

scenario("recovery proposes, changes nothing unconfirmed, and leaves [x] and others' claims alone", async (scratch) => {
  const project = scratch.project({
    milestones: {
      m: [
        "- [x] 1.1 Approved `src/none.ts`",
        `- [>] 1.2 Abandoned ${lock("Test User (test)")}`,
        `- [>] 1.3 Hers ${lock("Mia")}`,
        `- [>] 1.4 The runner's ${lock("Test User (test) via ops abc")}`,
        "- [~] 1.5 Lost `src/lost.ts`",
        "1.6 Committed",
        "1.7 Red (verify: `false`)",
      ],
    },
  });
  project.write("a", "");
  project.commit("Build m/1.6 and m/1.7");
  const before = project.plan("m");
  const { recovery } = await project.json("milestone m");
  assert.deepEqual(recovery.proposals.map(({ id, to }) => `${id}[${to}]`), ["1.2[ ]", "1.5[>]", "1.6[~]", "1.7[~]"]);
  assert.equal(recovery.alerts.length, 2);
  assert.equal(project.plan("m"), before);
  await project.ops("milestone recover m --yes", { exit: 1 });
  assert.equal(project.boxes("m"), "x >>>~>");
  assert.match((await project.ops("milestone")).stdout, /restored by recovery/);
});

scenario("update advances on a commit that names a subtask, and never downgrades", async (scratch) => {
  const project = scratch.project({ milestones: { m: ["1.1 A [QA]", "- [~] 1.2 B [QA]", "1.3 C [QA]"] } });
  project.write("a", "");
  project.commit("Add a\n\nTask: m/1.1");
  project.write(".milestones/plans/x.md", "");
  project.commit("chore(milestone): claim m 1.3");
  await project.ops("milestone update m");
  assert.equal(project.boxes("m"), "~~ ");
});

scenario("a commit from before an insertion doesn't vouch for the subtask that took its number", async (scratch) => {
  const project = scratch.project({ milestones: { m: ["1.1 A [QA]"] } });
  project.write("a", "");
  project.commit("Build m/1.1");
  await project.ops("milestone add m Earlier --position 1");
  await project.ops("milestone update m");
  assert.equal(project.boxes("m"), "  ");
  await project.ops("milestone end m 1.2 --rev HEAD");
  assert.equal(project.boxes("m"), " ~");
});

scenario("a landing that the file forgot can't be claimed, and done checks the line's tree", async (scratch) => {
  const project = scratch.project({ milestones: { m: ["1.1 A (verify: `test -e m-1.1.txt`)", "1.2 B", "1.3 C"] } });
  await project.ops("autobuild --max 2");
  assert.deepEqual((await project.json("milestone recover m")).proposals, []);
  project.git("stash", "-u");
  assert.equal((await project.ops("milestone claim m 1.1", { exit: 1 })).stdout, "not-claimable:[~]\n");
  assert.deepEqual((await project.json("milestone recover m")).proposals.map(({ kind }) => kind), [
    "restore",
    "restore",
  ]);
  project.configure({ verify: ["test ! -e m-1.2.txt"] });
  assert.match((await approve(project, "1.1", [], { exit: 1 })).stderr, /stays \[~\]/);
  project.configure();
  await approve(project, "1.1");
  assert.equal(project.boxes("m"), "x~ ");
});

scenario("sync reports the audit, and repairs and migrates only on confirmation", async (scratch) => {
  const project = scratch.project({
    files: { ".milestones/roles.yml": "roles:\n  - name: Writer\n    description: writes\n" },
    milestones: { m: milestone(["- [x] 1.1 A [Writer]", "1.3 [complejo] B"], { created: "2020-01-01" }) },
  });
  project.write("stray", "");
  project.commit("Unplanned");
  const { stdout } = await project.ops("milestone sync");
  assert.match(stdout, /no evidence.*1\.1\n.*missing plan: 1\.3[^]*🆕.*Unplanned[^]*a gap[^]*roles\.yml[^]*sync --yes/);
  assert.equal(project.git("status", "--porcelain"), "");
  await project.ops("milestone sync --yes");
  assert.match(project.plan("m"), /1\.2 \[complejo\] B \[Writer\]/);
  assert.match(project.read(".milestones/config.yml"), /project_type: drupal[^]*name: Writer\n +description: writes/);
  assert.equal(project.has(".milestones/roles.yml"), false);
});

scenario("end masks what a run masks, in a check's output and in a commit hook's", async (scratch) => {
  const env = { SHOP_API_KEY: "a-secret-of-the-shop" };
  const project = scratch.project({
    milestones: { m: ["1.1 One"] },
    runner: { verify: ['echo "check: $SHOP_API_KEY"; test -e mended'] },
  });
  project.write("work", "");
  assert.match((await project.ops("milestone end m 1.1", { env, exit: 1 })).stdout, /check: \*\*\*/);
  project.write("mended", "");
  project.write(".git/hooks/pre-commit", '#!/bin/sh\necho "hook: $SHOP_API_KEY"; exit 1');
  assert.match((await project.ops("milestone end m 1.1 --commit", { env, exit: 1 })).stderr, /hook: \*\*\*/);
});

scenario("end records a check that timed out as a run does", async (scratch) => {
  const project = scratch.project({
    milestones: { m: ["1.1 One"] },
    runner: { verify: ["sleep 60"], taskMinutes: 0.002 },
  });
  project.write("work", "");
  const { results, failure } = await project.json("milestone end m 1.1", { exit: 1 });
  assert.deepEqual(results, [{ command: "sleep 60", code: 124 }]);
  assert.match(failure.why, /time limit/);
  assert.match(project.plan("m"), /`sleep 60` exit 124/);
});

scenario("the audit doesn't call a commit unplanned while it proposes it for a subtask", async (scratch) => {
  const project = scratch.project({ milestones: { m: independent(1) } });
  project.write("stray.js", "");
  project.commit("Stray");
  await project.ops("milestone claim m 1.1");
  project.write("work.js", "");
  project.commit("Work");
  const { milestones: [{ proposals }], unplanned } = await project.json("milestone sync");
  assert.deepEqual(proposals.map(({ commit }) => commit), [project.git("rev-parse", "HEAD")]);
  assert.deepEqual(unplanned.map(({ subject }) => subject), ["Stray"]);
});
