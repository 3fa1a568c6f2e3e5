import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { ageOf, ELSEWHERE, setAge } from "../support/containers.ts";
import { KILL_RUNNER, meanwhile, PAUSE, preloading } from "../support/races.ts";
import { scenario, until, WRITES_A_FILE } from "../support/scratch.ts";

function runRecord(project) {
  return project.path(`.git/ops/journal/runs/${readdirSync(project.path(".git/ops/journal/runs"))[0]}`);
}

scenario("a run in another container keeps its claim until its heartbeat is 30 s old", async (scratch) => {
  const project = scratch.project({ milestones: { m: ["1.1 One"] }, agent: KILL_RUNNER });
  await project.ops("autobuild", { exit: "SIGKILL" });
  const record = runRecord(project);
  project.replace(record, JSON.parse(project.read(record)).process, ELSEWHERE);
  scratch.agent(WRITES_A_FILE);
  await project.ops("autobuild", { exit: 4 });
  assert.equal(project.boxes("m"), ">");
  setAge(record, 31);
  await project.ops("autobuild");
  assert.deepEqual(project.landed(), ["m/1.1"]);
});

scenario("a run keeps its heartbeat going while its agent works", async (scratch) => {
  const project = scratch.project({ milestones: { m: ["1.1 One"] }, agent: `${WRITES_A_FILE}; ${PAUSE}` });
  const env = preloading(
    scratch,
    "const usual = setInterval; globalThis.setInterval = (action, ms) => usual(action, Math.min(ms, 50));",
  );
  await meanwhile(scratch, project.ops("autobuild", { env }), async () => {
    setAge(runRecord(project), 3600);
    await until(() => ageOf(runRecord(project)) < 600, "a heartbeat");
  });
});
