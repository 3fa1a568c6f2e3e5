import assert from "node:assert/strict";
import { scenario } from "../support/scratch.ts";

const json = JSON.stringify;
const scripts = (entries, more = {}) => json({ scripts: entries, ...more });
const CI = ".github/workflows/ci.yml";
const job = (steps, more = {}) => ({
  "runs-on": "ubuntu-latest",
  ...more,
  steps: steps.map((step) => step.trim ? { run: step } : step),
});
const workflow = (jobs, on = "pull_request") => json({ on, jobs });
const VENV = "python3 -m venv .venv";
const CTEST = ["cmake --build build", "ctest --test-dir build --output-on-failure --no-tests=error"];
const CMAKE =
  'option(EXTRAS "More" OFF)\noption(A_BUILD_TESTS "Tests" OFF)\noption(A_WITHOUT_TESTS "None" OFF)\noption(FAST "Fast" OFF)\nenable_testing()\n';

/** A project's files, then its `verify` and its `setup`. */
const PROJECTS = {
  "Bun": [{ "package.json": scripts({ test: "vitest" }), "bun.lock": "" }, ["bun run test"], [
    "bun install --frozen-lockfile",
  ]],
  "Bun's own runner": [{ "package.json": "{}", "bun.lockb": "", "a.test.ts": "" }, ["bun test"], [
    "bun install --frozen-lockfile",
  ]],
  "npm beside a deno.json": [{ "package.json": scripts({ test: "jest" }), "deno.json": '{ "name": "@a/b" }' }, [
    "npm test",
  ], ["npm install"]],
  "Deno beside a package.json": [{ "package.json": scripts({ prepare: "x" }), "deno.json": "{}" }, ["deno test -A"], [
    "deno install",
  ]],
  "a lock file that is ignored": [
    { "package.json": scripts({ test: "jest" }), "package-lock.json": "", ".gitignore": "*-lock.json" },
    ["npm test"],
    ["npm install"],
  ],
  "a pnpm workspace": [
    {
      "package.json": "{}",
      "pnpm-workspace.yaml": "packages: [apps/*]",
      "apps/a/package.json": scripts({ test: "jest" }),
    },
    ["pnpm --recursive run test"],
    ["pnpm install"],
  ],
  "scripts that can't fail or end": [
    { "package.json": scripts({ lint: "eslint . || true", test: "jest --watch", "test:ci": "jest" }) },
    ["npm run test:ci"],
    ["npm install"],
  ],
  "a test script that only echoes": [{ "package.json": scripts({ test: "echo ok" }) }, [], ["npm install"]],
  "Create React App": [{ "package.json": scripts({ test: "react-scripts test" }) }, ["CI=true npm test"], [
    "npm install",
  ]],
  "a test script that goes on to publish": [
    {
      "package.json": scripts({ test: "jest", posttest: "run-s ship:*", "ship:npm": "sh go.sh" }),
      "go.sh": "npm publish",
    },
    [],
    ["npm install"],
  ],
  "uv extras and groups": [
    {
      "pyproject.toml":
        '[project.optional-dependencies]\ngpu = ["torch"]\ncheck = ["pytest>=8"]\n[dependency-groups]\ntest = ["httpx"]\ndocs = ["sphinx"]',
      "uv.lock": "",
    },
    ["uv run pytest"],
    ["uv sync --extra check --group test"],
  ],
  "a uv workspace": [
    { "pyproject.toml": '[tool.uv.workspace]\nmembers = ["api"]', "api/pyproject.toml": "", "api/tests/test_a.py": "" },
    ["uv run --directory api pytest"],
    ["uv sync --all-packages"],
  ],
  "Django": [{ "manage.py": "", "requirements.txt": "django" }, [".venv/bin/python manage.py test"], [
    VENV,
    ".venv/bin/pip install -r requirements.txt",
  ]],
  "Django with pytest": [{ "manage.py": "", "requirements.txt": "pytest-django" }, [".venv/bin/python -m pytest"], [
    VENV,
    ".venv/bin/pip install -r requirements.txt pytest",
  ]],
  "Rails beside a package.json": [
    { "Gemfile": "", "bin/rails": "", "config/database.yml": "", "package.json": "{}", "yarn.lock": "" },
    ["bin/rails test"],
    [
      "yarn install --frozen-lockfile",
      "bundle config set --local path vendor/bundle && bundle install",
      "RAILS_ENV=test bin/rails db:test:prepare",
    ],
  ],
  "a Cargo workspace": [{ "Cargo.toml": '[package]\n[workspace]\nmembers = ["api"]', "api/Cargo.toml": "" }, [
    "cargo test --workspace",
  ], ["cargo fetch"]],
  "go.work": [{ "go.work": "use (\n\t./a // first\n\t../far\n)\nuse ./b\n", "a/go.mod": "", "b/go.mod": "" }, [
    "go vet ./a/... ./b/...",
    "go test ./a/... ./b/...",
  ], ["go mod download"]],
  "Maven": [{ "pom.xml": "", "mvnw": "" }, ["./mvnw -B test"], []],
  "Gradle": [{ "settings.gradle.kts": "", "gradlew": "", "app/build.gradle.kts": "" }, ["./gradlew test"], []],
  "Composer": [{ "composer.json": '{ "require-dev": { "phpunit/phpunit": "11" } }' }, ["vendor/bin/phpunit"], [
    "composer install --no-interaction",
  ]],
  "Laravel, whose key is made once": [
    {
      "composer.json": "{}",
      "artisan": "",
      ".env.example": "",
      "a.dist": "",
      [CI]: workflow({ a: job(["cp .env.example .env\ncp a.dist a\ncp a ~/a", "php artisan test"]) }),
    },
    ["php artisan test"],
    [
      "composer install --no-interaction",
      "test -f .env || { cp .env.example .env && php artisan key:generate; }",
      "cp a.dist a",
    ],
  ],
  "dotnet": [{ "A.sln": "", "A.csproj": "" }, ["dotnet test A.sln"], ["dotnet restore A.sln"]],
  "Mix": [{ "mix.exs": "" }, ["mix test"], ["mix deps.get"]],
  "CMake beside a Makefile's demo": [
    {
      "CMakeLists.txt": CMAKE,
      "Makefile": "test:\n\t./demo",
      ".gitignore": "build/",
      [CI]: workflow({
        linux: job([
          "if a; then O='-DEXTRAS=ON -DFAST=ON'; else O='-DEXTRAS=ON -DFAST=OFF'; fi\ncmake . $O\nmake test",
        ]),
      }),
    },
    CTEST,
    ["cmake -S . -B build -DEXTRAS=ON -DA_BUILD_TESTS=ON"],
  ],
  "parts in folders": [
    {
      "requirements.txt": "mkdocs",
      "api/go.mod": "",
      "web ui/package.json": scripts({ test: "jest" }),
      "examples/a/package.json": scripts({ test: "jest" }),
    },
    ["cd api && go vet ./...", "cd api && go test ./...", "cd 'web ui' && npm test"],
    ["cd api && go mod download", "cd 'web ui' && npm install"],
  ],
  "CI that tests one of two ecosystems": [
    {
      "Cargo.toml": "[workspace]",
      "package.json": scripts({ test: "jest" }),
      [CI]: workflow({
        a: job(["cargo fmt", "cargo clippy -- -D warnings", "cargo test --all-features"]),
        b: job(["cargo test --features x"]),
      }),
    },
    ["cargo clippy -- -D warnings", "cargo test --workspace --all-features", "npm test"],
    ["npm install", "cargo fetch"],
  ],
  "CI that calls a Makefile": [
    {
      "requirements.txt": "",
      "ci.txt": "",
      "test_a.py": "",
      "Makefile": "PY = pytest\nci: unit\nunit:\n\t$(PY) -q\nlint:\n\tdocker run linter",
      [CI]: workflow({ a: job(["pip install -U pip\npip install -r ci.txt freezegun", "make lint", "make ci"]) }),
    },
    [". .venv/bin/activate && make ci"],
    [VENV, ".venv/bin/pip install -r ci.txt freezegun pytest"],
  ],
  "CI whose test step needs an expression": [
    {
      "pyproject.toml": '[project.optional-dependencies]\nyaml = ["pyyaml"]',
      "uv.lock": "",
      [CI]: workflow({ a: job(["uv sync --all-extras", "uv run pytest -k ${{ matrix.k }}"]) }),
    },
    ["uv run pytest"],
    ["uv sync --extra yaml"],
  ],
  "a reusable workflow and an action": [
    {
      "web/package.json": scripts({ "test:unit": "jest", build: "tsc" }),
      [CI]: workflow({ a: { uses: "./.github/workflows/b.yml" } }),
      ".github/workflows/b.yml": workflow({
        b: job([{ uses: "./.github/actions/c" }, { run: "npm run test:unit", env: { TZ: "UTC", DATABASE_URL: "x" } }], {
          defaults: { run: { "working-directory": "web" } },
        }),
      }, "workflow_call"),
      ".github/actions/c/action.yml": json({ runs: { steps: [{ run: "npm --prefix web run build", shell: "bash" }] } }),
    },
    ["cd web && npm run build", "cd web && TZ=UTC npm run test:unit"],
    ["cd web && npm install"],
  ],
  "CI whose tests need a secret": [
    {
      "package.json": scripts({ lint: "eslint .", test: "jest" }),
      [CI]: workflow({ a: job([{ run: "npm run test", env: { KEY: "${{ secrets.KEY }}" } }]) }),
    },
    ["npm run lint"],
    ["npm install"],
  ],
  "CI that builds and then runs a file": [
    {
      "Makefile": "all:\n\tcc a.c",
      "tests/run_tests.py": "",
      [CI]: workflow({ a: job(["make", "python3 tests/run_tests.py"]) }),
    },
    ["make", "python3 tests/run_tests.py"],
    [],
  ],
  "GitLab": [
    {
      "pom.xml": "",
      ".gitlab-ci.yml":
        ".a: &a\n  before_script: [!reference [.b, script]]\n.tags:\n  only: [tags]\nfull:\n  extends: .tags\n  script: mvn -Pall test\nown:\n  rules: [{ if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH }]\n  script: mvn -Pmain test\nall:\n  <<: *a\n  script: [mvn deploy, mvn -B install]\n",
    },
    ["mvn -B verify"],
    [],
  ],
  "CircleCI": [
    {
      "go.mod": "",
      ".circleci/config.yml": json({
        jobs: {
          a: { steps: [{ run: "go test -v ./..." }] },
          b: { steps: ["checkout", { run: { command: "go test -race ./..." } }] },
        },
        workflows: { all: { jobs: [{ a: { context: "keys" } }, "b"] } },
      }),
    },
    ["go test -race ./..."],
    ["go mod download"],
  ],
  "Flutter, and not its Android shell": [
    { "pubspec.yaml": "dependencies:\n  flutter:\n    sdk: flutter\n", "android/build.gradle": "" },
    ["flutter test"],
    ["flutter pub get"],
  ],
  "Dart": [{ "pubspec.yaml": "name: shop\n" }, ["dart test"], ["dart pub get"]],
  "a script that runs the tests under any name": [
    {
      "package.json": scripts({
        quality: "eslint . && jest",
        bootstrap: "npm install jest && rm -r .jest",
        test: "jest",
      }),
      [CI]: workflow({ all: job(["npm run bootstrap", "npm run quality"]) }),
    },
    ["npm run quality"],
    ["npm install"],
  ],
  "a program that is only named after CI": [
    { "go.mod": "", "ci_artifacts.py": "", [CI]: workflow({ all: job(["go test ./...", "python ci_artifacts.py"]) }) },
    ["go test ./..."],
    ["go mod download"],
  ],
  "tox, where CI leaves the tests' needs to it": [
    {
      "requirements.txt": "pytest\n",
      "tox.ini": "[testenv]\ndeps = time-machine\n",
      [CI]: workflow({ docs: job(["tox -e docs"]), test: job(["tox -v -- --cov"]) }),
    },
    [".venv/bin/python -m tox -e py"],
    [VENV, ".venv/bin/pip install -r requirements.txt tox"],
  ],
  "pytest, with the packages that only tox.ini names": [
    {
      "requirements.txt": "pytest\n",
      "tox.ini": "[testenv]\ndeps =\n  time-machine\n  old: six\ncommands =\n  pytest\n",
    },
    [".venv/bin/python -m pytest"],
    [VENV, ".venv/bin/pip install -r requirements.txt time-machine pytest"],
  ],
  "a part that is named after its product": [
    { "go.mod": "", "shop.client/package.json": scripts({ test: "jest" }) },
    ["go vet ./...", "go test ./...", "cd shop.client && npm test"],
    ["go mod download", "cd shop.client && npm install"],
  ],
};

