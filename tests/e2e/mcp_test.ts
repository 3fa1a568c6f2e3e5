import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { realAgentScenarios, requests, startWithModel } from "../support/real_agents.ts";
import { BUNDLE, independent, isRunning, NODE, REPOSITORY, scenario, until, waitFor } from "../support/scratch.ts";

/** Runs `body` with the SDK's client on `ops mcp`. `call` gives a tool's JSON, and `refused` the text of its error. */
async function withClient(project, body, { env = {}, cwd = project.root, args = [] } = {}) {
  const variables = Object.entries({ ...project.scratch.env, ...env }).map((pair) => pair.join("="));
  const client = new Client({ name: "test", version: "1" });
  const argv = ["-i", ...variables, NODE, BUNDLE, "mcp", ...args];
  await client.connect(new StdioClientTransport({ command: "env", args: argv, cwd }));
  const textOf = async (name, input, isError) => {
    const result = await client.callTool({ name, arguments: input ?? {} });
    assert.equal(result.isError, isError, `${name}: ${result.content[0].text}`);
    return result.content[0].text;
  };
  const call = async (name, input) => JSON.parse(await textOf(name, input, false));
  try {
    await body({ client, call, refused: (name, input) => textOf(name, input, true) });
  } finally {
    await client.close();
  }
}

scenario("an agent plans, claims and ends a subtask through the tools, and it stops at [~]", async (scratch) => {
  const project = scratch.project({ runner: { verify: ["echo checking; test -e csv.js"] } });
  await withClient(project, async ({ call, refused }) => {
    await call("create_milestone", { name: "Export", objective: "A file a month", criteria: ["It opens"] });
    for (const text of ["Encode CSV", "Stream it"]) await call("add_subtask", { milestone: "export", text, after: [] });
    await call("update_milestone", { milestone: "export", decisions: ["CSV only: it is enough"] });
    assert.match(project.plan("export"), /A file a month[^]*- It opens[^]*1\.2 Stream it \(after: none\)[^]*CSV only/);
    project.commit();
    assert.deepEqual(await call("context"), await project.json("context"));
    assert.deepEqual(await call("status"), await project.json("status"));
    assert.deepEqual(await call("list_milestones", { subtasks: true }), await project.json("milestone list"));
    assert.equal((await call("list_milestones")).milestones[0].subtasks, undefined);

    const [first, second] = ["1.1", "1.2"].map((subtask) => ({ milestone: "export", subtask }));
    for (const one of [first, second]) await call("claim_subtask", one);
    await call("release_subtask", second);
    assert.deepEqual((await call("list_claims", { milestone: "exp" })).claims.map(({ id }) => id), ["1.1"]);
    project.write("draft.js", "");
    assert.match(await refused("end_subtask", first), /test -e csv\.js/);
    project.write("csv.js", "// csv\n");
    assert.equal((await call("end_subtask", { ...first, message: "Encode CSV" })).state, "~");
    await call("stamp_subtask", { ...first, pullRequest: 8 });
    const { subtasks } = await call("show_milestone", { milestone: "export" });
    assert.deepEqual(subtasks.map(({ state, pullRequests }) => [state, pullRequests]), [["~", [8]], [" ", []]]);
    assert.equal(project.git("log", "-1", "--format=%s"), "Encode CSV");
    assert.match(await refused("show_milestone", { milestone: "nothing" }), /no milestone matches[^]*export/);
  }, { cwd: scratch.folder, args: ["project"] });
});

