import assert from "node:assert/strict";
import { independent, isRunning, milestone, scenario, until, waitFor, WRITES_A_FILE } from "../support/scratch.ts";

const TWO = ["1.1 Add the query [Backend]", "1.2 Encode CSV [Backend, QA]"];

scenario(
  "a line is built to its checkpoint, one commit a subtask, and goes on once that is resolved",
  async (scratch) => {
    const project = scratch.project({
      milestones: {
        orders: milestone(TWO, { line: "admin", order: 1 }),
        later: milestone(["1.1 Refund"], { line: "admin", order: 2 }),
      },
    });
    const head = project.git("rev-parse", "HEAD");
    const { stdout } = await project.ops("autobuild admin");
    assert.match(
      stdout,
      /2 subtasks landed on line\/admin[^]*checkpoints\/orders\.md[^]*ops review orders[^]*cost unknown/,
    );
    assert.deepEqual(project.landed("admin"), ["orders/1.1", "orders/1.2"]);
    assert.match(
      project.git("log", "-1", "--format=%B", "line/admin"),
      /^Encode CSV\n\nTask: orders\/1\.2\nClaim: \w+$/,
    );
    const tip = project.git("rev-parse", "--short=10", "line/admin");
    assert.ok(
      project.plan("orders").includes(
        `- [~] 1.2 Encode CSV \`⏳ pendiente aprobación (line/admin ${tip})\` [Backend, QA]\n`,
      ),
    );
    assert.match(
      project.plan("orders"),
      /status: in-progress[^]*— 1\.2 Encode CSV\n[^]*Verificación: `true` exit 0[^]*— 1\.1 Add/,
    );
    assert.match(
      project.read("checkpoints/orders.md"),
      /^---\nstatus: pendiente\nhito: orders\nline: admin\ncovers: \["\w+", "\w+"\]/,
    );
    assert.match(
      project.read("checkpoints/orders.md"),
      /changes: 1 file, \+1 -0[^]*checks: `true` exit 0\n.*attempts: 1\n.*cost: unknown/,
    );
    assert.equal(project.git("rev-parse", "HEAD"), head);
    assert.equal(project.git("status", "--porcelain"), " M .milestones/orders.md\n?? checkpoints/");
    assert.match(
      scratch.read(`home/.claude/projects/${project.root.replaceAll("/", "-")}/memory/milestone_orders.md`),
      /\| 2\/2 /,
    );

    await project.ops("autobuild --line admin", { exit: 3 });
    await project.ops("resolve orders");
    await project.ops("autobuild admin");
    assert.deepEqual(project.landed("admin"), ["orders/1.1", "orders/1.2", "later/1.1"]);
    await project.ops("resolve later");
    assert.match((await project.ops("autobuild admin")).stdout, /is finished/);
  },
);

scenario("with checkpoints off, a run goes through every milestone by order, created and slug", async (scratch) => {
  const one = ["1.1 Work"];
  const project = scratch.project({
    runner: { humanCheckpointBetweenMilestones: undefined },
    milestones: {
      a: milestone(one, { created: "2027-02-01" }),
      b: milestone(one, { order: 10 }),
      c: milestone(one, { order: 9 }),
      d: milestone(one),
      e: milestone(one),
    },
  });
  await project.ops("autobuild --milestone e");
  await project.ops("autobuild");
  assert.deepEqual(project.landed(), ["e/1.1", "c/1.1", "b/1.1", "d/1.1", "a/1.1"]);
  assert.ok(!project.has("checkpoints"));
});

scenario(
  "the prompt holds the subtask, its notes and what came before, and doesn't grow with the plan",
  async (scratch) => {
    const filler = Array.from({ length: 2000 }, (_, index) => `- [x] 1.${index + 1} Earlier ${index + 1}`);
    const project = scratch.project({
      runner: { verify: ["test -f README.md"] },
      milestones: {
        big: [...filler, "2.1 Last — prints 42 (verify: `test -d .`)", "  A note.", "  - [ ] a step", "2.2 Unrelated"],
      },
    });
    await project.ops("autobuild --max 1");
    const prompt = scratch.read("prompt-1");
    assert.match(
      prompt,
      /Last — prints 42\n\nA note\.\n- \[ \] a step[^]*Ship it\.[^]*Earlier 2000[^]*test -f README\.md\n- test -d \./,
    );
    assert.match(prompt, /Still to come, for others\n\n- 2\.2 Unrelated/);
    assert.ok(prompt.length < 2500);
  },
);

