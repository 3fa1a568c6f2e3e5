// Gemini and OpenCode print no event while a subagent or a tool is at work.
import assert from "node:assert/strict";
import { dirname } from "node:path";
import { CLIS, realAgentScenarios, requests, startRun, withClis } from "../support/real_agents.ts";
import { eventsOf } from "../support/scratch.ts";

const IDLE_SECONDS = 4;
const STEPS = IDLE_SECONDS + 2;

async function runUntilIdle(scratch, name, turns, runner) {
  const [installed] = withClis(scratch).split(":");
  // However long the CLI takes to start, that isn't silence.
  scratch.write(
    `bin/${name}`,
    `#!/bin/sh\n(until [ -s "$SCRATCH/requests" ]; do echo >&2; sleep 0.2; done) &\nexec "${installed}/${name}" "$@"\n`,
  );
  const project = scratch.project({
    milestones: { shop: ["1.1 [simple] Write the answer"] },
    runner: {
      agent: name,
      model: CLIS[name].model,
      attempts: 1,
      idleMinutes: IDLE_SECONDS / 60,
      readable: [dirname(installed)],
      ...runner,
    },
  });
  const run = await startRun(project, name, turns, { PATH: `${scratch.path("bin")}:${scratch.env.PATH}` }).finished;
  assert.match(eventsOf(run, "attempt-failed")[0].why, /idleMinutes/);
  assert.equal(requests(scratch).length, turns.length, "it was ended only once it hung");
  return run;
}

const slowSearches = Array.from(
  { length: STEPS },
  (_, step) => ({ tool: "glob", input: { pattern: `*.${step}` }, delayMs: 1000 }),
);

realAgentScenarios("gemini")("gemini's busy subagent isn't idle, and its hung command is", async (scratch) => {
  const run = await runUntilIdle(scratch, "gemini", [
    { tool: "invoke_agent", input: { agent_name: "generalist", prompt: "Look" } },
    ...slowSearches,
    CLIS.gemini.shell("sleep 1000"),
  ]);
  assert.doesNotMatch(eventsOf(run, "attempt-failed")[0].output, /color/);
});

realAgentScenarios("opencode")(
  "opencode's busy subagent and command aren't idle, their cost counts, and a hung model is idle",
  async (scratch) => {
    const run = await runUntilIdle(scratch, "opencode", [
      { tool: "task", input: { subagent_type: "general", description: "Look", prompt: "Look" } },
      ...slowSearches,
      CLIS.opencode.shell(`for step in $(seq ${STEPS}); do sleep 1; done`),
      { hangs: true },
    ], { sandbox: false });
    const [{ costUsd, tokens }] = eventsOf(run, "agent-finished");
    assert.deepEqual([costUsd.toFixed(5), tokens], ["0.02625", { input: 7000, output: 350 }]);
  },
);
