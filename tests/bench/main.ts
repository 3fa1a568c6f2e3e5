// deno task bench [commands] [peers] [loop] [queue] [team] [fleet] [--only <pattern of commands>] [--shapes "1,000;10,000"]
//   [--against <the dist/ops.cjs of another build>] [--runs <how many, for the spread>]
import { spawnSync } from "node:child_process";
import { cpus } from "node:os";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { Checkout, NODE, REPOSITORY, Scratch } from "../support/scratch.ts";
import { benchCommands } from "./commands.ts";
import { benchFleet } from "./fleet.ts";
import { benchLoop } from "./loop.ts";
import { printTables, run } from "./measure.ts";
import { benchPeers, PEERS } from "./peers.ts";
import { benchQueue } from "./queue.ts";
import { benchTeam } from "./team.ts";

const SECTIONS = {
  commands: benchCommands,
  peers: benchPeers,
  loop: benchLoop,
  queue: benchQueue,
  team: benchTeam,
  fleet: benchFleet,
};
const text = { type: "string" };
const { values, positionals } = parseArgs({
  options: { only: text, shapes: text, against: text, runs: { ...text, default: "1" }, installed: text },
  allowPositionals: true,
});
const chosen = positionals.length > 0 ? positionals : Object.keys(SECTIONS);

if (values.installed) {
  console.log(
    `${cpus().length} cores of ${cpus()[0].model}; Node ${run(NODE, ["-v"]).trim()}; ${run("git", ["version"]).trim()}`,
  );
  for (const name of chosen) {
    for (let runs = 0; runs < Number(values.runs); runs++) {
      const scratch = new Scratch();
      const installed = new Checkout(scratch, values.installed);
      await SECTIONS[name](scratch, { ...values, installed, ops: installed.path("node_modules/.bin/ops") });
      await scratch.remove();
    }
    printTables();
  }
} else {
  // Everything is installed first; the measuring then runs with no network, which the peers must not have.
  const scratch = new Scratch();
  scratch.write("package.json", "{}");
  const tarball = run("npm", ["pack", "--silent", "--pack-destination", scratch.folder], { cwd: REPOSITORY }).trim()
    .split("\n").at(-1);
  run("npm", ["install", "--silent", "--ignore-scripts", `./${tarball}`, ...chosen.includes("peers") ? PEERS : []], {
    cwd: scratch.folder,
  });
  const again = [
    process.execPath,
    "run",
    "-A",
    fileURLToPath(import.meta.url),
    ...process.argv.slice(2),
    "--installed",
    scratch.folder,
  ];
  process.exitCode = spawnSync("unshare", ["--net", "--map-root-user", ...again], { stdio: "inherit" }).status ?? 1;
  await scratch.remove();
}
