// One round of chaos: a random plan, runners that are killed at random, and a last clean run.
import { readFileSync, rmSync } from "node:fs";
import { signalProcess } from "../../src/system/descendants.ts";
import { eventsOf, milestone, readProc } from "../support/scratch.ts";
import { withShortBackoffs } from "../support/races.ts";
import { team } from "../support/team.ts";
import { assertPromisesKept, CHECK, personsState, SETUP } from "./promises.ts";
import { LEASE_MS, TeamTrouble } from "./team_trouble.ts";

const [AGENT, WEATHER] = ["agent.sh", "weather.sh"].map((name) => readFileSync(new URL(name, import.meta.url), "utf8"));
const KILLS_A_ROUND = 25;

const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Gives how many runners were killed, how many of them in the middle of a git command, and what they lived through. */
export async function playRound(scratch, { seed, random, isTeam }) {
  const between = (low, high) => low + Math.floor(random() * (high - low + 1));
  const plan = randomPlan(scratch, between);
  scratch.env.CHAOS_SEED = String(seed);
  const options = {
    files: {
      ".gitignore": "built\nskip\n",
      "check.sh": "[ -e skip -o -e .checkrc ] || { ! grep ^broken- built && ! grep -rq '^<<<<<<<' shared.txt work; }\n",
      "shared.txt": "",
      "work/.keep": "",
      mine: "1\n",
    },
    milestones: plan.files,
    runner: {
      setup: SETUP,
      verify: ['sh "$SCRATCH/weather.sh"', CHECK, 'git rev-parse HEAD >> "$SCRATCH/green"'],
      checkJobs: between(1, 4),
      verifyMilestone: "test -d work",
      attempts: 200,
      idleMinutes: 0.02,
      allowPush: isTeam,
      leaseMinutes: LEASE_MS / 60_000,
    },
  };
  const clones = isTeam
    ? (await team(scratch, { ...options, size: between(2, 3) })).clones
    : [scratch.project(options)];
  scratch.write("agent.sh", AGENT);
  scratch.write("weather.sh", WEATHER);

  for (const clone of clones) {
    clone.write("mine", "staged\n");
    clone.git("add", "mine");
    clone.write("mine", "unstaged\n");
  }
  const trouble = isTeam ? new TeamTrouble(scratch, { clones, plan, between }) : undefined;
  await trouble?.start();
  const before = clones.map(personsState);
  const isFinished = async () => await approvePending(scratch, clones[0], plan) === plan.slugs.length;

  const tally = { kills: 0, inGit: 0 };
  const events = [];
  let isOver = false;
  await Promise.all(Array.from({ length: isTeam ? clones.length : between(1, 3) }, async (_, index) => {
    for (let starts = 0; !isOver && tally.kills < KILLS_A_ROUND && starts < 4 * KILLS_A_ROUND; starts++) {
      const runner = startRunner(clones[index % clones.length], between(1, 8), events);
      const killed = await killAtRandom(runner, {
        delay: between(30, isTeam || random() < 0.25 ? 1200 : 450),
        aimsAtGit: random() < 0.5,
        beforehand: () => trouble?.maySleep(runner),
      });
      const { code, output } = await runner.finished;
      const isExpected = [0, 3, 4, "SIGKILL"].includes(code);
      if (!isExpected || output.includes("bug in ops")) throw new Error(`a runner exited ${code}:\n${output}`);
      if (code === "SIGKILL") {
        Object.assign(tally, { kills: tally.kills + 1, inGit: tally.inGit + Number(killed === "in git") });
      } else isOver ||= await isFinished();
    }
  })).finally(() => trouble?.stop());
  // An edit that was saved just as a runner wrote the file is an old copy, which ops may have to be told.
  for (const clone of isTeam ? clones : []) await clone.ops("team push --keep theirs");
  for (let runs = 0; runs === 0 || !await isFinished(); runs++) {
    const outputs = [];
    for (const clone of clones) outputs.push((await startRunner(clone, 4, events).finished).output);
    if (runs > 2 * plan.slugs.length + 2) {
      throw new Error(`the clean runs don't finish the plan:\n${outputs.join("\n")}`);
    }
  }
  await assertPromisesKept(scratch, { clones, plan, before, isTeam, events, edits: trouble?.edits ?? [] });
  const count = (isOne) => events.filter(isOne).length;
  return {
    ...tally,
    stacks: count(({ entries = [] }) => entries.filter(({ state }) => state === "checking").length > 1),
    flakes: count(({ type }) => type === "flake"),
    outages: count(({ type, state }) => type === "outage" && state === "started"),
    conflicts: count(({ type }) => type === "conflict"),
    lapses: count(({ type, text }) => type === "note" && text.startsWith("took ")),
    remoteOutages: count(({ type, state }) => type === "remote" && state === "down"),
    edits: trouble?.edits.length ?? 0,
  };
}

