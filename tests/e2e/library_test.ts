import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { independent, NODE, REPOSITORY, scenario } from "../support/scratch.ts";

const RELEASED_EXPORTS = `OpsError VERSION accept addSubtask applyProposals approveSubtask audit autobuild cancel check
  claimSubtask clean context details doctor draftMilestone endSitting followLogs importPlan init initMilestone joinCentral
  listClaims listMilestones openBoard openProject parseMilestone preparePullRequest readLogs recoveryOf releaseSubtask
  resolve resumeMilestone reviewPacket rework staleClaims stampSubtask startSitting stop teamCheck teamIndex teamPull
  teamPush updateMilestone waitingForPerson`.split(/\s+/);

/** Runs the body of an async function in the project, with the library as `ops`, and gives what it returns. */
async function withLibrary(project, body, options) {
  const script = `import * as ops from ${JSON.stringify(join(REPOSITORY, "dist", "mod.mjs"))};
    import * as fs from "node:fs";
    const thrown = (promise) => promise.then(() => null, (error) => ({ ...error, message: error.message }));
    console.log(JSON.stringify(await (async () => { ${body} })()));`;
  project.scratch.write("use.mjs", script);
  const { code, stdout, stderr } = await project.spawn([NODE, project.scratch.path("use.mjs")], options).finished;
  assert.equal(code, 0, stderr);
  return JSON.parse(stdout);
}

scenario("every released export is still there", async (scratch) => {
  const names = await withLibrary(scratch.project(), "return Object.keys(ops)");
  assert.deepEqual(RELEASED_EXPORTS.filter((name) => !names.includes(name)), []);
});

const CHANGES_VERIFY = `const settings = ".milestones/config.yml";
  fs.writeFileSync(settings, fs.readFileSync(settings, "utf8").replace('["true"]', '["test ! -e m-1.1.txt"]'));`;

scenario("a run uses the checks that are set now, however long ago the project was opened", async (scratch) => {
  const project = scratch.project({ milestones: { m: ["1.1 One"] }, runner: { attempts: 1 } });
  const body =
    `const project = await ops.openProject(); ${CHANGES_VERIFY} return (await ops.autobuild(project)).exitCode`;
  assert.deepEqual([await withLibrary(project, body), project.landed()], [4, []]);
});

scenario("so do accept and approveSubtask, and settings that have broken since are refused", async (scratch) => {
  const project = scratch.project({ milestones: { m: ["1.1 One"] } });
  await project.ops("autobuild");
  const errors = await withLibrary(
    project,
    `const project = await ops.openProject(); ${CHANGES_VERIFY}
    const accepting = await thrown(ops.accept(project, "m", { approve: "apruebo m" }));
    const approving = await thrown(ops.approveSubtask(project, "m", { id: "1.1", words: "confirmed", askQa: () => [] }));
    fs.appendFileSync(settings, "jobs: 2");
    return [accepting, approving, await thrown(ops.context(project))].map((error) => error?.message)`,
  );
  assert.match(errors.join("\n"), /is red: `test ! -e[^]*stays \[~\]: `test ! -e[^]*`jobs` is outside/);
  assert.equal(project.boxes("m"), "~");
});

scenario("warnings go to whoever opened the project, and an error has its details as data", async (scratch) => {
  const project = scratch.project({ milestones: { m: ["1.1 One", "1.2 Two"] } });
  const { warnings, error } = await withLibrary(
    project,
    `const warnings = [];
    const project = await ops.openProject({ onWarning: (text) => warnings.push(text) });
    await ops.startSitting(project, "m", { id: "1.2" });
    return { warnings, error: await thrown(ops.resumeMilestone(project, "x")) }`,
  );
  assert.deepEqual(warnings, ["1.2 waits for m/1.1, which is [ ]"]);
  assert.deepEqual([error.summary, error.details], ['no milestone matches "x"', { milestones: "m" }]);
  assert.deepEqual(await project.json("milestone x", { exit: 1 }), {
    type: "error",
    error: error.message,
    summary: error.summary,
    details: error.details,
  });
});

scenario("a request that the command line would refuse is refused, and changes nothing", async (scratch) => {
  const project = scratch.project({ milestones: { m: independent(2) } });
  const errors = await withLibrary(
    project,
    `const project = await ops.openProject();
    return Promise.all([
      ops.autobuild(project, { jobs: 0 }),
      ops.autobuild(project, { max: NaN }),
      ops.addSubtask(project, "m", { text: "More", position: 0 }),
      ops.addSubtask(project, "m", { text: "More", complexity: "hard" }),
      ops.addSubtask(project, "m", { text: "More", after: ["1.1) (manual"] }),
      ops.endSitting(project, "m", { id: "1.1", wave: { finished: 3, total: 2 } }),
      ops.stampSubtask(project, "m", { id: "1.1", pullRequest: -1 }),
      ops.initMilestone(project, { name: "next", order: NaN }),
      ops.teamPush(project, { keep: "both" }),
      ops.openBoard(project, { port: 70000 }),
    ].map(thrown))`,
  );
  assert.deepEqual(errors.map((error) => error?.name), Array(10).fill("UsageError"));
  assert.equal(project.git("status", "--porcelain"), "");
});

scenario("a project that was opened inside a build can be read, and not changed", async (scratch) => {
  const project = scratch.project({ milestones: { m: ["1.1 One"] } });
  const [task, error] = await withLibrary(
    project,
    `const project = await ops.openProject();
    return [(await ops.context(project)).task.id, await thrown(ops.stop(project))]`,
    { env: { OPS_TASK: "" } },
  );
  assert.deepEqual([task, /inside a build/.test(error.message)], ["m/1.1", true]);
});

Deno.test("the library's bundle names no folder of the machine that built it", () => {
  assert.doesNotMatch(readFileSync(join(REPOSITORY, "dist", "mod.mjs"), "utf8"), /\.\.\/.*\/npm\//);
});
