import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { eventsOf, independent, scenario, until, WRITES_A_FILE } from "../support/scratch.ts";

const ONE = { shop: ["1.1 [simple] Work"] };
const TOKEN = "tok-0123456789-abcdefghijklmnop";
const report = (fields) => `echo '${JSON.stringify(fields)}' > "$OPS_RESULT"`;
const limited = (seconds) =>
  `echo "{\\"status\\": \\"limited\\", \\"resetsAt\\": $(($(date +%s) + ${seconds}))}" > "$OPS_RESULT"`;

scenario("C4: a usage limit, twice, is waited out and costs no attempt", async (scratch) => {
  const project = scratch.project({
    milestones: ONE,
    runner: { attempts: 1 },
    agent: `if [ $(grep -c . "$SCRATCH/calls") -le 2 ]; then ${limited(2)}; exit 1; fi; ${WRITES_A_FILE}`,
  });
  const run = await project.ops("autobuild --json");
  assert.deepEqual(scratch.calls(), Array(3).fill("shop/1.1 1 build"));
  const starts = eventsOf(run, "phase").filter(({ phase }) => phase === "build").map(({ time }) => time);
  assert.deepEqual(eventsOf(run, "waiting").map(({ until }, index) => starts[index + 1] >= until), [true, true]);
  assert.equal(eventsOf(run, "landed")[0].attempts, 1);
});

scenario("C4: the wait for a limit says until when, and the stop file ends it with the work kept", async (scratch) => {
  const project = scratch.project({ milestones: ONE, agent: `${WRITES_A_FILE}; ${limited(7200)}` });
  const run = project.start("autobuild");
  await until(() => /waits until \d{4}-.* \((2h00m|1h59m)\) because of a usage limit/.test(run.stderr));
  await project.ops("stop");
  assert.equal((await run.finished).code, 3);
  assert.deepEqual([project.boxes("shop"), project.keptRefs().length, scratch.calls().length], [" ", 1, 1]);
});

scenario("C5: an agent that prints the words of a limit isn't taken to have hit one", async (scratch) => {
  const project = scratch.project({
    milestones: ONE,
    agent: `echo "429 rate limit exceeded" >&2; ${WRITES_A_FILE}; [ $OPS_ATTEMPT = 2 ]`,
  });
  const run = await project.ops("autobuild --json");
  assert.deepEqual(eventsOf(run, "agent-finished").map(({ status }) => status), ["failed", "done"]);
});

