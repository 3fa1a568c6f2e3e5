// The checks on the untouched tip run after a subtask is picked and before it is claimed.
import assert from "node:assert/strict";
import { meanwhile, PAUSE } from "../support/races.ts";
import { scenario } from "../support/scratch.ts";

const PAUSES_BEFORE_CLAIM = { milestones: { m: ["1.1 One"] }, runner: { verify: [PAUSE] } };

scenario("a checkpoint that appears between the pick and the claim halts the line", async (scratch) => {
  const project = scratch.project(PAUSES_BEFORE_CLAIM);
  await meanwhile(scratch, project.ops("autobuild", { exit: 3 }), () => {
    project.write("checkpoints/look.md", "---\nstatus: pendiente\n---\n");
  });
  assert.deepEqual([project.boxes("m"), scratch.calls()], [" ", []]);
});

scenario("a human action that appears between the pick and the claim holds the subtask", async (scratch) => {
  const project = scratch.project(PAUSES_BEFORE_CLAIM);
  await meanwhile(scratch, project.ops("autobuild", { exit: 4 }), () => {
    project.write("planning/human/key.md", "---\ntask: m/1.1\nstatus: pendiente\n---\nGet an account.\n");
  });
  assert.deepEqual([project.boxes("m"), scratch.calls()], [" ", []]);
});

scenario("a subtask that takes the picked one's number doesn't get that one's kept work", async (scratch) => {
  const project = scratch.project({
    milestones: { m: ["1.1 One"] },
    agent: `touch half-of-one; echo '{"status":"blocked"}' > $OPS_RESULT`,
  });
  await project.ops("autobuild", { exit: 4 });
  await project.ops("resolve m-1.1");
  project.configure({ verify: [PAUSE] });
  scratch.agent("touch new");
  await meanwhile(scratch, project.ops("autobuild --max 1"), () => {
    project.replace(".milestones/m.md", "- [ ] 1.1 One", "- [ ] 1.1 New\n- [ ] 1.2 One");
  });
  assert.deepEqual([project.git("diff", "--name-only", "main", "line/main"), project.keptRefs().length], ["new", 1]);
});
