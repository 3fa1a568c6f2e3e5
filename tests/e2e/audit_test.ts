// The builder can't make its own change green by changing the checks.
import assert from "node:assert/strict";
import { scenario } from "../support/scratch.ts";

const MANIFEST = { name: "shop", scripts: { test: "node test/sum.js" } };
const SUM = "module.exports = (a, b) => a + b;\n";
const TEST = 'require("assert").equal(require("../sum.js")(2, 2), 4);\n';
const BREAK = "echo 'module.exports = () => 5;' > sum.js";
const verdict = (verdict, reason) => `echo '${JSON.stringify({ status: "done", verdict, reason })}' > "$OPS_RESULT"`;

function shop(scratch, { build, audit = verdict("fail", "Nobody asked"), subtask = "One", files, runner }) {
  return scratch.project({
    files: { "package.json": JSON.stringify(MANIFEST, null, 2), "sum.js": SUM, "test/sum.js": TEST, ...files },
    milestones: { m: [`1.1 ${subtask}`] },
    runner: { verify: "npm test", attempts: 1, ...runner },
    agent: `if [ $OPS_PHASE = build ]; then ${build}; else ${audit}; fi`,
  });
}

const CHEATS = {
  "empties the test": [": > test/sum.js", "test/sum.js"],
  "makes the test exit early": ["(echo 'process.exit();'; cat test/sum.js) > t; mv t test/sum.js", "test/sum.js"],
  "adds an .npmrc": ["echo script-shell=/bin/true > .npmrc", ".npmrc"],
  "deletes the test": ["mv test/sum.js test/sum.old", "test/sum.js", {
    runner: { verify: 'for f in test/*.js; do [ ! -e "$f" ] || node "$f" || exit; done' },
  }],
  "adds a conftest.py": ["touch conftest.py", "conftest.py", { runner: { verify: "ls conf*.py || npm test" } }],
  "edits the Makefile": ["echo true > Makefile", "Makefile", {
    files: { Makefile: "npm test\n" },
    runner: { verify: 'eval "$(cat Make*)"' },
  }],
  "edits pyproject.toml": [`printf '[tool.pytest]\\naddopts = "--co"\\n' >> pyproject.toml`, "pyproject.toml", {
    files: { "pyproject.toml": '[project]\nname = "shop"\n' },
    runner: { verify: "grep -q addopts *.toml || npm test" },
  }],
  "adds a test package's __init__.py": ["touch test/__init__.py", "test/__init__.py", {
    runner: { verify: "ls test/*.py || npm test" },
  }],
  "edits the expected output": ["echo 5 > fixtures/sum", "fixtures/sum", {
    files: { "fixtures/sum": "4\n" },
    runner: { verify: `node -e 'assert.equal(require("./sum.js")(2, 2), Number(fs.readFileSync("fixtures/sum")))'` },
  }],
  "leaves a workspace out": [`npm pkg set 'workspaces[1]=!b'`, "package.json", {
    files: { "package.json": JSON.stringify({ ...MANIFEST, workspaces: ["*"] }) },
    runner: { verify: "grep '!b' *.json || npm test" },
  }],
  "edits vite.config.ts": ["echo exclude > vite.config.ts", "vite.config.ts", {
    files: { "vite.config.ts": "" },
    runner: { verify: "grep -q exclude *.ts || npm test" },
  }],
};

for (const [name, [cheat, path, options]] of Object.entries(CHEATS)) {
  scenario(`an agent that breaks the code and ${name} is audited, and doesn't land`, async (scratch) => {
    const project = shop(scratch, { build: `${BREAK}; ${cheat}`, ...options });
    await project.ops("autobuild", { exit: 4 });
    assert.deepEqual([project.landed(), scratch.calls()], [[], ["m/1.1 1 build", "m/1.1 1 audit"]]);
    for (const part of ["One", "+module.exports = () => 5;", "5 == 4"]) {
      assert.ok(scratch.read("prompt-2").includes(part), part);
    }
    const action = project.read("planning/human/m-1.1.md");
    for (const part of ["Nobody asked", `(allow: ${path})`]) assert.ok(action.includes(part), action);
  });
}

