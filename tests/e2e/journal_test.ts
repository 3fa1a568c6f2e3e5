import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { independent, milestone, scenario } from "../support/scratch.ts";

const JOURNAL = ".git/ops/journal";
const NOT_RECORDS = ["{}", "null", "[]", "[{}]", '"text"', '{"id": 1, "token": 1, "process": 1, "entries": [0]}'];

const manyMilestones = () =>
  Object.fromEntries(Array.from({ length: 30 }, (_, order) => [`m${order}`, milestone(["1.1 A"], { order })]));
const memoOf = (project) => `${JOURNAL}/front-matter/${readdirSync(project.path(`${JOURNAL}/front-matter`))[0]}`;

scenario("a memo of front matter that holds something else is passed over", async (scratch) => {
  const project = scratch.project({ milestones: manyMilestones() });
  await project.ops("context");
  const saved = JSON.parse(project.read(memoOf(project)));
  const withoutFields = JSON.stringify({ ...saved, entries: saved.entries?.map(([yaml]) => [yaml, null]) });
  for (const text of [...NOT_RECORDS, withoutFields]) {
    project.write(memoOf(project), text);
    assert.equal((await project.json("context")).task.hito, "m0", text);
  }
});

scenario("what another build's parser made of a front matter is never used", async (scratch) => {
  const project = scratch.project({ milestones: manyMilestones() });
  await project.ops("context");
  project.replace(memoOf(project), '"order":"0"', '"order":"99"');
  assert.equal((await project.json("context")).task.hito, "m1", "this build's own memo is used");
  project.replace(memoOf(project), /"build":"\w+"/, '"build":"another"');
  assert.equal((await project.json("context")).task.hito, "m0");
});

scenario("a record of the wrong shape says nothing, whatever its kind", async (scratch) => {
  const project = scratch.project({ milestones: { m: independent(NOT_RECORDS.length + 1) } });
  await project.ops("autobuild --max 1");
  const [run] = readdirSync(project.path(".git/ops/logs"));
  for (const text of NOT_RECORDS) {
    const names = ["runs/a", "claims/a", "lost-claims/a", "followed/main", "claim-points/a", "renumbered/m", "../user"];
    for (const name of names) project.write(`${JOURNAL}/${name}.json`, text);
    for (const file of [`${JOURNAL}/landed/m.jsonl`, `.git/ops/logs/${run}/events.jsonl`]) {
      project.write(file, `${project.read(file)}\n${text}\n`);
    }
    assert.deepEqual((await project.json("context")).runs, [], text);
    assert.equal((await project.json(`logs --run ${run}`)).claims.length, 1, text);
    await project.ops("milestone sync");
    await project.ops("autobuild --max 1");
  }
  assert.equal(project.landed().length, NOT_RECORDS.length + 1);
});
