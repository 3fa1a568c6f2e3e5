// Checks see what a fresh clone would, and run again when a milestone closes.
import assert from "node:assert/strict";
import { scenario, until, WRITES_A_FILE } from "../support/scratch.ts";

const ONE = { m: ["1.1 One"] };
const ACCEPT = ["accept", "m", "--approve", "apruebo m"];
const BUILT_BY_SETUP = {
  files: { ".gitignore": "dist/\n", "src/a": "good\n" },
  runner: { setup: "mkdir -p dist; cp src/a dist/a", verify: "grep -q good dist/a", attempts: 1 },
};

scenario("what `setup` built from older sources doesn't hide a break", async (scratch) => {
  const project = scratch.project({ ...BUILT_BY_SETUP, milestones: ONE, agent: "echo bad > src/a" });
  const { output } = await project.ops("autobuild", { exit: 4 });
  assert.match(output, /grep -q good dist\/a` exited 1/);
  assert.deepEqual(project.landed(), []);
});

scenario("accept builds afresh each time, so a second try is as red as the first", async (scratch) => {
  const project = scratch.project({ ...BUILT_BY_SETUP, milestones: ONE });
  await project.ops("autobuild");
  await project.ops("doctor", { exit: "any" });
  project.git("switch", "-q", "line/main");
  project.write("src/a", "bad\n");
  project.git("commit", "-qm", "Break it", "src/a");
  project.git("switch", "-q", "main");
  const before = project.git("rev-parse", "main");
  for (const _ of [1, 2]) assert.match((await project.ops(ACCEPT, { exit: 1 })).output, /dist\/a` exited 1/);
  assert.equal(project.git("rev-parse", "main"), before);
});

scenario("a client that `setup` generates follows the schema, for the checks and the next agent", async (scratch) => {
  const project = scratch.project({
    files: { ".gitignore": "client\n", schema: "v1\n" },
    milestones: { m: ["1.1 One", "1.2 Two"] },
    runner: { setup: "cp schema client", verify: "cmp schema client" },
    agent: 'cat client >> "$SCRATCH/seen"; echo $OPS_TASK > schema',
  });
  await project.ops("autobuild");
  assert.deepEqual([scratch.lines("seen"), project.landed()], [["v1", "m/1.1"], ["m/1.1", "m/1.2"]]);
});

scenario("a database that a red attempt filled is gone for the next, and `cache` stays", async (scratch) => {
  const project = scratch.project({
    files: { ".gitignore": "test.db\ntarget/\n", migration: "ok\n" },
    milestones: ONE,
    runner: {
      cache: ["target"],
      verify: 'mkdir -p target; echo >> target/runs; wc -l < target/runs > "$SCRATCH/runs"; ' +
        "cat migration >> test.db; ! grep bad test.db",
    },
    agent: "if [ $OPS_ATTEMPT = 1 ]; then echo bad; else echo better; fi > migration",
  });
  await project.ops("autobuild");
  assert.deepEqual([project.git("show", "line/main:migration"), scratch.read("runs").trim()], ["better", "5"]);
});

scenario("a check that regenerates a tracked file fails the attempt and names it", async (scratch) => {
  const project = scratch.project({
    files: { schema: "v1\n", generated: "v1\n", stamp: "" },
    milestones: ONE,
    runner: { verify: ["cp schema generated; echo now > stamp", "cmp schema generated"] },
    agent: "echo v2 > schema; [ $OPS_ATTEMPT = 1 ] || cp schema generated",
  });
  const { stderr } = await project.ops("autobuild");
  assert.match(scratch.read("prompt-2"), /a check rewrites generated\n/);
  assert.equal(stderr.match(/rewrites tracked files, even before any change: stamp\n/g).length, 1);
  assert.equal(project.git("diff", "--name-only", "main", "line/main"), "generated\nschema");
});

for (const target of ['"$PWD/README.md"', "../../index"]) {
  scenario(`a link to ${target} is refused, and one inside the repository lands`, async (scratch) => {
    const project = scratch.project({
      milestones: ONE,
      agent: `if [ $OPS_ATTEMPT = 1 ]; then ln -s ${target} link; else ln -sf README.md link; fi`,
    });
    await project.ops("autobuild");
    assert.match(scratch.read("prompt-2"), /the link link points into a worktree/);
    assert.equal(project.git("show", "line/main:link"), "README.md");
  });
}

