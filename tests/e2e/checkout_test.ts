import assert from "node:assert/strict";
import { readFileSync, rmSync } from "node:fs";
import { independent, milestone, scenario, until, waitFor, WRITES_A_FILE } from "../support/scratch.ts";

const TWO = { m: ["1.1 One", "1.2 Two"] };
const PAUSES = `${WRITES_A_FILE}; touch "$SCRATCH/started"; ${waitFor("go")}`;

function personsState(project) {
  const status = project.git(
    "--no-optional-locks",
    "status",
    "--porcelain=v2",
    "--branch",
    "--",
    ".",
    ":!.milestones",
    ":!checkpoints",
  );
  return [
    status,
    project.git("stash", "list"),
    project.git("rev-parse", "main"),
    readFileSync(project.path(".git/index"), "hex"),
    project.read("a"),
  ];
}

scenario("staged, unstaged, untracked and stashed work is exactly as it was", async (scratch) => {
  const project = scratch.project({ files: { a: "1\n" }, milestones: TWO });
  project.write("a", "stashed\n");
  project.git("stash", "-q");
  project.write("a", "staged\n");
  project.git("add", "a");
  project.write("a", "unstaged\n");
  project.write("new", "untracked\n");
  const before = personsState(project);
  await project.ops("autobuild");
  assert.deepEqual(personsState(project), before);
  assert.equal(project.git("show", "line/main:a"), "1");
});

scenario("a rebase in the middle of a conflict is exactly as it was", async (scratch) => {
  const project = scratch.project({ files: { a: "1\n" }, milestones: TWO });
  project.git("branch", "topic");
  for (const branch of ["main", "topic"]) {
    project.git("switch", "-q", branch);
    project.write("a", `${branch}\n`);
    project.commit();
  }
  assert.throws(() => project.git("rebase", "main"));
  const before = personsState(project);
  await project.ops("autobuild");
  assert.deepEqual(personsState(project), before);
  assert.ok(project.has(".git/rebase-merge"));
});

scenario(
  "a hook's variables, failing hooks, a sparse checkout and another's lock don't affect a run",
  async (scratch) => {
    const other = scratch.project({ name: "other" });
    const project = scratch.project({
      files: { "deep/a": "" },
      milestones: TWO,
      runner: { verify: ['test -f deep/a -a -z "$GIT_DIR$GIT_INDEX_FILE"'] },
    });
    project.git("sparse-checkout", "set", ".milestones");
    for (const hook of ["post-checkout", "pre-commit", "reference-transaction", "post-index-change"]) {
      project.write(
        `.git/hooks/${hook}`,
        "#!/bin/sh\nexit 1\n",
      );
    }
    project.write(".git/config.lock", "theirs");
    project.write(".git/index.lock", "theirs");
    await project.ops("autobuild", { env: { GIT_DIR: other.path(".git"), GIT_INDEX_FILE: other.path(".git/index") } });
    assert.deepEqual(project.landed(), ["m/1.1", "m/1.2"]);
    assert.deepEqual([project.read(".git/config.lock"), project.read(".git/index.lock")], ["theirs", "theirs"]);
    assert.equal(other.git("status", "--porcelain") + other.git("branch", "--list", "line/*"), "");
  },
);

scenario("another's lock on the line stops the run with the work kept, and stays", async (scratch) => {
  const project = scratch.project({ milestones: TWO });
  project.git("branch", "line/main");
  project.write(".git/refs/heads/line/main.lock", "");
  assert.match((await project.ops("autobuild", { exit: 1 })).stderr, /main\.lock[^]*work kept at +refs\/ops\/kept/);
  await project.ops("autobuild", { exit: 1 });
  assert.ok(project.has(".git/refs/heads/line/main.lock"));
});

