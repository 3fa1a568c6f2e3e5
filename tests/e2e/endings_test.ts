// How the real CLIs end a call when it isn't plainly done.
import assert from "node:assert/strict";
import { CLIS, done, realAgentScenarios, requests, startRun, statuses } from "../support/real_agents.ts";
import { eventsOf } from "../support/scratch.ts";

async function runWith(scratch, name, turns, runner = {}) {
  const project = scratch.project({
    milestones: { shop: ["1.1 [simple] Write the answer"] },
    runner: { agent: name, model: CLIS[name].model, attempts: 1, ...runner },
  });
  const run = await startRun(project, name, turns).finished;
  const failure = eventsOf(run, "attempt-failed").map(({ why, output }) => `${why}: ${output}`).join();
  return { project, run, failure, calls: eventsOf(run, "agent-finished") };
}

for (const [name, cli] of Object.entries(CLIS)) {
  realAgentScenarios(name)(`${name} with no status is asked once, and then the attempt fails`, async (scratch) => {
    const turns = [cli.shell("touch half"), { say: "Half way.", repeats: true }];
    const { project, run, failure } = await runWith(scratch, name, turns);
    assert.deepEqual([run.code, statuses(run), project.landed()], [4, ["build unreported", "build unreported"], []]);
    assert.equal(failure, "the agent stopped, and didn't report: Half way.");
    assert.match(requests(scratch).at(-1), /touch half.*ended with no report/);
  });
}

const geminiStops = (finishReason, text) => ({
  events: [{ candidates: [{ content: { role: "model", parts: text ? [{ text }] : [] }, finishReason }] }],
  repeats: true,
});
const touch = CLIS.gemini.shell("touch half; seq 1000");

for (
  const [what, turns, status, reason] of [
    ["a loop", [{ ...touch, repeats: true }], "unreported", /Loop detected/],
    ["a token limit", [touch, geminiStops("MAX_TOKENS", "Now I")], "unreported", /token limit/],
    ["a refusal", [touch, geminiStops("SAFETY")], "failed", /blocked due to safety/],
    ["a full context", [{ ...touch, usage: { promptTokenCount: 1_048_570 } }], "overflow", /1048570 tokens/],
  ]
) {
  realAgentScenarios("gemini")(`gemini at ${what} lands nothing, and the failure says why`, async (scratch) => {
    const { project, run, failure, calls } = await runWith(scratch, "gemini", turns);
    assert.deepEqual([run.code, calls.at(-1).status, project.landed()], [4, status, []], run.output);
    assert.match(failure, reason);
    assert.doesNotMatch(failure, /color/);
  });
}

const withClaude = realAgentScenarios("claude");
const inBackground = (command) => ({ tool: "Bash", input: { command, run_in_background: true } });

withClaude("claude's question outlasts the turn that a background command gives it", async (scratch) => {
  const turns = [inBackground("sleep 1"), { say: "Which provider?\nOPS_STATUS: blocked" }, done("It ended.")];
  const { project, run } = await runWith(scratch, "claude", turns);
  assert.deepEqual([run.code, statuses(run)], [4, ["build blocked"]], run.output);
  assert.match(project.read("planning/human/shop-1.1.md"), /Which provider\?/);
});

withClaude("claude with a server still running is ended after its report, as a success", async (scratch) => {
  const turns = [CLIS.claude.shell("touch one"), inBackground("sleep 1000"), done()];
  const { project, run, calls } = await runWith(scratch, "claude", turns, { taskMinutes: 1 });
  assert.deepEqual([statuses(run), project.landed()], [["build done"], ["shop/1.1"]], run.output);
  assert.equal(calls[0].costUsd.toFixed(5), "0.01125");
  assert.ok(calls[0].durationMs < 60_000, "it didn't wait for the time limit");
});

withClaude("claude with no status yet may wait for its background command", async (scratch) => {
  const turns = [inBackground("sleep 4; touch late"), { say: "Waiting for it." }, done()];
  const { project, run } = await runWith(scratch, "claude", turns);
  assert.deepEqual(statuses(run), ["build done"], run.output);
  assert.equal(project.git("diff", "--name-only", "main", "line/main"), "late");
});

const codexLimit = (type, reached) => ({
  status: 429,
  body: { error: { type } },
  headers: reached && { "x-codex-rate-limit-reached-type": reached },
});

for (
  const [words, turn] of [
    ["out of credits", codexLimit("usage_limit_reached", "workspace_owner_credits_depleted")],
    ["spend cap", codexLimit("usage_limit_reached", "workspace_member_usage_limit_reached")],
    ["upgrade to Plus", codexLimit("usage_not_included")],
  ]
) {
  realAgentScenarios("codex")(`codex's "${words}" stops the run, and no subtask is blamed`, async (scratch) => {
    const { run, failure } = await runWith(scratch, "codex", [turn]);
    assert.deepEqual([run.code, statuses(run), failure], [1, ["build unusable"], ""], run.output);
    assert.ok(eventsOf(run, "line-finished")[0].error.includes(words));
  });
}

realAgentScenarios("codex")("codex's content filter fails the attempt, and isn't an outage", async (scratch) => {
  const events = [{ type: "response.incomplete", response: { incomplete_details: { reason: "content_filter" } } }];
  const { run, failure } = await runWith(scratch, "codex", [{ events }]);
  assert.deepEqual([run.code, statuses(run)], [4, ["build failed"]], run.output);
  assert.match(failure, /content_filter/);
});
