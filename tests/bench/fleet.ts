// Six machines on one line, with a remote on this disk.
import { independent, NODE, Scratch, WRITES_A_FILE } from "../support/scratch.ts";
import { team } from "../support/team.ts";
import { addTable } from "./measure.ts";

const [MACHINES, SUBTASKS] = [6, 48];

export async function benchFleet(_, { ops, against }) {
  const redOnce = 'rm -f bad; case "$OPS_TASK $OPS_ATTEMPT" in *7" 1") touch bad;; esac';
  const rows = [];
  for (const [name, build] of Object.entries({ "This build": ops, ...against && { "The other": against } })) {
    rows.push([name, "All green", ...await work(build, "")], [name, "A tenth red once", ...await work(build, redOnce)]);
  }
  const title = `${MACHINES} machines, ${SUBTASKS} subtasks, with 2 s agents and 2 s checks`;
  addTable(title, ["Build", "Work", "Check runs a landing, the untouched tip's included", "Took"], rows);
}

async function work(ops, breaks) {
  const scratch = new Scratch();
  const { clones, remote } = await team(scratch, {
    size: MACHINES,
    milestones: { m: independent(SUBTASKS) },
    agent: `sleep 2; ${WRITES_A_FILE}; ${breaks}`,
    runner: { allowPush: true, verify: 'echo x >> "$SCRATCH/runs"; sleep 2; test ! -e bad' },
  });
  const started = performance.now();
  const results = await Promise.all(clones.map((clone) => clone.spawn([NODE, ops, "autobuild"]).finished));
  const seconds = (performance.now() - started) / 1000;
  if (remote.landed().length !== SUBTASKS) throw new Error(results.map(({ output }) => output).join("\n"));
  const runs = scratch.lines("runs").length;
  await scratch.remove();
  return [(runs / SUBTASKS).toFixed(2), `${seconds.toFixed(1)} s`];
}