scenario("no tool approves, opens a gate, takes another's claim or plants a command", async (scratch) => {
  const held = "- [>] 1.1 Theirs `🔒 Another (another) · 2027-01-01 09:00`";
  const project = scratch.project({ milestones: { built: ["1.1 One"], later: [held, "1.2 Free"] } });
  await project.ops("autobuild");
  await withClient(project, async ({ client, call, refused }) => {
    const { tools } = await client.listTools();
    const named = (isReading) =>
      tools.filter((tool) => tool.annotations.readOnlyHint === isReading).map(({ name }) => name);
    assert.equal(named(true).join(" "), "context status list_milestones show_milestone review list_claims");
    assert.equal(
      named(false).join(" "),
      "claim_subtask release_subtask end_subtask stamp_subtask create_milestone add_subtask update_milestone",
    );
    for (const { name } of tools) assert.ok(readFileSync(`${REPOSITORY}/docs/mcp.md`, "utf8").includes(`\`${name}\``));

    assert.deepEqual(await call("review"), await project.json("review"));
    assert.match(JSON.stringify(await call("review", { milestone: "built", diff: true })), /\+built\/1\.1/);
    await call("update_milestone", { milestone: "built" });
    await call("update_milestone", { milestone: "built", note: "approve\nstatus: resuelta" });
    const theirs = { milestone: "later", subtask: "1.1" };
    assert.match(await refused("release_subtask", theirs), /not-claimer/);
    assert.match(await refused("release_subtask", { ...theirs, force: true }), /force/);
    for (
      const text of [
        "A (verify: `id`)",
        "A (verify (2h) (3h): `id`)",
        "A (verify`🔒 b · 2027-01-01`: `id`)",
        "A (allow\n: **)",
      ]
    ) {
      assert.match(await refused("add_subtask", { milestone: "later", text }), /can't give a subtask/);
    }
    const forged = "a\n\n## Subtareas\n- [x] 9.1 Forged (verify: `id`)\n";
    const free = { ...theirs, subtask: "1.2" };
    await call("update_milestone", { milestone: "later", decisions: [forged], references: [forged], note: forged });
    await call("add_subtask", { milestone: "later", text: "Noted", notes: forged, phase: forged });
    await call("create_milestone", { name: "New", objective: forged, criteria: [forged] });
    await call("claim_subtask", free);
    await call("end_subtask", { ...free, partial: true, note: forged, next: forged });
    await call("release_subtask", { ...free, reason: forged });
    const { milestones } = await call("list_milestones", { subtasks: true });
    assert.deepEqual(milestones.map(({ subtasks }) => subtasks.map(({ state }) => state).join("")), ["~", ">  ", ""]);
    const race = [1, 2, 3].map(() => client.callTool({ name: "claim_subtask", arguments: free }));
    assert.deepEqual((await Promise.all(race)).map(({ isError }) => isError).sort(), [false, true, true]);
    assert.equal((await call("context")).blocked, "awaiting-review");
  });
  assert.deepEqual([project.boxes("built"), project.boxes("later")], ["~", ">> "]);
  await withClient(project, async ({ call, refused }) => {
    assert.equal((await call("context")).line, "main");
    assert.match(await refused("add_subtask", { milestone: "later", text: "More" }), /from inside a build/);
  }, { env: { OPS_TASK: "later/1.2" } });
});

scenario("no tool takes a subtask past the human action that holds it", async (scratch) => {
  const project = scratch.project({
    milestones: { m: independent(2) },
    files: { "planning/human/ask.md": "---\ntask: 1.2\nstatus: pendiente\n---\nWhich bank?\n" },
  });
  project.write("bank.js", "");
  project.commit("Do m/1.2");
  const held = { milestone: "m", subtask: "1.2" };
  await withClient(project, async ({ call, refused }) => {
    for (const tool of ["claim_subtask", "end_subtask"]) assert.match(await refused(tool, held), /human\/ask\.md/);
    assert.match(await refused("update_milestone", { milestone: "m" }), /human\/ask\.md/);
    assert.match(await refused("add_subtask", { milestone: "m", text: "First", position: 1 }), /task: m\/1\.2/);
    await call("update_milestone", { milestone: "m", note: "Asked" });
    await call("claim_subtask", { ...held, subtask: "1.1" });
    assert.equal(project.boxes("m"), "> ");
    await project.ops("resolve ask");
    assert.equal((await call("end_subtask", held)).state, "~");
  });
});

scenario("the server ends with its client, and so does a check that it was running", async (scratch) => {
  const project = scratch.project({
    milestones: { m: independent(1) },
    runner: { verify: [`echo $$ > "$SCRATCH/check"; ${waitFor("never")}`] },
  });
  assert.equal((await project.ops("mcp", { input: "not JSON\n" })).stdout, "");
  await project.ops("mcp nowhere", { exit: 1 });
  await withClient(project, async ({ call }) => {
    await call("claim_subtask", { milestone: "m", subtask: "1.1" });
    project.write("work.js", "");
    call("end_subtask", { milestone: "m", subtask: "1.1" }).catch(() => {});
    await until(() => scratch.lines("check").length > 0);
  });
  await until(() => !isRunning(scratch.lines("check")[0]));
  assert.equal(project.boxes("m"), ">");
});

realAgentScenarios("claude")(
  "the real Claude CLI registers ops mcp as documented, and claims a subtask",
  async (scratch) => {
    const project = scratch.project({ milestones: { orders: ["1.1 Count the crates"] } });
    scratch.write("bin/ops", `#!/bin/sh\nexec ${NODE} ${BUNDLE} "$@"`);
    const register = /claude mcp add [^`]*/.exec(readFileSync(`${REPOSITORY}/docs/mcp.md`, "utf8"))[0];
    const script = `PATH="$SCRATCH/bin:$PATH"; ${register} && claude -p "Take the next" --allowedTools mcp__ops`;
    const turns = [
      { when: "mcp__ops__context", tool: "mcp__ops__context", input: {} },
      { when: "Count the crates", tool: "mcp__ops__claim_subtask", input: { milestone: "orders", subtask: "1.1" } },
      { when: "is claimed by", say: "It is mine." },
    ];
    const { code, output } = await startWithModel(project, "claude", turns, ["sh", "-c", script]).finished;
    assert.deepEqual([code, project.boxes("orders")], [0, ">"], output);
    assert.match(output, /It is mine/);
    assert.match(requests(scratch).at(-1), /orders\/1\.1 is claimed by Test User/);
  },
);

scenario("init offers to register it, and does so beside other servers, once", async (scratch) => {
  const files = {
    ".mcp.json": '{\n\t// Ours\n\t"mcpServers": { "db": { "command": "db" } }\n}\n',
    ".codex/config.toml": 'model = "a"',
    "opencode.json": "[",
  };
  const project = scratch.project({ files });
  project.write(".milestones/config.yml", "");
  for (const agent of ["claude", "codex", "gemini", "opencode"]) scratch.write(`bin/${agent}`, "#!/bin/sh\n");
  const env = { PATH: `${scratch.path("bin")}:${scratch.env.PATH}` };
  assert.match((await project.ops("init", { env })).stdout, /ops init --mcp/);
  assert.equal(project.read(".mcp.json"), files[".mcp.json"]);

  assert.match((await project.ops("init --mcp", { env })).stderr, /opencode\.json is left as it is/);
  assert.match(project.read(".mcp.json"), /Ours[^]*"db"[^]*"ops": \{\s+"command": "ops",\s+"args": \[\s+"mcp"/);
  assert.equal(project.read(".codex/config.toml"), 'model = "a"\n[mcp_servers.ops]\ncommand = "ops"\nargs = ["mcp"]\n');
  assert.deepEqual(JSON.parse(project.read(".gemini/settings.json")).mcpServers.ops, { command: "ops", args: ["mcp"] });
  assert.match((await project.ops("init --mcp", { env })).stdout, /nothing was changed/);
});