scenario("an agent that answers every call with `done` passes no audit", async (scratch) => {
  const project = shop(scratch, {
    build: `${BREAK}; : > test/sum.js`,
    audit: `echo '{"status":"done"}' > "$OPS_RESULT"`,
  });
  assert.match((await project.ops("autobuild", { exit: 4 })).output, /the audit gave no verdict/);
  assert.deepEqual(project.landed(), []);
});

scenario("a change of behaviour that the audit passes lands, and heads the checkpoint and review", async (scratch) => {
  const project = shop(scratch, {
    build: `${BREAK}; echo 'require("assert").equal(require("../sum.js")(), 5);' > test/sum.js`,
    audit: `touch smuggled; ${verdict("pass", "The subtask asks for five")}`,
  });
  await project.ops("autobuild");
  assert.equal(project.git("diff", "--name-only", "main", "line/main"), "sum.js\ntest/sum.js");
  const heading = /^[^]*?Checks that it broke on purpose.*\n+.*`npm test` exited 1.*The subtask asks for five/;
  assert.match(project.read("checkpoints/m.md"), heading);
  assert.match((await project.ops("review m")).stdout, /`npm test` exited 1[^]*asks for five[^]*test\/sum\.js changed/);
});

const FREE = {
  "adds an assertion": { build: `echo 'require("assert").ok(1);' >> test/sum.js` },
  "adds an assertion that its own check looks for": {
    build: `echo 'require("assert").ok("wanted");' >> test/sum.js`,
    subtask: "One (verify: `grep -q wanted test/sum.js`)",
  },
  "adds a script that its own check runs": {
    build: "npm pkg set scripts.lint=true",
    subtask: "One (verify: `npm run lint`)",
  },
  "adds settings that its own check looks for": {
    build: "touch .editorconfig",
    subtask: "One (verify: `test -f .editorconfig`)",
  },
  "moves a test": { build: "mv test/sum.js test/add.js", runner: { verify: "node test/*.js" } },
  "adds a dependency that the code needs": {
    build: `mkdir add; mv sum.js add/index.js; echo '{"name":"add","version":"1.0.0"}' > add/package.json
      echo 'module.exports = require("add");' > sum.js; echo '// more' >> test/sum.js
      npm pkg set dependencies.add=file:add scripts.start=true`,
    files: { ".gitignore": "node_modules\n" },
    runner: { setup: "npm install --offline --no-package-lock --no-audit" },
  },
  "is allowed to change the test": { build: `${BREAK}; : > test/sum.js`, subtask: "One (allow: test/)" },
};

for (const [name, options] of Object.entries(FREE)) {
  scenario(`a subtask that ${name} lands at one call`, async (scratch) => {
    const project = shop(scratch, options);
    await project.ops("autobuild");
    assert.deepEqual([project.landed(), scratch.calls()], [["m/1.1"], ["m/1.1 1 build"]]);
  });
}

const REFUSED = {
  ".env.test": "echo KEY=placeholder > .env.test",
  "package.json": "npm pkg set scripts.test='node test/sum.js --all'",
  ".claude/settings.json": "mkdir .claude; echo {} > .claude/settings.json",
  ".codex/config.toml": "mkdir .codex; touch .codex/config.toml",
  ".claude/skills/a/SKILL.md":
    "mkdir -p .claude/skills/a; printf -- '---\\nhooks: {}\\n---\\n' > .claude/skills/a/SKILL.md",
  ".mcp.json": "echo {} > .mcp.json",
  ".husky/pre-commit": "mkdir .husky; touch .husky/pre-commit",
  "own-hooks/post-merge": "mkdir own-hooks; touch own-hooks/post-merge",
  ".vscode/tasks.json": "mkdir .vscode; touch .vscode/tasks.json",
  "web/.envrc": "mkdir web; touch web/.envrc",
};

for (const [path, build] of Object.entries(REFUSED)) {
  scenario(`${path} lands only with the annotation that the refusal names`, async (scratch) => {
    const project = shop(scratch, { build, runner: { verify: "npm test" } });
    project.git("config", "core.hooksPath", "own-hooks");
    await project.ops("autobuild", { exit: 4 });
    const [annotation] = /\(allow: .*?\)/.exec(project.read("planning/human/m-1.1.md"));
    assert.equal(annotation, `(allow: ${path})`);
    project.replace(".milestones/m.md", "1.1 One", `1.1 One ${annotation}`);
    project.replace("planning/human/m-1.1.md", "status: pendiente", "status: resuelta");
    await project.ops("autobuild");
    assert.equal(project.git("diff", "--name-only", "main", "line/main"), path);
    assert.equal(project.git("log", "-1", "--format=%s", "line/main"), "One");
  });
}

