// The shared store, on a remote on this disk.
import { independent, NODE } from "../support/scratch.ts";
import { team } from "../support/team.ts";
import { addTable, bareNode, timeInTurns, timeOnce, times } from "./measure.ts";

export async function benchTeam(scratch, { ops }) {
  const milestones = Object.fromEntries(
    Array.from({ length: 50 }, (_, index) => [`m${index}`, independent(index === 0 ? 48 : 20)]),
  );
  const { clones, plan } = await team(scratch, { size: 16, milestones });
  const [ana] = clones;
  const argv = (args) => [NODE, ops, ...args.split(" ")];
  const ratio = (job) => {
    const [bare, time] = timeInTurns(ana, [bareNode(ana), job], { rounds: 19 });
    return `${times(time / bare)} a bare Node start`;
  };

  let claims = 0;
  const claiming = ratio(() => timeOnce(ana, argv(`milestone claim m1 1.${++claims}`)));
  const others = ["context", "milestone list", "team check", "team pull", "team push", "team index"]
    .map((args) => [`\`${args}\``, ratio(() => timeOnce(ana, argv(args)))]);

  const started = performance.now();
  await Promise.all(clones.map(async (clone, index) => {
    for (const offset of [1, 17, 33]) await clone.spawn(argv(`milestone claim m0 1.${index + offset}`)).finished;
  }));
  const seconds = (performance.now() - started) / 1000;

  scratch.write("count.sh", '#!/bin/sh\necho x >> "$SCRATCH/fetches"; exec git upload-pack "$@"');
  ana.git("config", "remote.origin.uploadpack", scratch.path("count.sh"));
  timeOnce(ana, argv("milestone"));
  addTable("A team, with 50 milestones", ["Work", "Result"], [
    ["48 claims from 16 clones at once", `${plan("m0").match(/🔒/g).length} of 48 succeed, in ${seconds.toFixed(1)} s`],
    ["An uncontended claim", claiming],
    ["Fetches for the listing", scratch.lines("fetches").length],
    ...others,
  ]);
}
