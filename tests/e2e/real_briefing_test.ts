// The real CLIs report, split, validate and take over, against a scripted model.
import assert from "node:assert/strict";
import { CLIS, realAgentScenarios, requests, startRun } from "../support/real_agents.ts";
import { milestone } from "../support/scratch.ts";

const PLAN = milestone(["1.1 [simple] One"]).replace("## Subtareas", "## Acceptance\n- It greets\n\n## Subtareas");

for (const [name, cli] of Object.entries(CLIS)) {
  realAgentScenarios(name)(
    `${name} reports in its last message, and validates by running the product afresh`,
    async (scratch) => {
      const project = scratch.project({ milestones: { m: PLAN }, runner: { agent: name, model: cli.model } });
      const run = await startRun(project, name, [
        cli.shell("echo 'echo hello-$((1 + 1))' > greet.sh"),
        { say: "Added the aardvark.\n\n- **OPS_FOLLOW_UP:** Greet by name\n\nOPS_STATUS: done" },
        cli.shell("touch scratch && sh greet.sh"),
        { say: "`OPS_CRITERION 1: met: it printed hello`\nOPS_STATUS: done" },
      ]).finished;
      assert.equal(run.code, 0, run.output);
      assert.match(requests(scratch).at(-1), /hello-2/);
      assert.doesNotMatch(requests(scratch).at(-1), /aardvark/);
      const { criteria, followUps, subtasks } = await project.json("review m");
      assert.deepEqual(
        [criteria, followUps[0].text, subtasks[0].summary],
        [[{ text: "It greets", isMet: true, evidence: "it printed hello" }], "Greet by name", "Added the aardvark."],
      );
    },
  );
}

const withClaude = realAgentScenarios("claude");

withClaude("claude's last attempt is a fresh conversation with the better model, and may split", async (scratch) => {
  const model = { simple: "claude-haiku-4-5", complejo: CLIS.claude.model };
  const project = scratch.project({ milestones: { m: ["1.1 [simple] One"] }, runner: { agent: "claude", model } });
  const [empty, exists] = [{ say: "The aardvark.\nOPS_STATUS: done" }, { say: "OPS_STATUS: satisfied", repeats: true }];
  const split = { say: "OPS_SUBTASK: First half\nOPS_SUBTASK: Second half\nOPS_STATUS: split" };
  const run = await startRun(project, "claude", [empty, empty, split, exists]).finished;
  const seen = requests(scratch).slice(0, 3).map((
    text,
  ) => [/"model":"claude-(\w+)/.exec(text)[1], text.includes('"role":"assistant"')]);
  assert.deepEqual(seen, [["haiku", false], ["haiku", true], ["sonnet", false]], run.output);
  assert.match(project.plan("m"), /\[~\] 1\.1 \[simple\] First half[^]*\[~\] 1\.2 \[simple\] Second half/);
});

withClaude("codex takes over from claude at a limit, with its own model", async (scratch) => {
  const runner = {
    agent: ["claude", { cli: "codex", model: CLIS.codex.model }],
    model: CLIS.claude.model,
    sandbox: true,
  };
  const project = scratch.project({ milestones: { m: ["1.1 One"] }, runner });
  scratch.write("home/.codex/config.toml", CLIS.codex.files[".codex/config.toml"]);
  const turns = [{ ...CLIS.claude.limit, resetsIn: 3600 }, CLIS.codex.shell("touch a"), { say: "OPS_STATUS: done" }];
  const run = await startRun(project, "claude", turns, CLIS.codex.env).finished;
  assert.deepEqual([run.code, project.landed()], [0, ["m/1.1"]], run.output);
  assert.match(requests(scratch).at(-1), /^\/v1\/responses .*"model":"mock-model"/);
});
