// The real agent CLIs, each in a private network namespace with a scripted model, a scratch home and a dummy key.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { BUNDLE, eventsOf, NODE, REPOSITORY, scenario } from "./scratch.ts";

const INSTALLED = join(REPOSITORY, ".agent-clis");
export const COMMITLINT = join(INSTALLED, "node_modules", ".bin", "commitlint");
const PORT = 4010;
const URL = `http://127.0.0.1:${PORT}`;
const OFFLINE = ["unshare", "-rn", "sh", "-c", 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"', "sh"];

const works = ([program, ...args]) => spawnSync(program, args).status === 0;
const SANDBOX = ["bwrap", "--unshare-user", "--unshare-pid", "--ro-bind", "/", "/", "--proc", "/proc", "true"];
const told = new Set();
const isInstalled = existsSync(join(INSTALLED, "installed"));

/** Like `scenario`, but skipped with a message when `lack` names one. In CI, after the installer, that is a failure. */
function scenarioUnless(lack, what, inner = scenario) {
  const isRequired = process.env.CI === "true" && isInstalled;
  if (lack && !isRequired && !told.has(what)) console.log(`Skipping the tests of ${what}: ${lack}.`);
  told.add(what);
  return (name, body, { ignore } = {}) =>
    inner(name, (...given) => lack ? assert.fail(lack) : body(...given), {
      ignore: ignore || (Boolean(lack) && !isRequired),
    });
}

export function sandboxScenarios() {
  return scenarioUnless(!works(SANDBOX) && "bubblewrap isn't installed or can't start", "the sandbox");
}

export function scenariosWith(program, inner) {
  return scenarioUnless(!works(["sh", "-c", `command -v ${program}`]) && "it isn't installed", program, inner);
}

export function commitlintScenarios() {
  return scenarioUnless(!existsSync(COMMITLINT) && "it isn't installed; run .ci/install-agents", "commitlint");
}

/** These take seconds to start, so most of their tests run only on request. */
const SLOW_CLIS = process.env.OPS_TEST_SLOW_CLIS ? [] : ["gemini", "opencode"];

export function realAgentScenarios(name, inner) {
  if (!SLOW_CLIS.includes(name)) return coreAgentScenarios(name, inner);
  if (!told.has(name)) console.log(`Skipping most tests of ${name}: set OPS_TEST_SLOW_CLIS=1 to run them.`);
  told.add(name);
  return (title, body) => scenario(title, body, { ignore: true });
}

/** Those that run for every CLI. */
export function coreAgentScenarios(name, inner) {
  const lack = !isInstalled
    ? "it isn't installed; run .ci/install-agents"
    : !works([...OFFLINE, ...SANDBOX]) && "they need bubblewrap, `ip` and a network namespace";
  return scenarioUnless(lack, `the real ${name} CLI`, inner);
}

const error = (status, fields, rest = {}) => ({ status, body: { type: "error", error: fields }, ...rest });

/** How each CLI is pointed at the model, and how the model has it run a command or turns it away. */
export const CLIS = {
  claude: {
    model: "claude-sonnet-4-5",
    env: {
      CLAUDE_CODE_MAX_RETRIES: "0",
      ANTHROPIC_BASE_URL: URL,
      CLAUDE_CODE_OAUTH_TOKEN: "dummy",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    },
    files: {},
    shell: (command) => ({ tool: "Bash", input: { command } }),
    badKey: error(401, { type: "authentication_error", message: "invalid x-api-key" }),
    overflow: error(400, {
      type: "invalid_request_error",
      message: "prompt is too long: 300000 tokens > 200000 maximum",
    }),
    limit: error(429, { type: "rate_limit_error", message: "Limit" }, {
      headers: {
        "anthropic-ratelimit-unified-status": "rejected",
        "anthropic-ratelimit-unified-reset": "RESET",
        "anthropic-ratelimit-unified-representative-claim": "five_hour",
      },
    }),
  },
  codex: {
    model: "mock-model",
    env: { MOCK_KEY: "dummy" },
    files: {
      ".codex/config.toml": [
        'model_provider = "mock"',
        "check_for_update_on_startup = false",
        "analytics.enabled = false",
        "features = { plugins = false, apps = false }",
        "[model_providers.mock]",
        'name = "mock"',
        `base_url = "${URL}/v1"`,
        'env_key = "MOCK_KEY"',
        'wire_api = "responses"',
        "request_max_retries = 0",
        "stream_max_retries = 0",
      ].join("\n"),
    },
    shell: (cmd) => ({ tool: "exec_command", input: { cmd } }),
    badKey: error(401, { code: "invalid_api_key", message: "Incorrect API key provided" }),
    overflow: error(400, { code: "context_length_exceeded", message: "Your input exceeds the context window" }),
    limit: error(429, { type: "usage_limit_reached", resets_at: "RESET" }),
  },
  gemini: {
    model: "gemini-2.5-pro",
    env: { GEMINI_API_KEY: "dummy", GOOGLE_GEMINI_BASE_URL: URL },
    files: {
      ".gemini/settings.json": JSON.stringify({
        security: { auth: { selectedType: "gemini-api-key" } },
        privacy: { usageStatisticsEnabled: false },
        general: { enableAutoUpdate: false, maxAttempts: 1 },
      }),
    },
    shell: (command) => ({ tool: "run_shell_command", input: { command } }),
    badKey: error(400, { code: 400, status: "INVALID_ARGUMENT", message: "API key not valid." }),
    overflow: error(400, { code: 400, message: "The input token count exceeds the maximum number of tokens allowed" }),
    limit: error(429, {
      code: 429,
      status: "RESOURCE_EXHAUSTED",
      message: "You exceeded your current quota",
      details: [{
        "@type": "type.googleapis.com/google.rpc.QuotaFailure",
        violations: [{ quotaId: "GenerateRequestsPerDayPerProjectPerModel" }],
      }],
    }),
  },
  opencode: {
    model: "mock/m",
    env: {
      ...Object.fromEntries(
        ["MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"].map((name) => [`OPENCODE_DISABLE_${name}`, "1"]),
      ),
      npm_config_offline: "true",
    },
    files: {
      ".config/opencode/opencode.json": JSON.stringify({
        provider: {
          mock: {
            npm: "@ai-sdk/openai-compatible",
            options: { baseURL: `${URL}/v1`, apiKey: "dummy" },
            models: { m: { cost: { input: 3, output: 15 } } },
          },
        },
      }),
    },
    shell: (command) => ({ tool: "bash", input: { command, description: "Run it" } }),
    badKey: error(401, { code: "invalid_api_key", message: "Incorrect API key provided" }),
    overflow: error(400, { code: "context_length_exceeded", message: "Your input exceeds the context window" }),
    limit: error(429, { type: "usage_limit_reached", message: "The usage limit has been reached" }, {
      headers: { "retry-after": "10800" },
    }),
  },
};

/** Driven only over the Agent Client Protocol. */
export const COPILOT = {
  env: {
    COPILOT_OFFLINE: "true",
    COPILOT_PROVIDER_BASE_URL: `${URL}/v1`,
    COPILOT_PROVIDER_API_KEY: "dummy",
    COPILOT_MODEL: "mock-model",
  },
  files: { ".copilot/config.json": "{}" },
  shell: CLIS.opencode.shell,
  limit: CLIS.opencode.limit,
};

/** The model's last turn, with its report. */
export const done = (text = "Done.") => ({ say: `${text}\nOPS_STATUS: done` });

/** Each call of a run, as its phase and how it ended. */
export const statuses = (run) => eventsOf(run, "agent-finished").map(({ phase, status }) => `${phase} ${status}`);

export const withClis = (scratch) => `${join(INSTALLED, "node_modules", ".bin")}:${scratch.env.PATH}`;

/** Starts a program in `project` with one CLI set up, while the model plays `turns`. */
export function startWithModel(project, name, turns, argv, env = {}) {
  const { scratch } = project;
  const cli = name === "copilot" ? COPILOT : CLIS[name];
  for (const [path, text] of Object.entries(cli.files)) {
    if (!scratch.has(`home/${path}`)) scratch.write(`home/${path}`, text);
  }
  scratch.write("model.json", JSON.stringify({ port: PORT, turns }));
  scratch.write("requests", "");
  const PATH = withClis(scratch);
  const model = join(REPOSITORY, "tests", "support", "scripted_model.mjs");
  return project.spawn([...OFFLINE, NODE, model, ...argv], { env: { ...cli.env, PATH, ...env } });
}

export function startRun(project, name, turns, env) {
  return startWithModel(project, name, turns, [NODE, BUNDLE, "autobuild", "--json"], env);
}

/** What the model was sent, oldest first. */
export function requests(scratch) {
  return scratch.lines("requests").map((line) => JSON.parse(line)).map(({ url, body }) => `${url} ${body}`);
}