scenario("a subtask's own check applies to it alone", async (scratch) => {
  const project = scratch.project({
    runner: { attempts: 1 },
    milestones: {
      m: ["1.1 [simple] Strict (verify: `test -f missing`)", "1.2 [simple] Easy", "1.3 [simple] By hand (manual)"],
    },
  });
  await project.ops("autobuild", { exit: 4 });
  assert.deepEqual(project.landed(), ["m/1.2"]);
  assert.deepEqual(scratch.calls(), ["m/1.1 1 build", "m/1.2 1 build"]);
});

scenario("--dry-run lists the order and changes nothing", async (scratch) => {
  const project = scratch.project({
    milestones: { m: ["1.1 Second (after: 1.2)", "1.2 First (after: none)", "1.3 Mine (manual)", "1.4 Never"] },
  });
  const { stdout } = await project.ops("autobuild --dry-run");
  assert.match(stdout, /:.*\n {2}m\/1\.2 First\n {2}m\/1\.1 Second\n$/);
  assert.equal(project.git("status", "--porcelain") + project.git("branch", "--list", "line/*"), "");
  assert.deepEqual(scratch.calls(), []);
});

scenario("--json prints one event a line, and sums the cost that the agent reports", async (scratch) => {
  const project = scratch.project({
    milestones: { m: TWO },
    agent: `${WRITES_A_FILE}; echo '{"status":"done","costUsd":0.25}' > $OPS_RESULT`,
  });
  const events = (await project.ops("autobuild --json")).stdout.trim().split("\n").map((line) => JSON.parse(line));
  assert.equal(events[0].type, "run-started");
  assert.deepEqual(events.filter(({ type }) => type === "landed").map(({ task }) => task), ["m/1.1", "m/1.2"]);
  assert.deepEqual([events.at(-1).type, events.at(-1).cost], ["run-finished", { usd: 0.5, unknownCalls: 0 }]);
});

scenario(
  "a blocked agent's question becomes a human action, and the answer and the work reach the next attempt",
  async (scratch) => {
    const project = scratch.project({
      milestones: { m: independent(2) },
      agent: `if [ $OPS_TASK = m/1.1 ] && ! grep -q "Use tabs" $PROMPT; then
      echo half > half.txt; echo '{"status":"blocked","reason":"Tabs or spaces?"}' > $OPS_RESULT; exit 1; fi; ${WRITES_A_FILE}`,
    });
    await project.ops("autobuild", { exit: 4 });
    assert.equal(project.boxes("m"), " ~");
    const context = await project.json("context");
    assert.deepEqual([context.blocked, context.task], ["blocked-on-human", null]);
    assert.match(
      (await project.ops("context --exit-code", { exit: 4 })).stdout,
      /^BLOCKED {2}blocked-on-human — m\/1\.1: .*Tabs or spaces\?/,
    );
    await project.ops(["resolve", "m-1.1", "--note", "Use tabs"]);
    await project.ops("autobuild");
    assert.equal(project.git("show", "line/main:half.txt"), "half");
    assert.deepEqual(project.keptRefs(), []);
  },
);

scenario(
  "work that already exists names the tip, has no commit, and comes first in the checkpoint",
  async (scratch) => {
    const project = scratch.project({
      milestones: { m: TWO },
      agent: `[ $OPS_TASK = m/1.2 ] && echo '{"status":"satisfied"}' > $OPS_RESULT || ${WRITES_A_FILE}`,
    });
    await project.ops("autobuild");
    assert.deepEqual([project.landed(), project.boxes("m")], [["m/1.1"], "~~"]);
    assert.match(
      project.read("checkpoints/m.md"),
      /covers: \["\w+", Encode CSV\][^]*exist already[^]*1\.2 Encode[^]*1\.1 Add/,
    );
  },
);

