import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { accept, addRemote, built, snapshot, TWO_MILESTONES } from "../support/review.ts";
import { milestone, scenario, until, waitFor, WRITES_A_FILE } from "../support/scratch.ts";

const files = (project, ref = "main") =>
  project.git("ls-tree", "--name-only", ref).split("\n").filter((name) => name.endsWith(".txt"));

/** Asserts that `accept` fails with `message` and changes nothing. */
async function refused(project, hito, message, options) {
  const before = snapshot(project);
  assert.match((await accept(project, hito, { exit: 1, ...options })).stderr, message);
  assert.deepEqual(snapshot(project), before);
}

scenario("accept merges, approves and commits the plan, and leaves a person's own work as it was", async (scratch) => {
  const project = await built(scratch, { files: { "mine.md": "a\n" }, runner: { verify: ['ls >> "$SCRATCH/seen"'] } });
  project.write("moved.md", "base\n");
  project.git("add", "moved.md");
  project.git("commit", "-qm", "Move the base");
  project.write("mine.md", "staged\n");
  project.git("add", "mine.md");
  project.write("mine.md", "unstaged\n");
  project.write("new.md", "untracked\n");
  scratch.write("seen", "");

  assert.match((await accept(project, "a")).stdout, /Accepted a into main[^]*approved +1\.1, 1\.2/);
  assert.match(scratch.read("seen"), /a-1\.2\.txt[^]*moved\.md/);
  assert.equal(project.boxes("a"), "xx");
  assert.match(
    project.git("show", "main:checkpoints/a.md"),
    /status: resuelta[^]*Accepted by Test User \(test\) on \d{4}-/,
  );
  assert.equal(project.git("status", "--porcelain"), "MM mine.md\n?? new.md");
  assert.deepEqual([project.git("show", "main:mine.md"), project.git("show", ":mine.md")], ["a", "staged"]);
  assert.equal(project.read("a-1.2.txt"), "a/1.2\n");

  const before = snapshot(project);
  assert.match((await accept(project, "a")).stdout, /accepted already/);
  assert.deepEqual(snapshot(project), before);
  assert.match((await project.ops("autobuild")).stdout, /is finished/);
});

