// Every command through the installed bundle, and the library's main calls, against a bare Node start.
import { rmSync } from "node:fs";
import { NODE } from "../support/scratch.ts";
import { addTable, bareNode, peakMemory, run, timeInTurns, timeOnce, times } from "./measure.ts";
import { plannedProject, words } from "./projects.ts";

const SHAPES = {
  "100": { subtasks: 100 },
  "1,000": { subtasks: 1000 },
  "10,000": { subtasks: 10_000 },
  "100,000": { subtasks: 100_000 },
  "one milestone of 10,000": { subtasks: 10_000, size: 10_000 },
  "1,000 checkpoints": { subtasks: 1000, checkpoints: 1000 },
  "10,000 entries": { subtasks: 1000, entries: 10_000 },
  "20,000 files": { subtasks: 1000, files: 20_000 },
};

const LANDS_ONE = "autobuild --max 1";
const CLAIMS = "milestone claim <name> <X.Y>";

const MCP_SESSION = [
  {
    id: 1,
    method: "initialize",
    params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "bench", version: "1" } },
  },
  { method: "notifications/initialized" },
  { id: 2, method: "tools/call", params: { name: "context", arguments: {} } },
].map((message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`).join("");
/** It hangs up once it has its answer. */
const MCP_CLIENT =
  `{ cat "$SCRATCH/session"; cat "$SCRATCH/done"; } | "$@" | { grep -q otherLines; s=$?; : > "$SCRATCH/done"; exit $s; }`;

/** `before` sets the stage, untimed. A command that `writes` gets a fresh stage on every round. */
const COMMANDS = [
  { args: "context", memory: true },
  { args: "check", memory: true },
  { args: "status" },
  { args: "mcp", name: "mcp, started for one context", isServer: true },
  { args: "milestone <name>" },
  { args: CLAIMS, writes: true },
  { args: "milestone list", memory: true },
  { args: "milestone claims <name>" },
  { args: "milestone stale <name>" },
  { args: "milestone sync" },
  { args: "milestone release <name> <X.Y>", before: CLAIMS, writes: true },
  { args: "milestone init fresh", writes: true },
  { args: "milestone add <name> More", writes: true },
  { args: "milestone start <name> <X.Y>", writes: true },
  { args: "milestone update <name>", writes: true },
  { args: "milestone end <name> <X.Y> --file README.md", before: CLAIMS, writes: true },
  { args: "milestone cancel <name> <X.Y> --yes", writes: true },
  { args: "import <file>", writes: true },
  { args: "stop", writes: true },
  { args: "resolve AWAITING_REVIEW", before: "stop", writes: true },
  { args: "init", writes: true },
  { args: "doctor" },
  { args: "autobuild --dry-run" },
  { args: LANDS_ONE, writes: true },
  { args: "context", name: "context, on five landed subtasks", before: "autobuild --max 5" },
  { args: "review", before: LANDS_ONE },
  { args: "review <name>", before: LANDS_ONE },
  { args: "logs", before: LANDS_ONE },
  { args: "report", before: LANDS_ONE },
  { args: "try <name> -- true", before: LANDS_ONE },
  { args: "milestone stamp <name> <X.Y> 8", before: LANDS_ONE, writes: true },
  { args: "milestone done <name> <X.Y> --approve confirmed", before: LANDS_ONE, writes: true },
  { args: "rework <name> <X.Y> Again", before: "autobuild", writes: true },
  { args: "accept <name> --approve confirmed", before: "autobuild", writes: true },
  { args: "clean" },
];

const LIBRARY = `
import * as ops from "autobuild";
const project = await ops.openProject();
const calls = {
  openProject: () => ops.openProject(),
  context: () => ops.context(project),
  check: () => ops.check(project),
  listMilestones: () => ops.listMilestones(project),
  "autobuild, dry run": () => ops.autobuild(project, { dryRun: true }),
};
const times = {};
for (const [name, call] of Object.entries(calls)) {
  for (let round = 0; round < 5; round++) {
    const started = performance.now();
    await call();
    (times[name] ??= []).push(performance.now() - started);
  }
}
console.log(JSON.stringify(times));`;

export function benchCommands(scratch, { ops, installed, only, shapes, against }) {
  const chosen = Object.entries(SHAPES).filter(([name]) => !shapes || shapes.split(";").includes(name));
  const commands = COMMANDS.filter(({ args }) => !only || new RegExp(only).test(args));
  const tables = { time: new Map(), memory: new Map(), library: new Map() };
  const add = (table, name, cell) => table.set(name, [...table.get(name) ?? [], cell]);
  scratch.write("source.md", Array.from({ length: 20 }, () => `- [ ] ${words(5)}\n`).join(""));
  installed.write("library.mjs", LIBRARY);
  scratch.write("session", MCP_SESSION);
  run("mkfifo", [scratch.path("done")]);

  for (const [index, [, shape]] of chosen.entries()) {
    const project = plannedProject(scratch, `project-${index}`, shape);
    const values = { "<name>": project.current, "<X.Y>": project.open, "<file>": scratch.path("source.md") };
    const argv = (args, build = ops) => [NODE, build, ...args.split(" ").map((word) => values[word] ?? word)];
    const start = project.git("rev-parse", "HEAD");
    const setStage = (before) => {
      project.git("reset", "-q", "--hard", start);
      project.git("clean", "-fdq");
      project.git("update-ref", "-d", "refs/heads/line/main");
      for (const kind of ["landed", "tasks", "reworks"]) {
        rmSync(project.path(`.git/ops/journal/${kind}`), { recursive: true, force: true });
      }
      if (before) timeOnce(project, argv(before));
    };
    for (const { args, name = args, before, writes, memory, isServer } of commands) {
      // Building all of a huge milestone would take longer than the rest of the benchmark.
      if (before === "autobuild" && shape.size) {
        add(tables.time, name, "");
        continue;
      }
      if (!writes) setStage(before);
      const client = isServer ? ["sh", "-c", MCP_CLIENT, "sh"] : [];
      const job = (build) => () => (writes && setStage(before), timeOnce(project, [...client, ...argv(args, build)]));
      // A difference of a few percent takes more rounds to show.
      const [unit, time] = against
        ? timeInTurns(project, [job(against), job(ops)], { rounds: 201, budgetMs: 8000 })
        : timeInTurns(project, [bareNode(project), job(ops)], { rounds: 21, budgetMs: only ? 5000 : 1200 });
      add(tables.time, name, against ? `${(time / unit).toFixed(2)}x` : times(time / unit));
      if (memory) add(tables.memory, name, peakMemory(project, argv(args)).toFixed(0));
    }
    setStage();
    const calls = JSON.parse(run(NODE, [installed.path("library.mjs")], { cwd: project.root, env: scratch.env }));
    for (const [name, samples] of Object.entries(calls)) {
      add(tables.library, name, `${samples[0].toFixed(0)}, ${Math.min(...samples).toFixed(1)}`);
    }
    rmSync(project.root, { recursive: true });
  }
  const show = (title, table) =>
    addTable(
      title,
      ["", ...chosen.map(([name]) => name)],
      [...table].map(([name, cells]) => [`\`${name}\``, ...cells]),
    );
  show(`Time as a ratio to ${against ?? "a bare Node start"}, by subtasks`, tables.time);
  show("Peak memory in MB", tables.memory);
  show("Library calls in ms: the first, and the best of five", tables.library);
}
