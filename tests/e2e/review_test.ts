import assert from "node:assert/strict";
import { accept, built, snapshot } from "../support/review.ts";
import { milestone, scenario, WRITES_A_FILE } from "../support/scratch.ts";

scenario("review with no name lists all that waits for a person, on every line", async (scratch) => {
  const project = scratch.project({
    agent:
      `if [ $OPS_LINE = web ]; then echo '{"status":"blocked","reason":"Which colour?"}' > $OPS_RESULT; else ${WRITES_A_FILE}; fi`,
    milestones: { a: ["1.1 One"], shop: milestone(["1.1 Paint", "1.2 Sign the contract (manual)"], { line: "web" }) },
  });
  await project.ops("autobuild --all", { exit: 4 });
  await project.ops("stop lunch");
  const { waiting } = await project.json("review");
  assert.deepEqual(waiting.map(({ kind, line, name, file }) => [kind, line, name, file]), [
    ["stop", undefined, "AWAITING_REVIEW", "planning/AWAITING_REVIEW.md"],
    ["review", "main", "a", "checkpoints/a.md"],
    ["human-action", "web", "shop/1.1", "planning/human/shop-1.1.md"],
    ["manual", "web", "shop/1.2", ".milestones/shop.md"],
  ]);
  assert.match(
    (await project.ops("review")).stdout,
    /lunch[^]*ops review a[^]*Which colour\?[^]*ops resolve shop-1\.1/,
  );
});

scenario("a milestone is listed until it is accepted, even when its line was let go on", async (scratch) => {
  const project = await built(scratch);
  await project.ops("resolve a");
  assert.match((await project.ops("review")).stdout, /REVIEW +a \(line main\) — 2 subtasks to approve/);
  await accept(project, "a");
  assert.equal((await project.ops("review")).stdout, "Nothing waits for you.\n");
  assert.match((await project.ops("review a")).stdout, /A a-1\.1\.txt[^]*It is accepted/);
});

