import assert from "node:assert/strict";
import { milestone, scenario } from "../support/scratch.ts";

async function make(project, slug, options) {
  await project.ops(`milestone init ${slug}`, options);
  await project.ops(`milestone add ${slug} Work`, options);
}

scenario("milestones run in the order made, after older ones, in any clone and time zone", async (scratch) => {
  const project = scratch.project({
    milestones: {
      zulu: milestone(["1.1 Old"], { created: "2020-01-01" }),
      later: milestone(["1.1 Far"], { created: "2999-01-01" }),
    },
    runner: { humanCheckpointBetweenMilestones: false },
  });
  // These two clocks are never on the same day.
  await make(project, "schema", { env: { TZ: "Etc/GMT-14" } });
  await make(project, "endpoints", { env: { TZ: "Etc/GMT+11" } });
  await make(project, "cleanup");
  project.commit();
  project.git("clone", "-q", ".", scratch.path("clone"));
  const clone = scratch.folderAt("clone");
  await clone.ops("autobuild");
  assert.deepEqual(clone.landed(), ["zulu/1.1", "schema/1.1", "endpoints/1.1", "cleanup/1.1", "later/1.1"]);
  assert.deepEqual((await project.json("check")).warnings, []);
});