scenario("commits that the agent made are folded in, and its git reaches nothing of the person's", async (scratch) => {
  const project = scratch.project({
    milestones: { m: TWO },
    agent:
      `set -e; git checkout -qb feature; echo $OPS_TASK >> a; git add a; git commit -qm one; echo x > s; git stash -uq
      git config core.hooksPath mine; git update-ref refs/heads/main HEAD; mkdir -p new; echo $OPS_TASK > new/b; git init -q new`,
  });
  const before = project.git("rev-parse", "main");
  await project.ops("autobuild");
  assert.equal(project.git("log", "--format=%s", "main..line/main"), "Encode CSV\nAdd the query");
  assert.equal(project.git("diff", "--name-only", "main", "line/main"), "a\nnew/b");
  assert.deepEqual([project.git("rev-parse", "main"), project.git("stash", "list")], [before, ""]);
  assert.doesNotMatch(project.read(".git/config"), /mine/);
});

scenario(
  "setup runs for the tip, each subtask and each candidate, and neither its files, copied ones nor the checks' land",
  async (scratch) => {
    const project = scratch.project({
      files: { ".gitignore": ".env.test\n", "package.json": "{}" },
      runner: {
        setup: 'pwd >> "$SCRATCH/setups"; mkdir -p deps; touch deps/lib',
        copy: [".env.test"],
        verify: ["test -f deps/lib -a -f .env.test && touch report"],
      },
      milestones: { m: ["1.1 One", "1.2 Two", "1.3 Three"] },
      agent:
        `test -f deps/lib -a -f .env.test || exit 1; ${WRITES_A_FILE}; if [ $OPS_TASK = m/1.3 ]; then echo '{"a":1}' > package.json; : > .gitignore; fi`,
    });
    project.write(".env.test", "A=1\n");
    await project.ops("autobuild");
    assert.equal(
      project.git("diff", "--name-only", "main", "line/main"),
      ".gitignore\nm-1.1.txt\nm-1.2.txt\nm-1.3.txt\npackage.json",
    );
    const folders = scratch.lines("setups").map((path) => path.split("/").at(-3)).join(" ");
    // The last is for the changed .gitignore, as the tip has it.
    assert.equal(folders, `check-main ${"build-1 check-main ".repeat(3)}check-main`);
  },
);

scenario("submodules are there for the agent and the checks", async (scratch) => {
  const library = scratch.project({ name: "library", files: { "lib.txt": "lib\n" } });
  const project = scratch.project({
    runner: { verify: ["test -f vendor/lib.txt"] },
    milestones: { m: TWO },
    agent: "cat vendor/lib.txt >> copy.txt",
  });
  project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root, "vendor");
  project.commit();
  await project.ops("autobuild");
  assert.equal(project.git("diff", "--name-only", "main", "line/main"), "copy.txt");
});

scenario("a project in a subfolder of its repository is built there", async (scratch) => {
  const top = scratch.project({ files: { "app/check.sh": "test -f check.sh\n" } });
  const app = scratch.folderAt("project/app");
  app.configure({ verify: ["sh check.sh"] });
  app.write(".milestones/m.md", milestone(["1.1 One"]));
  await app.ops("autobuild");
  assert.equal(top.git("diff", "--name-only", "main", "line/main"), "app/m-1.1.txt");
});

