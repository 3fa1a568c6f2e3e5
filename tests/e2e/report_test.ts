import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { independent, milestone, scenario, WRITES_A_FILE } from "../support/scratch.ts";

scenario(
  "report adds up subtasks, first tries and cost by milestone, model and cause, with no logs left",
  async (scratch) => {
    const project = scratch.project({
      files: { "check.sh": '! test -e bad && { [ "$OPS_TASK" != a/1.3 ] || ! mkdir "$SCRATCH/flaked"; }' },
      milestones: {
        a: milestone(independent(3), { order: 1 }),
        b: milestone(["1.1 Hard", "1.2 Odd (after: none)"], { order: 2 }),
      },
      runner: {
        humanCheckpointBetweenMilestones: false,
        attempts: 2,
        verify: "sh check.sh",
        model: { simple: "small", complejo: "large" },
      },
      agent: `${WRITES_A_FILE}; rm -f bad; echo '{"costUsd": 0.25}' > "$OPS_RESULT"
      case "$OPS_TASK $OPS_ATTEMPT" in "a/1.2 1") touch bad;; b/1.1*) exit 1;; esac`,
    });
    assert.match((await project.ops("report")).stdout, /No run has worked on a subtask/);
    await project.ops("autobuild", { exit: 4 });
    rmSync(project.path(".git/ops/logs"), { recursive: true });

    const { total, milestones, models, causes, flakes } = await project.json("report --since 1h");
    const brief = ({ subtasks, landed, firstTimeRate, cost }) => [subtasks, landed, firstTimeRate, cost.usd];
    assert.deepEqual([total, ...milestones].map(brief), [[5, 4, 3 / 5, 1.75], [3, 3, 2 / 3, 1], [2, 1, 1 / 2, 0.75]]);
    assert.deepEqual(models.map((row) => [row.model, ...brief(row)]), [["small", 3, 2, 2 / 3, 0.75], [
      "large",
      3,
      2,
      1 / 2,
      1,
    ]]);
    assert.deepEqual(causes.map(({ cause, count, cost }) => [cause, count, cost.usd]), [["agent", 2, 0.5], [
      "checks",
      1,
      0.25,
    ]]);
    assert.deepEqual([flakes, total.durationMs > causes[0].durationMs], [
      [{ why: "`sh check.sh` exited 1", count: 1 }],
      true,
    ]);
    assert.match((await project.ops("report")).stdout, /^small +3 +2 +67% +\S+ +\$0\.75$/m);
    assert.equal((await project.json("report --since 2999-01-01")).total.subtasks, 0);
    for (const since of ["lately", "2027-02-31"]) await project.ops(`report --since ${since}`, { exit: 2 });
  },
);
