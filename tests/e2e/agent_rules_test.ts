// A confined CLI has the person's login, rules and instructions, as their own conversation does.
import assert from "node:assert/strict";
import { readFileSync, renameSync } from "node:fs";
import {
  CLIS,
  done,
  realAgentScenarios,
  requests,
  startRun,
  startWithModel,
  withClis,
} from "../support/real_agents.ts";
import { BUNDLE, independent, NODE, REPOSITORY, until, waitFor } from "../support/scratch.ts";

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
const trusting = (root) => `${CLIS.codex.files[".codex/config.toml"]}\n[projects."${root}"]\ntrust_level = "trusted"\n`;

/** How each CLI is told, outside any commit, never to run `mkfifo`. */
const DENIALS = {
  claude: () => ({ "shop/.claude/settings.local.json": '{"permissions": {"deny": ["Bash(mkfifo *)"]}}' }),
  codex: (root) => ({
    "shop/.codex/rules/own.rules": 'prefix_rule(pattern = ["mkfifo"], decision = "forbidden")\n',
    ".codex/config.toml": trusting(root),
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
        done(),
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
  const run = await startRun(project, "claude", [CLIS.claude.shell("touch a"), done(), read, {
    say: "OPS_VERDICT: pass",
  }]).finished;
  assert.equal(run.code, 0, run.output);
  assert.doesNotMatch(requests(scratch).at(-1), /aardvark/);
  assert.match(requests(scratch).at(-1), /denied/);
});

withClaude("`/autobuild` starts a run that outlasts claude, and whose builds' shell works", async (scratch) => {
  const project = projectFor(scratch, "claude");
  scratch.write("home/.local/bin/ops", `#!/bin/sh\nexec ${NODE} ${BUNDLE} "$@"\n`);
  const PATH = `${scratch.home}/.local/bin:${withClis(scratch)}`;
  await project.ops("init", { env: { PATH } });
  project.commit();
  writeLogin(scratch, Date.now() + 10 ** 8);
  const [, command] = /Run `(.*?)`/.exec(project.read(".claude/skills/autobuild/SKILL.md"));
  const afterClaude = "until [ -e ~/signals/exited ]; do sleep 0.05; done; echo $OPS_TASK > built";
  project.configure({ agent: "claude", model: CLIS.claude.model, attempts: 1, writable: "~/signals" });
  const turns = [
    ...[CLIS.claude.shell(command), { say: "It is under way." }].map((turn) => ({ ...turn, when: "you only call it" })),
    CLIS.claude.shell(afterClaude),
    done(),
  ];
  // The model ends with this shell. No tool is allowed but by the skill.
  const person = `claude -p /autobuild && touch ~/signals/exited && ${waitFor("over")}`;
  const started = startWithModel(project, "claude", turns, ["sh", "-c", person], {
    PATH,
    CLAUDE_CODE_OAUTH_TOKEN: undefined,
  });
  try {
    await until(() => started.stdout.includes("It is under way."), "claude's answer");
    assert.match(requests(scratch).findLast((body) => body.includes("you only call it")), /tool_result.*ops logs/);
    await until(() => project.has("checkpoints/m.md"), "the run's end");
  } finally {
    for (const name of ["home/signals/exited", "over"]) scratch.write(name, "");
    await project.ops("stop", { exit: "any" });
  }
  assert.deepEqual([project.landed(), project.git("show", "line/main:built")], [["m/1.1"], "m/1.1"]);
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

for (const network of ["public", "host"]) {
  withClaude(`with network: ${network}, three builds and the person's claude renew a login once`, async (scratch) => {
    const project = projectFor(scratch, "claude", { milestones: { m: independent(3) }, runner: { network } });
    writeLogin(scratch, Date.now() - 1000);
    const both = `claude -p Hello < /dev/null & ${NODE} ${BUNDLE} autobuild --jobs 3 && wait $!`;
    const argv = [NODE, `${REPOSITORY}/tests/support/token_server.mjs`, "sh", "-c", both];
    const turns = [{ say: "OPS_STATUS: satisfied", repeats: true }];
    const run = await startWithModel(project, "claude", turns, argv, { CLAUDE_CODE_OAUTH_TOKEN: undefined }).finished;
    assert.deepEqual([run.code, project.boxes("m"), scratch.lines("renewals")], [0, "~~~", ["renewed"]], run.output);
    assert.match(scratch.read("home/.claude/.credentials.json"), /refresh-1/);
    assert.ok(!scratch.has("home/.claude/.oauth_refresh.lock"));
  });
}

withClaude(
  "with network: host, claude's proxy reaches all of this machine, and serves no one else",
  async (scratch) => {
    const project = projectFor(scratch, "claude", { runner: { network: "host" } });
    writeLogin(scratch, Date.now() + 10 ** 8);
    const serves =
      `node -e 'http.createServer((_, out) => out.end()).listen(3000)' & until curl -s localhost:3000; do sleep 0.05; done`;
    const asks = (proxy) => `curl -sp -x "${proxy}" -w '%{http_connect} ' localhost:3000`;
    const script = `${serves}; (${asks("$HTTPS_PROXY")}; ${asks("${HTTPS_PROXY#*@}")}) > seen; kill $!`;
    const run = await startRun(project, "claude", [CLIS.claude.shell(script), done()], {
      CLAUDE_CODE_OAUTH_TOKEN: undefined,
    }).finished;
    assert.equal(run.code, 0, run.output);
    assert.equal(project.git("show", "line/main:seen"), "200 407");
  },
);

withClaude("a running build goes on with a login that was renewed outside", async (scratch) => {
  const project = projectFor(scratch, "claude", { runner: { writable: "~/signals" } });
  writeLogin(scratch, Date.now() + 10 ** 8);
  const waits = "touch a ~/signals/up; until grep -q access-[1] ~/.claude/.cred*; do sleep 0.05; done";
  const run = startRun(project, "claude", [CLIS.claude.shell(waits), done()], {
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

realAgentScenarios("opencode")(
  "opencode with no model set gets the key of the provider it picks, and no other",
  async (scratch) => {
    const project = projectFor(scratch, "opencode", { runner: { model: undefined } });
    const { mock } = JSON.parse(CLIS.opencode.files[".config/opencode/opencode.json"]).provider;
    const provider = {
      other: { ...mock, env: ["OTHER_KEY"] },
      groq: { ...mock, options: { baseURL: mock.options.baseURL } },
    };
    scratch.write("home/.config/opencode/opencode.json", JSON.stringify({ provider }));
    scratch.write("home/.local/state/opencode/model.json", '{"recent": [{"providerID": "groq", "modelID": "m"}]}');
    const env = { GROQ_API_KEY: "dummy", OPENAI_API_KEY: "dummy-2", OTHER_KEY: "dummy-3" };
    const run = await startRun(project, "opencode", [CLIS.opencode.shell("env | grep dumm[y] > keys"), done()], env)
      .finished;
    assert.equal(run.code, 0, run.output);
    assert.equal(project.git("show", "line/main:keys"), "GROQ_API_KEY=dummy");
    assert.equal(JSON.parse(scratch.lines("requests")[0]).login, "Bearer dummy");
  },
);

const tomlServer = ({ command, args }) =>
  `[mcp_servers.zoo]\ncommand = "${command}"\nargs = ${
    JSON.stringify(args)
  }\ndefault_tools_approval_mode = "approve"\n`;
const localServer = ({ command, args }) => ({ mcp: { zoo: { type: "local", command: [command, ...args] } } });

/** Each CLI's name for the tool, and its files when a server is set up for the project or for the user. */
const WITH_MCP = {
  claude: {
    call: { tool: "mcp__zoo__ask" },
    project: (zoo) => ({
      "shop/.mcp.json": { mcpServers: { zoo } },
      "shop/.claude/settings.local.json": { enabledMcpjsonServers: ["zoo"], permissions: { allow: ["mcp__zoo"] } },
    }),
    user: (zoo) => ({
      ".claude.json": { mcpServers: { zoo } },
      ".claude/settings.json": { permissions: { allow: ["mcp__zoo"] } },
    }),
  },
  codex: {
    call: { tool: "ask", namespace: "mcp__zoo" },
    project: (zoo, root) => ({ "shop/.codex/config.toml": tomlServer(zoo), ".codex/config.toml": trusting(root) }),
    user: (zoo, root) => ({ ".codex/config.toml": trusting(root) + tomlServer(zoo) }),
  },
  gemini: {
    call: { tool: "mcp_zoo_ask" },
    project: (zoo, root) => ({
      "shop/.gemini/settings.json": { mcpServers: { zoo } },
      ".gemini/trustedFolders.json": { [root]: "TRUST_FOLDER" },
    }),
    user: (zoo, root) => ({
      ".gemini/settings.json": { ...JSON.parse(CLIS.gemini.files[".gemini/settings.json"]), mcpServers: { zoo } },
      ".gemini/trustedFolders.json": { [root]: "TRUST_FOLDER" },
    }),
  },
  opencode: {
    call: { tool: "zoo_ask" },
    project: (zoo) => ({ "shop/opencode.jsonc": localServer(zoo) }),
    user: (zoo) => ({ ".config/opencode/opencode.jsonc": localServer(zoo) }),
  },
};

for (const [name, { call, ...scopes }] of Object.entries(WITH_MCP)) {
  for (const [scope, settings] of Object.entries(scopes)) {
    realAgentScenarios(name)(`${name} has the MCP tools that are set up for the ${scope}`, async (scratch) => {
      const server = readFileSync(`${REPOSITORY}/tests/support/mcp_server.mjs`);
      const project = projectFor(scratch, name, { files: { "zoo.mjs": server } });
      scratch.write("home/servers/zoo/package.json", "{}");
      scratch.write("home/servers/zoo/lib/server.mjs", server);
      scratch.write("home/servers/zoo/index.mjs", 'import "./lib/server.mjs";');
      const args = [scope === "user" ? scratch.path("home/servers/zoo/index.mjs") : "zoo.mjs"];
      for (const [path, value] of Object.entries(settings({ command: "node", args }, project.root))) {
        scratch.write(`home/${path}`, typeof value === "string" ? value : JSON.stringify(value));
      }
      const run = await startRun(project, name, [{ ...call, input: {} }, { say: "OPS_STATUS: satisfied" }]).finished;
      assert.equal(run.code, 0, run.output);
      assert.ok(
        requests(scratch).at(-1).includes("aardvark http"),
        requests(scratch).at(-1).match(/.{0,100}(zoo|_output).{0,300}/g),
      );
    });
  }
}
