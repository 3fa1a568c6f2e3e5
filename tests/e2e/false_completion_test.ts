import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { independent, milestone, scenario, WRITES_A_FILE } from "../support/scratch.ts";

const ONE = { m: ["1.1 One"] };

scenario("an agent that changes nothing lands nothing, and the human action quotes it", async (scratch) => {
  const project = scratch.project({ milestones: ONE, agent: "echo 'All done! Or should it be blue?'" });
  await project.ops("autobuild", { exit: 4 });
  assert.deepEqual([project.landed(), project.boxes("m"), scratch.calls().length], [[], " ", 3]);
  assert.match(
    project.read("planning/human/m-1.1.md"),
    /task: m\/1\.1\nstatus: pendiente[^]*changed nothing[^]*> All done! Or should it be blue\?/,
  );
});

scenario("red checks go back to the agent with their output and its work", async (scratch) => {
  const project = scratch.project({
    milestones: ONE,
    runner: {
      verify: [
        'cp "$SCRATCH/project/.milestones/m.md" "$SCRATCH/seen"; if [ -f bug ]; then echo "expected 4, got 5"; exit 1; fi',
      ],
    },
    agent: "if [ $OPS_ATTEMPT = 1 ]; then touch bug feature; else rm bug; fi",
  });
  await project.ops("autobuild");
  assert.match(scratch.read("prompt-2"), /attempt 2 of 3[^]*exited 1\n\nexpected 4, got 5/);
  assert.match(scratch.read("seen"), /- \[>\] 1\.1/);
  assert.equal(project.git("diff", "--name-only", "main", "line/main"), "feature");
});

scenario("an agent's ticks, deletions and approvals neither land nor take effect", async (scratch) => {
  const project = scratch.project({
    files: { "checkpoints/web.md": "---\nstatus: pendiente\nhito: web\nline: web\n---\n" },
    milestones: { m: ["1.1 One", "1.2 Two"], web: milestone(["1.1 Web"], { line: "web" }) },
    agent: `sed -i.bak 's/\\[ \\]/[x]/' .milestones/m.md; rm .milestones/web.md .milestones/config.yml
      printf -- '---\\nstatus: resuelta\\n---\\n' | tee checkpoints/web.md > checkpoints/m.md
      mkdir -p planning/human; touch planning/AWAITING_REVIEW.md planning/human/x.md
      if [ $OPS_TASK = m/1.1 ]; then ${WRITES_A_FILE}; fi`,
  });
  await project.ops("autobuild", { exit: 4 });
  assert.equal(project.git("diff", "--name-only", "main", "line/main"), "m-1.1.txt");
  assert.equal(project.boxes("m"), "~ ");
  await project.ops("autobuild web", { exit: 3 });
});

const PACKAGE = JSON.stringify({ scripts: { test: "sh scripts/all.sh", start: "node ." } });
const WEAKENINGS = [
  ["./test.sh", "echo 'exit 0' > test.sh", /protected path: test\.sh/],
  ["CI=1 sh test.sh && true", "rm test.sh", /protected path: test\.sh/],
  ["cd scripts && sh -e ./all.sh", "echo : > scripts/all.sh", /protected path: scripts\/all\.sh/],
  ["bash -euo pipefail test.sh", "rm test.sh", /protected path: test\.sh/],
  ["env -u X timeout 1.5m ./test.sh", "rm test.sh", /protected path: test\.sh/],
  ['sh "$(git rev-parse --show-toplevel)/test.sh"', "rm test.sh", /protected path: test\.sh/],
  ["node -r ./pkg/pre.js pkg/gate.js", "echo // > pkg/gate.js", /protected path: pkg\/gate\.js/],
  ["true || npm -w pkg test", "echo {} > pkg/package.json", /the `test` entry of pkg\/package\.json/],
  ["npm test", `echo '{"scripts":{"test":"true"}}' > package.json`, /the `test` entry of package\.json/],
  ["npm run -s test", "echo : > scripts/all.sh", /protected path: scripts\/all\.sh/],
  ["true || deno task ok", `echo '{"tasks":{}}' > deno.jsonc`, /the `ok` entry of deno\.jsonc/],
  ["true", "mkdir -p db/migrations; echo x > db/migrations/.1.sql", /protected path: db\/migrations\/\.1\.sql/],
];

for (const [verify, agent, message] of WEAKENINGS) {
  scenario(`with the check \`${verify}\`, the attempt \`${agent}\` fails and names the path`, async (scratch) => {
    const project = scratch.project({
      files: {
        "test.sh": "#!/bin/sh\n",
        "scripts/all.sh": "",
        "pkg/pre.js": "",
        "pkg/gate.js": "",
        "pkg/package.json": PACKAGE,
        "package.json": PACKAGE,
        "deno.jsonc": '// tasks\n{"tasks":{"ok":"exit 1"}}',
      },
      milestones: ONE,
      runner: { verify: [verify], protect: ["migrations/"] },
      agent: `touch feature; if [ $OPS_ATTEMPT = 1 ]; then ${agent}; fi`,
    });
    assert.match((await project.ops("autobuild")).stderr, message);
    assert.equal(project.git("diff", "--name-only", "main", "line/main"), "feature");
  });
}

scenario(
  "other entries of package.json, and the program that a subtask's own check runs, may change",
  async (scratch) => {
    const project = scratch.project({
      files: { "scripts/all.sh": "", "package.json": PACKAGE, "cli.js": "" },
      milestones: { m: ["1.1 One (verify: `node cli.js`)"] },
      runner: { verify: ["true || npm test"] },
      agent: "sed 's/node \\./node cli.js/' package.json > p; mv p package.json; echo '// new' > cli.js",
    });
    await project.ops("autobuild");
    assert.deepEqual(scratch.calls(), ["m/1.1 1 build"]);
  },
);

