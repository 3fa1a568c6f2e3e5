// A rival gets in while the command lists the store's lock, which no program that it starts could time.
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { ELSEWHERE } from "../support/containers.ts";
import { preloading } from "../support/races.ts";
import { scenario, until } from "../support/scratch.ts";

const LOCK = ".git/ops/locks/store";

/** Passes each listing of the lock through `alter`, the source of a function, and notes it in `listings`. */
function listing(scratch, project, alter = "(names) => names") {
  return preloading(
    scratch,
    `const fs = require("node:fs"), { readdirSync } = fs, lock = ${JSON.stringify(project.path(LOCK))};
    let count = 0;
    fs.readdirSync = (folder, ...rest) => {
      if (folder !== lock) return readdirSync(folder, ...rest);
      const names = (${alter})(readdirSync(folder), ++count);
      fs.appendFileSync(process.env.SCRATCH + "/listings", JSON.stringify(names) + "\\n");
      return names;
    };`,
  );
}

/** Asserts that a claim goes on listing the lock, and writes nothing until the rival with number 1 leaves. */
async function assertWaitsForRival(scratch, project, alter) {
  const claim = project.start("milestone claim m 1.1", { env: listing(scratch, project, alter) });
  await until(() => scratch.lines("listings").length >= 10 || !scratch.running.has(claim));
  assert.equal(project.boxes("m"), " ");
  rmSync(project.path(`${LOCK}/1.${ELSEWHERE}.1`));
  assert.deepEqual([(await claim.finished).code, project.boxes("m")], [0, ">"]);
}

scenario("a contender shows that it is choosing while it reads the others' numbers", async (scratch) => {
  const project = scratch.project({ milestones: { m: ["1.1 One"] } });
  await project.ops("milestone claim m 1.1", { env: listing(scratch, project) });
  assert.deepEqual(JSON.parse(scratch.lines("listings")[0]).map((name) => parseInt(name)), [0]);
});

scenario("of two contenders that chose the same number, the later name waits", async (scratch) => {
  const project = scratch.project({ milestones: { m: ["1.1 One"] } });
  await assertWaitsForRival(
    scratch,
    project,
    `(names, count) => {
      if (count === 1) fs.writeFileSync(lock + "/1.${ELSEWHERE}.1", "");
      return names;
    }`,
  );
});

scenario("a rival that gets its number during a listing, which so misses it, is waited for", async (scratch) => {
  const project = scratch.project({ milestones: { m: ["1.1 One"] } });
  project.write(`${LOCK}/0.${ELSEWHERE}.1`, "");
  await assertWaitsForRival(
    scratch,
    project,
    `(names, count) => {
      if (count !== 2) return names;
      fs.renameSync(lock + "/0.${ELSEWHERE}.1", lock + "/1.${ELSEWHERE}.1");
      return names.filter((name) => !name.includes("${ELSEWHERE}"));
    }`,
  );
});