function repository(scratch, name, files) {
  const project = scratch.folderAt(name);
  project.git("init", "-q");
  for (const [path, text] of Object.entries(files)) project.write(path, text);
  return project;
}

for (const [kind, [files, verify, setup]] of Object.entries(PROJECTS)) {
  scenario(`init picks the checks of ${kind}`, async (scratch) => {
    const { detected, sources } = await repository(scratch, "project", files).json("init");
    assert.deepEqual([detected.verify, detected.setup], [verify, setup]);
    for (const command of [...verify, ...setup]) assert.ok(sources[command].split(",")[0] in files, command);
  });
}

scenario(
  "init takes nothing from CI that ships, needs CI, can't fail or isn't run for a pull request",
  async (scratch) => {
    const refused = {
      secret: (run) => job([{ run, env: { KEY: "${{ secrets.KEY }}" } }]),
      inherited: (run) => job([run], { env: { KEY: "${{ secrets.KEY }}" } }),
      expression: (run) => job([`${run} -- \${{ matrix.part }}`]),
      variable: (run) => job([`${run} -- $PART`]),
      forgiven: (run) => job([{ run, "continue-on-error": true }]),
      swallowed: (run) => job([`${run} || true`]),
      piped: (run) => job([`${run} | tee log`]),
      branch: (run) => job([`if [ -f x ]; then\n${run}\nfi`]),
      elsewhere: (run) => job([`cd "$RUNNER_TEMP"\n${run}`]),
      tagged: (run) => job([{ run, if: "startsWith(github.ref, 'refs/tags/')" }]),
      pushed: (run) => job([run], { if: "${{ github.event_name == 'push' }}" }),
      guarded: (run) => job([run], { environment: "production" }),
      other: (run) => job([run], { "runs-on": "windows-latest" }),
      deploy: (run) => job([run]),
      e2e: (run) => job([run]),
      unstable: (run) => job([{ uses: "some/toolchain@nightly" }, run]),
    };
    const names = [...Object.keys(refused), "main", "good"].map((_, index) => `lint:${index}`);
    const jobs = Object.fromEntries(
      Object.entries(refused).map(([name, make], index) => [name, make(`npm run ${names[index]}`)]),
    );
    const project = repository(scratch, "project", {
      "package.json": scripts({
        ...Object.fromEntries(names.map((name) => [name, "eslint ."])),
        check: "tsc && vercel --prod",
        test: "jest",
      }),
      [CI]: workflow({ ...jobs, good: job([`npm run ${names.at(-1)}`, "npm run check", "npm publish"]) }),
      ".github/workflows/main.yml": workflow({ a: job([`npm run ${names.at(-2)}`]) }, { push: { branches: ["main"] } }),
    });
    const { detected, leftOut } = await project.json("init");
    assert.deepEqual(detected.verify, [`npm run ${names.at(-1)}`, "npm test"]);
    assert.deepEqual([leftOut[0].why, leftOut.at(-1).why], ["it needs CI's secrets", "it publishes or deploys"]);
  },
);

