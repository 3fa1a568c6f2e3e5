import assert from "node:assert/strict";
import { commitOnLine, KILL_RUNNER, meanwhile, PAUSE } from "../support/races.ts";
import { scenario } from "../support/scratch.ts";

const ONE = { m: ["1.1 One"] };

scenario("work that was kept earlier stays in the history of the ref when new work is kept there", async (scratch) => {
  const project = scratch.project({ milestones: ONE, runner: { attempts: 1 }, agent: "touch first; exit 1" });
  await project.ops("autobuild", { exit: 4 });
  const [ref] = project.keptRefs();
  const earlier = project.git("rev-parse", ref);
  await project.ops("resolve m-1.1 --fresh");
  scratch.agent("touch second; exit 1");
  await project.ops("autobuild", { exit: 4 });
  assert.equal(project.git("diff", "--name-only", "main", ref), "second");
  assert.ok(project.git("rev-list", ref).includes(earlier));
});

scenario("a crash while work is moved onto a newer tip loses none of it, and adds nothing to it", async (scratch) => {
  const project = scratch.project({
    milestones: ONE,
    runner: {
      verify: ['[ ! -f precious ] || ! mkdir "$SCRATCH/red"'],
      setup: [`if [ -d "$SCRATCH/red" ] && mkdir "$SCRATCH/killed"; then touch half-installed; ${KILL_RUNNER}; fi`],
    },
    agent: `touch precious; ${PAUSE}`,
  });
  // A new manifest makes setup run again, in the middle of the move.
  await meanwhile(scratch, project.ops("autobuild", { exit: "SIGKILL" }), () => {
    commitOnLine(scratch, project, { "package.json": "{}" });
  });
  scratch.agent("touch rest");
  await project.ops("autobuild");
  assert.equal(project.git("diff", "--name-only", "line/main^", "line/main"), "precious\nrest");
});

scenario("clean leaves the worktree that holds the only copy of a dead run's work", async (scratch) => {
  const project = scratch.project({ milestones: ONE, agent: `touch precious; ${KILL_RUNNER}` });
  await project.ops("autobuild", { exit: "SIGKILL" });
  await project.ops("clean");
  scratch.agent("touch rest");
  await project.ops("autobuild");
  assert.equal(project.git("diff", "--name-only", "main", "line/main"), "precious\nrest");
});