const BREAKS_THE_FIRST = { m: ["1.1 One (verify: `test -f one`)", "1.2 Two"] };
const thenFixing = (fix) => `case $OPS_TASK in m/1.1) touch one;; m/1.2) mv one two;; *) ${fix};; esac`;

scenario("a subtask that breaks an earlier one's own check gets a fix at the close", async (scratch) => {
  const project = scratch.project({ milestones: BREAKS_THE_FIRST, agent: thenFixing("touch one") });
  await project.ops("autobuild");
  assert.deepEqual(project.landed(), ["m/1.1", "m/1.2", "m/1.3"]);
  assert.match(scratch.read("prompt-3"), /Fix what the closing checks found[^]*`test -f one` exited 1/);
  assert.doesNotMatch(project.read("checkpoints/m.md"), /are red/);
  await project.ops(ACCEPT);
  assert.equal(project.boxes("m"), "xxx");
});

for (const humanCheckpointBetweenMilestones of [true, false]) {
  const name = `with checkpoints ${humanCheckpointBetweenMilestones ? "on" : "off"}`;
  scenario(`a close that stays red after two fixes halts the line, and isn't accepted, ${name}`, async (scratch) => {
    const project = scratch.project({
      milestones: { ...BREAKS_THE_FIRST, next: ["1.1 Later"] },
      runner: { humanCheckpointBetweenMilestones },
      agent: thenFixing(WRITES_A_FILE),
    });
    const { stdout } = await project.ops("autobuild");
    assert.match(stdout, /still red +`test -f one` exited 1[^]*ops rework/);
    await project.ops("autobuild", { exit: 3 });
    assert.deepEqual(project.landed(), ["m/1.1", "m/1.2", "m/1.3", "m/1.4"]);
    assert.match(project.read("checkpoints/m.md"), /The closing checks are red\n+- `test -f one` exited 1/);
    assert.match((await project.ops("review m")).stdout, /closing checks are red\n +`test -f one` exited 1/);
    assert.match((await project.ops(ACCEPT, { exit: 1 })).output, /`test -f one` exited 1/);
    project.git("merge", "-q", "line/main");
    assert.match((await project.ops(ACCEPT, { exit: 1 })).output, /`test -f one` exited 1/);
    assert.equal(project.boxes("m"), "~~~~");
  });
}

scenario("`verifyMilestone` runs at the close and in accept, and never for one subtask", async (scratch) => {
  const project = scratch.project({
    milestones: { m: ["1.1 One", "1.2 Two"] },
    runner: { verifyMilestone: 'echo m-*.txt >> "$SCRATCH/slow"; test ! -e "$SCRATCH/red"' },
  });
  await project.ops("autobuild");
  await project.ops("autobuild", { exit: 3 });
  assert.deepEqual(scratch.lines("slow"), ["m-1.1.txt m-1.2.txt"]);
  scratch.write("red", "");
  await project.ops(ACCEPT, { exit: 1 });
  assert.equal(scratch.lines("slow").length, 3);
});

scenario("closing checks that a kill cut short run in the next run, before the checkpoint", async (scratch) => {
  const project = scratch.project({
    milestones: ONE,
    runner: { verifyMilestone: 'echo run >> "$SCRATCH/slow"; [ -e "$SCRATCH/go" ] || sleep 60' },
  });
  const run = project.start("autobuild");
  await until(() => scratch.has("slow"));
  run.kill("SIGKILL");
  await run.finished;
  assert.ok(!project.has("checkpoints/m.md"));
  scratch.write("go", "");
  await project.ops("autobuild", { exit: "any" });
  assert.deepEqual([scratch.lines("slow").length, project.has("checkpoints/m.md")], [2, true]);
});

scenario("`fix` formats the agent's files before the checks, and no others", async (scratch) => {
  const project = scratch.project({
    files: { "old.txt": "messy \n" },
    milestones: ONE,
    runner: { fix: "for f in *.txt; do tr -d ' ' < $f > t; mv t $f; done; exit 1", verify: "! grep -s ' ' new.txt" },
    agent: "echo 'new ' > new.txt",
  });
  await project.ops("autobuild");
  assert.deepEqual([scratch.calls().length, project.git("diff", "--name-only", "main", "line/main")], [1, "new.txt"]);
});
