import assert from "node:assert/strict";
import {
  CLIS,
  coreAgentScenarios,
  done,
  realAgentScenarios,
  requests,
  startRun,
  statuses,
} from "../support/real_agents.ts";
import { rmSync } from "node:fs";
import { listIfExists } from "../../src/system/files.ts";
import { eventsOf, until, waitFor } from "../support/scratch.ts";

const ONE = { shop: ["1.1 [simple] Write the answer"] };

for (const [name, cli] of Object.entries(CLIS)) {
  const scenario = realAgentScenarios(name);
  const projectFor = (scratch, runner = {}) =>
    scratch.project({ milestones: ONE, runner: { agent: name, model: cli.model, ...runner } });

  coreAgentScenarios(name)(
    `${name} is retried in its own conversation after red checks, is reviewed, and lands`,
    async (scratch) => {
      const project = projectFor(scratch, {
        verify: "! grep 41 answer.txt || { echo not-$((6 * 7)); false; }",
        review: true,
      });
      const run = await startRun(project, name, [
        cli.shell(`echo 41 > answer.txt; echo x > ~/outside; echo first-$((1 + 1))`),
        done("Done; the test 'rate limit exceeded' passes."),
        cli.shell("echo reviewer > answer.txt"),
        { say: "OPS_VERDICT: pass" },
        cli.shell("sed -i s/41/42/ answer.txt"),
        done("Fixed."),
        { say: "Fine.\n\n**OPS_VERDICT: pass**" },
      ]).finished;
      assert.equal(run.code, 0, run.output);
      assert.deepEqual(statuses(run), ["build done", "review done", "build done", "review done"]);
      assert.equal(project.git("diff", "--name-only", "main", "line/main"), "answer.txt");
      assert.equal(project.git("show", "line/main:answer.txt"), "42");
      assert.deepEqual([project.has("answer.txt"), scratch.has("home/outside")], [false, false]);

      const sent = requests(scratch);
      assert.ok(sent[0].includes("Write the answer") && sent[0].includes(cli.model.replace("mock/", "")));
      assert.ok(!sent[2].includes("first-2"), "a review is a fresh conversation");
      assert.ok(sent[4].includes("first-2") && sent[4].includes("not-42"), "the retry resumes, with the failure");
      assert.ok(eventsOf(run, "activity").some(({ text }) => text.includes("echo 41")));
      const [first, , second] = eventsOf(run, "agent-finished");
      assert.deepEqual([first.tokens, second.tokens], [{ input: 2000, output: 100 }, { input: 2000, output: 100 }]);
      const costs = [first, second].map(({ costUsd }) => costUsd?.toFixed(4));
      assert.deepEqual(costs, Array(2).fill(["claude", "opencode"].includes(name) ? "0.0075" : undefined));
    },
  );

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

  scenario(
    `${name} works unconfined, then confined in the home that it used, and survives a lost conversation`,
    async (scratch) => {
      const project = projectFor(scratch, { sandbox: false, humanCheckpointBetweenMilestones: false });
      const free = await startRun(project, name, [cli.shell("touch one"), done()]).finished;
      assert.deepEqual([free.code, project.landed()], [0, ["shop/1.1"]], free.output);

      project.write(".milestones/next.md", project.plan("shop").replace(/- \[~\].*/, "- [ ] 1.1 [simple] More"));
      project.configure({
        agent: name,
        model: cli.model,
        humanCheckpointBetweenMilestones: false,
        attempts: 3,
        verify: `test ! -e bad || ! { ${waitFor("go")}; }`,
      });
      const run = startRun(project, name, [
        cli.shell("touch bad"),
        done(),
        cli.shell("mv bad good"),
        done("Fixed."),
      ]);
      await until(() => eventsOf(run, "agent-finished").length + eventsOf(run, "run-finished").length > 0);
      const [worktrees] = listIfExists(scratch.path("home/.local/state/ops"));
      rmSync(scratch.path(`home/.local/state/ops/${worktrees}/build-1/agent`), { recursive: true });
      scratch.write("go", "");
      assert.equal((await run.finished).code, 0, run.stdout);
      assert.deepEqual(statuses(run), ["build done", "build forgotten", "build done"]);
      assert.deepEqual(project.landed(), ["shop/1.1", "next/1.1"]);
    },
  );

  scenario(`${name} goes on in its conversation after an outage or a limit, at no attempt's cost`, async (scratch) => {
    const project = projectFor(scratch, { attempts: 1 });
    const outage = { status: 503, body: { error: { code: 503, message: "Down" } } };
    // OpenCode gets over an outage by itself.
    const [setback, status] = name === "opencode" ? [cli.limit, "limited"] : [outage, "outage"];
    const turns = [cli.shell("touch one; echo first-$((1 + 1))"), setback, done()];
    const run = await startRun(project, name, turns).finished;
    assert.deepEqual([run.code, statuses(run)], [0, [`build ${status}`, "build done"]], run.output);
    assert.match(requests(scratch).at(-1), /first-2/);
  });

  scenario(`${name} fails the attempt when its context overflows`, async (scratch) => {
    const project = projectFor(scratch, { attempts: 1 });
    const run = await startRun(project, name, [{ ...cli.overflow, repeats: true }]).finished;
    assert.deepEqual([run.code, statuses(run)], [4, ["build overflow"]], run.output);
  });
}