for (const [signal, code] of [["SIGINT", 130], ["SIGTERM", 143]]) {
  scenario(`${signal} ends the agent, keeps its work, releases the claim and charges no attempt`, async (scratch) => {
    const project = scratch.project({
      milestones: { m: ["1.1 One"] },
      agent: `test -f half.txt && exit; echo half > half.txt; echo $$ > "$SCRATCH/pid"; ${waitFor("never")}`,
    });
    const run = project.start("autobuild");
    await until(() => scratch.lines("pid").length > 0);
    assert.match(
      project.plan("m"),
      /- \[>\] 1\.1 One `🔒 Test User \(test\) via ops \w+ · \d{4}-\d\d-\d\d \d\d:\d\d`\n/,
    );
    assert.match((await project.ops("context")).stdout, /RUN +pid \d+ on main: building m\/1\.1/);
    run.kill(signal);
    const result = await run.finished;
    assert.equal(result.code, code);
    assert.ok(!isRunning(scratch.read("pid")));
    assert.match(project.plan("m"), /- \[ \] 1\.1 One\n/);
    assert.ok(result.stdout.includes(project.keptRefs()[0]));
    await project.ops("autobuild");
    assert.deepEqual(scratch.calls(), ["m/1.1 1 build", "m/1.1 1 build"]);
    assert.equal(project.git("show", "line/main:half.txt"), "half");
  });
}

scenario("the base is merged into the line, and a conflict stops the run before any claim", async (scratch) => {
  const project = scratch.project({ milestones: { m: ["1.1 One", "1.2 Two", "1.3 Three"] } });
  await project.ops("autobuild --max 1");
  project.write("news.txt", "news\n");
  project.commit();
  await project.ops("autobuild --max 1");
  assert.equal(project.git("show", "line/main:news.txt"), "news");
  project.write("m-1.1.txt", "something else\n");
  project.commit();
  assert.match(
    (await project.ops("autobuild", { exit: 1 })).stderr,
    /conflict[^]*m-1\.1\.txt[^]*git switch line\/main/,
  );
  assert.equal(project.boxes("m"), "~~ ");
});

scenario(
  "a line starts from the base's upstream when that is ahead, and an unreachable one is a warning",
  async (scratch) => {
    const origin = scratch.project({ name: "origin", milestones: { m: TWO } });
    origin.git("clone", "-q", ".", "../clone");
    origin.write("news.txt", "news\n");
    origin.commit();
    const clone = scratch.folderAt("clone");
    await clone.ops("autobuild --max 1");
    assert.equal(clone.git("show", "line/main:news.txt"), "news");
    assert.ok(!clone.has("news.txt"));
    clone.git("remote", "set-url", "origin", scratch.path("gone"));
    assert.match((await clone.ops("autobuild")).stderr, /warning: cannot fetch origin\/main/);
  },
);

scenario("uncommitted code is pointed out, and an unknown line or option is refused", async (scratch) => {
  const project = scratch.project({ milestones: { m: milestone(TWO, { line: "admin" }) } });
  project.write("draft.js", "");
  assert.match(
    (await project.ops("autobuild admin --max 1")).stderr,
    /uncommitted code, which builds won't see: draft\.js\n/,
  );
  assert.match((await project.ops("autobuild admn", { exit: 1 })).stderr, /known lines +admin/);
  assert.match((await project.ops("autobuild --maxx 1", { exit: 2 })).stderr, /did you mean --max\?/);
  await project.ops("autobuild --max 0", { exit: 2 });
  await project.ops("autobuild admin --line web", { exit: 2 });
  project.git("switch", "-q", "line/admin");
  assert.equal((await project.json("context")).line, "admin");
});

scenario("a person's open pull request is waited for until it is approved", async (scratch) => {
  const project = scratch.project({ milestones: { m: ["- [~] 1.1 Theirs [Backend] `⏳ PR #8`", "1.2 Ours"] } });
  await project.ops("autobuild", { exit: 4 });
  assert.match((await project.ops("context")).stdout, /m\/1\.2 waits for m\/1\.1: .*until it is \[x\]/);
  project.replace(".milestones/m.md", "[~]", "[x]");
  await project.ops("autobuild");
  assert.deepEqual(project.landed(), ["m/1.2"]);
});

scenario("nothing changes a plan or a gate from inside a build", async (scratch) => {
  const project = scratch.project({ milestones: { m: TWO } });
  for (const command of ["stop", "resolve m", "autobuild", "init"]) {
    assert.match((await project.ops(command, { exit: 1, env: { OPS_TASK: "m/1.1" } })).stderr, /inside a build/);
  }
  await project.ops("context", { env: { OPS_TASK: "m/1.1" } });
  assert.equal(project.git("status", "--porcelain"), "");
});
