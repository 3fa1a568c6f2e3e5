import assert from "node:assert/strict";
import { startBoard } from "../support/browser.ts";
import { accept, snapshot } from "../support/review.ts";
import { scenario } from "../support/scratch.ts";
import { team } from "../support/team.ts";

for (const [where, branch] of [["its own branch", undefined], ["the base", "main"]]) {
  scenario(
    `with the plan on ${where}, a teammate sends work back, then accepts it and pushes no code`,
    async (scratch) => {
      const { clones: [ana, bo], remote, plan, published } = await team(scratch, {
        branch,
        milestones: { a: ["1.1 One"] },
        runner: { allowPush: true },
      });
      await ana.ops("autobuild");
      assert.match((await bo.ops("review a --diff")).stdout, /\+a\/1\.1/);
      const { url } = await startBoard(bo);
      assert.equal((await (await fetch(`${url}api/plan`)).json()).waiting[0].name, "a");
      await bo.ops("rework a 1.1 again");
      await ana.ops("autobuild");

      remote.write("hooks/pre-receive", "#!/bin/sh\nexit 1\n");
      const before = snapshot(bo);
      assert.match((await accept(bo, "a", { exit: 1 })).stderr, /cannot push the plan/);
      assert.deepEqual(snapshot(bo), before);
      remote.write("hooks/pre-receive", "#!/bin/sh\n");

      assert.match(
        (await accept(bo, "a")).stdout,
        branch ? /publish +on main: git pull/ : /publish +git push origin main/,
      );
      assert.match(plan("a"), /\[x\] 1\.1[^]*\[x\] 1\.2/);
      assert.match(published("checkpoints/a.md"), /status: resuelta[^]*Accepted by Bo/);
      assert.doesNotMatch(remote.git("ls-tree", "main"), /a-1\.1\.txt/);
      assert.doesNotMatch(bo.git("log", "--format=%s"), /^Accept/m);
      assert.equal(bo.git("status", "--porcelain", "--untracked-files=no"), "");
      assert.deepEqual([(await bo.json("review")).waiting, (await ana.json("review")).waiting], [[], []]);
      bo.git("pull", "-q", "--no-rebase", "--no-edit");
      bo.git("push", "-q");
      assert.equal(remote.git("show", "main:a-1.2.txt"), "a/1.2");
    },
  );
}
