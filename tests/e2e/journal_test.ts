import assert from "node:assert/strict";
import { appendFileSync, readdirSync, rmSync, statSync, utimesSync } from "node:fs";
import { records } from "../../src/journal/records.ts";
import * as z from "zod/mini";
import { independent, milestone, scenario, until } from "../support/scratch.ts";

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
  const first = async () => (await project.json("milestone list")).milestones[0].slug;
  project.replace(memoOf(project), '"order":"0"', '"order":"99"');
  assert.equal(await first(), "m1", "this build's own memo is used");
  project.replace(memoOf(project), /"build":"\w+"/, '"build":"another"');
  assert.equal(await first(), "m0");
});

const GISTS = `${JOURNAL}/gists/parsed.json`;

/** Asks until every file is old enough to have its gist kept. */
async function withGists(project) {
  rmSync(project.path(GISTS), { force: true });
  await until(async () => {
    await project.ops("status");
    const isWhole = project.has(GISTS) && JSON.parse(project.read(GISTS)).entries.length === 30;
    if (!isWhole) rmSync(project.path(GISTS), { force: true });
    return isWhole;
  });
}

scenario(
  "a query opens no milestone whose gist it has, and sees an edit that keeps a file's size and time",
  async (scratch) => {
    const milestones = {
      ...manyMilestones(),
      m0: milestone(["- [x] 1.1 A"], { order: 0 }),
      m5: milestone(["- [~] 1.1 A", "1.2 B"], { order: 5 }),
    };
    const project = scratch.project({ milestones });
    const cold = await project.json("status");
    await withGists(project);
    assert.deepEqual(await project.json("status"), cold);
    assert.equal(cold.waiting.length, 1);

    const saved = project.read(GISTS);
    project.replace(GISTS, '"order":9,', '"order":-1,');
    assert.equal((await project.json("context")).task.hito, "m9", "the gists are used");
    for (const text of [...NOT_RECORDS, saved.replaceAll('"line":"main"', '"line":0')]) {
      project.write(GISTS, text);
      assert.equal((await project.json("context")).task.hito, "m1", text);
    }

    const editInSecret = (file, old, next) => {
      project.write(GISTS, saved);
      const { mtimeMs } = statSync(project.path(file));
      project.replace(file, old, next);
      utimesSync(project.path(file), mtimeMs / 1000, mtimeMs / 1000);
    };
    editInSecret(".milestones/m0.md", "[x]", "[ ]");
    assert.equal((await project.json("context")).task.hito, "m0");
    editInSecret(".milestones/m20.md", "[ ]", "[?]");
    assert.match((await project.ops("context", { exit: 1 })).stderr, /m20\.md:\d+: \[\?\] isn't a state/);
  },
);

scenario("a record that a crash cut short reads as it was before, and never grows without end", (scratch) => {
  const counts = records({ stateFolder: scratch.folder }, "counts", z.object({ count: z.number() }));
  for (let count = 1; count <= 3000; count++) counts.amend("a", { count });
  assert.ok(statSync(counts.path("a")).size < 20_000);
  appendFileSync(counts.path("a"), '\n{"count": 30\n{"co');
  assert.deepEqual(counts.read("a"), { count: 3000 });
  counts.amend("a", { count: 1 });
  assert.deepEqual(counts.read("a"), { count: 1 });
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
