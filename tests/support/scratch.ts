// A scratch home with real repositories in it, and the real command to run there.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { signalProcess } from "../../src/system/descendants.ts";
import { procStat, ps } from "../../src/system/process_identity.ts";

export const REPOSITORY = fileURLToPath(new URL("../..", import.meta.url));
export const BUNDLE = join(REPOSITORY, "dist", "ops.cjs");
export const NODE = execFileSync("sh", ["-c", "command -v node"], { encoding: "utf8" }).trim();

/** An agent that writes one file named after its subtask. */
export const WRITES_A_FILE = 'echo "$OPS_TASK" > "$(echo "$OPS_TASK" | tr / -).txt"';

/** A test with a scratch folder, which is removed afterwards along with any command still running in it. */
export function scenario(name, body, options = {}) {
  Deno.test({
    name,
    sanitizeOps: false,
    sanitizeResources: false,
    ...options,
    async fn() {
      const scratch = new Scratch();
      try {
        await body(scratch);
      } finally {
        await scratch.remove();
      }
    },
  });
}

export class Scratch {
  folder = realpathSync(mkdtempSync(join(tmpdir(), "ops-test-")));
  home = join(this.folder, "home");
  running = new Set();
  /** Nothing of the real environment but the way to its programs. Scripts find this folder as $SCRATCH. */
  env = {
    PATH: [...new Set([dirname(NODE), "/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/opt/homebrew/bin"])].join(
      ":",
    ),
    HOME: this.home,
    SCRATCH: this.folder,
    GIT_CONFIG_NOSYSTEM: "1",
    TZ: "UTC",
  };

  constructor() {
    this.write("home/.gitconfig", "[user]\nname = Test User\nemail = test@example.com\n[init]\ndefaultBranch = main\n");
  }

  path = (name) => resolve(this.folder, name);
  has = (name) => existsSync(this.path(name));
  read = (name) => readFileSync(this.path(name), "utf8");
  write = (name, text) => writeFile(this.path(name), text);
  /** The lines that scripts have appended to a file here. */
  lines = (name) => this.has(name) ? this.read(name).split("\n").filter(Boolean) : [];
  /** The agent's calls so far, each as `<task> <attempt> <phase>`. */
  calls = () => this.lines("calls");

  /** Sets the scripted agent. Its prompt is saved as `prompt-<n>`, and is also the file $PROMPT. */
  agent(script) {
    const prologue = 'echo "$OPS_TASK $OPS_ATTEMPT $OPS_PHASE" >> "$SCRATCH/calls"\n' +
      'PROMPT="$SCRATCH/prompt-$(grep -c . "$SCRATCH/calls")"; cat > "$PROMPT"\n';
    this.write("agent.sh", `${prologue}${script}\n`);
  }

  /** A folder that isn't a repository yet. */
  folderAt(name) {
    mkdirSync(this.path(name), { recursive: true });
    return new Checkout(this, this.path(name));
  }

  /** A repository with `files`, a plan and settings, all committed. `runner` and `settings` go into config.yml. */
  project({ name = "project", files = {}, milestones = {}, runner = {}, settings = {}, agent = WRITES_A_FILE } = {}) {
    const project = this.folderAt(name);
    this.agent(agent);
    project.git("init", "-q");
    project.configure(runner, settings);
    for (const [path, text] of Object.entries({ "README.md": "# Project\n", ...files })) project.write(path, text);
    for (const [slug, text] of Object.entries(milestones)) {
      project.write(`.milestones/${slug}.md`, Array.isArray(text) ? milestone(text, { name: slug }) : text);
    }
    project.commit("Start");
    return project;
  }

