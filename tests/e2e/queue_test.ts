// Candidates are checked side by side, and land in order.
import assert from "node:assert/strict";
import { availableParallelism } from "node:os";
import { byDefault } from "../support/confined.ts";
import { commitOnLine } from "../support/races.ts";
import { sandboxScenarios } from "../support/real_agents.ts";
import { independent, milestone, scenario, until, waitFor, WRITES_A_FILE } from "../support/scratch.ts";
import { team } from "../support/team.ts";
import { terminalScenario } from "../support/terminal.ts";

/** A check that notes whose files it sees, as `1.2: 1.1 1.2`, and on a candidate waits for the test's word. */
const NOTES = `echo "\${OPS_TASK#*/}:" $(ls | sed -n 's/^m-\\(.*\\).txt/\\1/p') >> "$SCRATCH/checked"`;
const HELD = `${NOTES}; [ -z "$OPS_TASK" ] || { ${waitFor("go-${OPS_TASK#*/}")}; }; test ! -e bad`;
/** Each agent finishes once the one before it is being checked, so the order is known. */
const IN_ORDER =
  `n=\${OPS_TASK##*.}; [ $n = 1 ] || until grep -q "^1.$((n - 1)):" "$SCRATCH/checked"; do sleep 0.02; done
  ${WRITES_A_FILE}`;
/** A check that is red when another runs beside it. */
const ALONE =
  'mkdir "$SCRATCH/checking" || { touch "$SCRATCH/collided"; exit 1; }; sleep 0.2; rmdir "$SCRATCH/checking"';

const checked = (scratch) => scratch.lines("checked").filter((line) => line !== ":");
const release = (scratch, ...ids) => ids.forEach((id) => scratch.write(`go-${id}`, ""));
const stacked = (scratch, agent = IN_ORDER, runner = {}) =>
  scratch.project({ milestones: { m: independent(3) }, runner: { verify: HELD, checkJobs: 3, ...runner }, agent });
const STACK = ["1.1: 1.1", "1.2: 1.1 1.2", "1.3: 1.1 1.2 1.3"];

scenario("three candidates are in check at once, and land in order though the last is green first", async (scratch) => {
  const project = stacked(scratch, IN_ORDER, { verify: [`git rev-parse HEAD >> "$SCRATCH/commits"`, HELD] });
  const run = project.start("autobuild --jobs 3 --json");
  await until(() => checked(scratch).length === 3);
  release(scratch, "1.3", "1.2");
  await until(() => /"m\/1.2","state":"green"},{"task":"m\/1.3","state":"green"/.test(run.stdout));
  assert.deepEqual(project.landed(), []);
  release(scratch, "1.1");
  assert.equal((await run.finished).code, 0, run.stderr);
  assert.deepEqual([checked(scratch), project.landed()], [STACK, ["m/1.1", "m/1.2", "m/1.3"]]);
  assert.deepEqual(scratch.lines("commits"), project.git("rev-list", "--reverse", "line/main").split("\n"));
});

scenario("those behind a red candidate are checked again without it, at no cost to them", async (scratch) => {
  const project = stacked(scratch, `[ $OPS_TASK != m/1.1 ] || touch bad; ${IN_ORDER}`, { attempts: 1 });
  const run = project.start("autobuild --jobs 3");
  await until(() => checked(scratch).length === 3);
  release(scratch, "1.3", "1.2", "1.1");
  assert.equal((await run.finished).code, 4, run.stderr);
  assert.deepEqual([project.landed(), scratch.calls().length], [["m/1.2", "m/1.3"], 3]);
  assert.ok(checked(scratch).includes("1.3: 1.2 1.3"));
  assert.doesNotMatch(run.stderr, /flake|pauses/);
});

scenario("a check on top of a candidate that won't land is ended at once", async (scratch) => {
  const project = stacked(scratch);
  const run = project.start("autobuild --jobs 3");
  await until(() => checked(scratch).length === 3);
  project.replace(".milestones/m.md", "[>] 1.1", "[-] 1.1");
  release(scratch, "1.1");
  await until(() => checked(scratch).includes("1.3: 1.2 1.3"));
  release(scratch, "1.2", "1.3");
  assert.deepEqual([(await run.finished).code, project.landed()], [0, ["m/1.2", "m/1.3"]]);
});