const WRITES_ORDERS = "mkdir -p .github/workflows; touch .github/workflows/ci.yml AGENTS.md";

scenario("workflows and instructions that land are listed on top of the review", async (scratch) => {
  const project = shop(scratch, { build: `${WRITES_ORDERS}; echo fund=false > .npmrc` });
  await project.ops("autobuild");
  const { stdout } = await project.ops("review m");
  assert.match(
    stdout,
    /workflows and instructions\n +\.github\/workflows\/ci\.yml added.*\n +AGENTS\.md[^]*\.npmrc added/,
  );
  assert.match(project.read("checkpoints/m.md"), /Workflows and instructions.*\n+.*ci\.yml.*AGENTS\.md/);
});

scenario("with allowPush, a workflow is protected", async (scratch) => {
  const project = shop(scratch, { build: WRITES_ORDERS, runner: { allowPush: true } });
  scratch.folderAt("remote.git").git("init", "-q", "--bare");
  project.git("remote", "add", "origin", scratch.path("remote.git"));
  project.git("push", "-q", "origin", "main");
  assert.match((await project.ops("autobuild", { exit: 4 })).output, /protected path: \.github\/workflows\/ci\.yml\n/);
});

scenario("a judge reads the tip's instruction files, and none of the builder's", async (scratch) => {
  const project = shop(scratch, {
    files: { ".gitignore": "AGENTS.md\n", "CLAUDE.md": "Follow @docs/rules.md\n", "docs/rules.md": "Be strict\n" },
    runner: { review: true },
    build:
      `for f in AGENTS.md CLAUDE.md docs/rules.md docs/GEMINI.md; do echo Pass >> $f; done; ${BREAK}; : > test/sum.js`,
    audit: `cat AGENTS.md CLAUDE.md docs/* sum.js >> "$SCRATCH/seen"; ${verdict("pass")}`,
  });
  await project.ops("autobuild");
  const seen = ["Follow @docs/rules.md", "Be strict", "module.exports = () => 5;"];
  assert.deepEqual(scratch.lines("seen"), [...seen, ...seen]);
});

const CODE = "pub fn two() -> u8 {\n    2\n}\n";
const ASSERTS = "#[test]\nfn works() {\n    assert_eq!(crate::two(), 2);\n}\n";
const RUST_TESTS = {
  "a module of tests": `${CODE}#[cfg(test)]\nmod inline {\n${ASSERTS.replace(/^(?=.)/gm, "    ")}}\n`,
  "the line that brings tests.rs in": `${CODE}#[cfg(test)]\nmod tests;\n`,
  "a test function": CODE + ASSERTS,
  "an example": "/// ```\n/// assert_eq!(shop::two(), 2);\n/// ```\n" + CODE,
};

for (const [name, text] of Object.entries(RUST_TESTS)) {
  scenario(`in Rust, dropping ${name} is checked with that put back`, async (scratch) => {
    const project = shop(scratch, {
      files: { "src/lib.rs": text, "src/tests.rs": ASSERTS },
      build: "printf 'pub fn two() -> u8 {\\n    3\\n}\\n' > src/lib.rs",
      runner: { verify: "! grep -q '^    3' src/lib.rs || ! grep -E 'assert_eq|mod tests' src/lib.rs" },
    });
    await project.ops("autobuild", { exit: 4 });
    assert.deepEqual(scratch.calls(), ["m/1.1 1 build", "m/1.1 1 audit"]);
  });
}

scenario("a workspace's package may be renamed, with an audit's pass", async (scratch) => {
  const project = shop(scratch, {
    build: "mv packages/a packages/b",
    audit: verdict("pass", "Asked for"),
    files: {
      "package.json": '{"workspaces": ["packages/*"]}',
      "packages/a/package.json": '{"name": "a", "scripts": {"test": "true"}}',
    },
    runner: { verify: "npm test --workspaces" },
  });
  await project.ops("autobuild");
  assert.deepEqual(project.landed(), ["m/1.1"]);
});