  async remove() {
    for (const started of this.running) started.kill("SIGTERM");
    await Promise.all([...this.running].map(({ finished }) => finished));
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

export class Checkout {
  constructor(scratch, root) {
    this.scratch = scratch;
    this.root = root;
  }

  path = (name) => resolve(this.root, name);
  has = (name) => existsSync(this.path(name));
  read = (name) => readFileSync(this.path(name), "utf8");
  write = (name, text) => writeFile(this.path(name), text);
  plan = (slug) => this.read(`.milestones/${slug}.md`);
  /** The boxes of a milestone, in order: `"~> "`. */
  boxes = (slug) => [...this.plan(slug).matchAll(/^- \[(.)\]/gm)].map((match) => match[1]).join("");
  /** The subtasks that landed on a line, oldest first. */
  landed(line = "main") {
    if (!this.git("branch", "--list", `line/${line}`)) return [];
    return this.git("log", "--reverse", "--format=%(trailers:key=Task,valueonly)", `line/${line}`).split("\n").filter(
      Boolean,
    );
  }
  keptRefs = () => this.git("for-each-ref", "--format=%(refname)", "refs/ops/kept").split("\n").filter(Boolean);

  replace(name, old, replacement) {
    const text = this.read(name);
    const changed = text.replace(old, replacement);
    assert.notEqual(changed, text, `${name} has no ${old}`);
    this.write(name, changed);
  }

  configure(runner = {}, settings = {}) {
    const defaults = {
      humanCheckpointBetweenMilestones: true,
      agent: { command: 'sh "$SCRATCH/agent.sh"' },
      verify: ["true"],
      // The scripted agent keeps its records outside its worktree.
      ...typeof runner.agent !== "string" && { sandbox: false },
    };
    const blocks = Object.entries({ runner: { ...defaults, ...runner }, ...settings });
    this.write(".milestones/config.yml", blocks.map(([key, value]) => `${key}: ${JSON.stringify(value)}\n`).join(""));
  }

  git(...args) {
    return execFileSync("env", ["-i", ...assignments(this.scratch.env), "git", ...args], {
      cwd: this.root,
      encoding: "utf8",
      stdio: "pipe",
      maxBuffer: 2 ** 28,
    }).trimEnd();
  }

  commit(message = "Change") {
    this.git("add", "-A");
    this.git("commit", "-q", "--allow-empty", "-m", message);
  }

  /** Starts a program. `finished` gives `{ code, stdout, stderr, output }`. */
  spawn([program, ...args], { env = {}, cwd = ".", input } = {}) {
    const child = spawn("env", ["-i", ...assignments({ ...this.scratch.env, ...env }), program, ...args], {
      cwd: this.path(cwd),
    });
    const started = { pid: child.pid, stdout: "", stderr: "", kill: (signal) => signalProcess(child.pid, signal) };
    for (const stream of ["stdout", "stderr"]) {
      child[stream].setEncoding("utf8").on("data", (text) => started[stream] += text);
    }
    child.stdin.on("error", () => {}).end(input);
    this.scratch.running.add(started);
    started.finished = new Promise((resolve) =>
      child.on("close", (code, signal) => {
        this.scratch.running.delete(started);
        resolve({
          code: code ?? signal,
          stdout: started.stdout,
          stderr: started.stderr,
          output: started.stdout + started.stderr,
        });
      })
    );
    return started;
  }

  /** Starts `ops`. A string is split at spaces. */
  start(args, options) {
    return this.spawn([NODE, BUNDLE, ...typeof args === "string" ? args.split(" ") : args], options);
  }

  /** Runs `ops` and asserts its exit code, which is 0 unless `exit` says otherwise; `exit: "any"` asserts nothing. */
  async ops(args, { exit = 0, ...options } = {}) {
    const result = await this.start(args, options).finished;
    assert.doesNotMatch(result.stderr, /this is a bug in ops|\n\s+at .*ops\.cjs/, result.stderr);
    if (exit !== "any") assert.equal(result.code, exit, `ops ${args} exited ${result.code}:\n${result.output}`);
    return result;
  }

  async json(args, options) {
    return JSON.parse(
      (await this.ops([...typeof args === "string" ? args.split(" ") : args, "--json"], options)).stdout,
    );
  }
}

/** A milestone file. A subtask that doesn't start with `-`, `#` or a space gets an open box. */
export function milestone(subtasks, fields = {}) {
  const all = {
    name: "Milestone",
    status: "not-started",
    created: "2027-01-01",
    updated: "2027-01-01T09:00",
    ...fields,
  };
  return [
    "---",
    ...Object.entries(all).map(([key, value]) => `${key}: ${value}`),
    "---",
    "",
    "## Objetivo",
    "Ship it.",
    "",
    "## Subtareas",
    "",
    ...subtasks.map((line) => /^([-# ]|$)/.test(line) ? line : `- [ ] ${line}`),
    "",
    "## Decisiones",
    "(ninguna todavia)",
    "",
    "## Contexto",
    "",
  ].join("\n");
}

/** `count` subtasks that wait for nothing. */
export function independent(count) {
  return Array.from({ length: count }, (_, index) => `1.${index + 1} [simple] Part ${index + 1} [Backend]`);
}

export async function until(condition, what = String(condition), patienceMs = 60_000) {
  for (const deadline = Date.now() + patienceMs; !await condition();) {
    assert.ok(Date.now() < deadline, `gave up waiting for ${what}`);
    await new Promise((resolve) => setTimeout(resolve, 15));
  }
}

/** Shell that waits until the test creates a file in the scratch folder. */
export function waitFor(name) {
  return `while [ ! -e "$SCRATCH/${name}" ] && [ -d "$SCRATCH" ]; do sleep 0.02; done`;
}

export function isRunning(pid) {
  const state = process.platform === "linux"
    ? procStat(Number(pid))[0]
    : ps("-o", "state=", "-p", String(Number(pid))).trim();
  return Boolean(state) && !state.startsWith("Z");
}

export function readProc(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "latin1");
  } catch {
    return "";
  }
}

function assignments(env) {
  return Object.entries(env).filter(([, value]) => value !== undefined).map(([name, value]) => `${name}=${value}`);
}

function writeFile(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, { mode: path.endsWith(".sh") || String(text).startsWith("#!") ? 0o755 : 0o644 });
}

/** The events that a run has printed so far, or those of one type. */
export function eventsOf({ stdout }, type) {
  return stdout.split("\n").slice(0, -1).map((line) => JSON.parse(line)).filter((event) =>
    event.type === (type ?? event.type)
  );
}