scenario("a checked-out line is fast-forwarded, with no phantom changes", async (scratch) => {
  const project = scratch.project({ milestones: TWO });
  project.git("worktree", "add", "-q", "-b", "line/main", "../linked");
  const linked = scratch.folderAt("linked");
  linked.write("m-1.2.txt", "mine\n");
  assert.match((await project.ops("autobuild", { exit: 1 })).stderr, /cannot fast-forward line\/main[^]*work kept at/);
  assert.deepEqual([linked.git("status", "--porcelain"), linked.read("m-1.1.txt"), linked.read("m-1.2.txt")], [
    "?? m-1.2.txt",
    "m/1.1\n",
    "mine\n",
  ]);
  rmSync(linked.path("m-1.2.txt"));
  await project.ops("autobuild");
  assert.deepEqual([linked.git("status", "--porcelain"), project.landed()], ["", ["m/1.1", "m/1.2"]]);
});

scenario("nothing lands on a line that is being rebased, so an abort loses no commit", async (scratch) => {
  const project = scratch.project({ milestones: TWO });
  await project.ops("autobuild --max 1");
  scratch.agent(PAUSES);
  const run = project.start("autobuild");
  await until(() => scratch.has("started"));
  project.git("worktree", "add", "-q", "../linked", "line/main");
  const linked = scratch.folderAt("linked");
  assert.throws(() => linked.git("rebase", "--exec", "false", "main"));
  scratch.write("go", "");
  assert.match((await run.finished).stderr, /being rebased[^]*work kept at/);
  linked.git("rebase", "--abort");
  await project.ops("autobuild");
  assert.deepEqual(project.landed(), ["m/1.1", "m/1.2"]);
});

scenario("a commit that a person drops from the line isn't brought back by the next landing", async (scratch) => {
  const project = scratch.project({ milestones: { m: independent(2) } });
  await project.ops("autobuild --max 1");
  scratch.agent(PAUSES);
  const run = project.start("autobuild");
  await until(() => scratch.has("started"));
  project.git("branch", "-f", "line/main", "main");
  scratch.write("go", "");
  await run.finished;
  assert.equal(project.git("diff", "--name-only", "main", "line/main"), "m-1.2.txt");
});

for (const [name, edit] of [["cancelled", ["[>]", "[-]"]], ["released", [/\[>\] (.*) `.*`/, "[ ] $1"]]]) {
  scenario(`a subtask that is ${name} while being built doesn't land, and its work is kept`, async (scratch) => {
    const project = scratch.project({ milestones: { m: ["1.1 One"] }, agent: PAUSES });
    const run = project.start("autobuild");
    await until(() => scratch.has("started"));
    project.replace(".milestones/m.md", ...edit);
    scratch.write("go", "");
    const { output } = await run.finished;
    assert.deepEqual([project.landed(), scratch.calls().length], [[], 1]);
    assert.equal(project.git("show", `${/refs\/ops\/kept\/\S+/.exec(output)[0]}:m-1.1.txt`), "m/1.1");
  });
}

