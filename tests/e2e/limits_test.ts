import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import process from "node:process";
import { BUNDLE, isRunning, NODE, scenario, WRITES_A_FILE } from "../support/scratch.ts";

const ONE = { m: ["1.1 One"] };
const onLinux = { ignore: process.platform !== "linux" };

scenario(
  "a silent agent is ended by the idle limit, and one that prints for ever by the task limit",
  async (scratch) => {
    const project = scratch.project({
      milestones: ONE,
      runner: { attempts: 1, idleMinutes: 0.005 },
      agent: "sleep 600",
    });
    assert.match((await project.ops("autobuild", { exit: 4 })).stderr, /printing nothing for 0\.3s \(idleMinutes\)/);
    project.configure({ attempts: 1, taskMinutes: 0.01, verify: [] });
    scratch.agent("while :; do echo busy; sleep 0.01; done");
    await project.ops("resolve m-1.1");
    assert.match((await project.ops("autobuild", { exit: 4 })).stderr, /time limit of 0\.6s \(taskMinutes\)/);
  },
);

scenario("a check that hangs is ended, and counts as red", async (scratch) => {
  const project = scratch.project({ milestones: ONE, runner: { taskMinutes: 0.005, verify: ["sleep 600"] } });
  assert.match((await project.ops("autobuild", { exit: 1 })).stderr, /`sleep 600` was ended at the time limit/);
});

scenario(
  "no descendant outlives its call, though it holds stdout, ignores SIGTERM or leaves the group",
  async (scratch) => {
    const leave = `sh -c 'trap "" TERM; echo $$ >> "$SCRATCH/pids"; exec sleep 600'`;
    const project = scratch.project({
      milestones: ONE,
      agent: `${leave} & setsid ${leave} & env -i SCRATCH="$SCRATCH" ${leave} &
      until [ "$(cat "$SCRATCH/pids" | wc -l)" = 3 ]; do sleep 0.01; done; ${WRITES_A_FILE}`,
    });
    await project.ops("autobuild");
    assert.deepEqual(scratch.lines("pids").map(isRunning), [false, false, false]);
  },
  onLinux,
);

scenario(
  "on a terminal, a child can't read it, git can't ask for a password, and the live view shows the work",
  async (scratch) => {
    const project = scratch.project({
      milestones: ONE,
      agent: `(read answer < /dev/tty) || echo no-tty >> "$SCRATCH/seen"
      printf 'protocol=https\\nhost=example.invalid\\n' | git credential fill || echo no-prompt >> "$SCRATCH/seen"
      echo "Editing the cart"; until grep -q "Editing the cart" "$SCRATCH/screen"; do sleep 0.05; done; ${WRITES_A_FILE}`,
    });
    const script = ["script", "-qefc", `stty cols 100 rows 30; ${NODE} ${BUNDLE} autobuild`, scratch.path("screen")];
    assert.equal((await project.spawn(script, { env: { TERM: "xterm", NO_COLOR: "1" } }).finished).code, 0);
    assert.deepEqual(scratch.lines("seen"), ["no-tty", "no-prompt"]);
    assert.match(scratch.read("screen"), /0\/1[^]*1\.1 One[^]*building[^]*\ds[^]*Editing the cart/);
  },
  onLinux,
);

scenario(
  "a 200 KB subtask arrives whole, and 1 GB of output leaves memory flat and the log capped",
  async (scratch) => {
    const title = `Start ${"word ".repeat(40_000)}end`;
    const project = scratch.project({
      milestones: { m: [`1.1 ${title}`] },
      agent: `yes 'a line of output' | head -c 700000000; head -c 300000000 /dev/zero | tr '\\0' x; ${WRITES_A_FILE}
      grep VmHWM /proc/$(cat "$SCRATCH/runner")/status > "$SCRATCH/memory"`,
    });
    const run = project.start("autobuild");
    scratch.write("runner", String(run.pid));
    assert.equal((await run.finished).code, 0);
    assert.ok(scratch.read("prompt-1").includes(title));
    assert.ok(parseInt(scratch.read("memory").replace(/\D+/, "")) < 300_000, scratch.read("memory"));
    assert.ok(parseInt(execFileSync("du", ["-sk", project.path(".git/ops/logs")], { encoding: "utf8" })) < 3000);
  },
  onLinux,
);
