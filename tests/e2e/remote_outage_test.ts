// A remote that is away, or that never answers.
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { signalProcess } from "../../src/system/descendants.ts";
import { withShortBackoffs } from "../support/races.ts";
import { eventsOf, independent, isRunning, scenario, until, WRITES_A_FILE } from "../support/scratch.ts";
import { signsOfLife, team, unreliable } from "../support/team.ts";

const once = (name, script) => `if mkdir "$SCRATCH/${name}" 2>/dev/null; then ${script}; fi`;
const GO_DOWN = once("went-down", 'touch "$SCRATCH/down"');

async function sitOut(scratch, run) {
  await until(() => eventsOf(run, "remote").length > 0 && scratch.lines("refused").length > 8);
  rmSync(scratch.path("down"));
  const { code, output } = await run.finished;
  assert.equal(code, 0, output);
  assert.deepEqual(eventsOf(run, "remote").slice(-2).map(({ state }) => state), ["down", "back"]);
}

for (
  const [when, options] of Object.entries({
    "an agent works": { agent: `${GO_DOWN}; ${WRITES_A_FILE}`, runner: { allowPush: true } },
    "a candidate is checked": { runner: { allowPush: true, verify: `[ -z "$OPS_TASK" ] || ${GO_DOWN}` } },
    "an agent works, with no code pushed": { agent: `${GO_DOWN}; ${WRITES_A_FILE}` },
  })
) {
  scenario(`a run waits for a remote that goes away while ${when}, and wastes no call`, async (scratch) => {
    const { clones: [ana], plan, remote } = await team(scratch, {
      size: 1,
      milestones: { m: independent(2) },
      ...options,
    });
    unreliable(scratch, [ana]);
    await sitOut(scratch, ana.start("autobuild --json", { env: withShortBackoffs(scratch, 100) }));
    assert.deepEqual([ana.landed(), scratch.calls().length, plan("m").match(/^- \[~\]/gm).length], [
      ["m/1.1", "m/1.2"],
      2,
      2,
    ]);
    assert.deepEqual([signsOfLife(remote), remote.keptRefs()], ["", []]);
  });
}

for (const change of ["claim", "land"]) {
  scenario(`a ${change} whose answer is lost as the remote goes away is made once`, async (scratch) => {
    const { clones: [ana], plan, remote } = await team(scratch, {
      size: 1,
      milestones: { m: ["1.1 One"] },
      runner: { allowPush: true },
    });
    // The server hangs up after it has moved the refs, and before it reports.
    remote.write(
      "hooks/reference-transaction",
      `#!/bin/sh\n[ "$1" = committed ] && git log -1 --format=%s planning | grep -q '${change} m' || exit 0
      ${once("went-down", 'touch "$SCRATCH/down"; kill -9 $PPID')}`,
    );
    unreliable(scratch, [ana]);
    await sitOut(scratch, ana.start("autobuild --json", { env: withShortBackoffs(scratch, 100) }));
    assert.deepEqual([remote.landed(), scratch.calls().length, remote.keptRefs()], [["m/1.1"], 1, []]);
    assert.match(plan("m"), /- \[~\] 1\.1/);
    assert.equal(ana.plan("m").trim(), plan("m"));
  });
}

scenario(
  "a run gives up on the remote after an hour, with its work kept, and a watcher never does",
  async (scratch) => {
    const agent = `${GO_DOWN}; ${WRITES_A_FILE}; echo x >> calls`;
    const { clones: [ana], remote } = await team(scratch, {
      size: 1,
      milestones: { m: ["1.1 One"] },
      agent,
      runner: { allowPush: true },
    });
    unreliable(scratch, [ana]);
    const env = withShortBackoffs(scratch, 32_000);
    assert.match(
      (await ana.ops("autobuild", { env, exit: 1 })).stderr,
      /for an hour, cannot [^]*work kept at +refs\/ops\/kept/,
    );
    const inAnHour = scratch.lines("refused").length;

    rmSync(scratch.path("down"));
    rmSync(scratch.path("went-down"), { recursive: true });
    const watcher = ana.start("autobuild --watch --json", { env });
    await until(() => scratch.lines("refused").length > 2.5 * inAnHour);
    rmSync(scratch.path("down"));
    await until(() => eventsOf(watcher, "landed").length > 0);
    assert.equal(remote.git("show", "line/main:calls"), "x\nx");
  },
);

scenario("a remote that never answered, or that refuses the login, isn't waited for", async (scratch) => {
  const agent = `touch "$SCRATCH/locked-out"; ${WRITES_A_FILE}`;
  const { clones: [ana, bo] } = await team(scratch, {
    milestones: { m: ["1.1 One"] },
    agent,
    runner: { allowPush: true },
  });
  bo.git("remote", "set-url", "origin", scratch.path("misspelt.git"));
  assert.match((await bo.ops("autobuild", { exit: 1 })).stderr, /does not appear to be a git repository/);
  unreliable(
    scratch,
    [ana],
    '[ ! -e "$SCRATCH/locked-out" ] || { echo "Permission denied (publickey)." >&2; exit 1; }; exec git "$@"',
  );
  assert.match((await ana.ops("autobuild", { exit: 1 })).stderr, /Permission denied/);
});

scenario("a stop ends the wait for the remote, and `ops stop` isn't held up by it", async (scratch) => {
  const agent = `${GO_DOWN}; ${WRITES_A_FILE}`;
  const { clones: [ana] } = await team(scratch, { size: 1, milestones: { m: ["1.1 One"] }, agent });
  unreliable(scratch, [ana]);
  const run = ana.start("autobuild --json");
  await until(() => eventsOf(run, "remote").length > 0);
  await ana.ops("stop", { exit: "any" });
  assert.equal((await run.finished).code, 1);
  assert.deepEqual([ana.landed(), ana.keptRefs().length], [[], 1]);
});

