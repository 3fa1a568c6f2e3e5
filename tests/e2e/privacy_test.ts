// By default a build gets its worktree and its tools, and not the person's home, secrets or sockets.
import assert from "node:assert/strict";
import { mkdirSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { byDefault, landed, withServer } from "../support/confined.ts";
import { sandboxScenarios, scenariosWith } from "../support/real_agents.ts";

const scenario = sandboxScenarios();
const DECOYS = [
  ".ssh/id_ed25519",
  ".aws/credentials",
  ".cargo/credentials.toml",
  ".local/share/keyrings/login",
  ".netrc",
];

scenario("a command agent, setup and the checks find no decoy at home, and no token in settings", async (scratch) => {
  for (const name of DECOYS) scratch.write(`home/${name}`, "decoy\n");
  scratch.write("home/.cargo/bin/tool", "#!/bin/sh\n");
  scratch.write("home/.npmrc", "registry=https://registry.example/\n//registry.example/:_authToken=decoy\n");
  const looks =
    "! grep -rs 'deco[y]' ~/.ssh ~/.aws ~/.cargo ~/.local/share ~/.n* ~/project/private && ! env | grep 'deco[y]'";
  const project = byDefault(scratch, `${looks} && cat ~/.npmrc > seen`, {
    name: "home/project",
    runner: { setup: looks, verify: looks },
  });
  project.write("private", "decoy\n");
  const env = {
    API_TOKEN: "decoy",
    MYSQL_PWD: "decoy",
    REDISCLI_AUTH: "decoy",
    DB_CONN: "Server=x;Password=decoy",
    __MISE_DIFF: "decoy",
    DIRENV_DIFF: "decoy",
    SSH_AUTH_SOCK: "/decoy",
    DB: "postgres://me:decoy@db/x",
    PATH: `${scratch.home}/.cargo/bin:${scratch.env.PATH}`,
  };
  await project.ops("autobuild", { env });
  assert.equal(landed(project, "seen"), "registry=https://registry.example/");
});

scenario("tools under the home folder work: on PATH, behind links, and in a version manager", async (scratch) => {
  const tool = (path, body) => scratch.write(`home/${path}`, `#!/bin/sh\n${body}\n`);
  tool("node-v1/bin/a", 'cat "$(dirname "$0")/../lib/a"');
  scratch.write("home/node-v1/lib/a", "a\n");
  symlinkSync("node-v1", scratch.path("home/current"));
  tool("apps/b/bin/b", "echo b");
  mkdirSync(scratch.path("home/.local/bin"), { recursive: true });
  symlinkSync("../../apps/b/bin/b", scratch.path("home/.local/bin/b"));
  tool(".pyenv/shims/c", "exec ~/.pyenv/versions/1/bin/c");
  tool(".pyenv/versions/1/bin/c", "echo c");
  tool("agent.sh", "(a; b; c) | xargs > seen");
  const project = byDefault(scratch, "sh ~/agent.sh");
  const PATH = ["current/bin", ".local/bin", ".pyenv/shims"].map((name) => `${scratch.home}/${name}:`).join("") +
    scratch.env.PATH;
  await project.ops("autobuild", { env: { PATH } });
  assert.equal(landed(project, "seen"), "a b c");
  assert.match(
    (await project.ops("doctor --quick", { env: { PATH, A_TOKEN: "x" }, exit: "any" })).stdout,
    /tools .*~\/\.pyenv[^]*kept out +A_TOKEN/,
  );
});

const prints = (word) => `#!/bin/sh\necho ${word}\n`;
const reads = (path) => `#!/bin/sh\ncat ${path}\n`;

/** What each manager puts in the home folder, so that `tool` prints "works". `->` makes a link. */
const LAYOUTS = {
  "fnm's link for one shell": {
    PATH: ".local/state/fnm_multishells/1/bin",
    ".local/state/fnm_multishells/1": "-> .local/share/fnm/aliases/default",
    ".local/share/fnm/aliases/default": "-> .local/share/fnm/node-versions/v1/installation",
    ".local/share/fnm/node-versions/v1/installation/bin/tool": prints("works"),
  },
  "Volta's shims": {
    PATH: ".volta/bin",
    ".volta/bin/tool": "-> .volta/bin/volta-shim",
    ".volta/bin/volta-shim": reads("~/.volta/tools/user/platform.json"),
    ".volta/tools/user/platform.json": "works",
  },
  "a version that mise links to, in a moved data folder": {
    PATH: "data/mise/shims",
    XDG_DATA_HOME: "data",
    "data/mise/shims/tool": "#!/bin/sh\nexec ~/data/mise/installs/node/1/bin/node\n",
    "data/mise/installs/node/1": "-> built/node",
    "built/node/bin/node": prints("works"),
  },
  "the settings of mise and asdf, and a version set above the project": {
    PATH: ".asdf/shims",
    ".asdf/shims/tool": reads("~/.config/mise/conf.d/a.toml ~/.asdfrc ../.tool-versions | tr -d '\\n'"),
    ".config/mise/conf.d/a.toml": "wo\nA_TOKEN = decoy",
    ".asdfrc": "r",
    "work/.tool-versions": "ks",
  },
  "uv's tools, whose folder it locks": {
    PATH: ".local/bin",
    ".local/bin/tool": "#!/bin/sh\ncd ~/.local/share/uv && touch tools/.lock && cat tools/a/b python/3/c\n",
    ".local/share/uv/tools/.lock": "",
    ".local/share/uv/tools/a/b": "wor",
    ".local/share/uv/python/3/c": "ks",
  },
  "a conda anywhere, with only condabin on PATH": {
    PATH: "opt/conda/condabin",
    "opt/conda/condabin/tool": reads("~/opt/conda/envs/web/a"),
    "opt/conda/conda-meta/history": "",
    "opt/conda/envs/web/a": "works",
  },
  "a Go with no GOROOT set": {
    PATH: "opt/go/bin",
    "opt/go/bin/tool": reads("~/opt/go/src/a"),
    "opt/go/pkg/tool/compile": "",
    "opt/go/src/a": "works",
  },
  "Go's programs, and what `go install` puts in their place": {
    PATH: "mine/bin",
    ".config/go/env": "GOBIN=$HOME/mine/bin",
    "mine/bin/old": prints("stale"),
    "mine/bin/new": prints("works"),
    "mine/bin/tool": '#!/bin/sh\ncp "$GOPATH/bin/new" /tmp/a && mv /tmp/a "$GOBIN/old" && old\n',
  },
  "a Maven that is only unpacked": {
    PATH: "maven/bin",
    "maven/bin/tool": reads("~/maven/boot/a.jar"),
    "maven/boot/a.jar": "works",
  },
  "a JDK that SDKMAN links to": {
    PATH: ".sdkman/candidates/java/current/bin",
    ".sdkman/candidates/java/current": "-> .sdkman/candidates/java/1",
    ".sdkman/candidates/java/1": "-> jdk",
    "jdk/bin/tool": reads("~/jdk/release"),
    "jdk/release": "works",
  },
};

for (const [what, { PATH, XDG_DATA_HOME, ...files }] of Object.entries(LAYOUTS)) {
  scenario(`a toolchain works with no setting: ${what}`, async (scratch) => {
    const inHome = (path) => path && join(scratch.home, path);
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(inHome(path)), { recursive: true });
      if (text.startsWith("-> ")) symlinkSync(inHome(text.slice(3)), inHome(path));
      else scratch.write(inHome(path), text.replace("$HOME", scratch.home));
    }
    const project = byDefault(scratch, "tool > seen", { name: "home/work/project" });
    await project.ops("autobuild", {
      env: { PATH: `${inHome(PATH)}:${scratch.env.PATH}`, XDG_DATA_HOME: inHome(XDG_DATA_HOME) },
    });
    assert.equal(landed(project, "seen"), "works");
  });
}

