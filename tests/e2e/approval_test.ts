// Only what was approved ships, and every command that a message gives works.
import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { commitOnLine } from "../support/races.ts";
import { accept, addRemote, built, snapshot } from "../support/review.ts";
import { BUNDLE, independent, milestone, NODE, scenario, WRITES_A_FILE } from "../support/scratch.ts";

const THREE = { a: independent(3) };
const UNGATED = { humanCheckpointBetweenMilestones: false };
const inOrder = (...slugs) =>
  Object.fromEntries(slugs.map((slug, order) => [slug, milestone(["1.1 Part"], { name: slug, order })]));
const shipped = (project, branch = "main") =>
  project.git("ls-tree", "--name-only", branch).match(/^\w+-\d.*(?=\.txt)/gm)?.join(" ") ?? "";
/** The commands in a message, each as the whole rest of its line. */
const commandsIn = (text) => text.match(/(?<=^ +| {2}|: )(ops|git) [a-z]+.*/gm) ?? [];

/** Types a line into a shell. Where `accept` would ask, the person approves. */
async function paste(project, line) {
  const names = /^ops accept ([\w ]+?)( --keep-code)?$/.exec(line)?.[1];
  const approval = names ? ` --approve "approve ${names}"` : "";
  const { code, output } = await project.spawn([
    "sh",
    "-c",
    `ops() { "${NODE}" "${BUNDLE}" "$@"; }; ${line}${approval}`,
  ]).finished;
  // A run that a gate halts has worked.
  assert.ok(code === 0 || (code === 3 && line.startsWith("ops autobuild")), `${line} exited ${code}:\n${output}`);
}

/** Pastes each command of a message into its own copy of the project. */
async function assertPastable(project, text, atLeast = 1) {
  const commands = commandsIn(text);
  assert.ok(commands.length >= atLeast, text);
  for (const line of commands) {
    const copy = project.scratch.folderAt(`copy-${crypto.randomUUID()}`);
    cpSync(project.root, copy.root, { recursive: true });
    await paste(copy, line);
  }
}

async function refusal(project, hito) {
  const before = snapshot(project);
  const { stderr } = await accept(project, hito, { exit: 1 });
  assert.deepEqual(snapshot(project), before);
  await assertPastable(project, stderr);
  return stderr;
}

function fixTypoOnLine(project) {
  project.git("switch", "-q", "line/main");
  project.write("README.md", "# Fixed\n");
  project.git("commit", "-qam", "Fix a typo");
  project.git("switch", "-q", "main");
}

scenario("a plan that `git commit -a` swept onto the line doesn't ship the rejected version", async (scratch) => {
  const project = await built(scratch);
  await project.ops("rework a 1.2 better");
  await project.ops("autobuild");
  fixTypoOnLine(project);
  await paste(project, commandsIn(await refusal(project, "a"))[0]);
  await accept(project, "a");
  assert.deepEqual([shipped(project), project.read("README.md"), project.boxes("a")], [
    "a-1.1 a-1.2 a-1.3",
    "# Fixed\n",
    "xxx",
  ]);
  assert.equal(project.git("status", "--porcelain"), "");
});

