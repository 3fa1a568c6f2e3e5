// Repositories whose files go through a git filter: LFS, and encryption.
import assert from "node:assert/strict";
import { sandboxScenarios, scenariosWith } from "../support/real_agents.ts";
import { scenario } from "../support/scratch.ts";

const ONE = { m: ["1.1 One"] };
const withLfs = scenariosWith("git-lfs");

function lfsProject(scratch, options) {
  const project = scratch.project({ milestones: ONE, ...options });
  project.git("lfs", "install");
  project.git("lfs", "track", "*.bin");
  project.write("a.bin", "large\n");
  project.commit();
  return project;
}

withLfs("an agent's `git lfs prune` costs the person no file", async (scratch) => {
  const project = lfsProject(scratch, { agent: "git lfs prune; rm a.bin; git checkout a.bin; cp a.bin seen" });
  project.write("a.bin", "stashed\n");
  project.git("stash", "-q");
  await project.ops("autobuild");
  project.git("stash", "pop", "-q");
  assert.deepEqual([project.read("a.bin"), project.git("show", "line/main:seen")], ["stashed\n", "large"]);
});

withLfs("a pushed line brings its LFS files", async (scratch) => {
  const project = lfsProject(scratch, { agent: "echo new > b.bin", runner: { allowPush: true } });
  scratch.folderAt("remote.git").git("init", "-q", "--bare");
  project.git("remote", "add", "origin", `file://${scratch.path("remote.git")}`);
  project.git("push", "-q", "origin", "main");
  await project.ops("autobuild");
  project.git("clone", "-q", "-b", "line/main", `file://${scratch.path("remote.git")}`, scratch.path("fresh"));
  assert.equal(scratch.read("fresh/b.bin"), "new\n");
});

const CLEAN = 'touch a.bin; test -z "$(git status --short 2>&1)" && git diff --exit-code';

scenariosWith("git-lfs", sandboxScenarios())("git works on LFS files in the sandbox", async (scratch) => {
  const agent = { command: "echo more >> a.bin; git diff --name-only > seen 2>&1" };
  const project = lfsProject(scratch, { runner: { sandbox: true, verify: CLEAN, agent } });
  await project.ops("autobuild");
  assert.equal(project.git("show", "line/main:seen"), "a.bin");
});

/** As git-crypt does, this filter keeps its key in git's folder. */
function encrypted(scratch, options) {
  const project = scratch.project({ milestones: ONE, ...options, runner: { attempts: 1, ...options.runner } });
  project.write(".git/cipher/key", "n-za-m");
  const command = 'key=$(cat "$(git rev-parse --git-common-dir)/cipher/key") && tr "a-z<>" "$key><"';
  for (const key of ["clean", "smudge"]) project.git("config", `filter.cipher.${key}`, command);
  project.write(".gitattributes", "secrets/** filter=cipher\n");
  project.write("secrets/db", "hunter\n");
  project.commit();
  return project;
}

const EXPOSING = {
  "moves it": "mv secrets config; echo more >> config/db",
  "renames it": "mv secrets/db other",
  "drops its rule": ": > .gitattributes; echo more >> secrets/db",
};

for (const [name, agent] of Object.entries(EXPOSING)) {
  scenario(`an encrypted file isn't stored as plain text when an agent ${name}`, async (scratch) => {
    const project = encrypted(scratch, { agent });
    assert.match((await project.ops("autobuild", { exit: 4 })).output, /adds a secret in[^]*A git filter/);
    assert.doesNotMatch(project.git("log", "--all", "-p"), /hunter/);
  });
}

scenario("conflict markers in an encrypted file are refused, and the person's key stays", async (scratch) => {
  const agent =
    `printf '%s\\n' '<<<<<<< a' ======= '>>>>>>> b' > secrets/db; rm "$(git rev-parse --git-dir)/cipher/key"`;
  const project = encrypted(scratch, { agent });
  assert.match((await project.ops("autobuild", { exit: 4 })).output, /conflict markers are left in secrets\/db/);
  assert.ok(project.has(".git/cipher/key"));
});

sandboxScenarios()("git reads encrypted files in the sandbox, and one may move with its rule", async (scratch) => {
  const agent = { command: "mv secrets config; echo 'config/** filter=cipher' > .gitattributes" };
  const project = encrypted(scratch, { runner: { sandbox: true, agent, verify: CLEAN.replace("a.bin", "*/db") } });
  await project.ops("autobuild");
  assert.equal(project.git("show", "line/main:config/db"), "uhagre");
});