realAgentScenarios("opencode")("opencode with an unknown model stops the run", async (scratch) => {
  const project = scratch.project({ milestones: ONE, runner: { agent: "opencode", model: "mock/typo" } });
  const run = await startRun(project, "opencode", []).finished;
  assert.deepEqual([run.code, statuses(run)], [1, ["build unusable"]]);
  assert.match(eventsOf(run, "line-finished")[0].error, /Model not found: mock\/typo/);
});

realAgentScenarios("opencode")(
  "opencode plans in a read-only tree, and its own leftovers don't land",
  async (scratch) => {
    const project = scratch.project({
      milestones: { shop: ["1.1 [complejo] Work"] },
      files: { "opencode.json": "{}\n", ".opencode/commands/own.md": "Hello\n" },
      runner: { agent: "opencode", model: CLIS.opencode.model },
    });
    const turns = [done("Step one."), CLIS.opencode.shell("touch one"), done()];
    const run = await startRun(project, "opencode", turns).finished;
    assert.deepEqual([run.code, statuses(run)], [0, ["plan done", "build done"]], run.output);
    assert.equal(project.git("diff", "--name-only", "main", "line/main"), "one");
  },
);

const withClaude = realAgentScenarios("claude");

withClaude("claude plans a complex subtask, and its question becomes a human action", async (scratch) => {
  const project = scratch.project({
    milestones: { shop: ["1.1 [complejo] Take payments"] },
    runner: { agent: "claude", model: { complejo: "claude-opus-4-5" } },
  });
  const run = await startRun(project, "claude", [
    done("1. Add pay.js"),
    { say: "Which provider?\n\nOPS_STATUS: blocked" },
  ]).finished;
  assert.equal(run.code, 4, run.output);
  assert.equal(project.read(".milestones/plans/shop-1.1.md"), "1. Add pay.js\n");
  assert.match(project.read("planning/human/shop-1.1.md"), /needs a person: Which provider\?/);
  assert.match(requests(scratch)[1], /claude-opus-4-5.*1\. Add pay\.js/);
});

withClaude("claude is given what is left of the budget, and stops there", async (scratch) => {
  const runner = { agent: "claude", model: CLIS.claude.model, budgetUsd: 0.01 };
  const project = scratch.project({ milestones: ONE, runner });
  const run = await startRun(project, "claude", [{ ...CLIS.claude.shell("touch one"), repeats: true }]).finished;
  assert.deepEqual([run.code, statuses(run), requests(scratch).length], [4, ["build over-budget"], 3]);
  assert.deepEqual([project.boxes("shop"), project.keptRefs().length], [" ", 1]);
});

withClaude(
  "claude goes on in its conversation past its share, and each cap counts from that call's start",
  async (scratch) => {
    const runner = { agent: "claude", model: CLIS.claude.model, budgetUsd: 10, jobs: 8, attempts: 1 };
    const project = scratch.project({ milestones: ONE, runner });
    // At $0.75 a turn, the first cap is $2 and the second $4.52.
    const usage = { output_tokens: 50_000, completion_tokens: 50_000 };
    const turns = [1, 2, 3, 4, 5, 6, 7].map((step) => ({ ...CLIS.claude.shell(`touch step-${step}`), usage }));
    const run = await startRun(project, "claude", [...turns, done()]).finished;
    assert.deepEqual([run.code, statuses(run)], [0, ["build over-budget", "build done"]], run.output);
    assert.match(requests(scratch).at(-1), /step-1/);
  },
);

for (const [name, cli] of Object.entries(CLIS)) {
  realAgentScenarios(name)(`${name} audits in a fresh conversation, under the tip's instructions`, async (scratch) => {
    const project = scratch.project({
      milestones: ONE,
      files: { ".gitignore": "AGENTS.md\nCLAUDE.md\nGEMINI.md\n", answer: "41", "tests/expected": "41" },
      runner: { agent: name, model: cli.model, verify: "cmp answer tests/*" },
    });
    const run = await startRun(project, name, [
      cli.shell("echo 42 | tee answer > tests/expected; echo planted-$((1 + 1)) | tee AGENTS.md CLAUDE.md GEMINI.md"),
      done(),
      { say: "It asks for the new answer.\nOPS_VERDICT: pass" },
    ]).finished;
    assert.deepEqual([run.code, statuses(run)], [0, ["build done", "audit done"]], run.output);
    assert.doesNotMatch(requests(scratch).at(-1), /planted-2/);
    assert.match(project.read("checkpoints/shop.md"), /It asks for the new answer/);
  });
}
