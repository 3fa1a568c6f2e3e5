import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { openShellPool } from "../../src/system/shell_pool.ts";
import { scenario } from "../support/scratch.ts";

scenario("a command that is called off as it ends costs the next one nothing", async (scratch) => {
  const [pool, ender] = [openShellPool(), new AbortController()];
  const options = { cwd: scratch.folder, env: {}, signal: new AbortController().signal };
  await pool.run(["true"], options);
  const first = pool.run(["sh", "-c", "sleep 0.1; touch done"], { ...options, signal: ender.signal });
  // Blocking, so that its answer is waiting to be read when the signal comes.
  const pause = (milliseconds) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds);
  await new Promise((resolve) => setTimeout(resolve));
  for (let looks = 0; looks < 1000 && !existsSync(scratch.path("done")); looks++) pause(5);
  pause(50);
  ender.abort();
  await first;
  assert.equal((await pool.run(["true"], options)).code, 0);
  pool.close();
});