scenario(
  "processes stack their candidates on each other's, and go on when the one ahead is killed",
  async (scratch) => {
    const project = stacked(
      scratch,
      `until [ "$(grep -c . "$SCRATCH/calls")" -ge 3 ]; do sleep 0.02; done; ${IN_ORDER}`,
    );
    const first = project.start("autobuild --max 1");
    await until(() => scratch.calls().length === 1);
    const second = project.start("autobuild --jobs 2 --max 2");
    await until(() => checked(scratch).length === 3);
    assert.deepEqual(checked(scratch), STACK);
    first.kill("SIGKILL");
    release(scratch, "1.2", "1.3");
    assert.deepEqual([(await second.finished).code, project.landed()], [0, ["m/1.2", "m/1.3"]]);
  },
);

scenario("a stale generated file of the candidate ahead isn't taken for one that always changes", async (scratch) => {
  const project = scratch.project({
    files: { schema: "v1\n", generated: "v1\n" },
    milestones: { m: independent(2) },
    runner: { verify: ["cp schema generated", HELD], checkJobs: 2, attempts: 1 },
    agent: `[ $OPS_TASK != m/1.1 ] || echo v2 > schema; ${IN_ORDER}`,
  });
  release(scratch, "1.2");
  const run = project.start("autobuild --jobs 2 --json");
  await until(() => /"m\/1.2","state":"(green|red)"/.test(run.stdout));
  release(scratch, "1.1");
  assert.deepEqual([(await run.finished).code, project.landed()], [4, ["m/1.2"]]);
});

scenario("a queued candidate frees its worker, up to a bound; with one job it doesn't", async (scratch) => {
  for (const [jobs, built] of [[2, 4], [1, 1]]) {
    const name = `jobs-${jobs}`;
    const project = scratch.project({
      name,
      milestones: { m: independent(6) },
      runner: { verify: `[ -z "$OPS_TASK" ] || { ${waitFor(name + "-go")}; }` },
    });
    const run = project.start(`autobuild --jobs ${jobs} --json`);
    await until(() => run.stdout.split('"phase":"queue"').length > built);
    scratch.write(`${name}-go`, "");
    const { stdout } = await run.finished;
    assert.equal(stdout.split('"type":"landed"')[0].match(/"type":"claimed"/g).length, built);
    assert.equal(project.landed().length, 6);
  }
});

scenario("retries, audits and new subtasks together never have more agents at work than `jobs`", async (scratch) => {
  const project = scratch.project({
    files: Object.fromEntries([1, 2, 3, 4, 5, 6].flatMap((n) => [[`1.${n}`, ""], [`tests/1.${n}`, ""]])),
    milestones: { m: independent(6) },
    runner: { verify: ["sleep 0.1; test ! -e bad", "for f in 1.*; do cmp $f tests/$f || exit 1; done"], checkJobs: 2 },
    agent: `touch "$SCRATCH/busy-$$"; ls "$SCRATCH" | grep -c ^busy- >> "$SCRATCH/counts"; sleep 0.6; n=\${OPS_TASK#*/}
      if [ $OPS_PHASE = audit ]; then echo '{"verdict": "pass"}' > "$OPS_RESULT"
      elif [ "$n $OPS_ATTEMPT" = "1.1 1" ]; then touch bad
      else rm -f bad; echo new | tee $n > tests/$n; fi
      rm "$SCRATCH/busy-$$"`,
  });
  await project.ops("autobuild --jobs 2");
  assert.deepEqual([scratch.calls().length, Math.max(...scratch.lines("counts")) <= 2], [13, true]);
});

