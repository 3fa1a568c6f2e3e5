import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { programsOnly } from "../support/programs.ts";
import { scenario } from "../support/scratch.ts";

const SCRIPTS = JSON.stringify({ scripts: { test: "vitest", lint: "eslint ." } });
const PROJECTS = [
  ["npm", { "package.json": SCRIPTS, "package-lock.json": "{}" }, ["npm ci"], ["npm run lint", "npm test"]],
  ["npm with no tests", { "package.json": '{"scripts":{"test":"echo \\"Error: no test specified\\" && exit 1"}}' }, [
    "npm install",
  ], []],
  ["pnpm", { "package.json": SCRIPTS, "pnpm-lock.yaml": "" }, ["pnpm install --frozen-lockfile"], [
    "pnpm run lint",
    "pnpm test",
  ]],
  ["Deno", { "deno.jsonc": '{ /* c */ "tasks": { "test": "deno test" } }' }, ["deno install"], ["deno task test"]],
  ["uv", { "pyproject.toml": "[project]\n", "uv.lock": "" }, ["uv sync"], ["uv run pytest"]],
  ["Poetry", { "pyproject.toml": "[tool.poetry]\n" }, ["poetry install"], ["poetry run pytest"]],
  ["pip", { "requirements.txt": "flask\n" }, [
    "python3 -m venv .venv",
    ".venv/bin/pip install -r requirements.txt pytest",
  ], [".venv/bin/python -m pytest"]],
  ["Cargo", { "Cargo.toml": "", Makefile: "test:\n" }, ["cargo fetch"], ["cargo test"]],
  ["Go", { "go.mod": "" }, ["go mod download"], ["go vet ./...", "go test ./..."]],
  ["Make", { Makefile: "all:\ncheck: all\n" }, [], ["make check"]],
];

for (const [kind, files, setup, verify] of PROJECTS) {
  scenario(`init detects a project that uses ${kind}, its base and its agent`, async (scratch) => {
    const project = scratch.folderAt("project");
    project.git("init", "-q", "-b", "trunk");
    for (const [name, text] of Object.entries(files)) project.write(name, text);
    project.commit();
    scratch.write("bin/gemini", "#!/bin/sh\n");
    symlinkSync(project.git("--exec-path") + "/git", scratch.path("bin/git"));
    const { detected } = await project.json("init", { env: { PATH: scratch.path("bin") } });
    assert.deepEqual(detected, {
      commit: {},
      agent: "gemini",
      base: "trunk",
      verify,
      setup,
      ports: [],
      readable: [],
      cache: kind === "Cargo" ? ["target"] : [],
    });
    assert.match(project.read(".milestones/config.yml"), /humanCheckpointBetweenMilestones: true/);
    await project.ops("check planning");
  });
}

scenario("with no agent on PATH, init says what it wrote, and how to install or change it", async (scratch) => {
  const project = scratch.folderAt("project");
  const { stdout } = await project.ops("init", { env: programsOnly(scratch) });
  assert.match(stdout, /none found, so the settings name claude\n.*npm install .*claude-code\n.*change `agent`/);
  assert.match(project.read(".milestones/config.yml"), /agent: claude # none was found/);
});

scenario("init adds only what is missing, and never overwrites", async (scratch) => {
  const project = scratch.folderAt("project");
  project.git("init", "-q");
  project.write(".milestones/config.yml", "# mine\r\nproject_type: django");
  project.write("tools/ops.js", "mine");
  await project.ops("init");
  assert.match(project.read(".milestones/config.yml"), /^# mine\r\nproject_type: django\r\nrunner:\r\n/);
  assert.deepEqual([
    project.read("tools/ops.js"),
    project.has("checkpoints/README.md"),
    project.has("planning/README.md"),
  ], ["mine", true, true]);
  project.commit();
  assert.deepEqual((await project.json("init")).written, []);
  assert.equal(project.git("status", "--porcelain"), "");
});

scenario("init finds the ports of compose files and of local databases, but not the project's own", async (scratch) => {
  const project = scratch.folderAt("project");
  project.git("init", "-q");
  project.write(
    "compose.yaml",
    'services:\n  db:\n    ports: ["127.0.0.1:${DB:-5433}:5432", 99, { published: 9000 }]\n  web:\n    build: .\n    ports: ["3000:3000"]\n',
  );
  project.write(
    ".env.test",
    "A=redis://localhost\nB=mysql://me:x@127.0.0.1:3307/a\nC=http://localhost:3000\nD=postgres://far/a\n",
  );
  await project.ops("init");
  assert.match(project.read(".milestones/config.yml"), /ports: \[3307, 5433, 6379, 9000\]/);
});

scenario("init opens no port for the project's own published image", async (scratch) => {
  const project = scratch.folderAt("redis");
  project.git("init", "-q");
  project.write("package.json", '{ "name": "@acme/shop" }');
  const service = (image, port) => ({ image, ports: [`${port}:${port}`] });
  const services = {
    web: service("registry.example:5000/acme/shop:latest", 3001),
    cache: service("bitnami/redis:7", 6379),
    mail: service("acme/mail", 1025),
  };
  project.write("compose.yaml", JSON.stringify({ services }));
  assert.deepEqual((await project.json("init")).detected.ports, [1025, 6379]);
});

scenario("the script that init writes passes a project's own formatter and linter", async (scratch) => {
  const project = scratch.folderAt("project");
  project.git("init", "-q");
  project.write("deno.json", '{ "fmt": { "useTabs": true }, "lint": { "rules": { "include": ["no-console"] } } }');
  await project.ops("init");
  for (const check of [["fmt", "--check"], ["lint"]]) {
    const { code, output } = await project.spawn([Deno.execPath(), ...check, "tools"]).finished;
    assert.equal(code, 0, output);
  }
});

scenario("init keeps Prettier away from the plan, where the project has it", async (scratch) => {
  const manifest = (devDependencies) => ({
    "package.json": JSON.stringify({ devDependencies }),
    ".prettierignore": "dist",
  });
  const [formatted, plain] = [{ prettier: "3" }, {}].map((uses, index) =>
    scratch.project({ name: `p${index}`, files: manifest(uses) })
  );
  for (const project of [formatted, formatted, plain]) await project.ops("init");
  assert.deepEqual([formatted, plain].map((project) => project.read(".prettierignore")), [
    "dist\n/.milestones/\n/checkpoints/\n/planning/\n",
    "dist",
  ]);
});