scenario("a subtask that is renumbered while being built has the right line marked", async (scratch) => {
  const project = scratch.project({ milestones: { m: ["1.1 One"] }, agent: PAUSES });
  const run = project.start("autobuild --max 1");
  await until(() => scratch.has("started"));
  project.replace(".milestones/m.md", "- [>] 1.1", "- [ ] 1.1 New\n- [>] 1.2");
  scratch.write("go", "");
  await run.finished;
  assert.match(project.plan("m"), /- \[ \] 1\.1 New\n- \[~\] 1\.2 One `⏳/);
  assert.deepEqual(project.landed(), ["m/1.2"]);
});

scenario("after git stash -u nothing is built twice, and the line is still halted", async (scratch) => {
  const project = scratch.project({ milestones: { ...TWO, next: ["1.1 Later"] } });
  await project.ops("autobuild");
  const recorded = project.plan("m").match(/^- \[.*/gm);
  project.git("stash", "-uq");
  assert.deepEqual((await project.json("context")).checkpoints, ["checkpoints/m.md"]);
  assert.equal(project.boxes("m"), "  ");
  assert.match(
    (await project.ops("autobuild", { exit: 3 })).stderr,
    /restored .*\.milestones\/m\.md, checkpoints\/m\.md.*git stash/,
  );
  assert.deepEqual([project.plan("m").match(/^- \[.*/gm), scratch.calls().length], [recorded, 2]);
});

scenario("a landing restores one subtask only, and only while its work is in the line or the base", async (scratch) => {
  const project = scratch.project({
    milestones: { m: ["1.1 Same", "1.2 Same", "1.3 Other"] },
    runner: { humanCheckpointBetweenMilestones: false },
  });
  await project.ops("autobuild --max 1");
  project.git("checkout", "-q", ".milestones");
  assert.equal((await project.json("context")).task.id, "m/1.2");
  project.replace(".milestones/m.md", "[ ] 1.1", "[x] 1.1");
  assert.equal((await project.json("context")).task.id, "m/1.2");
  project.git("checkout", "-q", ".milestones");
  project.git("branch", "-D", "line/main");
  assert.equal((await project.json("context")).task.id, "m/1.1");
});

const MERGES = {
  "squashed with its messages": (
    project,
  ) => [project.git("merge", "--squash", "line/main"), project.git("commit", "-q", "--no-edit")],
  "squashed with a new message": (
    project,
  ) => [project.git("merge", "--squash", "line/main"), project.git("commit", "-qm", "Feature")],
  "picked with new messages": (project) =>
    ["line/main~1", "line/main"].map((
      commit,
    ) => [project.git("cherry-pick", "-n", commit), project.git("commit", "-qm", "Part")]),
};

for (const [how, merge] of Object.entries(MERGES)) {
  scenario(`once a line is ${how} and edited on the base, it starts from the base`, async (scratch) => {
    const project = scratch.project({
      milestones: { m: ["1.1 One", "1.2 Two", "1.3 Three", "1.4 Four"] },
      agent: "echo $OPS_TASK >> log",
    });
    await project.ops("autobuild --max 2");
    const before = project.git("rev-parse", "line/main");
    merge(project);
    project.write("log", "rewritten\n");
    project.git("commit", "-qm", "Rewrite", "log");
    await project.ops("autobuild --max 1");
    assert.equal(project.git("show", "line/main:log"), "rewritten\nm/1.3");
    project.git("merge-base", "--is-ancestor", before, "line/main");

    MERGES["squashed with a new message"](project);
    project.write("log", "again\n");
    project.git("commit", "-qm", "Rewrite", "log");
    await project.ops("autobuild");
    assert.equal(project.git("show", "line/main:log"), "again\nm/1.4");
  });
}

scenario(
  "a subtask that waits for another line's work is built on it once that is merged, during the run",
  async (scratch) => {
    const project = scratch.project({
      milestones: { api: milestone(["1.1 Api"], { line: "api" }), m: ["1.1 Slow", "1.2 Use it (after: api/1.1)"] },
      agent:
        `[ $OPS_TASK != m/1.2 ] || test -f api-1.1.txt || exit 1; if [ $OPS_TASK = m/1.1 ]; then ${PAUSES}; fi; ${WRITES_A_FILE}`,
    });
    await project.ops("autobuild api");
    assert.match((await project.json("context")).waiting[0].why, /isn't in this line or the base/);
    const run = project.start("autobuild");
    await until(() => scratch.has("started"));
    project.git("merge", "--squash", "line/api");
    project.git("commit", "-qm", "Api");
    scratch.write("go", "");
    assert.equal((await run.finished).code, 0);
    assert.equal(scratch.calls().at(-1), "m/1.2 1 build");
  },
);

scenario("a project's own planning package and folder of models land, and halt nothing after init", async (scratch) => {
  const project = scratch.project({
    files: {
      "planning/__init__.py": "",
      "planning/human/model.py": "",
      "checkpoints/model.bin": "1",
      "checkpoints/card.md": "# Model\n",
    },
    milestones: { m: ["1.1 One"] },
    agent:
      "for f in planning/__init__.py planning/human/model.py checkpoints/model.bin checkpoints/card.md; do echo more >> $f; done",
  });
  await project.ops("autobuild", { exit: 3 });
  await project.ops("init");
  await project.ops("autobuild");
  assert.equal(project.git("diff", "--name-only", "main", "line/main").split("\n").length, 4);
  assert.deepEqual((await project.json("context")).checkpoints, ["planning/checkpoints/m.md"]);
});