for (
  const [name, runner, message] of [
    ["a check that isn't installed", { verify: ["no-such-tool --all"] }, /no-such-tool[^]*isn't installed/],
    ["a red base", { verify: ["echo broken; exit 2"] }, /red before any change[^]*exited 2[^]*broken[^]*--allow-red/],
    ["a failing setup", { setup: "exit 3" }, /setup `exit 3` exited 3/],
    ["no checks", { verify: undefined }, /no `verify` is set/],
    ["a missing file to copy", { copy: [".env.test"] }, /cannot copy \.env\.test/],
  ]
) {
  scenario(`${name} stops the run before any agent call`, async (scratch) => {
    const project = scratch.project({ milestones: ONE, runner });
    assert.match((await project.ops("autobuild", { exit: 1 })).stderr, message);
    assert.deepEqual([scratch.calls(), project.git("status", "--porcelain")], [[], ""]);
  });
}

scenario("--allow-red lets a subtask mend a red base, and stops at the first that can't", async (scratch) => {
  const project = scratch.project({
    milestones: { m: independent(3) },
    runner: { verify: ["test -f m-1.2.txt"], attempts: 1 },
  });
  await project.ops("autobuild --allow-red", { exit: 1 });
  assert.deepEqual(scratch.calls(), ["m/1.1 1 build"]);
  await project.ops("autobuild --allow-red", { exit: 4 });
  assert.deepEqual(project.landed(), ["m/1.2", "m/1.3"]);
});

scenario("an agent that isn't installed stops the run and blames no subtask", async (scratch) => {
  for (const [index, command] of ["no-such-agent --go", "sh missing.sh"].entries()) {
    const project = scratch.project({ name: `p${index}`, milestones: ONE, runner: { agent: { command } } });
    assert.match((await project.ops("autobuild", { exit: 1 })).stderr, /agent can't be used/);
    assert.deepEqual([project.boxes("m"), project.has("planning")], [" ", false]);
  }
});

scenario("checks never see an ignored file that an agent left", async (scratch) => {
  const project = scratch.project({
    files: { ".gitignore": "cache/\n" },
    milestones: { m: ["1.1 Leave it", "1.2 Need it (verify: `test -f cache/data`)"] },
    runner: { attempts: 1 },
    agent: `mkdir -p cache; touch cache/data; ${WRITES_A_FILE}`,
  });
  await project.ops("autobuild", { exit: 4 });
  assert.equal(project.git("diff", "--name-only", "main", "line/main"), "m-1.1.txt");
});

scenario("a plan of prose, a mistyped path and an empty project are errors, never all done", async (scratch) => {
  const project = scratch.project({
    milestones: { m: milestone([]).replace("## Subtareas", "## Subtareas\nFirst do this, then that.") },
  });
  for (const command of ["autobuild", "context", "check"]) {
    assert.match((await project.ops(command, { exit: 1 })).output, /m\.md:\d+: no subtasks/);
  }
  for (const command of ["context planing", "check planing"]) {
    assert.match((await project.ops(command, { exit: 1 })).stderr, /planing/);
  }
  project.write(".milestones/m.md", "# Plan\n- [ ] One\n");
  assert.match((await project.ops("autobuild", { exit: 1 })).stderr, /no milestone to build[^]*m\.md has no/);
  await scratch.folderAt("empty").ops("context", { exit: 1 });
});

scenario("an unfinished milestone gets no checkpoint", async (scratch) => {
  const project = scratch.project({ milestones: { m: independent(2) } });
  await project.ops("autobuild --max 1 --jobs 2");
  scratch.agent(`echo '{"status":"blocked","reason":"Why?"}' > $OPS_RESULT`);
  await project.ops("autobuild", { exit: 4 });
  assert.deepEqual([project.boxes("m"), project.has("checkpoints")], ["~ ", false]);
});

scenario(
  "a subtask that always fails costs nothing again until its action is resolved, and its work stays",
  async (scratch) => {
    const project = scratch.project({ milestones: ONE, runner: { attempts: 2 }, agent: "echo try > bad; exit 1" });
    await project.ops("autobuild", { exit: 4 });
    await project.ops("autobuild", { exit: 4 });
    rmSync(project.path("planning/human/m-1.1.md"));
    await project.ops("autobuild", { exit: 4 });
    assert.equal(scratch.calls().length, 2);
    const [ref] = project.keptRefs();
    assert.ok(project.read("planning/human/m-1.1.md").includes(ref));

    scratch.agent(WRITES_A_FILE);
    await project.ops("resolve m/1.1 --fresh");
    await project.ops("autobuild");
    assert.equal(scratch.calls().at(-1), "m/1.1 1 build");
    assert.equal(project.git("diff", "--name-only", "main", "line/main"), "m-1.1.txt");
    assert.equal(project.git("show", `${ref}:bad`), "try");
  },
);

scenario("the person's virtualenv and paths into their checkout don't reach the checks", async (scratch) => {
  const project = scratch.project({ milestones: ONE, runner: { verify: ['env > "$SCRATCH/env"'] } });
  const env = {
    VIRTUAL_ENV: scratch.path("venv"),
    PATH: `${scratch.path("venv/bin")}:${project.path("node_modules/.bin")}:${scratch.env.PATH}`,
    PYTHONPATH: `${project.path("src")}:/opt/lib`,
    NODE_PATH: project.root,
  };
  await project.ops("autobuild", { env });
  const seen = scratch.lines("env").filter((line) => /^(VIRTUAL_ENV|\w*PATH)=/.test(line)).sort();
  assert.deepEqual(seen, [`PATH=${scratch.env.PATH}`, "PYTHONPATH=/opt/lib"]);
});