scenario("accept needs an explicit approval of that milestone, from outside a build", async (scratch) => {
  const project = await built(scratch);
  const before = snapshot(project);
  for (const words of [[], ["--approve", "ok"], ["--approve", "apruebo b"]]) {
    assert.match((await project.ops(["accept", "a", ...words], { exit: 1 })).stderr, /--approve "approve a"/);
  }
  assert.deepEqual(snapshot(project), before);
  await refused(project, "a", /inside a build/, { env: { OPS_TASK: "a/1.1" } });
  await refused(project, "../../a", /isn't a name/);
  await refused(project, "nothing", /no milestone matches/);
});

scenario("local changes, red checks, a broken checkpoint and a conflict each leave all as it was", async (scratch) => {
  const project = await built(scratch, {
    runner: { verify: ["! test -f red.md -a -f a-1.1.txt || { echo boom; false; }"] },
  });
  project.write("a-1.1.txt", "mine\n");
  await refused(project, "a", /in the way[^]*a-1\.1\.txt/);
  project.write(".git/info/exclude", "a-1.1.txt\n");
  await refused(project, "a", /would be overwritten[^]*a-1\.1\.txt/);
  rmSync(project.path("a-1.1.txt"));
  project.write(".git/info/exclude", "");

  project.replace("checkpoints/a.md", "hito: a", "hito: [a");
  await refused(project, "a", /checkpoints\/a\.md:\d+: broken YAML/);
  project.replace("checkpoints/a.md", "hito: [a", "hito: a");
  project.write("red.md", "");
  project.commit();
  await refused(project, "a", /is red[^]*boom/);
  project.git("rm", "-q", "red.md");
  project.write("a-1.2.txt", "theirs\n");
  project.commit();
  await refused(project, "a", /conflicts with main[^]*a-1\.2\.txt[^]*git switch line\/main && git merge main/);

  project.git("switch", "-q", "line/main");
  project.git("merge", "-q", "-X", "ours", "main");
  project.git("switch", "-q", "main");
  await accept(project, "a");
  assert.equal(project.read("a-1.2.txt"), "a/1.2\n");
});

scenario("accept takes a prefix of the line: the earlier milestone first, and nothing later", async (scratch) => {
  const project = await built(scratch, { milestones: TWO_MILESTONES });
  await refused(project, "b", /1 subtask left to build: 1\.1/);
  await project.ops("resolve a");
  await project.ops("autobuild");
  await refused(project, "b", /a comes before it/);
  await accept(project, "a");
  assert.deepEqual([files(project), project.boxes("b")], [["a-1.1.txt"], "~"]);
  await accept(project, "b");
  assert.deepEqual(files(project), ["a-1.1.txt", "b-1.1.txt"]);
  assert.equal(project.git("status", "--porcelain"), "");
});

scenario("a follow-up that landed behind a later milestone is accepted without that one", async (scratch) => {
  const project = await built(scratch, { milestones: TWO_MILESTONES });
  await project.ops("resolve a");
  await project.ops("autobuild");
  await project.ops("rework a 1.1 again");
  await project.ops("resolve b");
  await project.ops("autobuild");
  assert.deepEqual(project.landed(), ["a/1.1", "b/1.1", "a/1.2"]);
  await accept(project, "a");
  assert.deepEqual(files(project), ["a-1.1.txt", "a-1.2.txt"]);
  assert.doesNotMatch(project.git("log", "--format=%B", "main"), /Task: b/);
  await accept(project, "b");
  assert.deepEqual(files(project), ["a-1.1.txt", "a-1.2.txt", "b-1.1.txt"]);
});

scenario("a subtask that existed already at a later milestone's commit doesn't bring that in", async (scratch) => {
  const agent = `if [ $OPS_TASK = a/1.2 ]; then echo '{"status":"satisfied"}' > $OPS_RESULT; else ${WRITES_A_FILE}; fi`;
  const project = await built(scratch, { milestones: TWO_MILESTONES, agent });
  await project.ops("resolve a");
  await project.ops("autobuild");
  await project.ops("resolve b");
  await project.ops("rework a 1.1 again");
  await project.ops("autobuild");
  assert.match(project.read("checkpoints/a.md"), /^---\nstatus: pendiente/);
  await accept(project, "a");
  assert.deepEqual([files(project), project.boxes("a")], [["a-1.1.txt"], "xx"]);
});

scenario("milestones that were built out of order are accepted as they were built", async (scratch) => {
  const project = scratch.project({ milestones: TWO_MILESTONES, runner: { humanCheckpointBetweenMilestones: false } });
  await project.ops("autobuild --milestone b");
  await project.ops("autobuild");
  await refused(project, "a", /b comes before it/);
  await accept(project, "b");
  assert.deepEqual(files(project), ["b-1.1.txt"]);
  assert.ok(!project.has("checkpoints"));
});

scenario("what changes while the checks run is never approved", async (scratch) => {
  const verify = [`if [ -e "$SCRATCH/slow" ]; then touch "$SCRATCH/checking"; ${waitFor("go")}; fi`];
  const project = await built(scratch, { runner: { verify } });
  scratch.write("slow", "");
  const during = async (act, exit, message) => {
    for (const name of ["checking", "go"]) rmSync(scratch.path(name), { force: true });
    const started = project.start(["accept", "a", "--approve", "apruebo a"]);
    await until(() => scratch.has("checking"));
    await act(started);
    const before = snapshot(project);
    if (exit === 1) scratch.write("go", "");
    const { code, stderr } = await started.finished;
    assert.deepEqual([code, snapshot(project)], [exit, before]);
    assert.match(stderr, message);
  };
  await during((started) => started.kill("SIGINT"), 130, /interrupted/);
  await during(() => project.git("commit", "-q", "--allow-empty", "-m", "Meanwhile"), 1, /main moved/);
  await during(() => project.ops("rework a 1.1 wait"), 1, /changed since they were shown/);
});

scenario("a plan that can't be saved takes the merge back", async (scratch) => {
  const project = await built(scratch);
  project.write("README.md", "staged\n");
  project.git("add", "README.md");
  project.write(".milestones/.a.md.ops-tmp/in-the-way", "");
  await refused(project, "a", /ops-tmp/);
});

scenario("accept finishes what a crash left, after the merge or after the record", async (scratch) => {
  const project = await built(scratch, { milestones: TWO_MILESTONES });
  project.git("merge", "-q", "--ff-only", "line/main");
  assert.match((await accept(project, "a")).stdout, /only the approval/);
  project.git("reset", "-q", "HEAD~");
  await accept(project, "a");
  assert.equal(project.git("status", "--porcelain"), "");
  assert.equal(project.read("checkpoints/a.md").match(/Accepted by/g).length, 1);
});

scenario("from another branch, accept moves the base and leaves that branch alone", async (scratch) => {
  const project = await built(scratch);
  project.git("switch", "-qc", "feature");
  const head = project.git("rev-parse", "HEAD");
  await accept(project, "a");
  assert.deepEqual([project.git("rev-parse", "HEAD"), project.git("diff", "--cached"), project.has("a-1.1.txt")], [
    head,
    "",
    false,
  ]);
  assert.deepEqual(files(project), ["a-1.1.txt", "a-1.2.txt"]);
  assert.match(project.git("show", "main:.milestones/a.md"), /\[x\] 1\.2/);
});

scenario("an untracked plan stays untracked, and a [~] with no commit is approved with the rest", async (scratch) => {
  const project = scratch.project();
  project.write(".milestones/a.md", milestone(["1.1 One", "- [~] 1.2 By hand `⏳ PR #8`"]));
  await project.ops("autobuild");
  await accept(project, "a");
  assert.equal(project.boxes("a"), "xx");
  assert.equal(project.git("rev-parse", "main"), project.git("rev-parse", "line/main"));
  assert.equal(project.git("status", "--porcelain"), "?? .milestones/a.md\n?? checkpoints/");
});

scenario("a rebased line is accepted as it is now, and work that left the line is refused", async (scratch) => {
  const project = await built(scratch);
  const tip = project.git("rev-parse", "line/main");
  project.git("branch", "-f", "line/main", "line/main~");
  await refused(project, "a", /the commit of 1\.2, \w+, is in neither/);
  project.git("branch", "-f", "line/main", tip);
  project.commit("Keep the plan");
  project.git("rebase", "-q", "main", "line/main");
  project.git("switch", "-q", "main");
  await accept(project, "a");
  assert.equal(project.git("rev-parse", "main~"), project.git("rev-parse", "line/main"));
});

scenario("after --pr and a squash on the remote, accept only records, and the next goes on top", async (scratch) => {
  const project = await built(scratch, { milestones: TWO_MILESTONES });
  const teammate = addRemote(scratch, project);
  await project.ops("resolve a");
  await project.ops("autobuild");
  assert.match((await project.ops("review b --pr", { exit: 1 })).stderr, /a comes before it/);
  const request = await project.json("review a --pr");
  assert.deepEqual(files(project, request.branch), ["a-1.1.txt"]);
  assert.match(
    request.commands.join("\n"),
    /^git push -u origin review\/a\ngh pr create --base main --head review\/a /,
  );
  assert.equal(project.read(request.bodyFile), request.body);
  assert.doesNotMatch(project.git("ls-remote", "origin"), /review/);

  project.git("push", "-q", "origin", request.branch);
  teammate.git("fetch", "-q");
  teammate.git("merge", "-q", "--squash", "origin/review/a");
  teammate.commit("Squashed, with no trailers");
  teammate.write("a-1.1.txt", "edited since\n");
  teammate.commit();
  teammate.git("push", "-q");
  const [local, remote] = [project.git("rev-parse", "main"), project.git("ls-remote", "origin")];
  assert.match((await accept(project, "a")).stdout, /only the approval/);
  assert.deepEqual([project.boxes("a"), project.git("rev-parse", "main")], ["x", local]);
  assert.match((await project.ops("review a --pr", { exit: 1 })).stderr, /no work that main lacks/);

  await project.ops("review b --pr");
  assert.equal(project.git("diff", "--name-only", "origin/main...review/b"), "b-1.1.txt");
  assert.match((await accept(project, "b")).stdout, /git push origin main/);
  assert.deepEqual([project.read("a-1.1.txt"), project.read("b-1.1.txt")], ["edited since\n", "b/1.1\n"]);
  assert.equal(project.git("ls-remote", "origin"), remote);
});

scenario("another clone reviews and accepts work that is only on the remote's line", async (scratch) => {
  const project = scratch.project({ milestones: { a: ["1.1 One"] }, runner: { allowPush: true } });
  const teammate = addRemote(scratch, project);
  await project.ops("autobuild");
  teammate.write(".milestones/a.md", project.plan("a"));
  assert.equal((await teammate.json("review a")).subtasks[0].files[0].path, "a-1.1.txt");
  await accept(teammate, "a");
  assert.deepEqual(files(teammate), ["a-1.1.txt"]);
  assert.match(teammate.read("checkpoints/a.md"), /status: resuelta/);
});

scenario(
  "accept works in a project below the repository's top, and after git stash took the records",
  async (scratch) => {
    const repository = scratch.project({ milestones: { a: ["1.1 One"] } });
    const project = scratch.folderAt("project/apps/my shop");
    repository.git("mv", ".milestones", project.root);
    repository.commit();
    await project.ops("autobuild");
    repository.git("stash", "-q", "-u");
    assert.equal(project.boxes("a"), " ");
    await accept(project, "a");
    assert.deepEqual([project.boxes("a"), project.has("a-1.1.txt")], ["x", true]);
    assert.match(repository.git("show", "main:apps/my shop/checkpoints/a.md"), /Accepted by/);
    assert.equal(repository.git("status", "--porcelain"), "");
  },
);

scenario("with a central store, rework and accept write there and bring only code into the base", async (scratch) => {
  const project = scratch.project();
  const settings = project.read(".milestones/config.yml");
  project.git("rm", "-rq", ".milestones");
  project.commit();
  await project.ops("init --central");
  const store = scratch.folderAt(`home/.claude/projects/${project.root.replaceAll("/", "-")}/milestones`);
  store.write("config.yml", settings);
  store.write("a.md", milestone(["1.1 One"], { name: "a" }));
  await project.ops("autobuild");
  assert.ok((await project.ops("review")).stdout.includes(store.path("checkpoints/a.md")));
  await project.ops("rework a 1.1 again");
  await project.ops("autobuild");
  assert.match(store.read("checkpoints/a.md"), /status: pendiente/);

  await accept(project, "a");
  assert.match(store.read("a.md"), /status: completed[^]*- \[x\] 1\.1[^]*- \[x\] 1\.2/);
  assert.match(store.read("checkpoints/a.md"), /status: resuelta[^]*Accepted by Test User/);
  assert.equal(project.git("ls-tree", "-r", "--name-only", "main"), "README.md\na-1.1.txt\na-1.2.txt");
  assert.equal(project.git("status", "--porcelain", "--ignored"), "");
  assert.match((await accept(project, "a")).stdout, /accepted already/);
});

scenario("accept suggests a run only while the line has something to build", async (scratch) => {
  const project = await built(scratch, { milestones: TWO_MILESTONES });
  assert.match((await accept(project, "a")).stdout, /next +ops autobuild main$/m);
  await project.ops("autobuild");
  assert.match((await accept(project, "b")).stdout, /next +ops status {2}\(line main has nothing left to build\)/);
});
