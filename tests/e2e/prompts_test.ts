import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { signalProcess } from "../../src/system/descendants.ts";
import { built, snapshot } from "../support/review.ts";
import { scenario, until, waitFor } from "../support/scratch.ts";
import { terminalScenario } from "../support/terminal.ts";

terminalScenario(
  "Ctrl-C, Ctrl-D or SIGTERM at a question ends the command and changes nothing",
  async (scratch, open) => {
    const project = await built(scratch);
    const before = snapshot(project);
    for (
      const [args, question, key] of [
        ["milestone done a 1.1", "Did it pass?", "C-c"],
        ["milestone done a 1.1", "Did it pass?", "C-d"],
        ["milestone init other", "Project type", "C-c"],
        ["accept a", "To accept it", "C-c"],
      ]
    ) {
      const terminal = await open(project, args);
      await terminal.answer(question, key);
      assert.equal(await terminal.exitCode(), 130, args);
    }
    const terminal = await open(project, "milestone done a 1.1");
    await terminal.shows("Did it pass?");
    signalProcess(terminal.pid(), "SIGTERM");
    assert.equal(await terminal.exitCode(), 143);
    assert.deepEqual(snapshot(project), before);
  },
);

terminalScenario("a QA answer that is neither yes nor no is asked for again", async (scratch, open) => {
  const project = await built(scratch);
  const terminal = await open(project, "milestone done a 1.1");
  await terminal.answer("Did it pass?", "works well", "Enter");
  await terminal.answer("with y or n", "y, works well", "Enter");
  await terminal.answer("To approve it", "approve 1.1", "Enter");
  assert.deepEqual([await terminal.exitCode(), project.boxes("a")], [0, "x~"]);
  assert.match(project.plan("a"), /✅ QA backend: y, works well/);
});

scenario("Ctrl-C during checks, a commit hook or a draft exits 130 and changes no box", async (scratch) => {
  const waits = `touch "$SCRATCH/waiting"; ${waitFor("never")}`;
  const project = scratch.project({ milestones: { m: ["1.1 A"] }, runner: { verify: [waits] }, agent: waits });
  project.write("a.js", "1");
  project.write(".git/hooks/pre-commit", `#!/bin/sh\n${waits}\n`);
  for (
    const args of ["milestone end m 1.1", "doctor", "milestone init n --draft goal", "milestone end m 1.1 --commit"]
  ) {
    if (args.endsWith("--commit")) project.configure();
    rmSync(scratch.path("waiting"), { force: true });
    const started = project.start(args);
    await until(() => scratch.has("waiting"));
    started.kill("SIGINT");
    const { code, stderr } = await started.finished;
    assert.deepEqual([code, project.boxes("m")], [130, " "], `${args}: ${stderr}`);
    assert.match(stderr, /error: .*interrupted/);
  }
});
