// The steps of the GitHub Actions example, run as Actions runs them.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { load } from "js-yaml";
import { scenariosWith } from "../support/real_agents.ts";
import { BUNDLE, NODE, REPOSITORY, until, waitFor } from "../support/scratch.ts";
import { team } from "../support/team.ts";

const { steps } = load(readFileSync(`${REPOSITORY}/examples/github/autobuild.yml`, "utf8")).jobs.worker;

function step(clone, name) {
  const { scratch } = clone;
  if (!scratch.has("bin/ops")) scratch.write("bin/ops", `#!/bin/sh\nexec "${NODE}" "${BUNDLE}" "$@"`);
  scratch.write(`${name}.sh`, steps.find((step) => step.name === name).run);
  const env = { PATH: `${scratch.path("bin")}:${scratch.env.PATH}`, LINE: "main", RUNNER_TEMP: clone.path(".git") };
  return clone.spawn(["bash", "-e", scratch.path(`${name}.sh`)], { env });
}

const isGreen = async (
  clone,
) => (await step(clone, "Build").finished, (await step(clone, "Judge").finished).code === 0);

scenariosWith("jq")("in the Actions example a cancellation reaches ops, and a stuck line is red", async (scratch) => {
  const agent = `touch half "$SCRATCH/started"; ${waitFor("ask")}; echo '{"status":"blocked"}' > $OPS_RESULT`;
  const { clones, remote, plan } = await team(scratch, {
    milestones: { m: ["1.1 One"] },
    runner: { allowPush: true },
    agent,
  });
  clones.forEach((clone, index) => clone.git("config", "user.name", `autobuild worker ${index + 1}`));
  const cancelled = step(clones[0], "Build");
  await until(() => scratch.has("started"));
  assert.equal(await isGreen(clones[1]), true, "another worker has the rest");
  cancelled.kill("SIGINT");
  assert.deepEqual([(await cancelled.finished).code, remote.keptRefs().length], [130, 1]);
  assert.match(plan("m"), /- \[ \] 1\.1/);

  scratch.write("ask", "");
  assert.equal(await isGreen(clones[1]), false);
  await clones[0].ops("stop");
  assert.equal(await isGreen(clones[1]), true);
  clones[1].write(".milestones/config.yml", "runner: [");
  assert.equal(await isGreen(clones[1]), false);
});
