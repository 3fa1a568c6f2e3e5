import assert from "node:assert/strict";
import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { independent, isRunning, milestone, scenario, until, waitFor, WRITES_A_FILE } from "../support/scratch.ts";

const LINES = ["main", "admin", "web"];

function threeLines(scratch) {
  return scratch.project({
    milestones: Object.fromEntries(LINES.map((line) => [`on-${line}`, milestone(["1.1 Work"], { line })])),
  });
}

async function haltedLines(project) {
  const { blocked, otherLines } = await project.json("context");
  const others = otherLines.filter((other) => other.blocked === "awaiting-review").map(({ line }) => line);
  return blocked === "awaiting-review" ? ["main", ...others] : others;
}

const CHECKPOINTS = [
  ["resolved", "---\nstatus: resuelta\nline: admin\n---\n", []],
  ["resolved, as Windows saves it", '\ufeff\r\n\r\n---\r\nStatus: "Resuelta"\r\nLINE: admin\r\n---\r\n', []],
  ["resolved, with a note", "---\nstatus: resuelta 2027-01-02\n---", []],
  ["pending for one line", "---\nstatus: pendiente\nline: admin\n---\n", ["admin"]],
  ["no status, for one line", "---\nline: 'admin'\n---\n", ["admin"]],
  ["resolved only in its body", "---\nstatus: pendiente\nline: admin\n---\nstatus: resuelta\n", ["admin"]],
  ["resuelta?", "---\nstatus: resuelta?\nline: web\n---\n", ["web"]],
  ["resuelto", "---\nstatus: resuelto\nline: web\n---\n", ["web"]],
  ["a status that is a list", "---\nstatus: [resuelta]\nline: web\n---\n", ["web"]],
  ["an empty line", "---\nstatus: pendiente\nline:\n---\n", ["main"]],
  ["the main line by name", "---\nstatus: pendiente\nline: main\n---\n", ["main"]],
  ["no line", "---\nstatus: pendiente\n---\n", LINES],
  ["no line name", "---\nstatus: pendiente\nline: Admin\n---\n", LINES],
  ["a mistyped line", "---\nstatus: pendiente\nline: admn\n---\n", LINES],
  ["no front matter", "status: resuelta\n", LINES],
  ["empty", "", LINES],
  ["unclosed", "---\nstatus: resuelta\n", LINES],
  ["broken YAML", "---\nstatus: resuelta\nline: [admin\n---\n", LINES],
  ["a repeated key", "---\nstatus: resuelta\nstatus: resuelta\n---\n", LINES],
  ["a key repeated in another case", "---\nstatus: pendiente\nStatus: resuelta\nline: admin\n---\n", LINES],
  ["conflict markers", "---\nstatus: resuelta\n---\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n", LINES],
  ["not UTF-8", new Uint8Array([0xff, 0xfe, 0x2d, 0]), LINES],
  ["over 1 MB", `---\nstatus: resuelta\n---\n${"x".repeat(2 ** 20)}`, LINES],
];

for (const [name, text, halted] of CHECKPOINTS) {
  scenario(`a checkpoint that is ${name} halts ${halted.join(", ") || "nobody"}`, async (scratch) => {
    const project = threeLines(scratch);
    project.write("checkpoints/x.md", text);
    assert.deepEqual(await haltedLines(project), halted);
    await project.ops("autobuild admin --dry-run", { exit: halted.includes("admin") ? 3 : 0 });
  });
}

scenario(
  "a checkpoint that can't be read halts every line; READMEs and dotfiles aren't checkpoints",
  async (scratch) => {
    const project = threeLines(scratch);
    for (const name of ["README.md", ".draft.md", "model.bin"]) project.write(`checkpoints/${name}`, "text");
    assert.deepEqual(await haltedLines(project), []);
    symlinkSync("nowhere", project.path("checkpoints/link.md"));
    assert.deepEqual(await haltedLines(project), LINES);
    rmSync(project.path("checkpoints/link.md"));
    mkdirSync(project.path("checkpoints/folder.md"));
    assert.deepEqual(await haltedLines(project), LINES);
  },
);

