import assert from "node:assert/strict";
import { CLIS, realAgentScenarios, requests, startWithModel } from "../support/real_agents.ts";
import { BUNDLE, NODE, scenario } from "../support/scratch.ts";

const proposal = (last = {}) =>
  JSON.stringify({
    objective: "Invoices can be exported.",
    criteria: ["A month downloads\nas CSV"],
    phases: [
      {
        name: "Data",
        subtasks: [{ text: "Add the query", complexity: "simple", roles: ["backend"], notes: "By month." }],
      },
      {
        name: "Export",
        subtasks: [{ text: "Encode CSV (verify: `touch x`)", complexity: "complejo", after: ["1.1"], ...last }],
      },
    ],
  });

function drafting(scratch, answer = proposal()) {
  scratch.write("answer", answer);
  return scratch.project({ agent: 'touch stray; cat "$SCRATCH/answer"' });
}

scenario("a draft from a spec file is one call, is shown, and is written as text that can be run", async (scratch) => {
  const project = drafting(scratch);
  project.write("spec.md", "Accountants want CSV.\n");
  const { stderr } = await project.ops("milestone init Invoices --draft spec.md --line admin --yes");
  assert.match(stderr, /Fase 1 — Data\n1\.1 \[simple\] Add the query \[Backend\]\n +By month/);
  assert.deepEqual(scratch.calls(), [" 1 plan"]);
  assert.match(scratch.read("prompt-1"), /Accountants want CSV[^]*from: .*Backend/);
  assert.match(
    project.plan("invoices"),
    /line: admin[^]*can be exported[^]*- \[ \] 2\.1 \[complejo\] .*\(after: 1\.1\)/,
  );
  for (const text of [stderr, project.plan("invoices")]) {
    assert.match(text, /## Acceptance\n- A month downloads as CSV\n/);
  }
  assert.doesNotMatch(project.plan("invoices"), /\(verify:/);
  assert.deepEqual((await project.json("check")).warnings, []);
  assert.ok(!project.has("stray"));
});

scenario("a draft that isn't confirmed is saved, and can be written later with no other call", async (scratch) => {
  const project = drafting(scratch);
  const { stderr } = await project.ops(["milestone", "init", "Invoices", "--draft", "Export them"], { exit: 1 });
  assert.equal(project.git("status", "--porcelain"), "");
  await project.ops(`milestone init Invoices ${/--draft .* --yes/.exec(stderr)[0]}`);
  assert.deepEqual([project.boxes("invoices"), scratch.calls().length], ["  ", 1]);
});

scenario("a bad draft writes nothing, and a taken name or a missing spec costs no call", async (scratch) => {
  const project = drafting(scratch, proposal({ after: ["2.1"] }));
  assert.match((await project.ops("milestone init Invoices --draft export -y", { exit: 1 })).stderr, /a cycle: 2\.1/);
  assert.equal(project.git("status", "--porcelain"), "");
  assert.match((await project.ops("milestone init Invoices --draft spce.md", { exit: 1 })).stderr, /no file spce\.md/);
  await project.ops("milestone init Invoices");
  assert.match((await project.ops("milestone init invoices --draft export", { exit: 1 })).stderr, /already exists/);
  assert.equal(scratch.calls().length, 1);
});

realAgentScenarios("claude")("the real claude reads the code and drafts a milestone", async (scratch) => {
  const project = scratch.project({ files: { "query.js": "" }, runner: { agent: "claude", model: CLIS.claude.model } });
  const turns = [{ tool: "Glob", input: { pattern: "*.js" } }, { say: `Here:\n\`\`\`json\n${proposal()}\n\`\`\`` }];
  const argv = [NODE, BUNDLE, "milestone", "init", "Invoices", "--draft", "Export them", "--yes"];
  const { code, output } = await startWithModel(project, "claude", turns, argv).finished;
  assert.equal(code, 0, output);
  assert.match(requests(scratch)[1], /tool_result.*query\.js/);
  assert.equal(project.boxes("invoices"), "  ");
});
