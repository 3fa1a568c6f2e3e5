import assert from "node:assert/strict";
import { requireApproval } from "../../src/tracker/approval.ts";
import { accept, built } from "../support/review.ts";
import { milestone, scenario } from "../support/scratch.ts";

Deno.test("approval counts as people say it, and never as a negation, a question or another number", () => {
  const approves = (words, name = "1.1") => {
    try {
      return requireApproval(words, [name]) ?? true;
    } catch {
      return false;
    }
  };
  const yes = [
    "apruebo la 1.1",
    "sí, apruebo 1.1",
    "¡Apruebo 1.1!",
    "Sí, ¡apruebo la subtarea 1.1!",
    "Yes, I approve subtask 1.1. Thanks!",
    "1.1 aprobada",
    "ok, approved: 1.1",
  ];
  const no = [
    "no apruebo 1.1",
    "¿apruebo 1.1?",
    "approve 1.1?",
    "si apruebo 1.1",
    "apruebo 1.2",
    "apruebo 1.11",
    "apruebo la 1.1 y la 1.2",
    "I don't approve 1.1",
    "1.1 no aprobada",
    "1.1 is not approved",
    "apruebo 1.1 si pasa",
    "sí",
    "ok, listo",
  ];
  assert.deepEqual([...yes, ...no].filter((words) => approves(words)), yes);
  assert.ok(approves("apruebo los hitos a y b", "a b"));
});

scenario("a failed QA holds, in `done` and in `accept`, until that area passes", async (scratch) => {
  const project = await built(scratch, { milestones: { a: ["1.1 One [Backend, Frontend]"] } });
  const done = (exit, ...flags) =>
    project.ops(["milestone", "done", "a", "1.1", "--approve", "apruebo la 1.1", ...flags], { exit });
  await done(1, "--qa-failed", "frontend: the menu overlaps");
  assert.match((await done(1)).stderr, /QA frontend failed[^]*--qa "frontend: /);
  await done(1, "--qa", "backend: fine");
  assert.match((await accept(project, "a", { exit: 1 })).stderr, /QA frontend of 1\.1 failed/);
  assert.equal(project.boxes("a"), "~");
  await done(0, "--qa", "frontend: mended");
  assert.equal(project.boxes("a"), "x");
});

scenario("start says how to free a stale claim", async (scratch) => {
  const project = scratch.project({ milestones: { m: ["- [>] 1.1 Old `🔒 Bo (bo) · 2020-01-01 10:00`", "1.2 Next"] } });
  for (const args of ["milestone start m", "milestone start m 1.1"]) {
    assert.match((await project.ops(args, { exit: 1 })).stderr, /ops milestone release m 1\.1 --force$/m);
  }
});

scenario("recovery proposes [~] for waves whose planned files all exist", async (scratch) => {
  const project = scratch.project({
    files: { ".milestones/plans/m-1.1.md": "W1 `src/a.js`\nW2 `src/b.js`\n", "src/a.js": "" },
    milestones: { m: ["- [>] 1.1 [complejo] Big — W1/2 code-complete"] },
  });
  const proposed = async () => (await project.json("milestone recover m")).proposals.map(({ to }) => to);
  assert.deepEqual(await proposed(), []);
  project.write("src/b.js", "");
  assert.deepEqual([await proposed(), project.boxes("m")], [["~"], ">"]);
});

scenario("add moves an estimate into the notes", async (scratch) => {
  const project = scratch.project({ milestones: { m: ["1.1 One"] } });
  await project.ops(["milestone", "add", "m", "Skeleton (2h)"]);
  assert.match(project.plan("m"), /1\.2 Skeleton( \[\w+\])?\n +- Estimate: 2h\n/);
});

scenario("a comment after a checkpoint's line halts every line, and says so", async (scratch) => {
  const project = scratch.project({
    files: { "checkpoints/x.md": "---\nstatus: pendiente\nline: auth # a note\n---\n" },
    milestones: { a: milestone(["1.1 One"], { line: "auth" }), m: ["1.1 One"] },
  });
  assert.match((await project.ops("autobuild main", { exit: 3 })).stdout, /halts every line because of the comment/);
});

scenario("a gate that is being saved isn't uncommitted code", async (scratch) => {
  const project = scratch.project({ milestones: { m: ["1.1 One"] } });
  project.write("checkpoints/.other.md.ops-tmp", "");
  assert.doesNotMatch((await project.ops("autobuild")).stderr, /uncommitted/);
});