scenario("context names the file and the way out, for this line and for the others", async (scratch) => {
  const project = threeLines(scratch);
  project.write("planning/checkpoints/shop.md", "---\nstatus: resuelto\nline: admin\n---\n");
  const { stdout } = await project.ops("context planning --line admin --exit-code", { exit: 3 });
  assert.match(
    stdout,
    /^BLOCKED {2}awaiting-review — planning\/checkpoints\/shop\.md: .*resuelto.*\n.*write `status: resuelta`/,
  );
  assert.match(
    (await project.ops("context planning", { cwd: ".milestones" })).stdout,
    /admin: halted by planning\/checkpoints\/shop\.md/,
  );
  await project.ops("autobuild admin", { exit: 3 });
  await project.ops("autobuild web");
  assert.deepEqual(scratch.calls(), ["on-web/1.1 1 build"]);
  assert.ok(project.has("planning/checkpoints/on-web.md") && !project.has("checkpoints"));
});

scenario("a folder of gates alone is answered for, with any line name", async (scratch) => {
  const folder = scratch.folderAt("gates");
  folder.write("planning/checkpoints/shop.md", "---\nstatus: pendiente\nhito: shop\nline: admin\n---\n");
  assert.deepEqual((await folder.json("context planning --line admin")).checkpoints, ["planning/checkpoints/shop.md"]);
  const other = await scratch.folderAt("elsewhere").json("context ../gates/planning --line web");
  assert.deepEqual([other.blocked, other.otherLines], ["", [{
    line: "admin",
    blocked: "awaiting-review",
    checkpoints: ["planning/checkpoints/shop.md"],
  }]]);
  await folder.ops("check planning");
});

scenario("a deleted checkpoint is written again, and so is one for a milestone closed by hand", async (scratch) => {
  const project = scratch.project({ milestones: { a: ["- [~] 1.1 By hand"], b: ["1.1 Next"] } });
  assert.deepEqual((await project.json("context")).checkpoints, ["checkpoints/a.md"]);
  await project.ops("resolve a", { exit: 1 });
  for (let round = 0; round < 2; round++) {
    await project.ops("autobuild", { exit: 3 });
    assert.match(project.read("checkpoints/a.md"), /status: pendiente\nhito: a\nline:\ncovers: \[By hand\]/);
    rmSync(project.path("checkpoints/a.md"));
  }
  assert.deepEqual(scratch.calls(), []);
});

scenario(
  "a milestone that is reopened and closed again goes back to pending, with the earlier review kept",
  async (scratch) => {
    const project = scratch.project({ milestones: { m: ["1.1 First"] } });
    await project.ops("autobuild");
    await project.ops(["resolve", "m", "--note", "Looks right"]);
    project.replace(".milestones/m.md", "\n\n## Decisiones", "\n- [ ] 1.2 Second\n\n## Decisiones");
    await project.ops("autobuild");
    assert.match(
      project.read("checkpoints/m.md"),
      /status: pendiente\n[^]*covers: \["\w+", "\w+"\][^]*1\.1 First[^]*Looks right[^]*1\.2 Second/,
    );
    await project.ops("autobuild", { exit: 3 });
  },
);

scenario("resuelta opens only what `covers` lists, and the whole milestone without it", async (scratch) => {
  const project = scratch.project({ milestones: { m: ["- [~] 1.1 Seen", "- [~] 1.2 Unseen"] } });
  project.write("checkpoints/m.md", "---\nstatus: resuelta\nhito: m\ncovers:\n  - Seen\n---\n");
  assert.equal((await project.json("context")).blocked, "awaiting-review");
  await project.ops("autobuild", { exit: 3 });
  assert.match(
    project.read("checkpoints/m.md"),
    /^---\nstatus: pendiente\nhito: m\ncovers: \[Seen, Unseen\]\nline:\s*\n---\n/,
  );
  project.write("checkpoints/m.md", "---\nstatus: resuelta\nhito: m\n---\n");
  assert.equal((await project.json("context")).blocked, "");
});