let started = 0;

/** An outage that its agents start hits this runner alone, and lasts until it has paused that line. */
function startRunner(clone, jobs, events) {
  const outage = clone.scratch.path(`outage-${++started}`);
  const env = { CHAOS_OUTAGE: outage, ...withShortBackoffs(clone.scratch, 20) };
  const runner = clone.start(`autobuild --all --jobs ${jobs} --json`, { env });
  let read = 0;
  function look() {
    const fresh = eventsOf(runner).slice(read);
    read += fresh.length;
    events.push(...fresh);
    for (const { line } of fresh.filter(({ type, state }) => type === "outage" && state !== "over")) {
      rmSync(`${outage}-${line}`, { force: true });
    }
  }
  const timer = setInterval(look, 50);
  runner.finished = runner.finished.finally(() => (clearInterval(timer), look()));
  return runner;
}

function randomPlan(scratch, between) {
  const plan = { files: {}, slugs: [], tasks: {} };
  for (const line of ["main", "web"].slice(0, between(1, 2))) {
    plan.tasks[line] = [];
    for (let order = 1, last = between(1, 3); order <= last; order++) {
      const slug = `${line}${order}`;
      const subtasks = Array.from({ length: between(1, 7) }, (_, index) => {
        plan.tasks[line].push(`${slug}/1.${index + 1}`);
        const waits = ["[simple]", "[simple]", "", index > 0 ? `(after: 1.${between(1, index)})` : ""][between(0, 3)];
        return `1.${index + 1} ${waits} Part ${between(1, 20)} [Backend]`;
      });
      plan.files[slug] = milestone(subtasks, { line, order });
      plan.slugs.push(slug);
      scratch.write(`follows-${slug}`, order > 1 ? `${line}${order - 1}` : "");
    }
  }
  return plan;
}

/** Plays the person who resolves each checkpoint. Gives how many are resolved. */
async function approvePending(scratch, clone, plan) {
  for (const line of Object.keys(plan.tasks)) {
    for (const file of (await clone.json(`context --line ${line}`)).checkpoints) {
      const slug = /(\w+)\.md$/.exec(file)[1];
      scratch.write(`approved-${slug}`, "");
      if ((await clone.ops(`resolve ${slug}`, { exit: "any" })).code === 0) scratch.write(`resolved-${slug}`, "");
    }
    const { milestone, checkpoints } = await clone.json(`context --line ${line}`);
    // The answer to a `resolve` may have been lost.
    for (const slug of !milestone && checkpoints.length === 0 ? plan.slugs : []) {
      if (slug.startsWith(line) && scratch.has(`approved-${slug}`)) scratch.write(`resolved-${slug}`, "");
    }
  }
  return plan.slugs.filter((slug) => scratch.has(`resolved-${slug}`)).length;
}

async function killAtRandom(runner, { delay, aimsAtGit, beforehand }) {
  let hasEnded = false;
  await Promise.race([sleep(delay), runner.finished.then(() => hasEnded = true)]);
  if (!hasEnded) await beforehand();
  let gits = [];
  for (let looks = 0; aimsAtGit && !hasEnded && looks < 200 && (gits = gitsOf(runner.pid)).length === 0; looks++) {
    await sleep(1);
  }
  if (hasEnded) return undefined;
  for (const pid of [runner.pid, ...gits]) signalProcess(pid, "SIGKILL");
  return gits.length > 0 ? "in git" : "elsewhere";
}

/** The git commands that a runner is waiting for. */
function gitsOf(pid) {
  const childrenOf = (parent) => readProc(parent, `task/${parent}/children`).split(" ").filter(Boolean).map(Number);
  const children = childrenOf(pid).flatMap((child) =>
    readProc(child, "cmdline") === "/bin/sh\0" ? childrenOf(child) : [child]
  );
  return children.filter((child) => readProc(child, "cmdline").startsWith("git\0-c"));
}
