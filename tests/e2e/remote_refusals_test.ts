import assert from "node:assert/strict";
import { sleep } from "../../src/system/sleep.ts";
import { isRunning, scenario, until } from "../support/scratch.ts";
import { team } from "../support/team.ts";

/** A git whose atomic pushes are answered with these reasons, for the plan's ref and the line's. */
function refusing(scratch, clone, [plan, line]) {
  scratch.write(
    "bin/git",
    `#!/bin/sh
    case "$*" in *" push "*--atomic*)
      printf '!\\ta:refs/heads/planning\\t[remote rejected] (${plan})\\n!\\tb:refs/heads/line/main\\t[remote rejected] (${line})\\n'; exit 1;;
    esac
    exec "${clone.git("--exec-path")}/git" "$@"`,
  );
  return { PATH: `${scratch.path("bin")}:${scratch.env.PATH}` };
}

for (
  const [line, said, checks] of [["protected branch hook declined", /protected branch hook declined/, 2], [
    "failed to update ref",
    /refuses to move/,
    4,
  ]]
) {
  scenario(
    `a landing that the remote keeps answering with "${line}" ends the run, with the work kept`,
    async (scratch) => {
      const runner = { allowPush: true, verify: 'echo >> "$SCRATCH/checks" x' };
      const { clones: [clone] } = await team(scratch, { size: 1, milestones: { m: ["1.1 One"] }, runner });
      const env = refusing(scratch, clone, ["atomic transaction failed", line]);
      assert.match((await clone.ops("autobuild", { env, exit: 1 })).stderr, said);
      assert.deepEqual([scratch.lines("checks").length, clone.keptRefs().length], [checks, 1]);
    },
  );
}

scenario("a second Ctrl-C ends a run that a silent remote holds, and the next run has its work", async (scratch) => {
  const { clones: [clone] } = await team(scratch, {
    size: 1,
    milestones: { m: ["1.1 One"] },
    agent: 'test -e work || { touch work "$SCRATCH/silent"; sleep 600; }',
  });
  scratch.write(
    "remote.sh",
    '#!/bin/sh\n[ ! -e "$SCRATCH/silent" ] || { echo $$ >> "$SCRATCH/held"; exec sleep 600; }\nexec git receive-pack "$@"',
  );
  clone.git("config", "remote.origin.receivepack", scratch.path("remote.sh"));
  const run = clone.start("autobuild");
  await until(() => scratch.has("silent"));
  run.kill("SIGINT");
  await until(() => scratch.lines("held").length > 0);
  await sleep(600);
  run.kill("SIGINT");
  assert.deepEqual([(await run.finished).code, scratch.lines("held").some(isRunning)], [130, false]);
  clone.git("config", "--unset", "remote.origin.receivepack");
  await clone.ops("autobuild");
  assert.equal(clone.git("diff", "--name-only", "main", "line/main"), "work");
});