scenario(
  "init says where each command came from, however the files were saved, and names a broken one",
  async (scratch) => {
    const saved = (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`;
    const project = repository(scratch, "project", {
      "package.json": saved('{\n"scripts": { "lint": "eslint .", "test": "jest" }\n}\n'),
      [CI]: saved(
        "on: [pull_request]\njobs:\n  style:\n    steps:\n      - run: |\n          npm ci\n          npm run \\\n            lint\n",
      ),
      ".github/workflows/old.yml": "on: [",
    });
    const { stdout, stderr } = await project.ops("init");
    assert.match(
      stdout,
      /npm run lint {2}\(from \.github\/workflows\/ci\.yml, job style\)\n +npm test {2}\(from package\.json\)/,
    );
    assert.match(stderr, /no check was taken from \.github\/workflows\/old\.yml:\d+: broken YAML/);
    assert.match(project.read(".milestones/config.yml"), /- npm test # from package\.json\n/);
    await project.ops("check");
  },
);

scenario("init warns of what CI's tests have and the checks lack, and of checks with no tests", async (scratch) => {
  const steps = job(["go test ./..."], { services: { postgres: {} }, env: { KEY: "${{ secrets.KEY }}" } });
  const tested = repository(scratch, "tested", { "go.mod": "", [CI]: workflow({ steps }) });
  assert.match((await tested.ops("init")).stderr, /have postgres beside them[^]*have secrets at hand/);
  const linted = repository(scratch, "linted", { "package.json": scripts({ lint: "eslint ." }) });
  assert.match((await linted.ops("init")).stderr, /none of the checks is known to run tests/);
});

scenario("in a Cauce project, init says that tools/ops.js stays, and no hook calls it", async (scratch) => {
  const project = repository(scratch, "project", { "ops.config.json": "{}", "tools/ops.js": "theirs" });
  scratch.write("bin/claude", "#!/bin/sh\n");
  const env = { PATH: `${scratch.path("bin")}:${scratch.env.PATH}` };
  assert.match((await project.ops("init --hooks", { env })).stderr, /Cauce's tools\/ops\.js was left in place/);
  assert.equal(project.read("tools/ops.js"), "theirs");
  assert.equal(JSON.parse(project.read(".claude/settings.json")).hooks.Stop[0].hooks[0].command, "ops hook");

  const plain = repository(scratch, "plain", {});
  await plain.ops("init");
  assert.equal((await plain.ops("init")).stderr, "");
});

scenario("init names the tests that it found in other folders and didn't take", async (scratch) => {
  const files = { "go.mod": "", "dashboard/package.json": scripts({ test: "jest" }), "examples/go.mod": "" };
  const { detected, leftOut } = await repository(scratch, "project", files).json("init");
  assert.deepEqual(detected.setup, ["go mod download"]);
  assert.deepEqual(leftOut.map(({ command }) => command), ["cd dashboard && npm test"]);
});
