// Every commit that ops makes on a code branch follows the team's rules.
import assert from "node:assert/strict";
import { dirname } from "node:path";
import fc from "fast-check";
import { commitMessage } from "../../src/text/commit_message.ts";
import { SEEDED } from "../support/arbitraries.ts";
import { COMMITLINT, commitlintScenarios, scenariosWith } from "../support/real_agents.ts";
import { accept } from "../support/review.ts";
import { milestone, scenario } from "../support/scratch.ts";
import { team } from "../support/team.ts";

const RULES = { commit: { style: "conventional", sign: true } };
const withSsh = scenariosWith("ssh-keygen", commitlintScenarios());

async function run(scratch, ...argv) {
  const { code, output } = await scratch.folderAt(".").spawn(argv).finished;
  assert.equal(code, 0, output);
  return output;
}

async function signWithSsh(scratch, passphrase = "") {
  await run(scratch, "ssh-keygen", "-q", "-t", "ed25519", "-N", passphrase, "-f", "key");
  scratch.write("signers", `* ${scratch.read("key.pub")}`);
  const settings = {
    "gpg.format": "ssh",
    "user.signingkey": scratch.path("key"),
    "gpg.ssh.allowedSignersFile": scratch.path("signers"),
  };
  for (const pair of Object.entries(settings)) await run(scratch, "git", "config", "--global", ...pair);
}

/** Holds merges and reverts to the rules too. */
async function lint(project, ...range) {
  const config = project.scratch.path("commitlint.config.mjs");
  const shared = `${dirname(COMMITLINT)}/../@commitlint/config-conventional/lib/index.js`;
  project.scratch.write(config, `export default { extends: [${JSON.stringify(shared)}], defaultIgnores: false };`);
  const { code, output } = await project.spawn([COMMITLINT, "--config", config, "--from", range[0], "--to", range[1]])
    .finished;
  assert.equal(code, 0, output);
}

withSsh("subtasks, follow-ups, reverts, merges and plans pass commitlint and verify-commit", async (scratch) => {
  await signWithSsh(scratch);
  const project = scratch.project({
    milestones: {
      a: milestone(["1.1 OAuth Login.", "1.2 fix(api): Handle Null", `1.3 ${"Long ".repeat(40)}`], {
        name: "a",
        order: 1,
      }),
      b: milestone(["1.1 Second"], { name: "b", order: 2 }),
    },
    runner: { ...RULES, humanCheckpointBetweenMilestones: false },
  });
  const start = project.git("rev-parse", "HEAD");
  const moveBase = (
    name,
  ) => [project.write(name, ""), project.git("add", name), project.git("commit", "-S", "-qm", "chore: move")];
  await project.ops("autobuild --max 2");
  moveBase("one");
  await project.ops("autobuild");
  await project.ops("milestone cancel a 1.3");
  await project.ops("rework a 1.2 again");
  await project.ops("autobuild");
  moveBase("two");
  await project.ops("review a --pr");
  await accept(project, "a");
  await accept(project, "b");

  const subjects = project.git("log", "--format=%s", "main");
  for (
    const subject of [
      "feat: `OAuth` Login",
      "fix(api): handle Null",
      "fix(api): rework 1.2: Handle Null",
      "revert: ",
      "chore: merge main",
      "chore: merge a",
      "chore: accept b",
    ]
  ) {
    assert.ok(subjects.includes(subject), `${subject} in:\n${subjects}`);
  }
  for (const branch of ["main", "review/a"]) {
    await lint(project, start, branch);
    project.git("verify-commit", ...project.git("rev-list", `${start}..${branch}`).split("\n"));
  }
});

