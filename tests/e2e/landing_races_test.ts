import assert from "node:assert/strict";
import { beforeMovingLine, commitOnLine, meanwhile, PAUSE, PAUSE_ON_CANDIDATE } from "../support/races.ts";
import { independent, scenario } from "../support/scratch.ts";

const ONE = { m: ["1.1 One"] };

/** Runs `action` when the line has moved and the plan doesn't say so yet. */
function justAfterMoving(scratch, project, exit, action) {
  const env = beforeMovingLine(scratch, project, `real "$@" || exit; ${PAUSE}; exit 0`);
  return meanwhile(scratch, project.ops("autobuild", { env, exit }), action);
}

scenario(
  "a commit that reaches the line just before a landing stays, and the change is checked on it",
  async (scratch) => {
    const project = scratch.project({
      milestones: ONE,
      runner: { verify: ['git rev-parse HEAD >> "$SCRATCH/checked"'] },
    });
    let theirs;
    await meanwhile(scratch, project.ops("autobuild", { env: beforeMovingLine(scratch, project, PAUSE) }), () => {
      theirs = commitOnLine(scratch, project, { fix: "" });
    });
    assert.equal(project.git("rev-parse", "line/main^"), theirs);
    assert.equal(scratch.lines("checked").at(-1), project.git("rev-parse", "line/main"));
    assert.deepEqual([project.landed(), scratch.calls().length], [["m/1.1"], 1]);
  },
);

scenario("a commit that is dropped from a checked-out line during the checks isn't brought back", async (scratch) => {
  const project = scratch.project({ milestones: ONE, runner: { verify: [PAUSE_ON_CANDIDATE] } });
  project.git("worktree", "add", "-q", "-b", "line/main", "../linked");
  const linked = scratch.folderAt("linked");
  linked.write("mistake", "");
  linked.commit();
  await meanwhile(scratch, project.ops("autobuild"), () => linked.git("reset", "-q", "--hard", "main"));
  assert.equal(project.git("diff", "--name-only", "main", "line/main"), "m-1.1.txt");
});

scenario("a subtask isn't done by the very same change landing for another", async (scratch) => {
  const project = scratch.project({
    milestones: { m: independent(2) },
    runner: { attempts: 1 },
    agent: 'until [ "$(grep -c . "$SCRATCH/calls")" -ge 2 ]; do sleep 0.02; done; echo same > same',
  });
  await project.ops("autobuild --jobs 2", { exit: 4 });
  const [[landed], boxes] = [project.landed(), project.boxes("m")];
  assert.equal(boxes, landed === "m/1.1" ? "~ " : " ~");
  assert.match(scratch.read("prompt-3"), /the very same change landed/);
});

scenario("a subtask that is cancelled during its checks doesn't land, and its work is kept", async (scratch) => {
  const project = scratch.project({ milestones: ONE, runner: { verify: [PAUSE_ON_CANDIDATE] } });
  await meanwhile(scratch, project.ops("autobuild"), () => project.replace(".milestones/m.md", "[>]", "[-]"));
  assert.deepEqual([project.landed(), project.boxes("m"), project.keptRefs().length], [[], "-", 1]);
});

scenario("a subtask that a person takes over during its checks doesn't land, and stays theirs", async (scratch) => {
  const project = scratch.project({ milestones: ONE, runner: { verify: [PAUSE_ON_CANDIDATE] } });
  let theirs;
  await meanwhile(scratch, project.ops("autobuild", { exit: 4 }), async () => {
    await project.ops("milestone release m 1.1 --force");
    await project.ops("milestone claim m 1.1");
    theirs = project.plan("m");
  });
  assert.deepEqual([project.landed(), project.plan("m"), project.keptRefs().length], [[], theirs, 1]);
});

scenario("an edit that is saved just after the line moved is kept, and nothing is built again", async (scratch) => {
  const project = scratch.project({ milestones: ONE });
  await justAfterMoving(scratch, project, 0, () => project.replace(".milestones/m.md", "Ship it.", "Ship it soon."));
  assert.match(project.plan("m"), /Ship it soon\.[^]*\[~\] 1\.1/);
  assert.deepEqual([project.landed(), scratch.calls().length], [["m/1.1"], 1]);
});

scenario("a stop that comes just after the line moved doesn't undo the landing", async (scratch) => {
  const project = scratch.project({ milestones: ONE });
  await justAfterMoving(scratch, project, 3, () => {
    // The edit makes the runner read the gates again.
    project.replace(".milestones/m.md", "Ship it.", "Wait.");
    project.write("planning/AWAITING_REVIEW.md", "");
  });
  assert.deepEqual([project.landed(), project.boxes("m"), project.keptRefs()], [["m/1.1"], "~", []]);
});

scenario("an old buffer that is saved just after the line moved doesn't undo the landing", async (scratch) => {
  const project = scratch.project({ milestones: ONE });
  const unclaimed = project.plan("m");
  await justAfterMoving(scratch, project, "any", () => project.write(".milestones/m.md", unclaimed));
  assert.deepEqual([project.landed(), project.boxes("m"), project.keptRefs()], [["m/1.1"], "~", []]);
  assert.match(project.read("checkpoints/m.md"), /status: pendiente/);
});

scenario("a git that is killed just after it moved the line has landed the subtask, once", async (scratch) => {
  const project = scratch.project({ milestones: ONE, agent: "echo $OPS_ATTEMPT >> log" });
  await project.ops("autobuild", { env: beforeMovingLine(scratch, project, 'real "$@"; kill -9 $$') });
  assert.deepEqual([project.landed(), scratch.calls().length, project.boxes("m")], [["m/1.1"], 1, "~"]);
});
