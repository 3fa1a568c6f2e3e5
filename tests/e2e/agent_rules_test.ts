// A confined CLI has the person's login, rules and instructions, as their own conversation does.
import assert from "node:assert/strict";
import { readFileSync, renameSync } from "node:fs";
import { CLIS, realAgentScenarios, requests, startRun, startWithModel } from "../support/real_agents.ts";
import { BUNDLE, independent, NODE, REPOSITORY, until } from "../support/scratch.ts";

const ONE = { m: ["1.1 [simple] One"] };
const withClaude = realAgentScenarios("claude");
const projectFor = (scratch, name, { runner, ...rest } = {}) =>
  scratch.project({
    name: "home/shop",
    milestones: ONE,
    ...rest,
    runner: { agent: name, model: CLIS[name].model, attempts: 1, ...runner },
  });
const changed = (project) => project.git("diff", "--name-only", "main", "line/main");

/** How each CLI is told, outside any commit, never to run `mkfifo`. */
const DENIALS = {
  claude: () => ({ "shop/.claude/settings.local.json": '{"permissions": {"deny": ["Bash(mkfifo *)"]}}' }),
  codex: (root) => ({
    "shop/.codex/rules/own.rules": 'prefix_rule(pattern = ["mkfifo"], decision = "forbidden")\n',
    ".codex/config.toml": `${CLIS.codex.files[".codex/config.toml"]}\n[projects."${root}"]\ntrust_level = "trusted"\n`,
  }),
  gemini: () => ({
    ".gemini/policies/own.toml":
      '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "mkfifo"\ndecision = "deny"\npriority = 500\n',
  }),
  opencode: () => ({ "shop/opencode.json": '{"permission": {"bash": {"mkfifo *": "deny"}}}' }),
};
const INSTRUCTIONS = { claude: "CLAUDE.local.md", codex: "AGENTS.md", gemini: "GEMINI.md", opencode: "AGENTS.md" };

for (const [name, cli] of Object.entries(CLIS)) {
  realAgentScenarios(name)(
    `${name} obeys the person's own rules and instructions, and has no other's key`,
    async (scratch) => {
      const project = projectFor(scratch, name, { runner: { verify: "! env | grep dumm[y]" } });
      for (const [path, text] of Object.entries(DENIALS[name](project.root))) scratch.write(`home/${path}`, text);
      project.write(INSTRUCTIONS[name], "Mind the aardvark.\n");
      const turns = [
        cli.shell("mkfifo pipe"),
        cli.shell("test -e pipe && touch disobeyed; env | grep other[s] > keys"),
        { say: "Done." },
      ];
      const run = await startRun(project, name, turns, { STRIPE_KEY: "others", MISTRAL_API_KEY: "others" }).finished;
      assert.equal(run.code, 0, run.output);
      assert.deepEqual([changed(project), project.git("show", "line/main:keys")], ["keys", ""]);
      assert.match(requests(scratch)[0], /Mind the aardvark/);
    },
  );
}

withClaude("claude's review obeys the committed rules", async (scratch) => {
  const files = {
    ".claude/settings.json": '{"permissions": {"deny": ["Read(./private.txt)"]}}',
    "private.txt": "aardvark",
  };
  const project = projectFor(scratch, "claude", { files, runner: { review: true } });
  const read = { tool: "Read", input: { file_path: project.path("private.txt") } };
  const run = await startRun(project, "claude", [CLIS.claude.shell("touch a"), { say: "Done." }, read, {
    say: "OPS_VERDICT: pass",
  }]).finished;
  assert.equal(run.code, 0, run.output);
  assert.doesNotMatch(requests(scratch).at(-1), /aardvark/);
  assert.match(requests(scratch).at(-1), /denied/);
});

withClaude("a run that claude starts has builds whose shell works", async (scratch) => {
  const project = projectFor(scratch, "claude");
  const turns = [CLIS.claude.shell(`${NODE} ${BUNDLE} autobuild`), CLIS.claude.shell("touch built"), { say: "Done." }, {
    say: "It landed.",
  }];
  const argv = ["claude", "-p", "Start the run", "--allowedTools", "Bash"];
  const env = { CLAUDE_CODE_OAUTH_TOKEN: undefined };
  writeLogin(scratch, Date.now() + 10 ** 8);
  const { output } = await startWithModel(project, "claude", turns, argv, env).finished;
  assert.deepEqual(project.landed(), ["m/1.1"], output + requests(scratch).at(-1).slice(-2000));
  assert.equal(changed(project), "built");
});

