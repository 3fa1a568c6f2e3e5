import assert from "node:assert/strict";
import { setAge } from "../support/containers.ts";
import { beforeMovingLine, KILL_RUNNER, meanwhile, PAUSE } from "../support/races.ts";
import { milestone, scenario } from "../support/scratch.ts";

const LOCK = ".git/refs/heads/line/main.lock";

scenario("the lock of a git that is killed while its runner lives on is removed", async (scratch) => {
  const project = scratch.project({ milestones: { m: ["1.1 One"] } });
  await project.ops("autobuild", { env: beforeMovingLine(scratch, project, `touch ${LOCK}; kill -9 $$`), exit: 1 });
  await project.ops("autobuild");
  assert.deepEqual(project.landed(), ["m/1.1"]);
});

scenario("a lock that was taken long after a runner died is another's, and stays", async (scratch) => {
  const project = scratch.project({ milestones: { m: ["1.1 One"] } });
  const env = beforeMovingLine(scratch, project, `${KILL_RUNNER}; exit 1`, { isLanding: false });
  await project.ops("autobuild", { env, exit: "SIGKILL" });
  project.write(LOCK, "theirs");
  setAge(project.path(LOCK), -3600);
  await project.ops("autobuild", { exit: 1 });
  assert.equal(project.read(LOCK), "theirs");
});

scenario("the lock of a live runner's slow git is left alone by another runner", async (scratch) => {
  const project = scratch.project({ milestones: { m: ["1.1 One"], b: milestone(["1.1 Other"], { line: "b" }) } });
  const slowly = `mkdir -p .git/refs/heads/line; touch ${LOCK}; ${PAUSE}; rm ${LOCK}`;
  const env = beforeMovingLine(scratch, project, slowly, { isLanding: false });
  await meanwhile(scratch, project.ops("autobuild main", { env }), async () => {
    await project.ops("autobuild b");
    assert.ok(project.has(LOCK));
  });
});
