// What an agent wrote lands whole, is refused by name, or is kept.
import assert from "node:assert/strict";
import { scenario, until, waitFor } from "../support/scratch.ts";

const ONE = { m: ["1.1 One"] };
const changes = (project) => project.git("diff", "--name-status", "--no-renames", "main", "line/main").split("\n");
const everything = (project) => project.git("log", "--all", "-p", "--text", "--format=");
const asideOf = (project) => project.keptRefs().find((ref) => ref.endsWith("-aside"));

for (const move of ["git mv", "mv"]) {
  scenario(`\`${move}\` of tracked files that are ignored, or named like secrets, lands as a move`, async (scratch) => {
    const project = scratch.project({
      files: { "data/a.csv": "1\n", "data/b.csv": "2\n", ".env.test": "KEY=none\n" },
      milestones: ONE,
      agent: `${move} data fixtures; ${move} .env.test fixtures/; ${move} fixtures/b.csv fixtures/c.csv`,
    });
    project.write(".gitignore", "*.csv\n.env*\n");
    project.commit();
    await project.ops("autobuild");
    const files = project.git("ls-tree", "-r", "--name-only", "line/main", "data", "fixtures", ".env.test");
    assert.equal(files, "fixtures/.env.test\nfixtures/a.csv\nfixtures/c.csv");
  });
}

scenario("a rename of case lands where git is set to ignore case", async (scratch) => {
  const project = scratch.project({ milestones: ONE, agent: "git mv README.md Readme.md" });
  project.git("config", "core.ignorecase", "true");
  await project.ops("autobuild");
  assert.deepEqual(changes(project), ["D\tREADME.md", "A\tReadme.md"]);
});

scenario("a file that the agent force-adds lands, through the guard", async (scratch) => {
  const project = scratch.project({
    files: { ".gitignore": "lib/\n" },
    milestones: ONE,
    agent: `mkdir -p web/lib; echo 1 > web/lib/util.js
      [ $OPS_ATTEMPT = 2 ] || echo A=b > web/lib/.env; git add -f web/lib`,
  });
  await project.ops("autobuild");
  assert.match(scratch.read("prompt-2"), /adds a secret in web\/lib\/\.env/);
  assert.deepEqual(changes(project), ["A\tweb/lib/util.js"]);
});

scenario("a new source file that an ignore rule hides is named and kept, and output isn't", async (scratch) => {
  const project = scratch.project({
    files: { ".gitignore": "lib/\ndist/\n*.log\n" },
    milestones: ONE,
    runner: { verify: "test ! -e red" },
    agent: `mkdir -p web/lib dist; echo mine > web/lib/util.js; touch dist/out.js a.log feature red
      [ $OPS_ATTEMPT = 1 ] || rm red`,
  });
  const { stderr } = await project.ops("autobuild");
  assert.match(scratch.read("prompt-2"), /keeps these new files out of the change: web\/lib\/util\.js\./);
  assert.match(stderr, /an ignore rule kept web\/lib\/util\.js out of m\/1\.1/);
  assert.match(project.read("checkpoints/m.md"), /ignore rule kept out\n+.*`web\/lib\/util\.js`, kept at refs/);
  assert.equal(project.git("show", `${asideOf(project)}:web/lib/util.js`), "mine");
});

scenario("an agent's stashes are kept at Ctrl-C, and the next run goes on from the last", async (scratch) => {
  const project = scratch.project({
    milestones: ONE,
    agent: `[ -e "$SCRATCH/stashed" ] && exit
      echo first >> README.md; git stash -q; echo second > new; echo A=hidden > .env; git stash -qu
      touch "$SCRATCH/stashed"; ${waitFor("never")}`,
  });
  const run = project.start("autobuild");
  await until(() => scratch.has("stashed"));
  run.kill("SIGINT");
  assert.match((await run.finished).stderr, /kept at refs\/ops\/kept\/\S+-aside: its stash/);
  assert.match(project.git("show", `${asideOf(project)}:README.md`), /first/);
  assert.doesNotMatch(everything(project), /A=hidden/);
  await project.ops("autobuild");
  assert.deepEqual(changes(project), ["A\tnew"]);
});

function withSubmodule(scratch, options) {
  const library = scratch.project({ name: "library" });
  const project = scratch.project({ ...options, runner: { attempts: 1, ...options.runner } });
  project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root, "vendor/lib");
  project.commit();
  return { project, library };
}

