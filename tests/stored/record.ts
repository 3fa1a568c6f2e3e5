// Records what a released build stores, for stored_test.ts. A format is recorded once, and never edited:
//
//   deno run -A tests/stored/record.ts <the release's dist/ops.cjs> <the format's number>
import assert from "node:assert/strict";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, resolve } from "node:path";
import process from "node:process";
import { Checkout, independent, milestone, NODE, Scratch, until, waitFor, WRITES_A_FILE } from "../support/scratch.ts";
import { team } from "../support/team.ts";
import { pack, RECORDED_AT } from "./archive.ts";

const [bundle, format] = process.argv.slice(2);
assert.ok(bundle && /^\d+$/.test(format), "usage: record.ts <ops.cjs> <format number>");
const target = new URL(`format-${format}/`, import.meta.url);
assert.ok(!existsSync(target), `format ${format} is recorded already`);

const KEPT = ["home/.gitconfig", "home/.local", "project", "Ana", "remote.git"];
const COSTS = `echo '{"costUsd":0.25}' > $OPS_RESULT`;
const CHECK = "! grep -s broken out";

const plan = (name, subtasks, fields) =>
  milestone(subtasks, { name, created: "2020-01-06", updated: "2020-01-06T09:00", ...fields });

/** A scratch folder where `ops` is the release, and where it and git take the time to be just after RECORDED_AT. */
class Past extends Scratch {
  constructor() {
    super();
    const lag = Date.now() - RECORDED_AT.getTime();
    const now = { enumerable: true, get: () => new Date(Date.now() - lag).toISOString() };
    Object.defineProperties(this.env, { GIT_AUTHOR_DATE: now, GIT_COMMITTER_DATE: now });
    this.env.GIT_TEMPLATE_DIR = "";
    this.write(
      "clock.cjs",
      `const real = Date.now;
      Date.now = () => real() - ${lag};
      Date = new Proxy(Date, { construct: (Real, args) => new Real(...args.length > 0 ? args : [Date.now()]) });`,
    );
  }

  folderAt(name) {
    return new Released(this, super.folderAt(name).root);
  }
}

class Released extends Checkout {
  start(args, options) {
    const words = typeof args === "string" ? args.split(" ") : args;
    return this.spawn([NODE, "--require", this.scratch.path("clock.cjs"), resolve(bundle), ...words], options);
  }
}

const CASES = {
  async "killed-building"(scratch) {
    const project = scratch.project({
      milestones: { m: plan("m", ["1.1 One"]) },
      runner: { verify: [CHECK], setup: "touch installed" },
      agent: `${COSTS}; if [ $OPS_ATTEMPT = 1 ]; then echo first > first; echo "broken at first" > out; exit; fi
      echo unsaved > half; touch "$SCRATCH/started"; ${waitFor("never")}`,
    });
    const run = project.start("autobuild");
    await until(() => scratch.has("started"));
    run.kill("SIGKILL");
    await run.finished;
  },

  async "killed-landing"(scratch) {
    const project = scratch.project({ milestones: { m: plan("m", ["1.1 One"]) }, agent: `${COSTS}; ${WRITES_A_FILE}` });
    scratch.write(
      "bin/git",
      `#!/bin/sh
      "${project.git("--exec-path")}/git" "$@" || exit
      case "$*" in *update-ref*refs/heads/line/main*) [ ! -f "$SCRATCH/calls" ] || kill -9 \${OPS_CALL%%_*};; esac`,
    );
    await project.ops("autobuild", { env: { PATH: `${scratch.path("bin")}:${scratch.env.PATH}` }, exit: "SIGKILL" });
    assert.deepEqual([project.boxes("m"), project.landed()], [">", ["m/1.1"]]);
  },

  async "kept-work"(scratch) {
    const project = scratch.project({
      milestones: { m: plan("m", independent(3)) },
      runner: { attempts: 2 },
      agent: `if [ $OPS_TASK != m/1.1 ]; then echo wrong > dead-end; echo "out of ideas"; exit 1; fi
      echo begun > begun; echo '{"status":"blocked","reason":"Which currency?","costUsd":0.25}' > $OPS_RESULT`,
    });
    await project.ops("autobuild", { exit: 4 });
    // The third runs out of attempts twice, so its record says that its ref holds abandoned work.
    await project.ops("resolve m-1.3");
    await project.ops("autobuild", { exit: 4 });
  },

  async checkpoint(scratch) {
    const project = scratch.project({
      files: { "tests/old_test.js": "strict\n" },
      milestones: {
        a: plan("a", ["1.1 [complejo] One", "1.2 Two", "1.3 Three"], { order: 1 }),
        b: plan("b", ["1.1 Later"], { order: 2 }),
      },
      runner: { verify: [CHECK] },
      agent: `${COSTS}; echo "said in $OPS_TASK $OPS_PHASE"
      case $OPS_TASK.$OPS_ATTEMPT.$OPS_PHASE in
        a/1.1.1.build) echo one > one; echo lax > tests/old_test.js;;
        a/1.2.1.*) echo broken > out;;
        a/1.2.2.*) echo two > out;;
        a/1.3.*) echo '{"status":"satisfied"}' > $OPS_RESULT;;
      esac`,
    });
    project.write("oops", "oops\n");
    project.commit("Oops");
    await project.ops("autobuild --max 1");
    await project.ops("autobuild");
  },

  async shared(scratch) {
    const { clones: [ana, bo] } = await team(scratch, {
      milestones: { m: plan("m", independent(3)) },
      runner: { allowPush: true },
    });
    await ana.ops("autobuild --max 1");
    await bo.ops("milestone claim m 1.2");
    ana.replace(".milestones/m.md", "Part 3", "Part 3, reworded");
  },

  async "lost-claim"(scratch) {
    const project = scratch.project({
      milestones: { m: plan("m", ["1.1 One"]) },
      agent: `echo begun > begun; touch "$SCRATCH/started"; ${waitFor("go")}`,
    });
    const run = project.start("autobuild --max 1");
    await until(() => scratch.has("started"));
    project.git("stash", "-q");
    scratch.write("go", "");
    await run.finished;
    await project.ops(["stop", "Release day"]);
  },

  async "by-hand"(scratch) {
    const project = scratch.project({ milestones: { m: plan("m", independent(3)) } });
    project.write("third", "third\n");
    project.commit("Begin the third part\n\nTask: m/1.3");
    await project.ops("milestone add m Inserted --position 1.3");
    await project.ops("milestone claim m 1.1");
    // In the claim's own minute, where only the journal can tell that it came after.
    project.write("first", "first\n");
    project.commit("Work after the claim");
    // Enough front matter to be worth a memo.
    for (let count = 1; count <= 16; count++) {
      project.write(`.milestones/old-${count}.md`, `---\nname: Old ${count}\nstatus: cancelled\n---\n`);
    }
    await project.ops("context");
  },
};

const archives = new Map();
for (const [name, record] of Object.entries(CASES)) {
  const scratch = new Past();
  try {
    await record(scratch);
    archives.set(name, pack(scratch, KEPT));
    assert.ok(!archives.get(name).includes(basename(scratch.folder)), `${name} names the scratch folder`);
  } finally {
    await scratch.remove();
  }
}
mkdirSync(target);
for (const [name, text] of archives) writeFileSync(new URL(`${name}.txt`, target), text);
