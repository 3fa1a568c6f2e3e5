import assert from "node:assert/strict";
import { readdirSync, symlinkSync } from "node:fs";
import { sandboxScenarios } from "../support/real_agents.ts";
import { readProc, until } from "../support/scratch.ts";

const scenario = sandboxScenarios();
const ONE = { shop: ["1.1 [simple] Work"] };

/** A project whose confined agent runs `script`. It can't write the usual record of its calls. */
function confined(scratch, script, { runner, ...rest } = {}) {
  const project = scratch.project({ milestones: ONE, ...rest, runner: { sandbox: true, attempts: 1, ...runner } });
  scratch.write("agent.sh", script);
  return project;
}

/** Shell that prints those of `paths` that it could write to. */
function tryWriting(paths) {
  return paths.map((path) => `(mkdir -p "$(dirname "${path}")" && echo x >> "${path}") 2> /dev/null && echo "${path}";`)
    .join(" ");
}

scenario("the agent, setup and the checks can't write outside the worktree", async (scratch) => {
  const root = scratch.path("project");
  const store = `${scratch.home}/.claude/projects/${root.replaceAll("/", "-")}`;
  scratch.write("home/.claude/settings.json", "{}");
  scratch.write("home/.npm/_npx/tool.js", "");
  const outside = tryWriting([
    ...["$SCRATCH/linked/new", "$SCRATCH/new", ".git", "$OWN/../index"],
    ...["$OWN/modules/new", "$OWN/../borrowed/objects/new"],
  ]);
  scratch.write("probe.sh", `OWN=$(git rev-parse --git-dir); test -z "$( ${outside})"`);
  const atHome = [
    `${store}/milestones/shop.md`,
    "$HOME/.claude/settings.json",
    "$HOME/.npm/_npx/tool.js",
    "$HOME/.profile",
    `${root}/README.md`,
  ];
  const inside = ["$TMPDIR/a", "/tmp/ops-private", "$npm_config_cache/a", "$XDG_CACHE_HOME/a", "$HOME/extra/a"];
  const project = confined(
    scratch,
    `OWN=$(git rev-parse --git-dir); ${tryWriting(atHome)} { ${outside} } > outside; { ${
      tryWriting(inside)
    } } | wc -l > inside; cp "$SCRATCH/probe.sh" probe.sh
    { ls -A "$SCRATCH/linked"; pwd; git log --format=%s; git diff --name-only; } | xargs > seen
    ! mv .git moved`,
    { runner: { setup: 'sh "$SCRATCH/probe.sh"', verify: "test ! -e probe.sh || sh probe.sh", writable: "~/extra" } },
  );
  project.git("worktree", "add", "-q", scratch.path("linked"));
  await project.ops("autobuild");
  const landed = (name) => project.git("show", `line/main:${name}`);
  assert.deepEqual(["outside", "inside", "seen"].map(landed), ["", "5", `${root} Start README.md`]);
  assert.deepEqual([
    scratch.has("home/.profile"),
    scratch.has(`${store}/milestones`),
    scratch.read("home/.npm/_npx/tool.js"),
  ], [
    false,
    false,
    "",
  ]);
  assert.deepEqual([scratch.has("home/extra/a"), scratch.has("/tmp/ops-private")], [true, false]);
  assert.deepEqual([project.read("README.md"), scratch.read("home/.claude/settings.json")], ["# Project\n", "{}"]);
});

