import assert from "node:assert/strict";
import { independent, milestone, scenario, until, waitFor, WRITES_A_FILE } from "../support/scratch.ts";

const ONE = { m: ["1.1 One"] };
const changed = (project, line = "main") => project.git("diff", "--name-only", "main", `line/${line}`);

scenario("what one subtask's own ignore rules hid doesn't land with the next", async (scratch) => {
  const project = scratch.project({
    milestones: { a: milestone(["1.1 A"], { line: "a" }), b: milestone(["1.1 B"], { line: "b" }) },
    agent: `if [ $OPS_LINE = a ]; then echo deps/ > .gitignore; mkdir deps; touch deps/lib; fi; ${WRITES_A_FILE}`,
  });
  await project.ops("autobuild --all");
  assert.equal(changed(project, "b"), "b-1.1.txt");
});

scenario("what the checks built from a file doesn't hide that a change deleted it", async (scratch) => {
  const project = scratch.project({
    files: { ".gitignore": "out/\ndeps/\n", source: "" },
    milestones: ONE,
    runner: {
      attempts: 1,
      setup: "mkdir deps",
      verify: ["test -d deps && mkdir -p out && { cp source out/; test -f out/source; }"],
    },
    agent: "rm source",
  });
  assert.match((await project.ops("autobuild", { exit: 4 })).stderr, /cannot stat|No such file/);
});

scenario("a package that the manifest no longer names is gone for the checks", async (scratch) => {
  const project = scratch.project({
    files: { ".gitignore": "deps/\n", "requirements.txt": "left-pad\n" },
    milestones: ONE,
    runner: {
      attempts: 1,
      setup: "mkdir -p deps; for name in $(cat requirements.txt); do touch deps/$name; done",
      verify: ["test -f deps/left-pad"],
    },
    agent: ": > requirements.txt",
  });
  await project.ops("autobuild", { exit: 4 });
});

scenario(
  "a file beside one that setup made lands, and setup runs again after an agent removed what it made",
  async (scratch) => {
    const project = scratch.project({
      milestones: { m: ["1.1 One", "1.2 Two"] },
      runner: { setup: "mkdir -p config; touch config/local.json" },
      agent: "rm config/local.json || exit 1; touch config/${OPS_TASK#m/}.js",
    });
    await project.ops("autobuild");
    assert.deepEqual([changed(project), scratch.calls().length], ["config/1.1.js\nconfig/1.2.js", 2]);
  },
);

scenario("an agent that branches from the base undoes no earlier subtask", async (scratch) => {
  const project = scratch.project({
    milestones: { m: ["1.1 One", "1.2 Two"] },
    agent: `git checkout -qb feature main; ${WRITES_A_FILE}`,
  });
  await project.ops("autobuild");
  assert.equal(changed(project), "m-1.1.txt\nm-1.2.txt");
});

scenario("conflict markers don't land after a restart either", async (scratch) => {
  const project = scratch.project({
    milestones: { m: independent(2) },
    agent:
      `if [ $OPS_ATTEMPT = 1 ]; then echo $OPS_TASK >> README.md; until [ $(grep -c . "$SCRATCH/calls") -ge 2 ]; do sleep 0.02; done
      else touch other "$SCRATCH/retrying"; ${waitFor("go")}; fi`,
  });
  const run = project.start("autobuild --jobs 2");
  await until(() => scratch.has("retrying"));
  run.kill("SIGTERM");
  await run.finished;
  scratch.write("go", "");
  assert.match((await project.ops("autobuild", { exit: 4 })).stderr, /conflict markers are left in README\.md/);
});

scenario("a commit inside a submodule doesn't land as a link to nothing", async (scratch) => {
  const library = scratch.project({ name: "library" });
  const project = scratch.project({
    milestones: ONE,
    runner: { verify: [], attempts: 1 },
    agent: "touch a vendor/b; cd vendor; git add b; git commit -qm b",
  });
  project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root, "vendor");
  project.commit();
  assert.match((await project.ops("autobuild", { exit: 4 })).stderr, /protected path: vendor[^]*-aside: vendor\/b/);
});

scenario(
  "a new script keeps its mode, and the agent's git converts line ends as the project's does",
  async (scratch) => {
    const project = scratch.project({
      milestones: { m: ["1.1 One (verify: `test -x tool`)"] },
      agent:
        'touch README.md; test -z "$(git status --porcelain)" && test -z "$(git diff)" && touch tool && chmod +x tool',
    });
    project.git("config", "core.fileMode", "false");
    project.git("config", "core.autocrlf", "true");
    await project.ops("autobuild");
    assert.equal(scratch.calls().length, 1);
  },
);

scenario("a commit that the base dropped isn't carried on by the line", async (scratch) => {
  const project = scratch.project({
    milestones: { m: independent(3) },
  });
  const commitOops =
    () => [project.write("oops", ""), project.git("add", "oops"), project.git("commit", "-qm", "Oops")];
  commitOops();
  scratch.agent("exit 1");
  await project.ops("autobuild --max 1", { exit: 4 });
  assert.equal(changed(project) + project.git("show", "line/main:oops"), "");
  scratch.agent(WRITES_A_FILE);
  await project.ops("resolve m-1.1");
  project.git("reset", "-q", "--keep", "HEAD~1");
  await project.ops("autobuild --max 1");
  assert.equal(changed(project), "m-1.1.txt");

  commitOops();
  await project.ops("autobuild --max 1");
  project.git("reset", "-q", "--keep", "HEAD~1");
  const [, rebase] = /no longer has[^]*git (rebase --onto \S+ \S+ \S+)/.exec(
    (await project.ops("autobuild", { exit: 1 })).stderr,
  );
  project.git("commit", "-qam", "Plan");
  project.git(...rebase.split(" "));
  project.git("switch", "-q", "main");
  await project.ops("autobuild");
  assert.doesNotMatch(project.git("ls-tree", "--name-only", "line/main"), /oops/);
});

scenario("two projects in one repository don't share their landings", async (scratch) => {
  scratch.project({ files: { "a/x": "", "b/x": "" } });
  for (const name of ["a", "b"]) {
    const project = scratch.folderAt(`project/${name}`);
    project.configure();
    project.write(".milestones/m.md", milestone(["1.1 Set up CI"]));
    await project.ops("autobuild");
  }
  assert.equal(scratch.calls().length, 2);
});

scenario("a claim that git stash pop brings back after its run is freed by the next", async (scratch) => {
  const project = scratch.project({
    milestones: ONE,
    agent: `${WRITES_A_FILE}; touch "$SCRATCH/started"; ${waitFor("go")}`,
  });
  const run = project.start("autobuild");
  await until(() => scratch.has("started"));
  project.git("stash", "-q");
  scratch.write("go", "");
  await run.finished;
  project.git("stash", "pop", "-q");
  await project.ops("autobuild");
  assert.deepEqual(project.landed(), ["m/1.1"]);
});
