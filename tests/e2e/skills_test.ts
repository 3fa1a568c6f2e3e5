import assert from "node:assert/strict";
import { symlinkSync, utimesSync } from "node:fs";
import { stamped } from "../../tools/init/stamp.ts";
import { CLIS, realAgentScenarios, requests, startWithModel } from "../support/real_agents.ts";
import { BUNDLE, milestone, NODE, scenario, until, waitFor, WRITES_A_FILE } from "../support/scratch.ts";

const SKILL = ".claude/skills/autobuild/SKILL.md";
const CLAIMED = "- [>] 1.1 Encode CSV `🔒 Test User (test) · 2099-01-01 09:00`";

/** Puts `ops`, and programs that only bear the agents' names, first on the PATH. */
function install(scratch, ...agents) {
  for (const name of [...agents, "nothing"]) scratch.write(`bin/${name}`, "#!/bin/sh\n");
  symlinkSync(BUNDLE, scratch.path("bin/ops"));
  scratch.env.PATH = `${scratch.path("bin")}:${scratch.env.PATH}`;
}

async function hook(project, event, fields = {}, options = {}) {
  const input = JSON.stringify({ hook_event_name: event, session_id: "one", cwd: project.root, ...fields });
  const { stdout } = await project.ops("hook", { input, ...options });
  return stdout ? JSON.parse(stdout) : undefined;
}

scenario("init installs skills for the agents that it finds, and refreshes only its own", async (scratch) => {
  install(scratch, "claude", "opencode");
  const project = scratch.project({ files: { ".agents/skills/milestone/SKILL.md": "Mine.\n" } });
  const { written, warnings } = await project.json("init");
  for (const path of [SKILL, ".agents/skills/autobuild/SKILL.md", ".opencode/commands/milestone.md"]) {
    assert.ok(written.includes(path), path);
    assert.match(project.read(path), /own words/);
  }
  assert.equal(project.read(".agents/skills/milestone/SKILL.md"), "Mine.\n");
  assert.match(warnings.join(), /milestone\/SKILL\.md is left as it is/);
  assert.ok(!project.has(".claude/settings.json"));

  const current = project.read(SKILL);
  project.write(SKILL, stamped("An older version.\n").replaceAll("\n", "\r\n"));
  project.replace(".claude/skills/milestone/SKILL.md", "Track", "Please track");
  assert.deepEqual((await project.json("init")).written, [SKILL]);
  assert.equal(project.read(SKILL), current);
  assert.match(project.read(".claude/skills/milestone/SKILL.md"), /Please track/);
});