scenario("a follow-up that the plan has lost, built or not, stops accept", async (scratch) => {
  const project = await built(scratch);
  await project.ops(["rework", "a", "1.2", "it's wrong"]);
  project.git("stash", "-q");
  assert.match(await refusal(project, "a"), /was sent back with "it's wrong"/);
  project.git("stash", "pop", "-q");
  await project.ops("autobuild");
  project.replace(".milestones/a.md", /^- \[~\] 1\.3.*\n( +.*\n)*/m, "");
  assert.match(await refusal(project, "a"), /holds the code of a\/1\.3 .* doesn't show as built/);
  project.git("switch", "-q", "line/main");
  project.git("revert", "--no-edit", "HEAD");
  project.git("switch", "-q", "main");
  await accept(project, "a");
  assert.equal(shipped(project), "a-1.1 a-1.2");
});

scenario("cancel lands a checked revert, and what ships lacks that code", async (scratch) => {
  const project = await built(scratch, {
    milestones: THREE,
    runner: { verify: 'git rev-parse HEAD >> "$SCRATCH/checked"' },
  });
  const { revert, leftovers } = await project.json("milestone cancel a 1.2");
  assert.deepEqual([project.git("rev-parse", "line/main"), scratch.lines("checked").at(-1), leftovers], [
    revert,
    revert,
    [],
  ]);
  assert.match((await project.ops("review a")).stdout, /Part 2\n.*reverted by/);
  await accept(project, "a");
  assert.deepEqual([shipped(project), project.boxes("a")], ["a-1.1 a-1.3", "x-x"]);
});

for (const id of ["1.2", "1.3"]) {
  scenario(`when ${id} is cancelled by hand, accept refuses until its code is reverted`, async (scratch) => {
    const project = await built(scratch, { milestones: THREE });
    project.replace(".milestones/a.md", `[~] ${id}`, `[-] ${id}`);
    await assertPastable(project, (await project.ops("review a")).stdout.replace(/.*rework.*/, ""), 3);
    await paste(project, commandsIn(await refusal(project, "a"))[0]);
    await accept(project, "a");
    assert.ok(!shipped(project).includes(id) && shipped(project).includes("1.1"));
  });
}

scenario("--keep-code ships it, on record, from cancel or from accept", async (scratch) => {
  const project = await built(scratch, { milestones: THREE });
  await project.ops("milestone cancel a 1.1 --keep-code");
  project.replace(".milestones/a.md", "[~] 1.3", "[-] 1.3");
  assert.match(await refusal(project, "a"), /code of a\/1\.3/);
  await paste(project, "ops accept a --keep-code");
  assert.deepEqual([shipped(project), project.plan("a").match(/Código conservado/g).length], ["a-1.1 a-1.2 a-1.3", 2]);
});

scenario("a cancelling that `git stash` undid doesn't approve the reverted subtask", async (scratch) => {
  const project = await built(scratch, { milestones: THREE });
  await project.ops("milestone cancel a 1.2");
  project.git("stash", "-q");
  await paste(project, commandsIn(await refusal(project, "a"))[0]);
  await accept(project, "a");
  assert.deepEqual([shipped(project), project.boxes("a")], ["a-1.1 a-1.3", "x-x"]);
});

const REMOVES =
  `if grep -q "Remove the code" "$PROMPT"; then rm a-1.1.txt; sed -i /a.1.1/d list; exit; fi; ${WRITES_A_FILE}`;
const STUBBORN = {
  conflicts: { agent: `${REMOVES}; echo $OPS_TASK >> list` },
  "is red": { agent: `${REMOVES}; [ $OPS_TASK = a/1.1 ] || echo a-1.1.txt > list`, verify: "ls README.md $(cat list)" },
};

for (const [how, { agent, verify = "true" }] of Object.entries(STUBBORN)) {
  for (
    const [what, milestones, cancelled, host] of [["subtask", { a: independent(2) }, "1.1", "a"], [
      "milestone",
      inOrder("a", "b"),
      "--yes",
      "b",
    ]]
  ) {
    scenario(`a cancelled ${what} whose revert ${how} gets a subtask that removes it`, async (scratch) => {
      const project = await built(scratch, {
        files: { list: "" },
        milestones,
        agent,
        runner: { verify, ...what === "milestone" && UNGATED },
      });
      const tip = project.git("rev-parse", "line/main");
      const { stdout } = await project.ops(`milestone cancel a ${cancelled}`);
      assert.equal(project.git("rev-parse", "line/main"), tip);
      await refusal(project, host);
      await paste(project, commandsIn(stdout)[0]);
      await accept(project, host);
      assert.equal(shipped(project), host === "a" ? "a-1.2" : "b-1.1");
    });
  }
}

scenario("a cancelled milestone doesn't ship with the next one, even from behind a third", async (scratch) => {
  const project = await built(scratch, { milestones: inOrder("a", "b", "c"), runner: UNGATED });
  project.replace(".milestones/a.md", /status: .*/, "status: cancelled");
  await paste(project, commandsIn(await refusal(project, "b"))[0]);
  await accept(project, "b");
  assert.equal(shipped(project), "b-1.1");
  await accept(project, "c");
  assert.equal(shipped(project), "b-1.1 c-1.1");
});

scenario("milestones that a rework entangles are accepted together, as each refusal says", async (scratch) => {
  const project = await built(scratch, {
    milestones: inOrder("a", "b"),
    runner: UNGATED,
    agent: "echo $OPS_TASK >> list",
  });
  await project.ops("rework a 1.1 again");
  await project.ops("autobuild");
  for (const hito of ["a", "b"]) {
    assert.match(await refusal(project, hito), /ops accept a b$/m);
    await assertPastable(project, (await project.ops(`review ${hito}`)).stdout, 3);
  }
  await project.ops(["accept", "a", "b", "--approve", "approve a"], { exit: 1 });
  const { approved } = await project.json(["accept", "b", "a", "--approve", "approve a b"]);
  assert.deepEqual([approved, project.read("list")], [["a/1.1", "a/1.2", "b/1.1"], "a/1.1\nb/1.1\na/1.2\n"]);
  assert.deepEqual([project.git("log", "-1", "--format=%s"), project.git("status", "--porcelain")], [
    "Accept a, b",
    "",
  ]);
});

scenario("what a run, its checkpoint and a review offer after three milestones all works", async (scratch) => {
  const ungated = scratch.project({ name: "ungated", milestones: inOrder("a", "b", "c"), runner: UNGATED });
  const { stdout } = await ungated.ops("autobuild");
  assert.match(stdout, /ops accept a b c$/m);
  await assertPastable(ungated, stdout + (await ungated.ops("review c")).stdout, 5);

  const gated = await built(scratch, { milestones: inOrder("a", "b") });
  await gated.ops("resolve a");
  await assertPastable(gated, (await gated.ops("autobuild")).stdout, 4);
  await assertPastable(
    gated,
    gated.read("checkpoints/b.md").match(/(?<=`)ops [^`]+/g).map((line) => `  ${line}\n`).join(""),
    5,
  );
  await assertPastable(
    gated,
    (await gated.ops("accept a", { exit: 1 })).stderr + (await gated.ops("review")).stdout,
    3,
  );
});

scenario("what a merge by hand changes on its own is shown, and a plain merge isn't", async (scratch) => {
  const project = await built(scratch, { files: { "tests/one.js": "assert(1);\n" } });
  project.git("worktree", "add", "-q", "../linked", "line/main");
  const linked = scratch.folderAt("linked");
  for (const name of ["plain", "evil"]) {
    project.write(name, "");
    project.git("add", name);
    project.git("commit", "-qm", name);
    linked.git("merge", "-q", "--no-commit", "main");
    if (name === "evil") linked.write("tests/one.js", "");
    linked.commit(`Merge ${name}`);
  }
  const { otherCommits, alteredTests } = await project.json("review a --diff");
  assert.deepEqual(otherCommits.map(({ title, files }) => [title, ...files.map(({ path }) => path)]), [[
    "Merge evil",
    "tests/one.js",
  ]]);
  assert.deepEqual([alteredTests.length, otherCommits[0].files[0].patch.includes("-assert(1);")], [1, true]);
});

scenario(
  "the review has every attempt, question and answer, an exact total, and both names of a test",
  async (scratch) => {
    const project = scratch.project({
      files: { "tests/one.js": "assert(1);\n" },
      milestones: { a: independent(20) },
      agent: `case "$OPS_TASK $(grep -c a/1.20 "$SCRATCH/calls")" in
      "a/1.20 "[123]) exit $OPS_ATTEMPT;;
      "a/1.20 4") echo '{"status": "blocked", "reason": "Which colour?"}' > "$OPS_RESULT"; exit;;
      "a/1.20 5") mv tests/one.js gone.js;; esac
      ${WRITES_A_FILE}; echo '{"costUsd": 0.014}' > "$OPS_RESULT"`,
    });
    for (const note of ["Retry", "Blue"]) {
      await project.ops("autobuild", { exit: 4 });
      await project.ops(`resolve a-1.20 --note ${note}`);
    }
    await project.ops("autobuild");
    const { stdout } = await project.ops("review a");
    const history =
      /attempt 1 failed.*exited 1[^]*attempt 3 failed.*exited 3\n.*question: Not landed in 3.*\n.*answer: Retry\n.*question.*Which colour\?\n.*answer: Blue\n/;
    for (const pattern of [history, /5 attempts/, /cost \$0\.28 /, /checks\n +tests\/one\.js → gone\.js/]) {
      assert
        .match(stdout, pattern);
    }
    assert.match(project.read("checkpoints/a.md"), history);
  },
);

scenario(
  "a red check shows its error above any frames, and the base is checked before the work is blamed",
  async (scratch) => {
    const crash =
      "echo 'Uncaught Error: listen EADDRINUSE'; for n in $(seq 22); do echo \"    at f (x.js:$n)\"; done; exit 1";
    const project = await built(scratch, {
      files: { "check.sh": `if [ -e "$SCRATCH/busy" ] || [ -e "$SCRATCH/strict" -a -e a-1.1.txt ]; then ${crash}; fi` },
      runner: { verify: "sh check.sh" },
    });
    scratch.write("strict", "");
    assert.match(await refusal(project, "a"), /EADDRINUSE[^]*ops rework a /);
    scratch.write("busy", "");
    const { stderr } = await accept(project, "a", { exit: 1 });
    assert.match(stderr, /and so is main without it[^]*EADDRINUSE/);
    assert.doesNotMatch(stderr, /rework/);
  },
);

scenario("a whole milestone can be sent back, and a follow-up keeps the original's notes", async (scratch) => {
  const project = await built(scratch, { milestones: { a: ["1.1 One", "  Mind the aardvark.", "2.1 Two"] } });
  await project.ops("rework a 1.1 again");
  await project.ops(["rework", "a", "use tabs (verify: touch planted)"]);
  await project.ops("autobuild");
  assert.deepEqual(project.landed(), ["a/1.1", "a/2.1", "a/1.2", "a/2.2"]);
  assert.match(scratch.read("prompt-3"), /Mind the aardvark\.\nWhat to change:\nagain/);
  assert.match(scratch.read("prompt-4"), /whole milestone[^]*use tabs[^]*## Checks\s+- true\n\n/);
  await project.ops("rework a 1.1", { exit: 2 });
});

scenario("a second pull request is stacked on the first, and follows its rework", async (scratch) => {
  const project = await built(scratch, { milestones: inOrder("a", "b"), runner: UNGATED });
  addRemote(scratch, project);
  const [first] = commandsIn((await project.ops("review b --pr", { exit: 1 })).stderr);
  const propose = async () => {
    await paste(project, first);
    const { base, branch, commands, onceMerged } = await project.json("review b --pr");
    assert.match(commands[1], /--base review\/a --head review\/b/);
    assert.equal(onceMerged, "ops accept a b");
    assert.equal(project.git("diff", "--name-only", `${base}...${branch}`), "b-1.1.txt");
  };
  await propose();
  await project.ops("rework a 1.1 again");
  await project.ops("autobuild");
  await propose();
  assert.equal(shipped(project, "review/a"), "a-1.1 a-1.2");
});

/** Merges a milestone's pull request on the remote, as one commit with its text. */
async function propose(scratch, project, hito) {
  const { branch, body } = await project.json(`review ${hito} --pr`);
  project.git("push", "-q", "origin", branch);
  return () => {
    const forge = scratch.folderAt("teammate");
    forge.git("pull", "-q");
    forge.git("merge", "-q", "--squash", `origin/${branch}`);
    forge.commit(`Merged\n\n${body}`);
    forge.git("push", "-q");
  };
}

for (const how of ["by command", "by hand"]) {
  scenario(
    `a pull request that was merged with what was cancelled ${how} isn't approved until that is out`,
    async (scratch) => {
      const project = await built(scratch, { milestones: THREE });
      addRemote(scratch, project);
      const merge = await propose(scratch, project, "a");
      if (how === "by hand") project.replace(".milestones/a.md", "[~] 1.2", "[-] 1.2");
      else assert.match((await project.ops("milestone cancel a 1.2")).stderr, /review\/a still holds that code/);
      merge();
      if (how === "by hand") await paste(project, commandsIn(await refusal(project, "a"))[0]);
      assert.match(await refusal(project, "a"), /is merged, but without .*Revert[^]*ops review a --pr/);
      (await propose(scratch, project, "a"))();
      await accept(project, "a");
      assert.deepEqual([shipped(project, "origin/main"), project.boxes("a")], ["a-1.1 a-1.3", "x-x"]);
    },
  );
}

scenario(
  "a squashed pull request that held a cancelling leaves nothing for the next milestone to trip on",
  async (scratch) => {
    const milestones = { ...inOrder("a", "b"), a: milestone(independent(2), { order: 0 }) };
    const project = await built(scratch, { milestones, runner: UNGATED });
    addRemote(scratch, project);
    await project.ops("milestone cancel a 1.1");
    (await propose(scratch, project, "a"))();
    await accept(project, "a");
    assert.deepEqual((await project.json("review b")).otherCommits, []);
  },
);

for (const message of ["all of their messages", "a new message"]) {
  scenario(
    `on a line that was squashed with ${message}, cancel takes out one subtask and accept the rest`,
    async (scratch) => {
      const project = await built(scratch, { milestones: THREE });
      const text = message.startsWith("all")
        ? project.git("log", "--reverse", "--format=%B", "main..line/main")
        : "Squashed";
      project.git(
        "branch",
        "-f",
        "line/main",
        project.git("commit-tree", "line/main^{tree}", "-p", "main", "-m", text),
      );
      project.replace(".milestones/a.md", "[~] 1.3", "[-] 1.3");
      await paste(project, commandsIn(await refusal(project, "a"))[0]);
      await accept(project, "a");
      assert.deepEqual([shipped(project), project.boxes("a")], ["a-1.1 a-1.2", "xx-"]);
    },
  );
}

scenario("neither a rename nor words that the plan already holds get sent-back work through", async (scratch) => {
  const project = await built(scratch, { milestones: inOrder("a", "b"), runner: UNGATED });
  await project.ops("rework a 1.1 Part");
  project.git("mv", ".milestones/a.md", ".milestones/z.md");
  assert.match(await refusal(project, "b"), /z comes before it/);
  project.git("stash", "-q");
  assert.match(await refusal(project, "a"), /was sent back with "Part"/);
});

scenario(
  "a swept plan is found behind a later milestone, and after a run has restored the records",
  async (scratch) => {
    const project = await built(scratch, { milestones: inOrder("a", "b"), runner: UNGATED });
    await project.ops("rework a 1.1 better");
    await project.ops("autobuild");
    fixTypoOnLine(project);
    assert.match(await refusal(project, "a"), /git restore/);
    await project.ops("autobuild");
    assert.match(await refusal(project, "a"), /git diff[^]*git restore/);
  },
);

scenario("a fix by hand behind a later milestone is named, and comes along once that is cancelled", async (scratch) => {
  const project = await built(scratch, { milestones: inOrder("a", "b"), runner: UNGATED });
  commitOnLine(scratch, project, { fix: "" });
  assert.match((await project.ops("review a")).stdout, /leaves on the line.*\n +\w+ By hand/);
  await project.ops("milestone cancel b --yes");
  await accept(project, "a");
  assert.deepEqual([shipped(project), project.has("fix")], ["a-1.1", true]);
});

scenario("a subtask's reworks are cancelled with it, built or not", async (scratch) => {
  const project = await built(scratch);
  await project.ops("rework a 1.2 better");
  await project.ops("autobuild");
  await project.ops("rework a 1.3 still");
  await project.ops("milestone cancel a 1.2");
  await accept(project, "a");
  assert.deepEqual([shipped(project), project.boxes("a")], ["a-1.1", "x---"]);
});
