// What a CLI's settings open in the sandbox, and what they don't.
import assert from "node:assert/strict";
import { claude } from "../../src/agents/claude.ts";
import { needsOf } from "../../src/agents/cli_agent.ts";
import { codex } from "../../src/agents/codex.ts";
import { opencode } from "../../src/agents/opencode.ts";
import { scenario } from "../support/scratch.ts";

function needs(scratch, cli, files, { env, model } = {}) {
  for (const [path, value] of Object.entries(files)) {
    scratch.write(path, typeof value === "string" ? value : JSON.stringify(value));
  }
  const moved = ["XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR"];
  const all = { ...Object.fromEntries(moved.map((name) => [name, scratch.home])), ...env };
  return needsOf(cli, { env: all, root: scratch.path("shop"), model });
}

const KEYS = Object.fromEntries(
  ["ANTHROPIC", "OPENAI", "MISTRAL", "OPENCODE", "MY"].map((name) => [`${name}_API_KEY`, "x"]),
);
const USER = "home/opencode/opencode.json";
const recent = (...ids) => ({ "home/opencode/model.json": { recent: ids.map((providerID) => ({ providerID })) } });
const CHOICES = {
  "the first that has a key": [{}, "OPENAI"],
  "the first that isn't disabled": [{ [USER]: { disabled_providers: ["openai", "opencode"] } }, "MISTRAL"],
  "the last used that it still has": [recent("xai", "anthropic", "openai"), "ANTHROPIC"],
  "the last used, logged in to with no key": [{ ...recent("xai"), "home/opencode/auth.json": { xai: {} } }, ""],
  "its settings' model": [{ ...recent("openai"), [USER]: { model: "mistral/m" } }, "MISTRAL"],
  "the project's model": [
    { [USER]: { model: "mistral/m" }, "shop/opencode.jsonc": '{"model": "anthropic/m", /**/}' },
    "ANTHROPIC",
  ],
  "its building agent's model": [
    { [USER]: { model: "openai/m", agent: { build: { model: "mistral/m" } } } },
    "MISTRAL",
  ],
  "its small model too": [{ [USER]: { model: "anthropic/m", small_model: "mistral/m" } }, "ANTHROPIC MISTRAL"],
  "the one that is set up": [{ [USER]: { provider: { own: { env: ["MY_API_KEY"] } } } }, "MY"],
  "our model, though another's settings name a key": [
    { [USER]: { model: "own/m", provider: { own: { options: { apiKey: "{env:MY_API_KEY}" } } } } },
    "ANTHROPIC",
    "anthropic/m",
  ],
};

for (const [what, [files, expected, model]] of Object.entries(CHOICES)) {
  scenario(`opencode gets only its provider's key: ${what}`, (scratch) => {
    const { variables } = needs(scratch, opencode, files, { env: KEYS, model });
    assert.equal(variables.join(" ").replaceAll("_API_KEY", ""), expected);
  });
}

scenario("an MCP server's program is shown, but not its data, nor another project's server", (scratch) => {
  const [script, data, other] = ["zoo/a.js", "notes/package.json", "other/b.js"].map(scratch.path);
  const server = (...args) => ({ mcpServers: { zoo: { command: "node", args } } });
  const projects = { [scratch.path("shop")]: server(script, data, scratch.path("notes")), "/else": server(other) };
  const { readable } = needs(scratch, claude, {
    [script]: "",
    [data]: "",
    [other]: "",
    "home/.claude.json": { projects },
  });
  assert.deepEqual([...new Set(readable.filter((path) => path.startsWith(scratch.folder)))], [script]);
});

scenario("a project's MCP servers get their address and variables, for Codex only where it is trusted", (scratch) => {
  const files = {
    "shop/.codex/config.toml":
      '[mcp_servers.a]\nurl = "http://localhost:9/mcp"\n[mcp_servers.b]\ncommand = "b"\nenv_vars = ["MY_API_KEY"]\n',
  };
  const opened = () => {
    const { variables, endpoints } = needs(scratch, codex, files, { env: KEYS });
    return [variables.includes("MY_API_KEY"), endpoints.includes("http://localhost:9/mcp")];
  };
  assert.deepEqual(opened(), [false, false]);
  scratch.write("home/config.toml", `[projects."${scratch.path("shop")}"]\ntrust_level = "trusted"\n`);
  assert.deepEqual(opened(), [true, true]);
});
