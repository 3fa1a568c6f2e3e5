// What a release stored opens whole in every later one. Each `format-<n>/` was made by record.ts with that release's
// build. When a test here fails, the recording is right: change the reader, or the wording that the test expects.
import assert from "node:assert/strict";
import { readdirSync, renameSync, utimesSync } from "node:fs";
import { scenario, WRITES_A_FILE } from "../support/scratch.ts";
import { unpack } from "./archive.ts";

const FORMATS = readdirSync(new URL(".", import.meta.url)).filter((name) => /^format-\d+$/.test(name));
const CHECK = "`! grep -s broken out`";

/** A test of one recorded case, in every format. Its agent mends `out`, and a call costs twice what it did then. */
function stored(recording, title, body) {
  for (const format of FORMATS) {
    scenario(`${format}: ${title}`, (scratch) => {
      unpack(scratch, new URL(`${format}/${recording}.txt`, import.meta.url));
      scratch.agent(`echo '{"costUsd":0.5}' > $OPS_RESULT; echo mended > out; ${WRITES_A_FILE}`);
      const project = scratch.folderAt(recording === "shared" ? "Ana" : "project");
      // As the changelog says, for a command that writes outside its worktree.
      project.replace(".milestones/config.yml", "runner: {", 'runner: {"sandbox":false,');
      return body(project, scratch);
    });
  }
}

function assertHas(text, ...parts) {
  for (const part of parts) assert.ok(text.includes(part), `no ${JSON.stringify(part)} in:\n${text}`);
}

const added = (project) => project.git("diff", "--name-only", "main", "line/main").split("\n");
const onlyFileIn = (project, folder) => project.path(`${folder}/${readdirSync(project.path(folder))[0]}`);

stored("killed-building", "a killed run's work, attempts, failure and cost go on", async (project, scratch) => {
  const { taken, runs } = await project.json("context");
  assert.deepEqual([taken.map(({ id, recoverable }) => [id, recoverable]), runs], [[["m/1.1", true]], []]);
  await project.ops("autobuild");
  assert.deepEqual([scratch.calls(), project.boxes("m"), project.keptRefs()], [["m/1.1 2 build"], "~", []]);
  assert.deepEqual(added(project), ["first", "half", "m-1.1.txt", "out"]);
  assert.equal(project.git("show", "line/main:half"), "unsaved");
  assertHas(scratch.read("prompt-1"), `${CHECK} exited 1`, "broken at first");
  assertHas(project.plan("m"), "Intentos: 2", "Coste: $0.75");
});

stored("killed-building", "a run whose heart still beats in another container keeps its claim", async (project) => {
  const soon = new Date(Date.now() + 600_000);
  utimesSync(onlyFileIn(project, ".git/ops/journal/runs"), soon, soon);
  const { taken, runs } = await project.json("context");
  assert.deepEqual([taken.map(({ recoverable }) => Boolean(recoverable)), runs.length], [[false], 1]);
});

stored("killed-building", "logs tells a killed run, and joins it to the one that recovers it", async (project) => {
  assert.match((await project.ops("logs")).stdout, /killed[^]*m\/1\.1 One[^]*2 attempts.*\$0\.25[^]*attempt 1 failed/);
  await project.ops("autobuild");
  const { claims, cost } = await project.json("logs m/1.1");
  assert.deepEqual([claims.map(({ outcome }) => outcome), cost.usd], [["unfinished", "landed"], 0.75]);
});

stored("killed-landing", "a landing gets its missing record, with no second build", async (project, scratch) => {
  const commit = project.git("rev-parse", "line/main");
  await project.ops("autobuild", { exit: 3 });
  assert.deepEqual([project.boxes("m"), project.git("rev-parse", "line/main"), scratch.calls()], ["~", commit, []]);
  assertHas(project.plan("m"), commit.slice(0, 7), "Intentos: 1", "Coste: $0.25");
  assertHas(project.read("checkpoints/m.md"), "status: pendiente", "`m-1.1.txt`", "`true` exit 0", "$0.25");
});

stored("kept-work", "a blocked subtask waits, then resumes from its work", async (project, scratch) => {
  const [, ...others] = project.keptRefs();
  await project.ops("autobuild", { exit: 4 });
  assert.deepEqual([(await project.json("context")).blocked, scratch.calls()], ["blocked-on-human", []]);
  await project.ops("resolve m-1.1 --note Euros");
  await project.ops("autobuild", { exit: 4 });
  assert.deepEqual([scratch.calls(), project.boxes("m"), project.keptRefs()], [["m/1.1 1 build"], "~  ", others]);
  assert.deepEqual(added(project), ["begun", "m-1.1.txt", "out"]);
  assertHas(scratch.read("prompt-1"), "Which currency?", "Euros");
  assertHas(project.plan("m"), "Coste: $0.75");
});

stored(
  "kept-work",
  "subtasks that ran out of attempts resume, or start afresh and keep their refs",
  async (project, scratch) => {
    const kept = project.keptRefs();
    for (const name of ["m-1.2", "m-1.3 --fresh"]) await project.ops(`resolve ${name}`);
    await project.ops("autobuild", { exit: 4 });
    assert.deepEqual([scratch.calls(), project.boxes("m")], [["m/1.2 1 build", "m/1.3 1 build"], " ~~"]);
    assert.deepEqual(added(project), ["dead-end", "m-1.2.txt", "m-1.3.txt", "out"]);
    assert.deepEqual(project.keptRefs(), [kept[0], kept[2]]);
    assert.equal(project.plan("m").match(/Coste: \$0\.50 \+ unknown/g)?.length, 2);
  },
);

