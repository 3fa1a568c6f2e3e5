// A fleet on a real server, over HTTP with a login.
import assert from "node:assert/strict";
import { giteaScenarios, startGitea } from "../support/gitea.ts";
import { eventsOf, independent, until, waitFor } from "../support/scratch.ts";

const FILE = '"$(basename "$OPS_TASK").bin"';
/** Notes the content of every large file of a candidate, and waits until the test lets it go. */
const CHECK = `[ -z "$OPS_TASK" ] || { echo $(cat *.bin) >> "$SCRATCH/checks"; ${waitFor("go")}; }`;

giteaScenarios()(
  "a fleet works on Gitea with LFS, through a restart, and ends at a protected line",
  async (scratch) => {
    const gitea = await startGitea(scratch);
    const ana = scratch.project({
      milestones: { m: independent(3) },
      runner: { allowPush: true, verify: CHECK },
      agent: `echo "large-$OPS_TASK" > ${FILE}`,
    });
    ana.git("lfs", "install");
    ana.git("lfs", "track", "*.bin");
    ana.commit();
    ana.git("remote", "add", "origin", gitea.url);
    ana.git("push", "-q", "-u", "origin", "main");
    await ana.ops("init --team");
    ana.git("rm", "-q", "--cached", ".milestones/m.md");
    ana.commit();
    ana.git("push", "-q");
    await gitea.protect("main");
    const cloned = (
      name,
      ...flags
    ) => (ana.git("clone", "-q", ...flags, gitea.url, scratch.path(name)), scratch.folderAt(name));

    const runs = [];
    for (const clone of [ana, cloned("bo")]) {
      runs.push(clone.start("autobuild --max 1 --json"));
      await until(() => scratch.lines("checks").length === runs.length);
    }
    await gitea.stop();
    scratch.write("go", "");
    await until(() => runs.every((run) => eventsOf(run, "remote").length > 0));
    await gitea.start();
    for (const { code, output } of await Promise.all(runs.map(({ finished }) => finished))) {
      assert.equal(code, 0, output);
      assert.doesNotMatch(output, /dummy-password/);
    }
    assert.deepEqual(scratch.lines("checks"), ["large-m/1.1", "large-m/1.1 large-m/1.2"]);
    const fresh = cloned("fresh", "-b", "line/main");
    assert.deepEqual([fresh.read("1.1.bin"), fresh.read("1.2.bin")], ["large-m/1.1\n", "large-m/1.2\n"]);

    await gitea.protect("line/main");
    assert.match(
      (await ana.ops("autobuild", { exit: 1 })).stderr,
      /Not allowed to push to protected branch line\/main/,
    );
    assert.equal(scratch.lines("checks").length, 3);
    fresh.git("fetch", "-q", "origin", "refs/ops/*:refs/ops/*");
    assert.deepEqual(fresh.git("for-each-ref", "--format=%(refname)", "refs/ops"), ana.keptRefs().join());
    fresh.git("checkout", "-q", fresh.keptRefs()[0]);
    assert.equal(fresh.read("1.3.bin"), "large-m/1.3\n");
  },
);