scenario("init --hooks merges into existing settings, once, and leaves broken ones alone", async (scratch) => {
  install(scratch, "claude", "gemini", "codex");
  const own = { model: "opus", hooks: { Stop: [{ hooks: [{ type: "command", command: "say done" }] }] } };
  const project = scratch.project({
    files: {
      ".claude/settings.json": JSON.stringify(own, null, 4),
      ".gemini/settings.json": '\ufeff{\r\n\t// Mine.\r\n\t"ui": {}\r\n}',
      ".codex/hooks.json": '{ "hooks": ',
    },
  });
  assert.match((await project.ops("init --hooks")).stderr, /\.codex\/hooks\.json is left as it is/);
  const { model, hooks } = JSON.parse(project.read(".claude/settings.json"));
  assert.deepEqual([model, hooks.Stop[0], hooks.Stop.length], ["opus", own.hooks.Stop[0], 2]);
  assert.deepEqual(Object.keys(hooks), ["Stop", "SessionStart", "PreToolUse"]);
  assert.match(project.read(".gemini/settings.json"), /^\ufeff\{\r\n\t\/\/ Mine\.\r\n\t"ui": \{\},\r\n\t"hooks"/);
  assert.equal(project.read(".codex/hooks.json"), '{ "hooks": ');
  assert.deepEqual((await project.json("init --hooks")).written, []);
});

scenario("the context guard warns once at 20 and once at 40 tool calls of a conversation", async (scratch) => {
  const project = scratch.project();
  const warnings = [];
  for (let batch = 1; batch <= 11; batch++) {
    const answers = await Promise.all([1, 2, 3, 4].map(() => hook(project, "PreToolUse")));
    for (const answer of answers.filter(Boolean)) {
      warnings.push([batch * 4, /\d+/.exec(answer.hookSpecificOutput.additionalContext)[0]]);
    }
  }
  assert.deepEqual(warnings, [[20, "20"], [40, "40"]]);
  assert.equal(await hook(project, "PreToolUse", { session_id: "../../two" }), undefined);
  utimesSync(scratch.path("home/.local/state/ops/conversations/one/calls"), 0, 0);
  await hook(project, "SessionStart", { session_id: "three" });
  assert.ok(!scratch.has("home/.local/state/ops/conversations/one"));
});

scenario("hooks give the snapshot, and one reminder when code changed under one's own claim", async (scratch) => {
  const others = "- [>] 1.2 Other `🔒 Mia (mia) · 2027-01-01 09:00`";
  const project = scratch.project({ milestones: { orders: [CLAIMED, others], later: ["1.1 Wait"] } });
  const { additionalContext } = (await hook(project, "SessionStart")).hookSpecificOutput;
  assert.match(additionalContext, /^\*\*orders\*\*[^]*En curso \[>\]: 1\.1, 1\.2[^]*ops milestone show orders$/);
  assert.equal(await hook(project, "SessionStart", {}, { env: { OPS_TASK: "orders/1.1" } }), undefined);

  project.replace(".milestones/later.md", "Wait", "Wait more");
  assert.equal(await hook(project, "Stop"), undefined);
  project.write("csv.js", "");
  assert.equal(await hook(project, "Stop", { stop_hook_active: true }), undefined);
  assert.match((await hook(project, "Stop")).reason, /with: ops milestone end orders 1\.1\n/);
  assert.equal(await hook(project, "Stop"), undefined);
  project.replace(".milestones/orders.md", "2099", "2020");
  project.commit();
  assert.equal((await hook(project, "AfterAgent", { session_id: "two" })).decision, "block");
  assert.equal((await project.ops("hook", { input: "not JSON" })).stdout, "");
});

scenario("--detach leaves a run going, and reports one that refuses or halts at once", async (scratch) => {
  const project = scratch.project({
    milestones: { orders: milestone(["1.1 Work"], { line: "admin" }) },
    agent: `${waitFor("go")}; ${WRITES_A_FILE}`,
  });
  assert.match((await project.ops("autobuild admn --detach", { exit: 1 })).output, /no milestone is on the line/);
  const { started, log, lines } = await project.json("autobuild admin --detach");
  assert.deepEqual([started, lines, project.boxes("orders")], [true, ["admin"], ">"]);
  scratch.write("go", "");
  await until(() => /reached its checkpoint/.test(scratch.read(log)));
  const { output } = await project.ops("autobuild admin --detach", { exit: 3 });
  assert.match(output, /checkpoints\/orders\.md/);
  assert.doesNotMatch(output, /Started/);
});

realAgentScenarios("claude")("the real claude runs /autobuild admin through the installed skill", async (scratch) => {
  install(scratch, "claude");
  const project = scratch.project({
    milestones: { orders: milestone(["1.1 Work"], { line: "admin" }) },
    agent: `${waitFor("go")}; ${WRITES_A_FILE}`,
  });
  await project.ops("init");
  const turns = [CLIS.claude.shell("ops autobuild --detach admin"), { say: "It is running." }];
  const argv = ["claude", "-p", "--permission-mode", "dontAsk", "/autobuild admin"];
  const { code, output } = await startWithModel(project, "claude", turns, argv).finished;
  assert.equal(code, 0, output);
  const [first, second] = requests(scratch);
  assert.match(first, /or nothing: admin.*ops autobuild --detach/);
  assert.match(second, /Started line admin in the background/);
  scratch.write("go", "");
  await until(() => project.has("checkpoints/orders.md"));
  assert.deepEqual(project.landed("admin"), ["orders/1.1"]);
  await until(async () =>
    !/"process"/.test((await project.spawn(["sh", "-c", "cat .git/ops/journal/runs/*"]).finished).stdout)
  );
});

const ASKING = {
  claude: ["-p", "--allowedTools=Bash", "/milestone orders-7"],
  codex: ["exec", "--trust", "--dangerously-bypass-hook-trust", "-s", "danger-full-access", "$milestone orders-7"],
  gemini: ["--approval-mode", "yolo", "-m", CLIS.gemini.model, "-p", "/milestone orders-7"],
  opencode: ["run", "--auto", "--title", "t", "-m", CLIS.opencode.model, "--command", "milestone", "orders-7"],
};

for (const [name, args] of Object.entries(ASKING)) {
  realAgentScenarios(name)(`the real ${name} loads the milestone skill and what hooks it has`, async (scratch) => {
    install(scratch, name);
    const project = scratch.project({ name: "my project", milestones: { orders: [CLAIMED] } });
    await project.spawn([NODE, BUNDLE, "init", "--hooks"]).finished;
    // The count stands at 19, whatever the conversation is called.
    const count = 'for c in "$HOME"/.local/state/ops/conversations/*; do printf %19s > "$c/calls"; done';
    const { shell } = CLIS[name];
    const turns = [shell("touch csv.js"), shell(count), shell("true"), { say: "Done." }, { say: "Noted." }];
    if (name === "gemini") turns.unshift({ tool: "activate_skill", input: { name: "milestone" } });
    const argv = ["env", "GEMINI_CLI_TRUST_WORKSPACE=true", name, ...args];
    const { code, output } = await startWithModel(project, name, turns, argv).finished;
    assert.equal(code, 0, output);
    const last = requests(scratch).at(-1);
    const hooked = ["En curso [", "has made 20 tool calls", "ops milestone end orders 1.1"];
    const wanted = ["holds all of the rules", "orders-7", ...name === "opencode" ? [] : hooked];
    assert.deepEqual(wanted.filter((text) => !last.includes(text)), [], output);
  });
}
