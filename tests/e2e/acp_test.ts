import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import {
  CLIS,
  COPILOT,
  done,
  realAgentScenarios,
  requests,
  sandboxScenarios,
  startRun,
  statuses,
} from "../support/real_agents.ts";
import { eventsOf, REPOSITORY, scenario } from "../support/scratch.ts";

const ONE = { shop: ["1.1 [simple] Write the answer"] };
const logOf = async (project) => (await project.ops("logs shop/1.1")).stdout;

for (
  const [name, acp, cli, model] of [
    ["copilot", "copilot --acp", COPILOT, "other-model"],
    ["gemini", "gemini --acp", CLIS.gemini, "gemini-2.5-flash-lite"],
  ]
) {
  realAgentScenarios(name)(`${acp} builds confined, and is reminded in its own conversation`, async (scratch) => {
    const project = scratch.project({ milestones: ONE, runner: { agent: { acp, model }, sandbox: true, attempts: 1 } });
    const run = await startRun(project, name, [
      cli.shell("echo 42 > answer.txt; echo x > ~/outside; echo first-$((1 + 1))"),
      { say: "Half way." },
      done(),
    ]).finished;
    assert.deepEqual([run.code, statuses(run)], [0, ["build unreported", "build done"]], await logOf(project));
    assert.equal(project.git("diff", "--name-only", "main", "line/main"), "answer.txt");
    assert.ok(!scratch.has("home/outside"));
    assert.match(requests(scratch).at(-1), /first-2.*ended with no report/);
    assert.ok(requests(scratch).every((sent) => sent.includes(model)));
    assert.ok(eventsOf(run, "activity").some(({ text }) => text.includes("echo 42")));
    const tokens = eventsOf(run, "agent-finished").map(({ tokens }) => tokens);
    assert.deepEqual(tokens, [{ input: 2000, output: 100 }, { input: 1000, output: 50 }]);
  });
}

realAgentScenarios("copilot")("copilot's ordinary end at a usage limit is read as that limit", async (scratch) => {
  const runner = { agent: { acp: "copilot --acp" }, sandbox: true, attempts: 1 };
  const project = scratch.project({ milestones: ONE, runner });
  const run = await startRun(project, "copilot", [COPILOT.shell("touch one"), COPILOT.limit, done()]).finished;
  assert.deepEqual([run.code, statuses(run)], [0, ["build limited", "build done"]], run.output);
});

async function runScripted(scratch, turns, { env, ...runner } = {}) {
  const acp = `node ${JSON.stringify(join(REPOSITORY, "tests/support/acp_agent.mjs"))}`;
  const agent = { acp, env: { TURNS: JSON.stringify(turns), ...env } };
  const project = scratch.project({ milestones: ONE, runner: { agent, attempts: 1, ...runner } });
  const run = await project.ops("autobuild --json", { exit: "any" });
  return {
    project,
    run,
    failure: eventsOf(run, "attempt-failed").map(({ why, output }) => `${why}: ${output}`).join(),
  };
}

scenario("an ACP agent may do anything in a build, and only read in a review", async (scratch) => {
  const { project, run } = await runScripted(scratch, {
    build: [{ asks: ["execute"], writes: "one", cost: 0.25, ...done() }],
    review: [{ asks: ["read", "edit", "execute"], say: "OPS_VERDICT: pass" }],
  }, { review: true });
  assert.deepEqual([run.code, statuses(run)], [0, ["build done", "review done"]], run.output);
  assert.deepEqual((await logOf(project)).match(/^\w+ \w+: \w+_once$/gm), [
    "build execute: allow_once",
    "review read: allow_once",
    "review edit: reject_once",
    "review execute: reject_once",
  ]);
  assert.equal(eventsOf(run, "agent-finished")[0].costUsd, 0.25);
  assert.doesNotMatch(run.stderr, /of_a_later_version/);
});

scenario("an ACP agent that can't resume is asked once for its report, and a cut turn has none", async (scratch) => {
  const build = [{ writes: "half", say: "Half way." }, { ...done(), stopReason: "max_tokens" }];
  const { project, run, failure } = await runScripted(scratch, { build });
  assert.deepEqual([run.code, statuses(run), project.landed()], [4, ["build unreported"], []], run.output);
  assert.match(failure, /stopped at its model's token limit/);
  assert.equal((await logOf(project)).match(/^prompt: Your turn ended with no report/gm).length, 1);
});

scenario("an ACP agent that fails to load a conversation starts afresh, whatever its error says", async (scratch) => {
  const env = { LOAD_ERROR: "No such conversation: disconnected" };
  const { run } = await runScripted(scratch, { build: [{ say: "Half way." }] }, { env });
  assert.deepEqual(statuses(run), ["build unreported", "build forgotten", "build unreported"], run.output);
});

scenario("an ACP agent that needs a login stops the run", async (scratch) => {
  const { run, failure } = await runScripted(scratch, { build: [{ error: { code: -32000, message: "Who?" } }] });
  assert.deepEqual([run.code, statuses(run), failure], [1, ["build unusable"], ""], run.output);
});

scenario("an ACP agent that dies in its turn fails the attempt, whatever it said", async (scratch) => {
  const { run, failure } = await runScripted(scratch, { build: [{ writes: "half", ...done(), exits: 3 }] });
  assert.deepEqual([run.code, statuses(run)], [4, ["build failed"]], run.output);
  assert.match(failure, /exited 3/);
});

sandboxScenarios()("a confined ACP agent reaches the address in its `env`", async (scratch) => {
  const server = createServer((_, response) => response.end("reached")).listen(0, "127.0.0.1");
  await once(server, "listening");
  const env = { MODEL_AT: `http://127.0.0.1:${server.address().port}` };
  const build = [{ fetches: "MODEL_AT", writes: "one", ...done() }];
  const { project, run } = await runScripted(scratch, { build }, { env, sandbox: true }).finally(() => server.close());
  assert.equal(run.code, 0, run.output);
  assert.equal(project.git("show", "line/main:one"), "reached");
});

scenario("a missing ACP program stops the run before it claims anything", async (scratch) => {
  const project = scratch.project({ milestones: ONE, runner: { agent: { acp: "copilot --acp | tee log" } } });
  assert.match((await project.ops("autobuild", { exit: 1 })).stderr, /not a shell's script/);
  project.configure({ agent: { acp: `${scratch.path("copilot")} --acp` } });
  assert.match((await project.ops("autobuild", { exit: 1 })).stderr, /isn't installed[^]*@github\/copilot/);
  assert.equal(project.boxes("shop"), " ");
});
