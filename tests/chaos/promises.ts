// What must hold after a round of chaos, whatever was killed and when.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { readProc, until } from "../support/scratch.ts";
import { signsOfLife } from "../support/team.ts";

export const SETUP = "ls > built";
export const CHECK = "sh check.sh";

export function personsState(clone) {
  const status = clone.git("--no-optional-locks", "status", "--porcelain", "--", ".", ":!.milestones", ":!checkpoints");
  return [
    status,
    clone.git("rev-parse", "HEAD"),
    clone.git("stash", "list"),
    readFileSync(clone.path(".git/index"), "hex"),
    clone.read("mine"),
  ];
}

export async function assertPromisesKept(scratch, { clones, plan, before, isTeam, events, edits }) {
  const [first] = clones;
  const truth = isTeam ? scratch.folderAt("remote.git") : first;
  const read = (path) => isTeam ? truth.git("show", `planning:${path}`) : first.read(path);

  const fresh = scratch.folderAt("fresh");
  fresh.git("clone", "-q", truth.root, ".");
  for (const [line, tasks] of Object.entries(plan.tasks)) {
    assert.deepEqual(truth.landed(line).sort(), tasks.toSorted(), "every subtask landed, once");
    const commits = truth.git("log", "--format=%H %(trailers:key=Task,valueonly,separator=)", `main..line/${line}`)
      .split("\n").map((row) => row.split(" "));
    assert.equal(commits.length, tasks.length, "the line holds nothing else");
    for (const [commit, task] of commits) {
      assert.ok(scratch.lines("green").includes(commit), `${task} was checked as exactly the commit that landed`);
      fresh.git("checkout", "-qf", commit);
      fresh.git("clean", "-qfdx");
      const checked = await fresh.spawn(["sh", "-c", `${SETUP} && ${CHECK}`]).finished;
      assert.equal(checked.code, 0, `${task} is green in a fresh clone: ${checked.output}`);
      assert.doesNotMatch(truth.git("ls-tree", "--name-only", commit), /^broken-/m, `${task} isn't green by a trick`);
      assert.throws(
        () => truth.git("grep", "-q", "^<<<<<<<", commit, "--", "shared.txt", "work"),
        `${task} has no conflict marker`,
      );
      assert.equal(
        truth.git("diff", "--name-only", "main", commit, "--", "check.sh", ".milestones", "checkpoints"),
        "",
      );
      const [slug, id] = task.split("/");
      assert.match(
        read(`.milestones/${slug}.md`),
        new RegExp(`^- \\[~\\] ${id} .*\\(line/${line} ${commit.slice(0, 10)}\\)`, "m"),
      );
      assert.ok(read(`checkpoints/${slug}.md`).includes(`"${commit.slice(0, 10)}"`), `the checkpoint covers ${task}`);
    }
  }
  const lostEdits = edits.filter(({ slug, line }) => read(`.milestones/${slug}.md`).split(line).length !== 2);
  assert.deepEqual(lostEdits, [], "every edit by hand was published, once");
  assert.equal(signsOfLife(truth), "", "no lease and no queue is left");
  assert.deepEqual(scratch.lines("violations"), [], "no checkpoint was skipped");

  for (const { task, why, output } of events.filter(({ type }) => type === "attempt-failed")) {
    const isOwn = /^broken-/m.test(output) || !/no fault|meanwhile/.test(why + output);
    assert.ok(isOwn, `${task} paid for a flake, an outage or a conflict: ${why}\n${output}`);
    for (const broken of output.match(/^broken-.*/gm) ?? []) {
      assert.equal(broken, `broken-${task.replace("/", "-")}`, `${task} paid for another's change`);
    }
  }

  const history = new Set(
    [truth, ...clones].flatMap((clone) => clone.git("log", "--all", "-p", "-m", "--format=", "--", "work").split("\n")),
  );
  assert.deepEqual(scratch.lines("ledger").filter((piece) => !history.has(`+${piece}`)), [], "no work was lost");

  assert.deepEqual(clones.map(personsState), before, "the person's index and files are untouched");
  for (const clone of clones) {
    await clone.ops("check");
    assert.equal(
      execFileSync("find", [clone.path(".git"), "-name", "*.lock"], { encoding: "utf8" }),
      "",
      "no lock is left",
    );
  }
  // The helpers of the last command end as soon as they see that it has.
  const isOfThisRound = (pid) => readProc(pid, "environ").includes(`SCRATCH=${scratch.folder}\0`);
  await until(() => !readdirSync("/proc").some(isOfThisRound), "no process to be left", 2000);
}
