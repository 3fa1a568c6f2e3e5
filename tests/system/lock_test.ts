import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, rmSync } from "node:fs";
import { mock } from "node:test";
import { acquireLock, tryLock, withLock } from "../../src/system/lock.ts";
import { thisProcess } from "../../src/system/process_identity.ts";
import { ageOf, ELSEWHERE, setAge } from "../support/containers.ts";
import { isRunning, scenario } from "../support/scratch.ts";

async function isFree(scratch) {
  const release = await tryLock(scratch.path("lock"));
  release?.();
  return release !== undefined;
}

scenario("nobody enters while another contender is still choosing its number", async (scratch) => {
  scratch.write(`lock/0.${ELSEWHERE}.1`, "");
  assert.equal(await isFree(scratch), false);
  rmSync(scratch.path(`lock/0.${ELSEWHERE}.1`));
  assert.equal(await isFree(scratch), true);
});

scenario("waiters are served one at a time, in the order that they came", async (scratch) => {
  const steps = [];
  const numbers = Array.from({ length: 12 }, (_, index) => index);
  await Promise.all(numbers.map((number) =>
    withLock(scratch.path("lock"), async () => {
      steps.push(number);
      await new Promise((resolve) => setTimeout(resolve));
      steps.push(number);
    })
  ));
  assert.deepEqual(steps, numbers.flatMap((number) => [number, number]));
});

scenario("a contender that finds the lock taken leaves nothing in the next one's way", async (scratch) => {
  const release = await acquireLock(scratch.path("lock"));
  assert.equal(await isFree(scratch), false);
  release();
  assert.equal(await isFree(scratch), true);
});

scenario("a waiter that is aborted leaves nothing in the next one's way", async (scratch) => {
  const release = await acquireLock(scratch.path("lock"));
  await assert.rejects(acquireLock(scratch.path("lock"), AbortSignal.abort()), { name: "AbortError" });
  release();
  assert.equal(await isFree(scratch), true);
});

scenario("what a dead holder left running is ended before the next one enters", async (scratch) => {
  // This pid, as if an earlier process had had it.
  const dead = thisProcess().replace(/_[^_]+/, "_0");
  const leftover = spawn("sh", ["-c", "echo started; read never"], { detached: true, env: { OPS_CALL: `${dead}/1/` } });
  const closed = once(leftover, "close");
  try {
    await once(leftover.stdout, "data");
    scratch.write(`lock/1.${dead}.1`, "");
    assert.equal(await withLock(scratch.path("lock"), () => isRunning(leftover.pid)), false);
  } finally {
    leftover.kill("SIGKILL");
    await closed;
  }
});

scenario("a holder in another container has the lock while its file is fresh", async (scratch) => {
  scratch.write(`lock/1.${ELSEWHERE}.1`, "");
  setAge(scratch.path(`lock/1.${ELSEWHERE}.1`), 10);
  assert.equal(await isFree(scratch), false);
});

scenario("a holder in another container loses the lock after 30 s without a heartbeat", async (scratch) => {
  scratch.write(`lock/1.${ELSEWHERE}.1`, "");
  setAge(scratch.path(`lock/1.${ELSEWHERE}.1`), 31);
  assert.deepEqual([await isFree(scratch), readdirSync(scratch.path("lock"))], [true, []]);
});

scenario("a holder touches its file well within the time that others allow it", async (scratch) => {
  mock.timers.enable({ apis: ["setInterval"] });
  try {
    await withLock(scratch.path("lock"), () => {
      const file = scratch.path(`lock/${readdirSync(scratch.path("lock"))[0]}`);
      for (let beat = 0; beat < 2; beat++) {
        setAge(file, 3600);
        mock.timers.tick(15_000);
        assert.ok(ageOf(file) < 600);
      }
    });
  } finally {
    mock.timers.reset();
  }
});