scenario("the checkpoint lists existing tests that were changed or deleted", async (scratch) => {
  const project = scratch.project({
    files: { "test/a.js": "a", "b_test.go": "b" },
    milestones: { m: ["1.1 Weaken"] },
    agent: "echo x > test/a.js; rm b_test.go; echo new > test/new.js",
  });
  await project.ops("autobuild");
  assert.match(
    project.read("checkpoints/m.md"),
    /- 1\.1 Weaken: `b_test\.go` \(deleted\), `test\/a\.js` \(changed\)\n/,
  );
});

const STOP_FILES = [
  ["empty", "", true],
  ["for one line", "---\nstatus: pendiente\nline: admin\n---\n", true],
  ["resolved", "---\nstatus: Resuelta\n---\n", false],
  ["resolved under its headings", "# Stop\n\n## Why\nstatus: resuelta\n", false],
  ["resolved below prose", "# Stop\nWrite this when done:\nstatus: resuelta\n", true],
  ["resolved in the body only", "---\nby: me\n---\nstatus: resuelta\n", true],
];

for (const [name, text, halts] of STOP_FILES) {
  scenario(`a stop file that is ${name} halts ${halts ? "every line, until resolved" : "nobody"}`, async (scratch) => {
    const project = threeLines(scratch);
    project.write("planning/AWAITING_REVIEW.md", text);
    assert.deepEqual(await haltedLines(project), halts ? LINES : []);
    await project.ops("resolve AWAITING_REVIEW");
    assert.deepEqual(await haltedLines(project), []);
    await project.ops("stop again");
    project.write("checkpoints/a.md", "");
    assert.deepEqual((await project.json("context")).checkpoints, ["planning/AWAITING_REVIEW.md", "checkpoints/a.md"]);
    assert.match((await project.ops("context")).stdout, /AWAITING_REVIEW\.md: again\n/);
  });
}

scenario(
  "a stop file that appears during a run ends the agents, keeps their work and releases their claims",
  async (scratch) => {
    const project = scratch.project({
      milestones: { m: independent(2) },
      agent:
        `ls m-*.txt | grep -q \${OPS_TASK#m/} && exit; ${WRITES_A_FILE}; trap '' TERM; echo $$ >> "$SCRATCH/pids"; ${
          waitFor("never")
        }`,
    });
    const run = project.start("autobuild --jobs 2");
    await until(() => scratch.lines("pids").length === 2);
    await project.ops("stop");
    assert.equal((await run.finished).code, 3);
    assert.deepEqual([project.boxes("m"), project.landed(), project.keptRefs().length], ["  ", [], 2]);
    assert.ok(!scratch.lines("pids").some(isRunning));
    await project.ops("resolve AWAITING_REVIEW");
    await project.ops("autobuild");
    assert.deepEqual(scratch.calls().slice(2), ["m/1.1 1 build", "m/1.2 1 build"]);
  },
);

scenario("a stop file written just before a landing keeps it from landing", async (scratch) => {
  const project = scratch.project({
    milestones: { m: ["1.1 One"] },
    runner: {
      verify: [
        '[ ! -f m-1.1.txt ] || { mkdir "$SCRATCH/project/planning"; : > "$SCRATCH/project/planning/AWAITING_REVIEW.md"; }',
      ],
    },
  });
  await project.ops("autobuild", { exit: 3 });
  assert.deepEqual([project.landed(), project.keptRefs().length], [[], 1]);
});

scenario("a human action holds back its subtask alone, and later milestones wait", async (scratch) => {
  const project = scratch.project({ milestones: { a: independent(2), b: ["1.1 Later"] } });
  project.write("planning/human/key.md", "---\ntask: a/1.1\nstatus: pendiente\n---\nGet an account.\n");
  assert.equal((await project.json("context")).task.id, "a/1.2");
  await project.ops("autobuild", { exit: 4 });
  assert.deepEqual(project.landed(), ["a/1.2"]);
  project.write(
    "planning/human/key.md",
    "---\ntask: a/1.1\nstatus: resuelta\n---\nGet an account.\n\nIt is called shop-test.\n",
  );
  await project.ops("autobuild");
  assert.match(scratch.read("prompt-2"), /Get an account\.\n\nIt is called shop-test\./);
});