scenario("the packet has each subtask's evidence and a person's commits, with altered tests first", async (scratch) => {
  const project = await built(scratch, {
    files: { "tests/old_test.js": "old\n", "tests/gone_test.js": "gone\n", "lib.js": "one\ntwo\nthree\n", link: "x\n" },
    agent: `echo '{"costUsd":0.25}' > $OPS_RESULT
      case $OPS_TASK.$OPS_ATTEMPT in
        a/1.1.1) printf 'code \\033[2J\\n' > "a é.js"; mv lib.js moved.js; ln -sf moved.js link; printf '\\0' > logo.png;;
        a/1.2.1) exit 1;;
        *) echo new > tests/old_test.js; rm tests/gone_test.js;;
      esac`,
  });
  project.git("worktree", "add", "-q", scratch.path("fix"), "line/main");
  scratch.write("fix/fix.md", "by hand\n");
  scratch.folderAt("fix").commit("A fix by hand");
  const before = snapshot(project);

  const { stdout } = await project.ops("review a");
  assert.match(
    stdout,
    /cost \$0\.75\n\nChanged tests and files of the checks\n {2}tests\/gone_test\.js deleted by 1\.2\n.*old_test\.js changed/,
  );
  assert.ok(
    stdout.includes(
      `1.2 Two\n      ${
        project.git("rev-parse", "--short=10", "line/main~")
      } · 2 attempts · cost $0.50\n      checks: \`true\` exit 0`,
    ),
  );
  assert.match(stdout, /R lib\.js → moved\.js[^]*Other commits that come with it\n {2}A fix by hand[^]*ops accept a/);
  const diff = (await project.ops("review a --diff")).stdout;
  assert.match(
    diff,
    /-gone[^]*-old\n\+new[^]*added a é\.js\n.*\n\+code <U\+001B>\[2J[^]*-x\n.*\n\+moved\.js[^]*logo\.png\nBinary[^]*\+by hand/,
  );
  assert.deepEqual(snapshot(project), before);
});

scenario("review refuses a wrong name or flag, and a folder that isn't a project", async (scratch) => {
  const project = scratch.project({ milestones: { a: ["1.1 One"] } });
  for (const args of ["review --diff", "review --pr", "review a --pr --diff"]) await project.ops(args, { exit: 2 });
  for (const args of ["review nothing", "review ../a", "review a --pr"]) await project.ops(args, { exit: 1 });
  assert.match((await project.ops("review a")).stdout, /1 subtask left to build/);
  assert.match((await scratch.folderAt("empty").ops("review", { exit: 1 })).stderr, /ops init/);
});

scenario("--pr after a rework moves its branch forward, keeping a person's commit there", async (scratch) => {
  const project = await built(scratch);
  await project.ops("review a --pr");
  project.git("worktree", "add", "-q", scratch.path("fix"), "review/a");
  scratch.write("fix/fix.md", "by hand\n");
  scratch.folderAt("fix").commit();
  await project.ops("rework a 1.1 again");
  await project.ops("autobuild");
  const { commit } = await project.json("review a --pr");
  assert.ok(scratch.has("fix/fix.md") && scratch.has("fix/a-1.3.txt"));
  assert.equal((await project.json("review a --pr")).commit, commit);
});

scenario("rework lets the line build the feedback, and then the checkpoint is pending again", async (scratch) => {
  const project = await built(scratch, {
    milestones: {
      a: ["1.1 One (verify: `test -d .`) [Backend]", "2.1 Two"],
      b: milestone(["1.1 Later"], { created: "2028-01-01" }),
    },
  });
  project.replace("checkpoints/a.md", /^covers:.*\n/m, "");
  const feedback = 'Quote commas (verify: `touch "$SCRATCH/ran"`) (manual)\n- [ ] 9.9 not a subtask\n```\n## Contexto';
  assert.equal((await project.json(["rework", "a", "1.1", feedback])).followUp, "a/1.2");
  assert.equal(project.boxes("a"), "~ ~");
  assert.match(
    project.plan("a"),
    /^- \[ \] 1\.2 Rework 1\.1: One \(after: 1\.1\) \(verify: `test -d \.`\) \[Backend\]$/m,
  );
  assert.match(
    project.read("checkpoints/a.md"),
    /status: resuelta[^]*1\.1 sent back, as 1\.2, by Test User.*\n\n> Quote commas/,
  );
  await project.ops("check");
  assert.match((await accept(project, "a", { exit: 1 })).stderr, /left to build: 1\.2/);

  await project.ops("autobuild");
  assert.match(scratch.read("prompt-3"), /Quote commas[^]*not a subtask/);
  assert.ok(!scratch.has("ran"));
  assert.deepEqual(project.landed(), ["a/1.1", "a/2.1", "a/1.2"]);
  assert.match(project.read("checkpoints/a.md"), /^---\nstatus: pendiente[^]*Quote commas[^]*Closed again/);
  await accept(project, "a");
  assert.equal(project.boxes("a"), "xxx");
});

scenario("only a [~] can be sent back, and only with something to say", async (scratch) => {
  const project = scratch.project({
    milestones: { a: ["- [x] 1.1 Done", "- [-] 1.2 Dropped", "- [~] 1.3 By hand", "1.4 Open"] },
  });
  const before = snapshot(project);
  for (
    const [id, why] of [["1.1", /final/], ["1.2", /cancelled/], ["1.4", /isn't built/], ["9.9", /no subtask 9\.9/]]
  ) {
    assert.match((await project.ops(`rework a ${id} change`, { exit: 1 })).stderr, why);
  }
  await project.ops(["rework", "a", "1.3", " "], { exit: 2 });
  await project.ops("rework a 1.3 change", { exit: 1, env: { OPS_TASK: "a/1.4" } });
  assert.deepEqual(snapshot(project), before);
  await project.ops("rework a 1.3 change");
  assert.equal((await project.json("context")).task.id, "a/1.5");
});

scenario("a follow-up keeps its subtask's title, and a clipped code span swallows no annotation", async (scratch) => {
  const title = "Call `parse()` on C:\\new $(x) [b] <script> 😀";
  const project = await built(scratch, {
    milestones: { a: [`1.1 ${title} [Backend]`, `1.2 Quote \`(manual) ${"x".repeat(200)}\` (verify: \`test -d .\`)`] },
  });
  for (const id of ["1.1", "1.2"]) await project.ops(`rework a ${id} again`);
  await project.ops("autobuild");
  assert.equal(project.git("log", "-1", "--format=%s", "line/main~"), `Rework 1.1: ${title}`);
  assert.equal(project.boxes("a"), "~~~~");
  assert.match(
    project.plan("a"),
    /1\.4 Rework 1\.2: Quote \(manual step\) x+… \(after: 1\.2\) \(verify: `test -d \.`\)/,
  );
});

scenario("the list says when a milestone that was closed by hand has no checkpoint file", async (scratch) => {
  const project = scratch.project({ milestones: { a: ["- [~] 1.1 One"] } });
  assert.match((await project.ops("review")).stdout, /its checkpoint isn't written yet/);
});