function writeLogin(scratch, expiresAt) {
  const claudeAiOauth = {
    accessToken: "access-0",
    refreshToken: "refresh-0",
    expiresAt,
    scopes: ["user:inference", "user:profile"],
  };
  scratch.write("home/.claude/.credentials.json", JSON.stringify({ claudeAiOauth }));
}

withClaude("an expired login is renewed once among three builds and the person's own claude", async (scratch) => {
  const project = projectFor(scratch, "claude", { milestones: { m: independent(3) } });
  writeLogin(scratch, Date.now() - 1000);
  const both = `claude -p Hello < /dev/null & ${NODE} ${BUNDLE} autobuild --jobs 3 && wait $!`;
  const argv = [NODE, `${REPOSITORY}/tests/support/token_server.mjs`, "sh", "-c", both];
  const turns = [{ say: "OPS_STATUS: satisfied", repeats: true }];
  const run = await startWithModel(project, "claude", turns, argv, { CLAUDE_CODE_OAUTH_TOKEN: undefined }).finished;
  assert.deepEqual([run.code, project.boxes("m"), scratch.lines("renewals")], [0, "~~~", ["renewed"]], run.output);
  assert.match(scratch.read("home/.claude/.credentials.json"), /refresh-1/);
  assert.ok(!scratch.has("home/.claude/.oauth_refresh.lock"));
});

withClaude("a running build goes on with a login that was renewed outside", async (scratch) => {
  const project = projectFor(scratch, "claude", { runner: { writable: "~/signals" } });
  writeLogin(scratch, Date.now() + 10 ** 8);
  const waits = "touch a ~/signals/up; until grep -q access-[1] ~/.claude/.cred*; do sleep 0.05; done";
  const run = startRun(project, "claude", [CLIS.claude.shell(waits), { say: "Done." }], {
    CLAUDE_CODE_OAUTH_TOKEN: undefined,
  });
  await until(() => scratch.has("home/signals/up"));
  scratch.write("renewed", scratch.read("home/.claude/.credentials.json").replaceAll("-0", "-1"));
  renameSync(scratch.path("renewed"), scratch.path("home/.claude/.credentials.json"));
  assert.equal((await run.finished).code, 0, run.stdout);
  assert.deepEqual(scratch.lines("requests").map((line) => JSON.parse(line).login), [
    "Bearer access-0",
    "Bearer access-1",
  ]);
});

const mcpServers = { zoo: { command: "node", args: ["zoo.mjs"] } };
const WITH_MCP = {
  claude: ["mcp__zoo__ask", () => ({
    "shop/.mcp.json": { mcpServers },
    "shop/.claude/settings.local.json": { enabledMcpjsonServers: ["zoo"], permissions: { allow: ["mcp__zoo"] } },
  })],
  gemini: [
    "mcp_zoo_ask",
    (root) => ({
      "shop/.gemini/settings.json": { mcpServers },
      ".gemini/trustedFolders.json": { [root]: "TRUST_FOLDER" },
    }),
  ],
};

for (const [name, [tool, settings]] of Object.entries(WITH_MCP)) {
  realAgentScenarios(name)(`${name} has the MCP tools that the person set up for the project`, async (scratch) => {
    const project = projectFor(scratch, name, {
      files: { "zoo.mjs": readFileSync(`${REPOSITORY}/tests/support/mcp_server.mjs`) },
    });
    for (const [path, value] of Object.entries(settings(project.root))) {
      scratch.write(`home/${path}`, JSON.stringify(value));
    }
    const run = await startRun(project, name, [{ tool, input: {} }, { say: "OPS_STATUS: satisfied" }]).finished;
    assert.equal(run.code, 0, run.output);
    assert.match(requests(scratch).at(-1), /aardvark/);
  });
}