scenario("in a linked worktree the plan is the main one's, and the gates of both count", async (scratch) => {
  const project = scratch.project({ milestones: { m: ["1.1 One"] } });
  project.git("worktree", "add", "-q", "../linked");
  const linked = scratch.folderAt("linked");
  linked.write("planning/AWAITING_REVIEW.md", "");
  await linked.ops("autobuild", { exit: 3 });
  await linked.ops("resolve stop");
  await linked.ops("autobuild");
  assert.deepEqual([project.boxes("m"), linked.boxes("m")], ["~", " "]);
  assert.deepEqual((await linked.json("context planning")).checkpoints, ["checkpoints/m.md"]);
});

scenario("the checkpoint of a huge milestone stays under a gate's size limit", async (scratch) => {
  const built = Array.from(
    { length: 12_000 },
    (_, index) => `- [~] 1.${index + 1} ${"Part ".repeat(20)} \`⏳ pendiente aprobación (topic ${1e6 + index}abc)\``,
  );
  const project = scratch.project({ milestones: { m: built } });
  await project.ops("autobuild", { exit: 3 });
  assert.match(project.read("checkpoints/m.md"), /and \d+ more/);
  await project.ops("resolve m");
  await project.ops("autobuild");
});

scenario("a runner's human action follows its subtask when that is renumbered by hand", async (scratch) => {
  const project = scratch.project({
    milestones: { m: ["1.1 [simple] Drop the table"] },
    agent: `echo '{"status":"blocked"}' > $OPS_RESULT`,
  });
  await project.ops("autobuild", { exit: 4 });
  project.replace(".milestones/m.md", "- [ ] 1.1", "- [ ] 1.1 [simple] New\n- [ ] 1.2");
  const { task, humanActions } = await project.json("context");
  assert.deepEqual([task.title, humanActions[0].task], ["New", "m/1.2"]);
});

scenario("an action with a bare number holds that subtask, and one that names none is pointed out", async (scratch) => {
  const project = scratch.project({ milestones: { m: ["1.1 One"] } });
  project.write("planning/human/a.md", "---\ntask: 1.1\nstatus: pendiente\n---\n");
  await project.ops("autobuild", { exit: 4 });
  assert.equal((await project.json("context")).blocked, "blocked-on-human");
  project.replace("planning/human/a.md", "1.1", "m/7.7");
  for (const command of ["context", "autobuild"]) {
    assert.match((await project.ops(command)).stderr, /a\.md is pending but names no subtask/);
  }
});

scenario("whoever is asked, an action with a bare number holds the same subtask", async (scratch) => {
  const project = scratch.project({
    milestones: { m: ["1.1 [simple] One", "1.2 [simple] Two"] },
    files: { "planning/human/ask.md": '---\ntask: "1.1"\nstatus: pendiente\n---\n\nWhich one?\n' },
  });
  const planned = (await project.ops("autobuild --dry-run")).stdout;
  const [listed] = (await project.json("milestone list")).milestones;
  assert.deepEqual(planned.match(/m\/1\.\d/g), ["m/1.2"]);
  assert.equal((await project.json("context")).task.id, "m/1.2");
  assert.equal((await project.json("milestone m")).work.id, "1.2");
  assert.deepEqual([listed.next.id, listed.subtasks[0].flags], ["1.2", ["waits for a person"]]);
  assert.deepEqual([(await project.json("milestone start m")).id, project.boxes("m")], ["1.2", " >"]);

  await project.ops("milestone cancel m 1.2");
  assert.match((await project.ops("milestone start m", { exit: 1 })).stderr, /command +ops resolve ask/);
});