scenario("refused edits in a submodule are kept", async (scratch) => {
  const agent = "echo patched >> vendor/lib/README.md; echo new > vendor/lib/new";
  const { project } = withSubmodule(scratch, { milestones: ONE, agent });
  assert.match((await project.ops("autobuild", { exit: 4 })).output, /inside the submodule vendor\/lib/);
  assert.match(project.git("show", `${asideOf(project)}:vendor/lib/README.md`), /patched/);
  assert.equal(project.git("show", `${asideOf(project)}:vendor/lib/new`), "new");
});

scenario("a submodule bump lands when it is allowed, if others can get its commit", async (scratch) => {
  const { project, library } = withSubmodule(scratch, {
    milestones: { m: ["1.1 Bump (allow: vendor/lib)"] },
    runner: { attempts: 2 },
    agent: `cd vendor/lib; git fetch -q "$SCRATCH/library"; git checkout -q FETCH_HEAD
      [ $OPS_ATTEMPT = 2 ] || git commit -qm Mine --allow-empty`,
  });
  library.commit("Newer");
  await project.ops("autobuild", { env: { GIT_ALLOW_PROTOCOL: "file" } });
  assert.match(scratch.read("prompt-2"), /couldn't check the submodule vendor\/lib out/);
  assert.equal(project.git("rev-parse", "line/main:vendor/lib"), library.git("rev-parse", "HEAD"));
});

// Built here, so that no scanner takes this file for a leak.
const VALUE = "v4lue".repeat(6);
const TOKEN = `ghp_${VALUE}abcdef`;
const KEY = `-----BEGIN RSA ${"PRIVATE"} KEY-----\\n${VALUE}\\n-----END RSA ${"PRIVATE"} KEY-----\\n`;
const LEAKS = {
  "a key in a binary file": [`printf '\\0${KEY}' > blob`, "blob"],
  "a key in a file marked -diff": [`printf -- '${KEY}' > a.lock`, "a.lock"],
  "a variable's value in a binary file": [`printf '\\0%s' "$API_KEY" > blob`, "blob", { env: { API_KEY: VALUE } }],
  "a token far into a large file": [`(yes | head -c 3145720; echo " ${TOKEN}") > big`, "big"],
  "a value from a copied .env": ["cut -d= -f2 .env > config.js", "config.js", { runner: { copy: [".env"] } }],
  "a value from copied JSON": ["cp creds.json fixture", "fixture", { runner: { copy: ["creds.json"] } }],
  "a token from a copied .npmrc": ["cp .npmrc fixture", "fixture", { runner: { copy: [".npmrc"] } }],
  "prod.env": ["echo A=b > prod.env", "prod.env"],
};

for (const [name, [leak, path, { env, runner } = {}]] of Object.entries(LEAKS)) {
  scenario(`${name} is refused, masked and stored nowhere`, async (scratch) => {
    const project = scratch.project({
      files: {
        ".gitattributes": "*.lock -diff\n",
        ".gitignore": ".env\ncreds.json\n.npmrc\n",
        ".env": `STRIPE=${VALUE}\n`,
        "creds.json": JSON.stringify({ db: { apiKey: VALUE } }),
        ".npmrc": `//registry.example/:_authToken=${VALUE}\n`,
      },
      milestones: ONE,
      runner: { attempts: 2, ...runner },
      agent: `touch feature; ${leak}; tail -c 200 ${path}; [ $OPS_ATTEMPT = 1 ]`,
    });
    const { output } = await project.ops("autobuild", { exit: 4, env });
    assert.ok(output.includes(`the change adds a secret in ${path}`), output);
    assert.equal(project.git("diff", "--name-only", "main", project.keptRefs()[0]), "feature");
    const logs = (await project.ops("logs m/1.1")).stdout;
    assert.ok(![output, logs, project.read("planning/human/m-1.1.md"), everything(project)].join().includes(VALUE));
  });
}

scenario("a token that the repository already holds may be edited around", async (scratch) => {
  const project = scratch.project({ files: { fixture: `${TOKEN}\n` }, milestones: ONE, agent: "echo more >> fixture" });
  await project.ops("autobuild");
  assert.deepEqual(changes(project), ["M\tfixture"]);
});

for (const attribute of ["-diff", "binary", "conflict-marker-size=12", "-whitespace"]) {
  scenario(`conflict markers are refused in a file with ${attribute}`, async (scratch) => {
    const project = scratch.project({
      files: { ".gitattributes": `file ${attribute}\n` },
      milestones: ONE,
      agent: `printf '%s\\n' '<<<<<<< ours' a ======= b '>>>>>>> theirs' > file
        [ $OPS_ATTEMPT = 1 ] || printf 'Title\\n=======\\n' > file`,
    });
    await project.ops("autobuild");
    assert.match(scratch.read("prompt-2"), /conflict markers are left in file/);
  });
}

scenario("`protect` answers as git check-ignore does", async (scratch) => {
  const protect = ["app/(auth)", "[!a]*.sql", "docs/*", "!docs/open.md", "/top", "a+b"];
  const paths = "app/(auth)/page.ts app/auth/page.ts a.sql db/b.sql docs/shut.md docs/open.md top db/top a+b aab"
    .split(" ");
  const project = scratch.project({
    milestones: ONE,
    runner: { protect },
    agent: `[ $OPS_ATTEMPT = 2 ] || for f in '${paths.join("' '")}'; do mkdir -p "$(dirname "$f")"; touch "$f"; done`,
  });
  await project.ops("autobuild");
  scratch.write("patterns", protect.join("\n"));
  const shut = project.git("-c", `core.excludesFile=${scratch.path("patterns")}`, "check-ignore", ...paths).split("\n");
  assert.equal(shut.length, 5);
  assert.deepEqual(changes(project), paths.filter((path) => !shut.includes(path)).sort().map((path) => `A\t${path}`));
});

scenario("a file over 50 MB needs an allowance, and the guard's memory doesn't grow with it", async (scratch) => {
  const project = scratch.project({
    milestones: { m: ["1.1 One (allow: data.txt)", "1.2 Two"] },
    runner: { attempts: 1 },
    agent: "if [ $OPS_TASK = m/1.1 ]; then yes some text | head -c 150000000 > data.txt; " +
      "else head -c 53000000 /dev/zero > other.bin; fi",
  });
  await project.ops("autobuild", { exit: 4, env: { NODE_OPTIONS: "--max-old-space-size=64" } });
  assert.deepEqual(changes(project), ["A\tdata.txt"]);
  assert.match(project.read("planning/human/m-1.2.md"), /other\.bin is 51 MB[^]*\(allow: other\.bin\)/);
});

scenario("a value that only looks random can be allowed, and a model's name is none", async (scratch) => {
  const project = scratch.project({
    files: { ".gitignore": ".env\n", ".env": `MODEL=large-model-4-5-20250929\nSITE=${VALUE}\n` },
    milestones: { m: ["1.1 One", "1.2 Two (allow: site)"] },
    runner: { copy: [".env"] },
    agent: "if [ $OPS_TASK = m/1.1 ]; then grep MODEL .env > model; else grep SITE .env > site; fi",
  });
  await project.ops("autobuild");
  assert.deepEqual(changes(project), ["A\tmodel", "A\tsite"]);
});

scenario(
  "a new file in a copied folder lands, as does a file of `setup` that the agent force-adds",
  async (scratch) => {
    const project = scratch.project({
      files: { ".gitignore": "local.yml\n", "config/app.yml": "", "config/local.yml": "" },
      milestones: ONE,
      runner: { copy: ["config"], setup: "touch made.lock junk" },
      agent: "touch config/routes.js; git add -A; git add -f made.lock",
    });
    await project.ops("autobuild");
    assert.deepEqual(changes(project), ["A\tconfig/routes.js", "A\tmade.lock"]);
  },
);

scenario("hidden sources are named in folders that look like output, and beside what `setup` made", async (scratch) => {
  const project = scratch.project({
    files: { ".gitignore": "build/\ndata/\nlib/\n" },
    milestones: ONE,
    runner: { setup: "mkdir lib; touch lib/gen.js" },
    agent: "mkdir -p build src/build src/data; touch feature build/a.js src/build/a.js src/data/a.json lib/util.js",
  });
  assert.match(
    (await project.ops("autobuild")).stderr,
    /kept lib\/util\.js, src\/build\/a\.js, src\/data\/a\.json out of/,
  );
});

scenario("in a project's subfolder, the annotation that a refusal names opens a path above it", async (scratch) => {
  const project = scratch.project({ milestones: ONE, runner: { attempts: 1 }, agent: "touch ../../.envrc" });
  project.write("svc/api/README.md", "");
  project.git("mv", ".milestones", "svc/api");
  project.commit();
  const [annotation] = /\(allow: .*?\)/.exec((await project.ops("autobuild", { cwd: "svc/api", exit: 4 })).output);
  project.replace("svc/api/.milestones/m.md", "1.1 One", `1.1 One ${annotation}`);
  project.replace("svc/api/planning/human/m-1.1.md", "status: pendiente", "status: resuelta");
  await project.ops("autobuild", { cwd: "svc/api" });
  assert.deepEqual(changes(project), ["A\t.envrc"]);
});
