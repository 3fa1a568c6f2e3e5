import assert from "node:assert/strict";
import { readdirSync, rmSync } from "node:fs";
import { independent, isRunning, scenario, until, waitFor, WRITES_A_FILE } from "../support/scratch.ts";

const HANGS_HALFWAY = `test -f half && exit; echo $OPS_TASK > half; echo $$ > "$SCRATCH/pid"; trap '' TERM; ${
  waitFor("never")
}`;

async function killDuringBuild(scratch, project) {
  const run = project.start("autobuild");
  await until(() => scratch.lines("pid").length > 0);
  run.kill("SIGKILL");
  await run.finished;
}

scenario("a restart ends the dead runner's agent and resumes from its work, at no attempt's cost", async (scratch) => {
  const project = scratch.project({ milestones: { m: ["1.1 One"] }, agent: HANGS_HALFWAY });
  await killDuringBuild(scratch, project);
  assert.ok(isRunning(scratch.read("pid")));
  assert.equal((await project.json("context")).taken[0].recoverable, true);
  assert.match((await project.ops("context")).stdout, /TAKEN +m\/1\.1 .*recoverable/);
  await project.ops("autobuild");
  assert.ok(!isRunning(scratch.read("pid")));
  assert.deepEqual([project.git("show", "line/main:half"), scratch.calls()], ["m/1.1", [
    "m/1.1 1 build",
    "m/1.1 1 build",
  ]]);
});

scenario("recovery comes before the gates, and a reused pid isn't taken for the runner", async (scratch) => {
  const project = scratch.project({ milestones: { m: ["1.1 One"] }, agent: HANGS_HALFWAY });
  await killDuringBuild(scratch, project);
  const bystander = project.spawn(["sleep", "600"]);
  const [record] = readdirSync(project.path(".git/ops/journal/runs"));
  const { process: dead } = JSON.parse(project.read(`.git/ops/journal/runs/${record}`));
  project.replace(`.git/ops/journal/runs/${record}`, dead, dead.replace(/^\d+/, bystander.pid));
  await project.ops("stop");
  await project.ops("autobuild", { exit: 3 });
  assert.deepEqual([project.boxes("m"), project.keptRefs().length], [" ", 1]);
  assert.deepEqual([isRunning(bystander.pid), isRunning(scratch.read("pid"))], [true, false]);
});

scenario("failed attempts are counted across a crash", async (scratch) => {
  const project = scratch.project({
    milestones: { m: ["1.1 One"] },
    agent: `if [ $OPS_ATTEMPT = 2 ] && [ ! -f half ]; then ${HANGS_HALFWAY}; fi; exit 1`,
  });
  await killDuringBuild(scratch, project);
  await project.ops("autobuild", { exit: 4 });
  assert.deepEqual(scratch.calls().map((call) => call.split(" ")[1]), ["1", "2", "2", "3"]);
});

/** A git that kills the runner at the moment that it moves the line to a subtask's commit. */
function killingGit(scratch, project, action) {
  scratch.write(
    "bin/git",
    `#!/bin/sh
    real() { "${project.git("--exec-path")}/git" "$@"; }
    case "$*" in *update-ref*refs/heads/line/main*)
      if [ -f "$SCRATCH/calls" ]; then for word; do new=$old; old=$word; done; ${action}; kill -9 \${OPS_CALL%%_*}; exit 1; fi;; esac
    real "$@"`,
  );
  return { env: { PATH: `${scratch.path("bin")}:${scratch.env.PATH}` }, exit: "SIGKILL" };
}

scenario(
  "a runner killed just after the line moved has its record and checkpoint finished, with no second build",
  async (scratch) => {
    const project = scratch.project({ milestones: { m: ["1.1 One"] } });
    await project.ops("autobuild", killingGit(scratch, project, 'real "$@"'));
    assert.deepEqual([project.boxes("m"), project.landed()], [">", ["m/1.1"]]);
    await project.ops("autobuild", { exit: 3 });
    assert.deepEqual([project.boxes("m"), project.landed(), scratch.calls().length], ["~", ["m/1.1"], 1]);
    assert.match(project.read("checkpoints/m.md"), /status: pendiente[^]*`true` exit 0/);
  },
);

scenario("the lock of a git that was killed while moving the line is removed", async (scratch) => {
  const project = scratch.project({ milestones: { m: ["1.1 One"] } });
  await project.ops("autobuild", killingGit(scratch, project, "echo $new > .git/refs/heads/line/main.lock"));
  await project.ops("autobuild");
  assert.deepEqual(project.landed(), ["m/1.1"]);
});

scenario("when the work can't be saved, the worktree stays as it is and the message says where", async (scratch) => {
  const project = scratch.project({
    milestones: { m: independent(2) },
    agent:
      `if [ $OPS_TASK = m/1.1 ] && [ ! -f precious ]; then echo work > precious; echo '{"status":"blocked"}' > $OPS_RESULT; fi; ${WRITES_A_FILE}`,
  });
  project.write(".git/refs/ops", "in the way");
  const [, worktree] = /work is in +(\S+)/.exec((await project.ops("autobuild", { exit: 1 })).stderr);
  assert.match((await project.ops("autobuild", { exit: 4 })).stderr, /cannot recover m\/1\.1 yet; its work is in/);
  assert.equal(scratch.read(`${worktree}/precious`), "work\n");
  rmSync(project.path(".git/refs/ops"));
  await project.ops("autobuild");
  assert.equal(project.git("show", "line/main:precious"), "work");
});

scenario("logs are bounded, and clean removes worktrees but kept work only when asked", async (scratch) => {
  const project = scratch.project({
    milestones: { m: ["1.1 One"] },
    runner: { attempts: 1 },
    agent: "touch a; exit 1",
  });
  for (let day = 10; day < 60; day++) project.write(`.git/ops/logs/202601${day}-000000000-0000/events.jsonl`, "");
  await project.ops("autobuild", { exit: 4 });
  assert.equal(readdirSync(project.path(".git/ops/logs")).length, 31);
  const cleaned = await project.json("clean");
  assert.deepEqual([cleaned.worktrees.length, cleaned.kept, project.keptRefs().length], [2, project.keptRefs(), 1]);
  assert.ok(cleaned.worktrees.every((folder) => !scratch.has(folder)));
  await project.ops("clean --kept");
  assert.deepEqual(project.keptRefs(), []);
});
