import assert from "node:assert/strict";
import { COMMANDS } from "../../tools/cli/commands.ts";
import { harmlessGuess } from "../../tools/cli/usage/suggest.ts";
import { independent, milestone, scenario, until, waitFor, WRITES_A_FILE } from "../support/scratch.ts";

const states = ({ lines }) => Object.fromEntries(lines.map(({ line, state }) => [line, state]));

scenario("status shows every line, the live run and all that waits, and changes nothing", async (scratch) => {
  const project = scratch.project({
    milestones: {
      export: milestone(["1.1 Encode"], { line: "admin" }),
      search: milestone(independent(2), { line: "web", order: 1 }),
      tags: milestone(["1.1 Tag"], { line: "web" }),
      launch: milestone(["1.1 Announce it (manual)"], { line: "press" }),
      odd: milestone(["- [?] 1.1 What"], { line: "lab" }),
      old: milestone(["- [x] 1.1 Done"], { line: "past" }),
      idle: ["1.1 Sweep"],
    },
    agent: `case $OPS_TASK in search/*) ${waitFor("go")} ;; esac; ${WRITES_A_FILE}`,
  });
  await project.ops("autobuild admin");
  assert.match((await project.ops("status")).stdout, /^LAST RUN [\d :-]+: 1 subtask landed/m);
  const run = project.start("autobuild web --jobs 1");
  await until(() => scratch.calls().length === 2);
  const before = project.git("status", "--porcelain") + project.git("diff");

  assert.deepEqual(states(await project.json("status")), {
    ...{ admin: "halted", web: "running", press: "blocked" },
    ...{ lab: "broken", past: "finished", main: "ready" },
  });
  const { stdout } = await project.ops("status");
  for (
    const expected of [
      /^LINE +admin +halted +by checkpoints\/export\.md$/m,
      /^LINE +web +running +search 0\/2 \(\+1 queued\) — next: 1\.2 Part 2$/m,
      /^LINE +press +blocked +launch 0\/1 — launch\/1\.1 is for a person to do$/m,
      /^LINE +lab +broken +\.milestones\/odd\.md:\d+: \[\?\] isn't a state$/m,
      /^LINE +past: no open milestone$/m,
      new RegExp(`^RUN +pid ${run.pid} on web: building search/1.1$`, "m"),
      /^REVIEW +export — .*\n +to go on: ops review export$/m,
      /^MANUAL +launch\/1\.1 — Announce it$/m,
      /^TO BUILD ops autobuild main$/m,
    ]
  ) assert.match(stdout, expected);
  assert.equal(project.git("status", "--porcelain") + project.git("diff"), before);

  run.kill("SIGKILL");
  await until(async () => (await project.json("status")).runs.length === 0);
  assert.match(
    (await project.ops("status")).stdout,
    /web +ready[^]*LAST RUN .*killed\nTAKEN +search\/1\.1 .*recoverable/,
  );
  scratch.write("go", "");
  await project.ops("stop");
  assert.match((await project.ops("status")).stdout, /main +halted[^]*STOP +AWAITING_REVIEW/);
});

scenario("status fits a screen however much waits, and needs a project", async (scratch) => {
  const many = Array.from({ length: 40 }, (_, n) => [`m${n}`, milestone(["1.1 Call (manual)"], { line: `l${n}` })]);
  const project = scratch.project({ milestones: Object.fromEntries(many) });
  const { stdout } = await project.ops("status");
  assert.ok(stdout.split("\n").length <= 24, stdout);
  assert.match(stdout, /and 32 more\n[^]*and 34 more: ops review/);
  assert.equal((await project.json("status")).waiting.length, 40);
  assert.match((await scratch.folderAt("empty").ops("status", { exit: 1 })).stderr, /ops init/);
});

scenario(
  "a typo is never answered with a command that changes something, or with a far-fetched option",
  async (scratch) => {
    const folder = scratch.folderAt("empty");
    const guessFor = async (typed) =>
      /did you mean `?([^`?]+)/.exec((await folder.ops(typed, { exit: 2 })).stderr)?.[1];
    const expected = {
      "stauts": "status",
      "stat": "status",
      "milestne list": "milestone list",
      "import x --dry": "--dry-run",
      "stpo": undefined,
      "start": undefined,
      "acept": undefined,
      "deploy": undefined,
      "milestne done a 1.1": undefined,
      "clean --dry-run": undefined,
    };
    assert.deepEqual(await Promise.all(Object.keys(expected).map(guessFor)), Object.values(expected));

    const changing = ["init", "autobuild", "stop", "resolve", "accept", "rework", "try", "import", "clean", "hook"];
    for (const name of Object.keys(COMMANDS)) {
      for (let at = 0; at < name.length; at++) {
        const guess = harmlessGuess([name.slice(0, at) + name.slice(at + 1)], Object.keys(COMMANDS));
        assert.ok(!changing.includes(guess), `${name}: ${guess}`);
      }
    }
  },
);