scenario("on a shared network, the checks of all lines and processes run one at a time", async (scratch) => {
  const project = scratch.project({
    milestones: Object.fromEntries(["a", "b", "c"].map((line) => [line, milestone(independent(2), { line })])),
    runner: { verify: ALONE },
    settings: { lines: { c: { checkJobs: 1 } } },
  });
  await Promise.all(["--all --jobs 4", "c"].map((args) => project.ops(`autobuild ${args}`, { exit: "any" })));
  assert.deepEqual([scratch.has("collided"), scratch.calls().length, project.landed("a").length], [false, 6, 2]);
});

sandboxScenarios()(
  "by default, confined candidates are checked side by side, unless `ports` is set",
  async (scratch) => {
    const meets = `touch ~/signals/$OPS_SLOT; until [ $(ls ~/signals | wc -l) -ge 2 ]; do sleep 0.02; done`;
    const options = (name, runner) => ({
      name,
      milestones: { m: independent(2) },
      runner: { writable: "~/signals", ...runner },
    });
    await byDefault(
      scratch,
      WRITES_A_FILE,
      options("own", { verify: `[ -z "$OPS_TASK" ] || { ${meets}; }`, taskMinutes: 0.5 }),
    )
      .ops("autobuild --jobs 2");
    const verify = ALONE.replaceAll("$SCRATCH", "$HOME/signals");
    await byDefault(scratch, WRITES_A_FILE, options("shared", { verify, ports: [1] })).ops("autobuild --jobs 2");
    assert.ok(!scratch.has("home/signals/collided"));
  },
  { ignore: availableParallelism() < 2 },
);

scenario("a merge of the base that is red never reaches the line, here or on the remote", async (scratch) => {
  const { clones: [clone] } = await team(scratch, {
    size: 1,
    milestones: { m: independent(2) },
    runner: { allowPush: true, verify: "! test -e m-1.1.txt -a -e clashes" },
  });
  await clone.ops("autobuild --max 1");
  const tip = clone.git("rev-parse", "line/main");
  clone.write("clashes", "");
  clone.git("add", "clashes");
  clone.git("commit", "-qm", "Clash");
  clone.git("push", "-q");
  assert.match((await clone.ops("autobuild", { exit: 1 })).stderr, /would be red before any change with main in it/);
  assert.deepEqual([clone, scratch.folderAt("remote.git")].map((one) => one.git("rev-parse", "line/main")), [tip, tip]);
  assert.equal(scratch.calls().length, 1);
});

scenario("a person's commit on the line sends the whole stack through the checks again", async (scratch) => {
  const project = stacked(scratch);
  const run = project.start("autobuild --jobs 3");
  await until(() => checked(scratch).length === 3);
  commitOnLine(scratch, project, { "m-0.0.txt": "" });
  release(scratch, "1.1", "1.2", "1.3");
  assert.equal((await run.finished).code, 0, run.stderr);
  assert.deepEqual(checked(scratch).slice(3).sort(), STACK.map((line) => line.replace(":", ": 0.0")));
});

terminalScenario("the live view shows the queue", async (scratch, open) => {
  const terminal = await open(stacked(scratch), "autobuild --jobs 3");
  release(scratch, "1.2");
  await terminal.shows("queue 1.1 checking ← 1.2 green ← 1.3 checking");
  release(scratch, "1.1", "1.3");
  assert.equal(await terminal.exitCode(), 0);
});

scenario(
  "a candidate is made while it waits for room, and made again if its subtask is renumbered meanwhile",
  async (scratch) => {
    const project = stacked(scratch, IN_ORDER, { checkJobs: 1 });
    const run = project.start("autobuild --jobs 2 --max 2");
    await until(() => project.git("for-each-ref", "--format=%(subject)", "refs/ops/pinned").includes("Part 2"));
    assert.deepEqual(checked(scratch), ["1.1: 1.1"]);
    project.replace(".milestones/m.md", "] 1.2 ", "] 1.7 ");
    release(scratch, "1.1", "1.2", "1.7");
    assert.equal((await run.finished).code, 0, run.stderr);
    assert.deepEqual(project.landed(), ["m/1.1", "m/1.7"]);
  },
);
