import assert from "node:assert/strict";
import { programsOnly } from "../support/programs.ts";
import { snapshot } from "../support/review.ts";
import { milestone, scenario } from "../support/scratch.ts";

const ONE = { shop: ["1.1 Work"] };
const troubles = ({ findings }) =>
  findings.filter(({ status }) => status !== "ok").map((f) => `${f.status} ${f.topic}`);

scenario("doctor passes a project that would run, names the agent's version, and changes nothing", async (scratch) => {
  const project = scratch.project({ milestones: ONE, runner: { agent: "codex", sandbox: false } });
  scratch.write("bin/codex", '#!/bin/sh\necho "codex-cli 1.2.3 $*"\n');
  const { stdout } = await project.ops("doctor", { env: programsOnly(scratch) });
  assert.match(
    stdout,
    /ok +git +\d[^]*Test User[^]*shop\/1\.1[^]*codex-cli 1\.2\.3 --version[^]*warn +sandbox[^]*green/,
  );
  assert.equal(project.git("status", "--porcelain") + project.git("branch", "--list", "line/*"), "");
});

scenario("doctor lists every obstacle with its fix, and a run refuses before it claims", async (scratch) => {
  const project = scratch.project({ milestones: ONE, runner: { agent: "claude", verify: undefined } });
  scratch.write("home/.gitconfig", "");
  project.git("remote", "add", "origin", scratch.path("gone.git"));
  const options = { env: programsOnly(scratch), exit: 1 };
  const report = await project.json("doctor", options);
  assert.deepEqual(troubles(report), ["warn identity", "fail agent", "fail sandbox", "fail checks", "warn remote"]);
  assert.match(
    report.findings.map(({ text }) => text).join(),
    /git config --global[^]*npm install --global --allow-scripts=(\S+) @anthropic-ai\/claude-code[^]*sandbox: false[^]*verify: \[[^]*ls-remote/,
  );

  project.configure({ agent: "claude", sandbox: false });
  assert.match((await project.ops("autobuild", options)).stderr, /`claude` isn't installed/);
  project.configure({ sandbox: true });
  assert.match((await project.ops("autobuild", options)).stderr, /can't be confined[^]*install bubblewrap/);
  assert.deepEqual([project.git("diff", "--name-only"), scratch.calls()], [".milestones/config.yml", []]);
}, { ignore: Deno.build.os !== "linux" });

scenario("doctor exits 1 on broken settings, red checks, a gate, no plan and no repository", async (scratch) => {
  const project = scratch.project({ milestones: ONE, runner: { verify: "no-such-program" } });
  assert.match((await project.ops("doctor", { exit: 1 })).stdout, /fail +checks.*exited 127/);
  await project.ops("doctor --quick");
  await project.ops("stop");
  assert.match((await project.ops("doctor --quick", { exit: 1 })).stdout, /fail +plan.*AWAITING_REVIEW/);
  project.configure({ jbos: 2 });
  assert.match((await project.ops("doctor", { exit: 1 })).stdout, /ok +git[^]*fail +settings.*config\.yml:1[^]*jobs/);
  assert.match((await scratch.project({ name: "empty" }).ops("doctor", { exit: 1 })).stdout, /ops milestone init/);
  assert.match((await scratch.folderAt("plain").ops("doctor", { exit: 1 })).stdout, /git init/);
});

scenario("doctor looks at each line's own settings", async (scratch) => {
  const project = scratch.project({
    milestones: { ...ONE, panel: milestone(["1.1 Work"], { line: "admin" }) },
    settings: { lines: { admin: { verify: "false" } } },
  });
  assert.match((await project.ops("doctor", { exit: 1 })).stdout, /line admin is red/);
  await project.ops("doctor --line main");
});

scenario(
  "doctor warns of checks that run broken code and stay green, and leaves the checkout alone",
  async (scratch) => {
    const files = {
      "app/src/sum.js": "exports.sum = (a, b) => a + b;\n",
      "app/examples/demo.js": 'console.log(require("../src/sum.js").sum(1, 2));\n',
      "app/sum.test.js": 'require("node:assert").equal(require("./src/sum.js").sum(1, 2), 3);\n',
    };
    const project = scratch.project({ files, milestones: ONE, runner: { verify: "node app/examples/demo.js" } });
    const before = snapshot(project);
    assert.match(
      (await project.ops("doctor")).stdout,
      /warn +checks +they stay green when app\/src\/sum\.js is broken\n.*`verify`/,
    );
    assert.deepEqual(snapshot(project), before);
    assert.doesNotMatch((await project.ops("doctor --quick")).stdout, /broken/);

    project.configure({ verify: "node sum.test.js" });
    project.git("mv", ".milestones", "app");
    project.commit();
    assert.match(
      (await project.ops("doctor", { cwd: "app" })).stdout,
      /ok +checks +`node sum.test.js` fails when src\/sum\.js is broken\n/,
    );
  },
);

scenario("doctor breaks the syntax of a file with no logic, and says when there is no file", async (scratch) => {
  const project = scratch.project({ milestones: ONE, runner: { verify: "test ! -f a.js || node a.js" } });
  assert.match((await project.ops("doctor")).stdout, /ok +checks +no source file was found/);
  project.write("a.js", "exports.a = [];\n");
  project.commit();
  assert.match((await project.ops("doctor")).stdout, /ok +checks +`test .*` fails when a\.js is broken/);
});

scenario("doctor gives the command that mends an agent whose install script didn't run", async (scratch) => {
  const project = scratch.project({ milestones: ONE, runner: { agent: "opencode", sandbox: false } });
  scratch.write("bin/opencode", "#!/bin/sh\nexit 1\n");
  const { stdout } = await project.ops("doctor --quick", { env: programsOnly(scratch), exit: 1 });
  assert.match(stdout, /fail +agent[^]*npm install --global --allow-scripts=opencode-ai opencode-ai/);
});

scenario("doctor says what it is running, and doesn't take the agent's script for the product", async (scratch) => {
  const files = { "sum.js": "exports.sum = (a, b) => a + b;\n", "agent.sh": '[ "$A" != 1 ] || echo\n'.repeat(50) };
  const project = scratch.project({ files, milestones: ONE, runner: { agent: { command: "sh ./agent.sh" } } });
  const { stdout, stderr } = await project.ops("doctor");
  assert.match(stderr, /^· running the checks of line main.*\n· .* a broken sum\.js\n$/);
  assert.match(stdout, /they stay green when sum\.js is broken/);
});

scenario("doctor says to install a program that setup lacks", async (scratch) => {
  const project = scratch.project({ milestones: ONE, runner: { setup: "no-such-manager install" } });
  assert.match((await project.ops("doctor", { exit: 1 })).stdout, /fix +install that program/);
});

scenario("doctor says to keep a formatter off the plan", async (scratch) => {
  const project = scratch.project({ milestones: ONE, runner: { verify: "ls .milestones/*.md && false" } });
  assert.match((await project.ops("doctor", { exit: 1 })).stdout, /fix +have your formatter or linter skip/);
});
