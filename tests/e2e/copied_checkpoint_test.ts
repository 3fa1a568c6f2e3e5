import assert from "node:assert/strict";
import { scenario } from "../support/scratch.ts";

scenario("a resolved checkpoint that is copied from another milestone is no review of this one", async (scratch) => {
  const resolved = "---\nstatus: resuelta\nhito: a\n---\n";
  const project = scratch.project({
    files: { "checkpoints/a.md": resolved, "checkpoints/b.md": resolved },
    milestones: { a: ["- [~] 1.1 Seen"], b: ["- [~] 1.1 Unseen"], c: ["1.1 Later"] },
  });
  assert.deepEqual((await project.json("context")).checkpoints, ["checkpoints/b.md"]);
  await project.ops("autobuild", { exit: 3 });
  assert.match(project.read("checkpoints/b.md"), /status: pendiente\nhito: b\n/);
  assert.deepEqual([project.read("checkpoints/a.md"), scratch.calls()], [resolved, []]);
});