scenario(
  "a CLI installed in the checkout renews its login, and can plant nothing in its folder",
  async (scratch) => {
    const project = confined(scratch, "", { runner: { agent: "claude" }, files: { ".gitignore": "node_modules\n" } });
    const store = `projects/${project.root.replaceAll("/", "-")}/milestones/config.yml`;
    const kept = ["settings.json", "skills/a/SKILL.md", store];
    for (const name of [...kept, ".credentials.json", "shell-snapshots/a.sh"]) {
      scratch.write(`home/.claude/${name}`, name === ".credentials.json" ? "{}" : "");
    }
    const names = [...kept, "skills/b/SKILL.md", ".credentials.json", "shell-snapshots/a.sh", "CLAUDE.md"];
    project.write(
      "node_modules/cli/cli.sh",
      `#!/bin/sh\n(cd ~/.claude; ${tryWriting(names)} echo '{"renewed": 1}' > .credentials.json) | xargs > wrote
    echo '{"type": "result", "subtype": "success", "result": "OPS_STATUS: done"}'`,
    );
    project.write("node_modules/.bin/other", "");
    symlinkSync("../cli/cli.sh", project.path("node_modules/.bin/claude"));
    await project.ops("autobuild", { env: { PATH: `${project.path("node_modules/.bin")}:${scratch.env.PATH}` } });
    assert.equal(project.git("show", "line/main:wrote"), ".credentials.json shell-snapshots/a.sh CLAUDE.md");
    const changed = names.filter((name) => scratch.has(`home/.claude/${name}`) && scratch.read(`home/.claude/${name}`));
    assert.deepEqual([changed, scratch.read("home/.claude/.credentials.json")], [
      [".credentials.json"],
      '{"renewed": 1}\n',
    ]);
  },
);

scenario("a submodule's link to its repository can't be changed or moved aside", async (scratch) => {
  const library = scratch.project({ name: "library" });
  const project = confined(
    scratch,
    `{ ${tryWriting(["vendor/lib/.git"])} mv vendor moved && echo moved; git -C vendor/lib log --format=%s; } > seen`,
  );
  project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root, "vendor/lib");
  project.commit();
  await project.ops("autobuild");
  assert.equal(project.git("show", "line/main:seen"), "Start");
});

scenario("plan and review calls get a read-only worktree, also in a subfolder with a space", async (scratch) => {
  const project = confined(
    scratch,
    `touch "$OPS_PHASE" && wrote=yes || wrote=no; echo "wrote: $wrote"
    case $OPS_PHASE$wrote in reviewno) echo '{"status": "done"}' > "$OPS_RESULT";; esac`,
    { name: "my répo", milestones: { shop: ["1.1 [complejo] Work"] }, runner: { review: true } },
  );
  project.write("the app/README.md", "");
  project.git("mv", ".milestones", "the app");
  project.commit();
  await project.ops("autobuild", { cwd: "the app" });
  assert.equal(project.read("the app/.milestones/plans/shop-1.1.md"), "wrote: no\n");
  assert.equal(project.git("diff", "--name-only", "main", "line/main"), "the app/build");
});

scenario("no descendant outlives a confined call, or a runner that is killed", async (scratch) => {
  const marker = `${scratch.folder}/marker`;
  const count = () =>
    readdirSync("/proc").filter((pid) => readProc(pid, "cmdline").replaceAll("\0", " ").includes(marker)).length;
  const project = confined(
    scratch,
    `setsid env -i /bin/sh -c 'trap "" TERM; touch up; sleep 300; :' ${marker} > /dev/null 2>&1 &
    while [ ! -e up ]; do sleep 0.01; done; mv up "up-\${OPS_TASK#*/}"
    [ "$OPS_TASK" = shop/1.1 ] || sleep 300`,
    { milestones: { shop: ["1.1 First", "1.2 Second"] } },
  );
  await project.ops("autobuild --max 1");
  assert.equal(count(), 0);
  const run = project.start("autobuild");
  await until(() => count() > 0);
  run.kill("SIGKILL");
  await until(() => count() === 0);
});

scenario("a CLI reads a rule that is a link into the person's dotfiles, and none of the rest", async (scratch) => {
  const project = confined(scratch, "", { runner: { agent: "claude" } });
  for (const name of ["dotfiles/rule.md", "dotfiles/other", ".claude/rules/own.md"]) {
    scratch.write(`home/${name}`, `${name}\n`);
  }
  symlinkSync("../../dotfiles/rule.md", scratch.path("home/.claude/rules/linked.md"));
  // One into the checkout mustn't cover the worktree's file.
  symlinkSync(project.path("README.md"), scratch.path("home/.claude/rules/readme.md"));
  scratch.write(
    "bin/claude",
    `#!/bin/sh\ncat ~/.claude/rules/linked.md ~/dotfiles/other > README.md
    echo '{"type": "result", "subtype": "success", "result": "OPS_STATUS: done"}'`,
  );
  await project.ops("autobuild", { env: { PATH: `${scratch.path("bin")}:${scratch.env.PATH}` } });
  assert.equal(project.git("show", "line/main:README.md"), "dotfiles/rule.md");
});
