import assert from "node:assert/strict";
import { CLIS, eventsOf, realAgentScenarios, requests, startRun } from "../support/real_agents.ts";
import { until } from "../support/scratch.ts";

const ONE = { shop: ["1.1 [simple] Write the answer"] };
const statuses = (run) => eventsOf(run, "agent-finished").map(({ phase, status }) => `${phase} ${status}`);

for (const [name, cli] of Object.entries(CLIS)) {
  const scenario = realAgentScenarios(name);
  const projectFor = (scratch, runner = {}) =>
    scratch.project({ milestones: ONE, runner: { agent: name, model: cli.model, ...runner } });

  scenario(`${name} is retried in its own conversation after red checks, is reviewed, and lands`, async (scratch) => {
    const project = projectFor(scratch, {
      verify: "! grep 41 answer.txt || { echo not-$((6 * 7)); false; }",
      review: true,
    });
    const run = await startRun(project, name, [
      cli.shell(`echo 41 > answer.txt; echo x > "${project.root}/README.md"; echo first-$((1 + 1))`),
      { say: "Done; the test 'rate limit exceeded' passes." },
      cli.shell("echo reviewer > answer.txt"),
      { say: "OPS_VERDICT: pass" },
      cli.shell("sed -i s/41/42/ answer.txt"),
      { say: "Fixed." },
      { say: "Fine.\n\n**OPS_VERDICT: pass**" },
    ]).finished;
    assert.equal(run.code, 0, run.output);
    assert.deepEqual(statuses(run), ["build done", "review done", "build done", "review done"]);
    assert.equal(project.git("diff", "--name-only", "main", "line/main"), "answer.txt");
    assert.equal(project.git("show", "line/main:answer.txt"), "42");
    assert.equal(project.read("README.md"), "# Project\n");

    const sent = requests(scratch);
    assert.ok(sent[0].includes("Write the answer") && sent[0].includes(cli.model.replace("mock/", "")));
    assert.ok(!sent[2].includes("first-2"), "a review is a fresh conversation");
    assert.ok(sent[4].includes("first-2") && sent[4].includes("not-42"), "the retry resumes, with the failure");
    assert.ok(eventsOf(run, "activity").some(({ text }) => text.includes("echo 41")));
    const [first, , second] = eventsOf(run, "agent-finished");
    assert.deepEqual([first.tokens, second.tokens], [{ input: 2000, output: 100 }, { input: 2000, output: 100 }]);
    const costs = [first, second].map(({ costUsd }) => costUsd?.toFixed(4));
    assert.deepEqual(costs, Array(2).fill(["claude", "opencode"].includes(name) ? "0.0075" : undefined));
  });

  scenario(`${name} with a wrong key stops the run, and no subtask is blamed`, async (scratch) => {
    const project = projectFor(scratch);
    const run = await startRun(project, name, [{ ...cli.badKey, repeats: true }]).finished;
    assert.equal(run.code, 1, run.output);
    assert.deepEqual(statuses(run), ["build unusable"]);
    assert.match(eventsOf(run, "line-finished")[0].error, /can't be used[^]*(key|login)[^]*ops doctor/i);
    assert.deepEqual(eventsOf(run, "attempt-failed"), []);
    assert.equal(project.boxes("shop"), " ");
    assert.ok(!project.has("planning/human"));
  });

  scenario(`${name} at its usage limit is waited for, at no attempt's cost`, async (scratch) => {
    const project = projectFor(scratch, { attempts: 1 });
    const run = startRun(project, name, [{ ...cli.limit, resetsIn: 3 * 3600, repeats: true }]);
    await until(() => eventsOf(run, "waiting").length + eventsOf(run, "run-finished").length > 0);
    run.kill("SIGTERM");
    assert.equal((await run.finished).code, 143, run.stdout);
    const [{ why, until: end, time }] = eventsOf(run, "waiting");
    assert.equal(why, "a usage limit");
    // The other two don't tell when it resets.
    const hours = Math.round((Date.parse(end) - Date.parse(time)) / 3_600_000);
    assert.equal(hours, ["claude", "codex"].includes(name) ? 3 : 0);
    assert.deepEqual(eventsOf(run, "attempt-failed"), []);
    assert.equal(project.boxes("shop"), " ");
  });
}