scenario("one Ctrl-C ends a run that a silent remote holds, and its work is kept", async (scratch) => {
  const agent = `touch "$SCRATCH/silent"; ${WRITES_A_FILE}`;
  const { clones: [ana] } = await team(scratch, {
    size: 1,
    milestones: { m: ["1.1 One"] },
    agent,
    runner: { allowPush: true },
  });
  unreliable(scratch, [ana]);
  const run = ana.start("autobuild");
  await until(() => scratch.has("held"));
  run.kill("SIGINT");
  await until(() => !isRunning(run.pid));
  const { code, stdout } = await run.finished;
  assert.deepEqual([code, scratch.lines("held").map(isRunning)], [130, [false]], "only the first call waits");
  assert.match(stdout, /work kept at +refs\/ops\/kept/);
});

scenario("one Ctrl-C ends a run whose checkout waits in a filter", async (scratch) => {
  const project = scratch.project({ milestones: { m: ["1.1 One"] }, files: { ".gitattributes": "*.md filter=far\n" } });
  project.git("config", "filter.far.smudge", 'echo $$ >> "$SCRATCH/held"; exec sleep 600');
  const run = project.start("autobuild");
  await until(() => scratch.has("held"));
  run.kill("SIGINT");
  await until(() => !isRunning(run.pid));
  assert.deepEqual([(await run.finished).code, scratch.lines("held").map(isRunning)], [130, [false]]);
});

scenario(
  "a commit that reached the line as the remote went away is recorded, whatever happened meanwhile",
  async (scratch) => {
    const project = scratch.project({ milestones: { m: ["1.1 One"] }, runner: { allowPush: true } });
    const remote = scratch.folderAt("remote.git");
    remote.git("init", "-q", "--bare");
    project.git("remote", "add", "origin", remote.root);
    remote.write(
      "hooks/reference-transaction",
      `#!/bin/sh\n[ "$1" = committed -a -e "$SCRATCH/calls" ] || exit 0\n${
        once("went-down", 'touch "$SCRATCH/down"; kill -9 $PPID')
      }`,
    );
    unreliable(scratch, [project]);
    const run = project.start("autobuild --watch --json", { env: withShortBackoffs(scratch, 100) });
    await until(() => eventsOf(run, "remote").length > 0);
    await project.ops("stop");
    rmSync(scratch.path("down"));
    await until(() => eventsOf(run, "watching").length > 0);
    assert.deepEqual([remote.landed(), project.boxes("m"), eventsOf(run, "released")], [["m/1.1"], "~", []]);
  },
);

scenario("a server's passing error is waited out, and a key that can't write isn't", async (scratch) => {
  const { clones: [ana], remote } = await team(scratch, {
    size: 1,
    milestones: { m: independent(2) },
    runner: { allowPush: true },
    agent: `${GO_DOWN}; ${WRITES_A_FILE}`,
  });
  remote.write(
    "hooks/pre-receive",
    '#!/bin/sh\n[ ! -e "$SCRATCH/down" ] || { echo "Internal Server Error" | tee -a "$SCRATCH/refused"; exit 1; }\n',
  );
  await sitOut(scratch, ana.start("autobuild --max 1 --json", { env: withShortBackoffs(scratch, 100) }));

  scratch.agent(`touch "$SCRATCH/read-only"; ${WRITES_A_FILE}`);
  unreliable(
    scratch,
    [ana],
    '[ $1 = upload-pack -o ! -e "$SCRATCH/read-only" ] || { echo "This key may only read" >&2; exit 1; }; exec git "$@"',
  );
  const refused = ana.start("autobuild --watch");
  await until(() => !isRunning(refused.pid) || /waits for the remote/.test(refused.stderr));
  assert.doesNotMatch(refused.stderr, /waits for the remote/);
  assert.match((await refused.finished).stderr, /error: [^]*This key may only read/);
});

scenario("`ops stop` ends this machine's agents while a silent remote holds it up", async (scratch) => {
  const agent = 'echo $$ > "$SCRATCH/agent"; touch "$SCRATCH/silent"; sleep 600';
  const { clones: [ana] } = await team(scratch, { size: 1, milestones: { m: ["1.1 One"] }, agent });
  unreliable(scratch, [ana]);
  const run = ana.start("autobuild");
  await until(() => scratch.has("silent"));
  const stopping = ana.start("stop");
  await until(() => !isRunning(scratch.read("agent")));
  assert.match(stopping.stderr, /stops this machine already/);
  for (const command of [stopping, run]) command.kill("SIGKILL");
  for (const pid of scratch.lines("held")) signalProcess(Number(pid), "SIGKILL");
});

scenario("a subtask that landed just before the remote went away is told as landed", async (scratch) => {
  const { clones: [ana], remote } = await team(scratch, {
    size: 1,
    milestones: { m: ["1.1 One"] },
    runner: { allowPush: true },
  });
  remote.write(
    "hooks/post-receive",
    '#!/bin/sh\n! grep -q line/main || [ ! -e "$SCRATCH/calls" ] || touch "$SCRATCH/down"\n',
  );
  unreliable(scratch, [ana]);
  const run = ana.start("autobuild --json");
  await until(() => eventsOf(run, "remote").length > 0 && eventsOf(run, "landed").length > 0);
  run.kill("SIGINT");
  await run.finished;
  assert.equal(eventsOf(run, "run-finished")[0].lines[0].landed.length, 1);
});