scenario("C6: an agent that can't be started stops the run, and no subtask is blamed", async (scratch) => {
  const project = scratch.project({
    milestones: { shop: independent(2) },
    runner: { agent: { command: "no-such-agent -p" } },
  });
  assert.match((await project.ops("autobuild", { exit: 1 })).stderr, /can't be used[^]*no-such-agent/);
  assert.deepEqual([project.boxes("shop"), project.has("planning/human")], ["  ", false]);
});

scenario("C8: a cost that isn't reported is unknown, and a budget says that it can't be enforced", async (scratch) => {
  const project = scratch.project({ milestones: { shop: independent(2) }, runner: { budgetUsd: 1 } });
  const { stdout, stderr } = await project.ops("autobuild");
  assert.match(stdout, /cost unknown/);
  assert.equal(stderr.match(/budgetUsd can't be enforced/g).length, 1);
  assert.doesNotMatch(project.plan("shop") + project.read("checkpoints/shop.md"), /\$0/);
});

scenario("no call starts once the budget is spent, and each is told what is left", async (scratch) => {
  const project = scratch.project({
    milestones: { shop: independent(4) },
    runner: { budgetUsd: 0.3, verify: "test ! -e shop-1.3.txt" },
    agent: `echo $OPS_BUDGET_USD >> "$SCRATCH/left"; ${WRITES_A_FILE}; ${report({ costUsd: 0.1 })}`,
  });
  assert.match((await project.ops("autobuild", { exit: 4 })).stdout, /spent its budget[^]*\$0\.30/);
  assert.deepEqual(scratch.lines("left"), ["0.3000", "0.2000", "0.1000"]);
  assert.deepEqual([project.boxes("shop"), project.keptRefs().length], ["~~  ", 1]);
});

scenario("a complex subtask is planned once, a simple one costs one call, and each gets its model", async (scratch) => {
  const project = scratch.project({
    milestones: { shop: ["1.1 [simple] A", "1.2 [complejo] B", "1.3 [complejo] C"] },
    files: { ".milestones/plans/shop-1.3.md": "A person's plan.\n" },
    runner: { model: { simple: "small", complejo: "large" } },
    agent: `echo "\${OPS_TASK#*/} $OPS_PHASE $OPS_MODEL" >> "$SCRATCH/models"
      if [ $OPS_PHASE = plan ]; then touch stray; echo noise >&2; echo "Step one."; exit; fi
      ${WRITES_A_FILE}; [ $OPS_TASK-$OPS_ATTEMPT != shop/1.2-1 ]`,
  });
  await project.ops("autobuild");
  assert.deepEqual(scratch.lines("models"), [
    "1.1 build small",
    "1.2 plan large",
    "1.2 build large",
    "1.2 build large",
    "1.3 build large",
  ]);
  assert.equal(project.read(".milestones/plans/shop-1.2.md"), "Step one.\n");
  assert.match(scratch.read("prompt-4") + scratch.read("prompt-5"), /Step one\.[^]*A person's plan/);
  assert.doesNotMatch(project.git("ls-tree", "line/main"), /stray/);
});

scenario("a review's findings go back to the builder, and an unreadable verdict isn't a pass", async (scratch) => {
  const project = scratch.project({
    milestones: ONE,
    runner: { review: true, attempts: 4 },
    agent: `case $OPS_PHASE$OPS_ATTEMPT in
      build*) echo "try $OPS_ATTEMPT" >> work;;
      review1) ${report({ status: "blocked", reason: "Name the column." })};;
      review2) echo "Looks good";;
      review3) echo '{"status": "do' > "$OPS_RESULT";;
      review4) echo meddled > work; ${report({ status: "done" })};;
    esac`,
  });
  const run = await project.ops("autobuild --json");
  assert.deepEqual(eventsOf(run, "attempt-failed").map(({ why }) => why.split(":")[0]), [
    "the review found problems",
    "the review gave no verdict",
    "the review gave no verdict",
  ]);
  assert.match(scratch.read("prompt-2"), /Work[^]*\+try 1/);
  assert.match(scratch.read("prompt-3"), /Name the column/);
  assert.equal(project.git("show", "line/main:work"), "try 1\ntry 2\ntry 3\ntry 4");
});

scenario("F1: a token that is printed in two writes is masked everywhere", async (scratch) => {
  const leak = `printf %s "\${MY_TOKEN%-*}"; sleep 0.1; echo "-\${MY_TOKEN##*-} leaked"`;
  const project = scratch.project({
    milestones: { shop: ["1.1 [complejo] Fails (after: none)", "1.2 [simple] Asks", "1.3 [simple] Check fails"] },
    runner: { attempts: 1, notify: 'cat >> "$SCRATCH/notified"', verify: `test ! -e work || { ${leak}; false; }` },
    agent: `${leak}; case $OPS_TASK$OPS_PHASE in
      *1.1build) exit 1;;
      *1.2build) echo "{\\"status\\": \\"blocked\\", \\"reason\\": \\"Is $MY_TOKEN leaked?\\"}" > "$OPS_RESULT";;
      *1.3build) touch work;;
    esac`,
  });
  const { output } = await project.ops("autobuild --json", { env: { MY_TOKEN: TOKEN }, exit: 4 });
  await until(() => scratch.lines("notified").length >= 4);
  assert.doesNotMatch(output, /tok-0123|abcdefgh/);
  for (const id of ["1.1", "1.2", "1.3"]) assert.match(project.read(`planning/human/shop-${id}.md`), /\*\*\* leaked/);
  assert.equal(project.read(".milestones/plans/shop-1.1.md"), "*** leaked\n");
  const search = 'grep -rlE "tok-0123|abcdefgh" . || true';
  assert.equal(execFileSync("sh", ["-c", search], { cwd: scratch.folder, encoding: "utf8" }), "");
});

scenario("F2: a secret is never stored, and the message names its path, not its value", async (scratch) => {
  const project = scratch.project({
    milestones: ONE,
    runner: { attempts: 4 },
    agent: `echo fine > .env.example; case $OPS_ATTEMPT in
      1) mkdir api; echo DB=hunter2hunter2 > api/.env;;
      2) echo "const key = '$MY_TOKEN'" > client.js;;
      3) rm client.js; printf -- '-----BEGIN RSA %s KEY-----\\nhunter2hunter2\\n' PRIVATE > deploy;;
      4) rm deploy;;
    esac`,
  });
  const run = await project.ops("autobuild --json", { env: { MY_TOKEN: TOKEN } });
  const named = eventsOf(run, "attempt-failed").map(({ why }) => why.replace("the change adds a secret in ", ""));
  assert.deepEqual(named, ["api/.env", "client.js", "deploy"]);
  assert.equal(project.git("diff", "--name-only", "main", "line/main"), ".env.example");
  assert.doesNotMatch(run.output + project.git("log", "--all", "-p"), /hunter2|tok-0123/);
});

scenario("F2: work that is kept leaves its secret out too", async (scratch) => {
  const project = scratch.project({
    milestones: ONE,
    agent: `${WRITES_A_FILE}; echo DB=hunter2 > .env; ${report({ status: "blocked", reason: "Which?" })}`,
  });
  await project.ops("autobuild", { exit: 4 });
  assert.equal(project.git("diff", "--name-only", "main", project.keptRefs()[0]), "shop-1.1.txt");
});

scenario("F3: the project's .env is never loaded, and the run names the key variables", async (scratch) => {
  const project = scratch.project({
    milestones: ONE,
    files: { ".gitignore": ".env\n", ".env": "ANTHROPIC_API_KEY=from-the-dotenv\n" },
    agent: `{ env; cat .env; } > "$SCRATCH/seen"; ${WRITES_A_FILE}`,
  });
  const { stderr } = await project.ops("autobuild", { env: { OPENAI_API_KEY: TOKEN, KEYBOARD: "spanish-layout" } });
  assert.match(stderr, /will see these key variables: OPENAI_API_KEY\n/);
  assert.ok(scratch.read("seen").includes(TOKEN) && !scratch.read("seen").includes("from-the-dotenv"));
});