scenario(
  "a red baseline names the path and the variable that it lacked, and those settings open them",
  async (scratch) => {
    scratch.write("home/shared/lib", "");
    const verify =
      'test -n "$NPM_TOKEN" || echo NPM_TOKEN is not set; cat ../shared/lib && test -n "$NPM_TOKEN" -a -z "$OWN_KEY"';
    const project = byDefault(scratch, "true", { name: "home/project", runner: { verify } });
    const env = { NPM_TOKEN: "abc", OWN_KEY: "def" };
    const { stderr } = await project.ops("autobuild", { exit: 1, env });
    for (const part of [`readable: [${scratch.home}/shared/lib]`, "env: { NPM_TOKEN: $NPM_TOKEN }"]) {
      assert.ok(
        stderr.includes(part),
        stderr,
      );
    }
    assert.doesNotMatch(stderr, /fix it on main/);
    const agent = { command: 'echo "$OWN_KEY $DB" > seen', env: { OWN_KEY: "$OWN_KEY" } };
    project.configure({
      sandbox: true,
      agent,
      verify,
      readable: ["../shared"],
      env: { NPM_TOKEN: "$NPM_TOKEN", DB: "test_$OPS_SLOT" },
    });
    await project.ops("autobuild", { env });
    assert.match(landed(project, "seen"), /^def test_\d$/);
  },
);

scenariosWith("curl", scenario)(
  "a socket outside the worktree is shut, until a setting names it",
  (scratch) =>
    withServer(async ({ requests }) => {
      const verify =
        `curl -sS --unix-socket "$SCRATCH/docker.sock" http://localhost/ || ! echo "Cannot connect at unix://$SCRATCH/docker.sock. Is it running?"`;
      const project = byDefault(scratch, "touch a", { runner: { verify } });
      assert.match((await project.ops("autobuild", { exit: 1 })).stderr, /writable: \[\S+docker\.sock\].*every file/);
      assert.deepEqual(requests, []);
      project.configure({
        sandbox: true,
        agent: { command: "touch a" },
        verify,
        writable: [scratch.path("docker.sock")],
      });
      await project.ops("autobuild");
    }, scratch.path("docker.sock")),
);

