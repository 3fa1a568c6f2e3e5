// A worktree works like the checkout, and heals when it is damaged.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import process from "node:process";
import { BUNDLE, NODE, scenario, until, waitFor, WRITES_A_FILE } from "../support/scratch.ts";

const ONE = { m: ["1.1 One"] };

scenario("a worktree's folder has the checkout's name", async (scratch) => {
  const project = scratch.project({
    name: "my shop",
    milestones: ONE,
    runner: { verify: 'test "$(basename "$PWD")" = "my shop"' },
    agent: 'basename "$PWD" > name',
  });
  await project.ops("autobuild");
  assert.equal(project.git("show", "line/main:name"), "my shop");
});

scenario("git blame works in a worktree of a blobless clone, and a push reaches nothing", async (scratch) => {
  const origin = scratch.project({
    name: "origin",
    milestones: ONE,
    agent: "git blame -s README.md > blamed || exit; for r in $(git remote); do git push $r HEAD:refs/heads/x; done; :",
  });
  origin.write("README.md", "# Project\nMore\n");
  origin.commit();
  origin.git("config", "uploadpack.allowFilter", "true");
  origin.git("clone", "-q", "--filter=blob:none", `file://${origin.root}`, scratch.path("clone"));
  const clone = scratch.folderAt("clone");
  await clone.ops("autobuild");
  assert.match(clone.git("show", "line/main:blamed"), /^\^\w+ 1\) # Project\n\w+ 2\) More$/);
  assert.equal(origin.git("branch", "--list", "x"), "");
});

scenario("a required filter of the checkout works in a worktree, for ops and for the agent's git", async (scratch) => {
  const project = scratch.project({
    files: { "tools/rot.sh": "#!/bin/sh\ntr a-z n-za-m\n" },
    milestones: ONE,
    runner: { verify: 'grep -q plain a.enc && touch a.enc && test -z "$(git status --porcelain)"' },
    agent: "echo more >> a.enc; git diff --numstat > seen",
  });
  for (const key of ["clean", "smudge"]) project.git("config", `filter.rot.${key}`, "tools/rot.sh");
  project.git("config", "filter.rot.required", "true");
  project.write(".gitattributes", "*.enc filter=rot\n");
  project.write("a.enc", "plain\n");
  project.commit();
  await project.ops("autobuild");
  assert.equal(project.git("show", "line/main:a.enc", "line/main:seen"), "cynva\nzber\n1\t0\ta.enc");
});

scenario("a link with no entry, an entry with no link and a submodule nobody has stop nothing", async (scratch) => {
  const entry = (name) => `[submodule "${name}"]\npath = ${name}\nurl = ${scratch.path("nowhere")}\n`;
  const project = scratch.project({
    files: { ".gitmodules": entry("gone") + entry("private") },
    milestones: ONE,
    runner: { verify: "git status" },
  });
  for (const path of ["stray", "private"]) {
    project.git("update-index", "--add", "--cacheinfo", `160000,${project.git("rev-parse", "HEAD")},${path}`);
  }
  project.git("commit", "-qm", "Links");
  await project.ops("autobuild");
  assert.equal(project.git("diff", "--name-only", "main", "line/main"), "m-1.1.txt");
});

scenario("`git gc --prune=now` during the checks costs nothing", async (scratch) => {
  const project = scratch.project({
    milestones: { m: ["1.1 One", "1.2 Two"] },
    runner: {
      verify: [
        'for i in $(seq 300); do git -C "$SCRATCH/project" show-ref | grep -q $(git rev-parse HEAD) && break; sleep 0.02; done',
        'git -C "$SCRATCH/project" gc -q --prune=now',
        "git log -1 --stat; test ! -e red",
      ],
    },
    agent: `${WRITES_A_FILE}; if [ $OPS_ATTEMPT = 1 ]; then echo $OPS_TASK > red; else rm red; fi`,
  });
  await project.ops("autobuild");
  assert.deepEqual([project.landed(), scratch.calls().length], [["m/1.1", "m/1.2"], 4]);
  assert.equal(project.git("for-each-ref", "refs/ops"), "");
  project.git("fsck", "--no-dangling");
});

const DAMAGE = {
  "its indexes are emptied": "find home/.local/state -name '*index' -exec truncate -s 0 {} +",
  "its claim record is emptied": "truncate -s 0 $(find project/.git/ops -path '*/claims/*')",
  "its claim has lost its later changes": "sed -i '2,$d' project/.git/ops/journal/claims/*",
  "its own repository is gone": "rm -r home/.local/state/ops/*/build*/git",
  "all loose objects are pruned": "git -C project for-each-ref --format='delete %(refname)' refs/ops | " +
    "git -C project update-ref --stdin; git -C project gc -q --prune=now",
};

for (const [name, damage] of Object.entries(DAMAGE)) {
  scenario(`a killed run's work lands although ${name}`, async (scratch) => {
    const project = scratch.project({
      milestones: ONE,
      runner: { verify: `[ ! -e work ] || { touch "$SCRATCH/checking"; ${waitFor("go")}; }` },
      agent: '[ -e "$SCRATCH/go" ] || echo unsaved > work',
    });
    const run = project.start("autobuild");
    await until(() => scratch.has("checking"));
    run.kill("SIGKILL");
    await run.finished;
    execFileSync("sh", ["-ec", damage], { cwd: scratch.folder, env: scratch.env });
    await project.ops("clean");
    scratch.write("go", "");
    await project.ops("autobuild");
    assert.equal(project.git("show", "line/main:work"), "unsaved");
  });
}

// Root ignores modes, but not once it has given up the capabilities for that.
const AS_A_USER = process.getuid() === 0 ? ["setpriv", "--bounding-set=-dac_override,-dac_read_search,-fowner"] : [];

scenario("folders that a build left read-only or shut stop neither a run nor `ops clean`", async (scratch) => {
  const lock = (name, mode) => `mkdir -p ${name}/in; echo 1 > ${name}/in/file; chmod ${mode} ${name}/in ${name}`;
  const project = scratch.project({
    files: { ".gitignore": "modules/\n" },
    milestones: { m: ["1.1 One", "1.2 Two", "1.3 Three"] },
    runner: { verify: `${lock("modules", 555)}; ! touch modules/probe` },
    agent: `${lock("modules", 555)}; ${lock("$OPS_TASK", "000")}`,
  });
  for (const args of [["autobuild", "--max", "2"], ["autobuild"], ["clean"]]) {
    const { code, output } = await project.spawn([...AS_A_USER, NODE, BUNDLE, ...args]).finished;
    assert.equal(code, 0, output);
  }
  assert.equal(project.git("diff", "--name-only", "main", "line/main"), "m/1.1/in/file\nm/1.2/in/file\nm/1.3/in/file");
  const state = readdirSync(scratch.path("home/.local/state/ops"), { recursive: true });
  assert.deepEqual(state.filter((path) => path.includes("checkout")), []);
});
