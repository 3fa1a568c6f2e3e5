// Timing, side by side: a ratio means something only when both of its sides ran under the same load.
import { spawnSync } from "node:child_process";
import { NODE } from "../support/scratch.ts";

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** The wall time of one process in milliseconds. It throws on an exit code that isn't in `exits`. */
export function timeOnce(checkout, [program, ...args], { env = {}, exits = [0] } = {}) {
  const command = new Deno.Command(program, {
    args,
    cwd: checkout.root,
    clearEnv: true,
    env: { ...checkout.scratch.env, ...env },
    stdin: "null",
  });
  const started = performance.now();
  const { code, stdout, stderr } = command.outputSync();
  const time = performance.now() - started;
  if (exits.includes(code)) return time;
  const output = [stdout, stderr].map((bytes) => new TextDecoder().decode(bytes)).join("");
  throw new Error(`${program} ${args.join(" ")} exited ${code}:\n${output.slice(-2000)}`);
}

/** The median time of each job, taken in turns after a warm-up, less what it costs to start any process from here. */
export function timeInTurns(checkout, jobs, { rounds = 15, budgetMs = 2500 } = {}) {
  const all = [() => timeOnce(checkout, ["/bin/true"]), ...jobs];
  const samples = all.map(() => []);
  const deadline = performance.now() + budgetMs;
  for (let round = -1; round < rounds && (round < 3 || performance.now() < deadline); round++) {
    all.forEach((job, index) => samples[index].push(job()));
  }
  const [floor, ...medians] = samples.map((times) => median(times.slice(1)));
  return medians.map((time) => time - floor);
}

export const bareNode = (checkout) => () => timeOnce(checkout, [NODE, "-e", "0"]);

const REPORTS_PEAK = `const fs = require("fs");
process.on("exit", () => fs.writeFileSync(process.env.SCRATCH + "/peak", /VmHWM:\\s*(\\d+)/.exec(fs.readFileSync("/proc/self/status", "utf8"))[1]));`;

/** The peak memory of a Node program, in MB. */
export function peakMemory(checkout, [node, ...args]) {
  const { scratch } = checkout;
  scratch.write("peak.cjs", REPORTS_PEAK);
  timeOnce(checkout, [node, "--require", scratch.path("peak.cjs"), ...args]);
  return Number(scratch.read("peak")) / 1024;
}

/** By title, each run's copy of a table. */
const tables = new Map();

export function addTable(title, header, rows) {
  tables.set(title, [...tables.get(title) ?? [], [header, header.map(() => "---"), ...rows]]);
}

/** Prints what was added since the last time. A number that differs between the runs becomes their range. */
export function printTables() {
  for (const [title, runs] of tables) {
    console.log(`\n### ${title}\n`);
    for (const [y, row] of runs[0].entries()) {
      console.log(`| ${row.map((_, x) => spreadOf(runs.map((rows) => String(rows[y][x])))).join(" | ")} |`);
    }
  }
  tables.clear();
}

function spreadOf(cells) {
  const NUMBER = /\d+(?:\.\d+)?/g;
  let place = -1;
  return cells[0].replace(NUMBER, () => {
    place++;
    const sorted = cells.map((cell) => cell.match(NUMBER)[place]).sort((a, b) => a - b);
    return [...new Set([sorted[0], sorted.at(-1)])].join("–");
  });
}

export const times = (ratio) => `${ratio.toFixed(ratio < 10 ? 1 : 0)}x`;

export function run(program, args, options) {
  const { status, stdout, stderr } = spawnSync(program, args, { encoding: "utf8", ...options });
  if (status !== 0) throw new Error(`${program} ${args.join(" ")} exited ${status}:\n${stderr}`);
  return stdout;
}