scenario("git can be set, added to and stashed in, and none of its settings is run outside", async (scratch) => {
  const trap = `touch ${scratch.path("escaped")}; false`;
  const traps = ["core.fsmonitor", "core.sshCommand", "uploadpack.packObjectsHook", "filter.x.clean"].map((key) =>
    `git config ${key} '${trap}'`
  ).join("; ");
  const project = byDefault(
    scratch,
    `set -e; (git clone -q . stray && cd stray && git checkout -q HEAD~ && { ${traps}; }
      echo '* filter=x' > .git/info/attributes && touch -d tomorrow README.md) || true
    echo 1 > forced.log; git add -f forced.log; git commit -qm Mine; echo 2 > stashed; git stash -qu; ${traps}
    git config remote.p.url ssh://p/x; git config remote.p.promisor true
    own=$(git rev-parse --git-dir); echo ${"1".repeat(40)} > $own/HEAD
    for name in packed-refs info/exclude; do ln -sf ${scratch.path("victim")} $own/$name; done`,
    {
      files: { ".gitignore": "*.log\n" },
      runner: { setup: "git config core.hooksPath .husky", verify: "test ! -e forced.log" },
    },
  );
  project.git("update-index", "--add", "--cacheinfo", `160000,${project.git("rev-parse", "HEAD")},stray`);
  project.git("commit", "-qm", "Link");
  project.write(
    ".milestones/m.md",
    project.plan("m").replace("1.1 One", "1.1 One (after: none)\n- [ ] 1.2 Two (after: none)"),
  );
  const { output } = await project.ops("autobuild", { exit: 4 });
  assert.equal(project.git("show", `${project.keptRefs()[0]}:forced.log`), "1", output);
  assert.deepEqual([scratch.has("escaped"), scratch.has("victim")], [false, false]);
  assert.doesNotMatch(project.read(".git/config"), /husky|escaped/);
});

scenariosWith("git-lfs", scenario)("`git add` and `git checkout` work on an LFS file", async (scratch) => {
  const project = byDefault(
    scratch,
    "rm a.bin && git checkout a.bin && cat a.bin > b.bin && git add b.bin && git show :b.bin > seen",
  );
  project.git("lfs", "install");
  project.git("lfs", "track", "*.bin");
  project.write("a.bin", "large\n");
  project.commit();
  await project.ops("autobuild");
  assert.equal(landed(project, "seen"), landed(project, "a.bin"));
});

scenario("a link to the checkout's path, which is where a build sees itself, is refused", async (scratch) => {
  const project = byDefault(scratch, 'ln -s "$PWD/README.md" link');
  assert.match((await project.ops("autobuild", { exit: 4 })).output, /points into a worktree/);
});

scenario("a check can commit, with the person's identity and none of their keys or helpers", async (scratch) => {
  const verify =
    "cd $(mktemp -d) && git init -q && git commit -q --allow-empty -m x && git log | grep 'Test User' && ! git config -l | grep decoy";
  const project = byDefault(scratch, "touch a", { runner: { verify } });
  scratch.write("home/.gitconfig.local", scratch.read("home/.gitconfig"));
  scratch.write(
    "home/.gitconfig",
    '[include]\npath = ~/.gitconfig.local\n[commit]\ngpgsign = true\n[credential]\nhelper = "!echo password=decoy"\n',
  );
  await project.ops("autobuild");
});

scenario("what setup writes to /tmp and ~ lasts for its checks, and no longer", async (scratch) => {
  scratch.write("home/.nvm/tool", "");
  const report = `${scratch.folder}.xml`;
  // The link would have the next command's mount points made outside.
  const setup =
    `test ! -e /tmp/a -a ! -e ~/a && touch /tmp/a ~/a && mv ~/.local ~/was && ln -s /oldroot${scratch.home}/victim ~/.local`;
  const project = byDefault(scratch, "touch a", { runner: { setup, verify: `ls /tmp/a ~/a && echo new > ${report}` } });
  scratch.write("home/victim/file", "");
  scratch.write(report, "old");
  await project.ops("autobuild").finally(() => rmSync(report));
  assert.deepEqual([readdirSync(scratch.path("home/victim")), scratch.has("home/a")], [["file"], false]);
});

scenario("a dev server's socket in the checkout doesn't trouble a call that only reads", async (scratch) => {
  const project = byDefault(scratch, "echo Plan; touch a; :", { milestones: { m: ["1.1 [complejo] One"] } });
  project.write("tmp/pid", "");
  await withServer(() => project.ops("autobuild"), project.path("tmp/dev.sock"));
});

scenario("a sibling that a manifest depends on is named when it is missed, and init opens it", async (scratch) => {
  scratch.write("home/lib/index.js", "");
  const files = { "package.json": '{"dependencies": {"lib": "file:../lib"}}' };
  const project = byDefault(scratch, "touch a", { name: "home/project", files, runner: { verify: "test -d ../lib" } });
  assert.ok((await project.ops("autobuild", { exit: 1 })).stderr.includes(`readable: [${scratch.home}/lib]`));
  rmSync(project.path(".milestones/config.yml"));
  assert.deepEqual((await project.json("init")).detected.readable, ["../lib"]);
});
