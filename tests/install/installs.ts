// Each way to install, from the last commit, outside the checkout. These need the npm registry: deno task test:install
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { programsOnly } from "../support/programs.ts";
import { independent, NODE, REPOSITORY, scenario, until } from "../support/scratch.ts";

const TO_THE_REGISTRY = /^(.*_PROXY|.*CA_CERTS|SSL_CERT_.*|DENO_(CERT|TLS_CA_STORE)|NPM_CONFIG_REGISTRY)$/i;

const USES_LIBRARY = `
import { autobuild, context, openBoard, openProject, type RunResult } from "autobuild";
const project = await openProject();
const result: RunResult = await autobuild(project);
// @ts-expect-error A line's name is text, so the types aren't \`any\`.
const wrong: number = result.lines[0].line;
const board = await openBoard(project, { readOnly: true });
const page = await fetch(board.url);
await page.text();
await board.close();
console.log(JSON.stringify([wrong, result.exitCode, (await context(project)).checkpoints, page.status]));
`;

/** What `.ci/install-node` installs. */
const NEWEST = [".node-24/npm/bin", ".node-24/bin"].map((folder) => join(REPOSITORY, folder));
const hasNewest = NEWEST.every((folder) => existsSync(folder));
if (!hasNewest) {
  console.warn("skipped: installing with Node 24 and npm 12; run .ci/install-node, which needs micromamba");
}

const [FROM_GIT] = /npm install --global [^`]*(?= git\+https)/.exec(
  readFileSync(join(REPOSITORY, "README.md"), "utf8"),
);

function machine(scratch) {
  const network = Object.fromEntries(Object.entries(process.env).filter(([name]) => TO_THE_REGISTRY.test(name)));
  const sh = async (folder, command, { env = {}, exit = 0 } = {}) => {
    const settings = { ...network, npm_config_userconfig: `${homedir()}/.npmrc`, DENO: Deno.execPath(), ...env };
    const result = await folder.spawn(["sh", "-c", command], { env: settings }).finished;
    assert.equal(result.code, exit, `${command}\n${result.output}`);
    return result;
  };
  async function servesBoard(project, ops, { env } = {}) {
    const board = project.spawn(["sh", "-c", `exec ${ops} board`], { env: { ...network, ...env } });
    await until(() => board.stdout.includes("\n") || board.stderr.includes("error"));
    assert.match(board.stdout, /^http:/, board.stderr);
    assert.match(await (await fetch(`${board.stdout.trim()}app.js`)).text(), /Waiting for you/);
    board.kill("SIGINT");
    await board.finished;
  }
  let projects = 0;
  const fresh = (files = {}) =>
    scratch.project({
      name: `project-${++projects}`,
      files: { ".gitignore": "node_modules\n", ...files },
      milestones: { m: independent(2) },
    });
  const onPath = (folder) => ({ env: { PATH: `${scratch.path(folder)}:${scratch.env.PATH}` } });
  async function reachesCheckpoint(project, ops, options) {
    await sh(project, `${ops} init && ${ops} autobuild`, options);
    assert.deepEqual(project.landed(), ["m/1.1", "m/1.2"]);
    assert.match(
      (await sh(project, "node tools/ops.js context planning --exit-code", { ...options, exit: 3 })).stdout,
      /checkpoints\/m\.md/,
    );
    await servesBoard(project, ops === "ops" ? ops : "node tools/ops.js", options);
  }

  const source = scratch.folderAt("source");
  source.git("clone", "-q", REPOSITORY, ".");
  async function installsFromGit() {
    const project = fresh();
    await sh(project, `${FROM_GIT} --prefix "$SCRATCH/git" "git+file://$SCRATCH/source"`);
    await reachesCheckpoint(project, "ops", onPath("git/bin"));
  }
  return { sh, fresh, onPath, reachesCheckpoint, source, installsFromGit };
}

scenario("the README's git URL installs with Node 24 and npm 12", async (scratch) => {
  scratch.env.PATH = [...NEWEST, scratch.env.PATH].join(":");
  const { sh, source, installsFromGit } = machine(scratch);
  assert.match((await sh(source, "node -v && npm -v")).stdout, /^v24\..*\n12\./);
  await installsFromGit();
}, { ignore: !hasNewest });

scenario("every kind of install runs a plan to its checkpoint", async (scratch) => {
  const { sh, fresh, onPath, reachesCheckpoint, source, installsFromGit } = machine(scratch);
  await sh(source, "npm pack");
  const tarball = '"$SCRATCH"/source/autobuild-*.tgz';
  const { stdout: notices } = await sh(source, `tar -xOzf ${tarball} package/dist/THIRD-PARTY-NOTICES.txt`);
  // One of the command's, of the page's, and of a library's own.
  for (const name of ["js-yaml", "preact", "highlight.js"]) {
    assert.match(notices, new RegExp(`^===== ${name} .*\\n\\n[^=]*Copyright`, "m"));
  }

  for (const type of ["commonjs", "module"]) {
    const manifest = { "package.json": JSON.stringify({ type }) };
    const local = fresh(manifest);
    await sh(local, `npm install ${tarball}`);
    await reachesCheckpoint(local, "npx --no ops");

    const global = fresh(manifest);
    await sh(global, `npm install --global --prefix "$SCRATCH/global" ${tarball}`);
    await reachesCheckpoint(global, "ops", onPath("global/bin"));
    assert.match(
      (await sh(global, "node tools/ops.js context planning", { exit: 1 })).stderr,
      /isn't installed[^]*npm install/,
    );
  }

  await installsFromGit();

  scratch.write("deno/bin/deno", `#!/bin/sh\nexec "${Deno.execPath()}" "$@"`);
  await sh(source, '$DENO install --global -A --root "$SCRATCH/deno" --name ops --config deno.json tools/cli/main.ts');
  await reachesCheckpoint(fresh(), "ops", onPath("deno/bin"));

  const withoutNode = { env: { PATH: `${scratch.path("deno/bin")}:${programsOnly(scratch).PATH}` } };
  assert.match((await sh(source, "deno run -A tools/ops.js context planning", withoutNode)).stdout, /\bmain\b/);
  scratch.write("bin/claude", "#!/bin/sh\n");
  const hooked = fresh({ "package.json": '{ "dependencies": { "left-alone": "1" } }' });
  await sh(hooked, "ops init --hooks && ops milestone start m 1.1", withoutNode);
  const [{ command }] = JSON.parse(hooked.read(".claude/settings.json")).hooks.SessionStart[0].hooks;
  const event = JSON.stringify({ hook_event_name: "SessionStart", session_id: "one", cwd: hooked.root });
  const { stdout } = await sh(hooked, `export CLAUDE_PROJECT_DIR="$PWD"; echo '${event}' | ${command}`, withoutNode);
  assert.match(stdout, /additionalContext.*in-progress/);

  for (
    const command of [
      `npx --no -- tsc --strict --module nodenext --target es2022 use.mts && ${NODE} use.mjs`,
      "$DENO run -qA --check use.mts",
    ]
  ) {
    const project = fresh({ "package.json": "{}", "use.mts": USES_LIBRARY });
    await sh(project, `npm install ${tarball} typescript@5`);
    assert.deepEqual(JSON.parse((await sh(project, command)).stdout), ["main", 0, ["checkpoints/m.md"], 200]);
  }
});
