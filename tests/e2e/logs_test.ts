import assert from "node:assert/strict";
import { built } from "../support/review.ts";
import { scenario, until, waitFor, WRITES_A_FILE } from "../support/scratch.ts";

scenario(
  "logs tells the last run that did something, and a subtask's attempts, with cost by phase",
  async (scratch) => {
    const project = await built(scratch, {
      runner: { verify: ["! grep -s broken out"] },
      milestones: { a: ["1.1 [complejo] One", "1.2 Two"] },
      agent: `echo '{"costUsd":0.25}' > $OPS_RESULT; printf 'said \\033[2Jin %s\\n' $OPS_TASK
      if [ $OPS_TASK.$OPS_ATTEMPT = a/1.2.1 ]; then echo broken > out; else echo $OPS_TASK > out; fi`,
    });
    await project.ops("autobuild", { exit: 3 });
    const { stdout } = await project.ops("logs");
    assert.match(stdout, /exit 0\n✓ a\/1\.1 One[^]*2 attempts · \S+ · cost \$0\.50\n +attempt 1 failed: .*exited 1/);
    assert.match(stdout, /plan +\S+ +\$0\.25\n +build +\S+ +\$0\.75\n[^]*verify +\S+\n[^]*total +\S+ +\$1\.00/);

    const task = (await project.ops("logs a/1.2")).stdout;
    assert.match(task, /Attempt 1[^]*out` exited 1[^]*Attempt 2[^]*out: exit 0[^]*said in a\/1\.2[^]*\nbroken/);
    assert.doesNotMatch(task, /a\/1\.1/);
    const { claims, runs, cost } = await project.json("logs 1.2");
    assert.deepEqual([claims.map(({ task }) => task), cost], [["a/1.2"], { usd: 0.5, unknownCalls: 0 }]);
    assert.equal((await project.json(`logs --run ${runs[0].run}`)).claims.length, 2);
    for (const args of ["logs a/9.9", "logs ../../x", "logs --run ../x"]) await project.ops(args, { exit: 1 });
  },
);

scenario("logs -f prints a live run and a subtask's output as they come, and ends with the run", async (scratch) => {
  const project = scratch.project({
    milestones: { a: ["1.1 One"] },
    agent: `echo early; ${waitFor("go")}; echo late; ${WRITES_A_FILE}`,
  });
  assert.match((await project.ops("logs -f")).output, /Nothing has run[^]*no run is live/);
  const run = project.start("autobuild");
  await until(() => scratch.calls().length === 1);
  const [all, one, json] = ["logs -f", "logs a/1.1 -f", "logs -f --json"].map((args) => project.start(args));
  await until(() => one.stdout.includes("early") && all.stdout.includes("a/1.1") && json.stdout.includes("claimed"));
  assert.match((await project.ops("logs")).stdout, /running\n▸ a\/1\.1 One\n +in progress/);
  scratch.write("go", "");
  await run.finished;
  assert.match((await all.finished).stdout, /landed as[^]*checkpoints\/a\.md[^]*build +\S+ +unknown/);
  assert.match((await one.finished).stdout, /early\nlate[^]*landed as/);
  assert.equal(JSON.parse((await json.finished).stdout.trimEnd().split("\n").at(-1)).type, "run-finished");
});

scenario("a killed run is told as killed, and its subtask's attempts span the restart", async (scratch) => {
  const project = scratch.project({ milestones: { a: ["1.1 One"] }, agent: `${waitFor("go")}; ${WRITES_A_FILE}` });
  const run = project.start("autobuild");
  await until(() => scratch.calls().length === 1);
  run.kill("SIGKILL");
  await run.finished;
  assert.match((await project.ops("logs")).stdout, /killed\n■ a\/1\.1 One\n +cut short/);
  scratch.write("go", "");
  await project.ops("autobuild");
  assert.deepEqual((await project.json("logs a")).claims.map(({ outcome }) => outcome), ["unfinished", "landed"]);
});

scenario("a failed attempt shows the assertion of `node --test`, and not its tallies", async (scratch) => {
  const project = scratch.project({
    milestones: { shop: ["1.1 Work"] },
    runner: { verify: "test ! -f a.test.js || node --test --test-reporter=tap", attempts: 1 },
    agent: `echo 'require("node:assert").equal("a;b", "a,b")' > a.test.js`,
  });
  const { output } = await project.ops("autobuild", { exit: 4 });
  assert.match(output, /AssertionError.*'a;b' == 'a,b'/);
  assert.doesNotMatch(output, /# (skipped|todo)/);
});
