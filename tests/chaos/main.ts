// deno task chaos [--kills 60] [--seed 1] [--teams]: plays rounds until that many runners have been killed.
import process from "node:process";
import assert from "node:assert/strict";
import { parseArgs } from "node:util";
import { Scratch } from "../support/scratch.ts";
import { playRound } from "./round.ts";

const { values } = parseArgs({
  options: {
    kills: { type: "string", default: "60" },
    seed: { type: "string", default: "1" },
    teams: { type: "boolean" },
  },
});

/** A small linear congruential generator: the same seed gives the same plans and agents. The timing is the machine's. */
function generator(seed) {
  let state = Math.imul(seed, 0x9e3779b1);
  return () => (state = Math.imul(state, 1664525) + 1013904223 >>> 0) / 2 ** 32;
}

const total = {
  rounds: 0,
  teamRounds: 0,
  kills: 0,
  inGit: 0,
  stacks: 0,
  flakes: 0,
  outages: 0,
  conflicts: 0,
  lapses: 0,
  remoteOutages: 0,
  edits: 0,
};
const hasMetAll = () => Object.values(total).every((count) => count > 0);
for (let seed = Number(values.seed); total.kills < Number(values.kills) || !hasMetAll(); seed++) {
  assert.ok(
    total.kills < Number(values.kills) + 500,
    `the rounds never meet some kind of trouble: ${JSON.stringify(total)}`,
  );
  const scratch = new Scratch();
  const isTeam = values.teams || seed % 3 === 0 || (total.kills >= Number(values.kills) && total.lapses === 0);
  try {
    const round = await playRound(scratch, { seed, random: generator(seed), isTeam });
    console.log(
      `seed ${seed}${isTeam ? ", several clones" : ""}: ${round.kills} kills, ${round.inGit} of them inside git`,
    );
    for (const [key, count] of Object.entries({ ...round, rounds: 1, teamRounds: Number(isTeam) })) total[key] += count;
  } catch (error) {
    for (const started of scratch.running) started.kill("SIGTERM");
    console.error(`seed ${seed} failed; its files are in ${scratch.folder}\n`, error);
    process.exit(1);
  }
  await scratch.remove();
}
console.log(
  `Every promise held through ${total.kills} kills (${total.inGit} inside git) in ${total.rounds} rounds, ${total.teamRounds} of them with several clones,`,
  `and through ${total.flakes} flakes, ${total.outages} outages, ${total.conflicts} conflicts and ${total.stacks} sightings of stacked candidates.`,
  `Those clones met ${total.lapses} lapsed leases, ${total.remoteOutages} outages of the remote and ${total.edits} edits by hand.`,
);