stored("checkpoint", "a pending checkpoint halts the line, shows its evidence and is accepted", async (project) => {
  await project.ops("check");
  const { blocked, checkpoints } = await project.json("context");
  assert.deepEqual([blocked, checkpoints], ["awaiting-review", ["checkpoints/a.md"]]);
  const { stdout } = await project.ops("review a");
  assertHas(stdout, "$1.00 + unknown", "tests/old_test.js changed by 1.1", `${CHECK} exit 0`);
  assert.match(stdout, /exist already.*\s+1\.3 Three/);
  assert.match(stdout, /1\.2 Two\s.*2 attempts.*\$0\.50/);
  await project.ops(["accept", "a", "--approve", "apruebo a"]);
  assert.deepEqual([project.boxes("a"), project.git("show", "main:one", "main:out")], ["xxx", "one\ntwo"]);
  assert.equal((await project.json("context")).task.id, "b/1.1");
});

stored("checkpoint", "landings restore a plan that git took back in time", async (project, scratch) => {
  const records = () => [project.plan("a"), project.read("checkpoints/a.md")].flatMap((text) => text.split("\n"));
  const evidence = records().filter((line) =>
    /^ *- (\[~\]|.*(exit 0|\$|unknown|`one`|`out`|old_test|: \d$))/.test(line)
  );
  project.git("stash", "-uq");
  assert.equal(project.boxes("a"), "   ");
  await project.ops("autobuild", { exit: 3 });
  assert.deepEqual([project.boxes("a"), scratch.calls()], ["~~~", []]);
  assertHas(records().join("\n"), "status: pendiente", "Intentos: 2", "Coste: $0.50", ...evidence);
});

stored("checkpoint", "logs tells the old runs and a subtask's attempts, with their cost", async (project) => {
  assert.match((await project.ops("logs")).stdout, /exit 0[^]*a\/1\.2 Two\s.*2 attempts.*\$0\.50[^]*a\/1\.3 Three/);
  const { stdout } = await project.ops("logs a/1.2");
  assert.match(stdout, /Attempt 1[^]*\$0\.25[^]*exited 1[^]*Attempt 2[^]*\$0\.25[^]*exit 0[^]*said in a\/1\.2 build/);
  const { runs, claims, cost } = await project.json("logs a");
  assert.deepEqual(claims.map(({ task, outcome }) => `${task} ${outcome}`), [1, 2, 3].map((n) => `a/1.${n} landed`));
  assert.deepEqual([runs.length, cost.usd, cost.unknownCalls], [2, 1, 1]);
});

stored("checkpoint", "a commit that the line took from the base is noticed when it is dropped", async (project) => {
  const dropped = project.git("rev-parse", "--short=7", "main");
  project.git("reset", "-q", "--keep", "HEAD~1");
  await project.ops("resolve a");
  assertHas((await project.ops("autobuild", { exit: 1 })).stderr, `main no longer has: ${dropped}`);
});

stored("shared", "an unpublished edit is merged with a teammate's claim", async (ana, scratch) => {
  const { task, taken } = await ana.json("context");
  assert.deepEqual([task.id, task.title], ["m/1.3", "Part 3, reworded"]);
  assert.deepEqual(taken.map(({ id, by }) => [id, by]), [["m/1.2", "Bo (bo)"]]);
  assert.match((await ana.ops("team push m")).stdout, /^pushed/);
  const published = scratch.folderAt("remote.git").git("show", "planning:.milestones/m.md");
  assert.match(published, /- \[~\] 1\.1 .*\n- \[>\] 1\.2 .*Bo \(bo\).*\n- \[ \] 1\.3 .*Part 3, reworded/);
  assert.equal(ana.plan("m").trimEnd(), published);
});

stored("shared", "without its remote, a clone answers from its last fetch and knows its age", async (ana, scratch) => {
  renameSync(scratch.path("remote.git"), scratch.path("away.git"));
  const { stdout, stderr } = await ana.ops("context");
  assertHas(stdout, "m/1.2", "1/3 built");
  assert.match(stderr, /as it was \d.* ago/);
});

stored("shared", "a pushed commit that was taken off the line isn't pushed again", async (ana, scratch) => {
  scratch.folderAt("remote.git").git("branch", "-f", "line/main", "line/main~1");
  assertHas((await ana.ops("autobuild", { exit: 1 })).stderr, "taken off origin/line/main");
});

stored("lost-claim", "a stop holds, and a lost claim that comes back is freed and resumed", async (project) => {
  project.git("stash", "pop", "-q");
  assert.equal(project.boxes("m"), ">");
  assertHas((await project.ops("autobuild", { exit: 3 })).output, "Release day");
  await project.ops("resolve AWAITING_REVIEW");
  await project.ops("autobuild");
  assert.deepEqual([project.boxes("m"), added(project)], ["~", ["begun", "m-1.1.txt", "out"]]);
});

stored("by-hand", "a commit counts for the claim before it, and not for a number that was reused", async (project) => {
  const { milestones: [{ proposals }] } = await project.json("milestone sync m");
  assert.deepEqual(proposals.map(({ id, commit }) => [id, commit]), [["1.1", project.git("rev-parse", "main")]]);
});

stored("by-hand", "an earlier release's memos change no answer", async (project) => {
  assert.equal((await project.json("context")).task.id, "m/1.2");
  await project.ops("milestone claim m 1.2");
  assert.match(project.plan("m"), /- \[>\] 1\.2 .*Test User \(test\)/);
});