withSsh("so do the commits of a plan that is shared on the code's branch", async (scratch) => {
  await signWithSsh(scratch);
  const { clones: [clone], remote } = await team(scratch, {
    size: 1,
    branch: "main",
    milestones: { ["long-".repeat(12) + "m"]: ["1.1 One"] },
    runner: RULES,
  });
  const start = remote.git("rev-parse", "main");
  await clone.ops("autobuild");
  clone.git("fetch", "-q");
  await lint(clone, start, "origin/main");
  clone.git("verify-commit", ...clone.git("rev-list", `${start}..origin/main`).split("\n"));
});

commitlintScenarios()("any title gives a message that commitlint passes", async (scratch) => {
  const word = fc.oneof(
    fc.constantFrom(
      "Add",
      "API",
      "fix:",
      "Fix(a):",
      "feat!:",
      "Éclair",
      "ÜBER",
      "2FA",
      "`X`",
      '"Y"',
      "end.",
      "...",
      "日本語",
      "(a):",
      "#12",
    ),
    fc.string({ maxLength: 12 }),
  );
  const text = fc.array(word, { maxLength: 30 }).map((words) => words.join(" "));
  const project = scratch.project();
  let tip = "main";
  for (const [title, body] of fc.sample(fc.tuple(text, text), SEEDED)) {
    tip = project.git(
      "commit-tree",
      "main^{tree}",
      "-p",
      tip,
      "-m",
      commitMessage("conventional", { title, body, trailers: ["Task: m/1.1"] }),
    );
  }
  await lint(project, "main", tip);
});

async function assertStopsAtOnce(scratch) {
  const project = scratch.project({ milestones: { m: ["1.1 One"] }, runner: RULES });
  scratch.write("ask.sh", '#!/bin/sh\ntouch "${0%/*}/asked"; echo secret');
  const env = { DISPLAY: ":9", SSH_ASKPASS: scratch.path("ask.sh") };
  assert.match((await project.ops("autobuild", { env, exit: 1 })).stderr, /cannot sign a commit without a prompt/);
  assert.match((await project.ops("doctor --quick", { env, exit: 1 })).stdout, /cannot sign a commit/);
  assert.deepEqual([scratch.calls(), scratch.has("asked"), project.boxes("m")], [[], false, " "]);
}

scenariosWith("ssh-keygen")("an ssh key with a passphrase stops a run before it spends anything", async (scratch) => {
  await signWithSsh(scratch, "secret");
  await assertStopsAtOnce(scratch);
});

scenariosWith("gpg")("so does a gpg key with one, and one without signs", async (scratch) => {
  const generate = (name, passphrase) =>
    run(
      scratch,
      "gpg",
      "--batch",
      "--pinentry-mode=loopback",
      "--passphrase",
      passphrase,
      "--quick-gen-key",
      name,
      "ed25519",
    );
  scratch.write("home/.gnupg/gpg-agent.conf", `pinentry-program ${scratch.path("ask.sh")}\ns2k-count 65536\n`);
  try {
    await generate("Test User <test@example.com>", "secret");
    await generate("Night <night@example.com>", "");
    await run(scratch, "gpgconf", "--reload", "gpg-agent");
    await assertStopsAtOnce(scratch);
    const project = scratch.folderAt("project");
    project.git("config", "user.signingkey", "night@example.com");
    await project.ops("autobuild");
    project.git("verify-commit", "line/main");
  } finally {
    await run(scratch, "gpgconf", "--kill", "gpg-agent");
  }
});

scenario("init detects both rules, and doctor reports settings that lack them", async (scratch) => {
  const project = scratch.project({ files: { "commitlint.config.js": "" }, milestones: { m: ["1.1 One"] } });
  project.git("config", "commit.gpgsign", "true");
  const { findings } = await project.json("doctor --quick");
  const { status, text } = findings.find(({ topic }) => topic === "commits");
  assert.deepEqual([status, text.includes("commit: { style: conventional, sign: true }")], ["warn", true]);
  project.write(".milestones/config.yml", "");
  await project.ops("init");
  assert.match(project.read(".milestones/config.yml"), /^ +commit: \{ style: conventional, sign: true \}$/m);
});
