// The runner's own overhead: against a perfect schedule, and late in a long run against early.
import { readFileSync } from "node:fs";
import { ifExists } from "../../src/system/files.ts";
import { independent, milestone, NODE } from "../support/scratch.ts";
import { addTable, bareNode, median, timeInTurns, timeOnce, times } from "./measure.ts";
import { INSTANT_AGENT } from "./projects.ts";

const AGENT_SECONDS = [1, 0.5, 4, 1.5, 0.5, 1, 0.5];

export async function benchLoop(scratch, { ops }) {
  const seconds = Array.from({ length: 32 }, (_, index) => AGENT_SECONDS[index % AGENT_SECONDS.length]);
  const workers = [0, 0, 0, 0];
  for (const time of seconds) workers[workers.indexOf(Math.min(...workers))] += time;
  const command = `set -- ${seconds.join(" ")}; shift $((\${OPS_TASK#*.} - 1)); sleep $1; ${INSTANT_AGENT}`;
  const uneven = scratch.project({
    name: "uneven",
    milestones: { m: independent(32) },
    runner: { agent: { command } },
  });
  const [took, ideal] = [timeOnce(uneven, [NODE, ops, "autobuild", "--jobs", "4"]) / 1000, Math.max(...workers)];

  // The agent rewrites the same few files, so that it is the run that grows and not the repository.
  const long = scratch.project({
    name: "long",
    milestones: Object.fromEntries(
      Array.from({ length: 101 }, (_, order) => [`m${order}`, milestone(independent(20), { order })]),
    ),
    runner: { humanCheckpointBetweenMilestones: false, agent: { command: 'echo "$OPS_TASK" > "${OPS_TASK#*/}.txt"' } },
  });
  const runner = long.spawn([NODE, ops, "autobuild", "--json"]);
  const memory = [];
  const watch = setInterval(() => {
    const kilobytes = /VmRSS:\s*(\d+)/.exec(ifExists(() => readFileSync(`/proc/${runner.pid}/status`, "utf8")))?.[1];
    if (kilobytes) memory.push(kilobytes / 1024);
  }, 1000);
  const { stdout, code } = await runner.finished.finally(() => clearInterval(watch));
  if (code !== 0) throw new Error(`the long run exited ${code}`);
  const landings = stdout.trim().split("\n").map((line) => JSON.parse(line)).filter(({ type }) => type === "landed")
    .map(({ time }) => Date.parse(time));
  const around = (number) =>
    median(landings.slice(number - 15, number + 15).map((time, index) => time - landings[number - 16 + index]));

  addTable("The loop", ["Work", "Result"], [
    ...[1, 10].map((count) => confinementRow(scratch, ops, count)),
    [
      "32 uneven subtasks on 4 jobs",
      `${took.toFixed(2)} s, ${(took / ideal).toFixed(3)}x a schedule with no overhead (${ideal} s)`,
    ],
    [
      "Subtask 2,000 of one run",
      `${around(2000)} ms, ${times(around(2000) / around(20))} subtask 20 (${around(20)} ms)`,
    ],
    [
      "Memory after a tenth, a half and all of that run",
      [0.1, 0.5, 0.99].map((part) => `${memory[Math.floor(memory.length * part)].toFixed(0)} MB`).join(", "),
    ],
  ]);
}

/** What the sandbox adds to each subtask of a run, whose checks on the untouched tip count too. */
function confinementRow(scratch, ops, count) {
  let made = 0;
  const run = (sandbox) => () => {
    const runner = { sandbox, agent: { command: INSTANT_AGENT } };
    const project = scratch.project({
      name: `confined-${count}-${made++}`,
      milestones: { m: independent(count) },
      runner,
    });
    return timeOnce(project, [NODE, ops, "autobuild"]);
  };
  const here = scratch.folderAt(".");
  const [bare, free, confined] = timeInTurns(here, [bareNode(here), run(false), run(true)], { budgetMs: 10_000 });
  return [
    `Confinement, for each subtask of a run of ${count}`,
    `${times((confined - free) / count / bare)} a bare Node start`,
  ];
}
