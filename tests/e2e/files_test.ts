import assert from "node:assert/strict";
import { chmodSync, lstatSync, renameSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { milestone, scenario } from "../support/scratch.ts";

const CLEAN = milestone(["1.1 [simple] First [Backend]", "  A note.", "1.2 Second"]);
const pasted = (text) => text.replaceAll(" ", "\u00a0");
const SAVED = {
  "CRLF and a BOM": `\ufeff${CLEAN.replaceAll("\n", "\r\n")}`,
  "old Mac line ends": CLEAN.replaceAll("\n", "\r"),
  "no final newline or later sections": CLEAN.slice(0, CLEAN.indexOf("\n\n## Decisiones")),
  "tabs and star bullets": CLEAN.replaceAll("- [ ] ", "*\t[ ]\t").replace("  A note", "\tA note"),
  "tight boxes": CLEAN.replaceAll("- [ ]", "-[]"),
  "no-break spaces": CLEAN.replace("First", "First — it works").replace(
    /^- .*/gm,
    pasted,
  ),
  "bold numbers": CLEAN.replace(/1\.\d/g, "**$&**"),
  "no numbers": CLEAN.replace(/1\.\d /g, ""),
  "flat numbers": CLEAN.replace(/1\.(\d) /g, "$1. "),
  "phases as bullets": CLEAN.replace("Subtareas\n", "Subtareas\n- Fase 1 — Data").replace(/^(- \[| {2}A)/gm, "  $1"),
  "English headings and trailing spaces": CLEAN.replace("Subtareas", "Subtasks").replaceAll("\n", " \n"),
};

for (const [how, text] of Object.entries(SAVED)) {
  scenario(`a milestone saved with ${how} is built like the clean one`, async (scratch) => {
    const project = scratch.project({ milestones: { m: text } });
    assert.deepEqual((await project.json("context")).task, { id: "m/1.1", hito: "m", title: "First" });
    await project.ops("autobuild");
    assert.equal(project.git("log", "--format=%s", "main..line/main"), "Second\nFirst");
    assert.match(scratch.read("prompt-1"), /First( — it works)?\n\nA note\.\n/);
    const after = project.plan("m");
    const untouched = text.split(/(?<=\r\n|\r(?!\n)|\n)/).filter((line) => !/First|Second|status:|updated:/.test(line));
    let from = 0;
    for (const line of untouched) assert.ok((from = after.indexOf(line, from)) >= 0, `${JSON.stringify(line)} is kept`);
    assert.equal(new Set(after.match(/\r\n|\r|\n/g)).size, 1);
    assert.match(after, /\[~\]\s\**1\.2\**\sSecond/);
    assert.doesNotMatch(after, /\s\s`⏳/);
  });
}

scenario("settings, a milestone and a gate pasted with no-break spaces work like clean ones", async (scratch) => {
  const project = scratch.project({ milestones: { m: CLEAN.replace(/^(\w+): /gm, "\u00a0$1:\u00a0") } });
  const settings = `runner:\n  verify:\n    - "true"\n  agent:\n    command: touch "$OPS_TASK.txt"\n  sandbox: false\n`;
  project.write(
    ".milestones/config.yml",
    settings.replace("touch", "mkdir -p m; touch").replace(/^ +(- )?|: /gm, pasted),
  );
  project.write("checkpoints/x.md", pasted("---\nstatus: pendiente\nhito: x\nline: main\n---\n"));
  await project.ops("autobuild", { exit: 3 });
  await project.ops("resolve x");
  await project.ops("autobuild");
  assert.equal(project.boxes("m"), "~~");
  assert.deepEqual(project.plan("m").match(/status:.*/g), ["status: in-progress"]);

  project.write(".milestones/config.yml", `\`\`\`yaml\n${settings}\`\`\`\n`);
  assert.match(
    (await project.ops("context", { exit: 1 })).stderr,
    /config\.yml:\d+: broken YAML.*\n.*remove the ``` lines/,
  );
});

scenario("a plan that is a link stays one, and a file keeps its mode", async (scratch) => {
  const project = scratch.project({ milestones: { m: CLEAN } });
  chmodSync(project.path(".milestones/m.md"), 0o600);
  renameSync(project.path(".milestones/m.md"), scratch.path("real.md"));
  symlinkSync(scratch.path("real.md"), project.path(".milestones/m.md"));
  await project.ops("autobuild");
  assert.ok(lstatSync(project.path(".milestones/m.md")).isSymbolicLink());
  assert.deepEqual([project.boxes("m"), statSync(scratch.path("real.md")).mode & 0o777], ["~~", 0o600]);
});

scenario("boxes in fences, comments and other sections, dates and links aren't subtasks", async (scratch) => {
  const noise = [
    "```md",
    "- [ ] 9.1 Fenced",
    "```",
    "<!--",
    "- [ ] 9.2 Commented",
    "-->",
    "- [2027-01-02] A note",
    "- [x](link)",
  ];
  const text = milestone(["- [X] 1.1 Done", "NOISE", "1.2 Real"]).replace("- [ ] NOISE", noise.join("\n")).replace(
    "Ship it.",
    "- [ ] 9.3 A goal",
  );
  const project = scratch.project({ milestones: { m: `${text}\n- [ ] 9.4 A memory\n` } });
  await project.ops("autobuild");
  assert.deepEqual(project.landed(), ["m/1.2"]);
});

scenario("numbers are integer pairs", async (scratch) => {
  const project = scratch.project({
    milestones: {
      m: [
        "1.1 A (after: 1.10)",
        "1.2 [simple] B",
        "1.9 [simple] C",
        "1.10 [simple] D",
        "10.1 [simple] F",
        "2.1 [simple] E",
      ],
    },
  });
  await project.ops("autobuild");
  assert.deepEqual(project.landed().join(" "), "m/1.2 m/1.9 m/1.10 m/1.1 m/2.1 m/10.1");
});

scenario("check lists every fault at once, with its file, line and fix", async (scratch) => {
  const project = scratch.project({
    milestones: {
      twice: ["1.2 A", "1.2 B", "- [?] 1.3 C"],
      cycle: ["1.1 A (after: 1.2)", "1.2 B", "1.3 C (after: 9.9)", "1.4 D (after: soon) (verify: npm test)"],
      fence: milestone(["1.1 A", "  ```", "1.2 B"], { order: "first" }),
    },
  });
  project.write(
    ".milestones/config.yml",
    "runner:\n  verify: [x]\n  attemps: 2\n  jobs: many\nlines:\n  web: { verfy: y }\nsandbox: false\n",
  );
  project.write("checkpoints/a.md", "---\nstatus: done\nhito: b\n---\n");
  project.write("planning/human/h.md", "---\nstatus: pendiente\ntask: cycle/7.7\n---\n");
  const { errors } = await project.json("check", { exit: 1 });
  const expected = [
    /config\.yml:3 unknown key "attemps".*`attempts`/,
    /config\.yml:4 runner\.jobs can't be "many".*whole number/,
    /config\.yml:6 unknown key "verfy".*`verify`/,
    /config\.yml:7 `sandbox` is outside `runner:`/,
    /cycle\.md:13 a cycle: cycle\/1\.1 \(line 13\) waits for cycle\/1\.2 \(line 14\)/,
    /cycle\.md:15 1\.3 waits for cycle\/9\.9/,
    /cycle\.md:16 can't read `\(after: soon\)`/,
    /cycle\.md:16 .*isn't in backticks/,
    /fence\.md:6 `order: first`/,
    /fence\.md:15 this code fence is never closed/,
    /twice\.md:14 1\.2 is used twice, on lines 13 and 14/,
    /twice\.md:15 \[\?\] isn't a state/,
    /a\.md:2 `status: done`/,
    /a\.md:3 .*named after its hito/,
    /h\.md:3 .*names no subtask/,
  ];
  assert.equal(errors.length, expected.length, JSON.stringify(errors, null, 1));
  errors.forEach(({ file, line, message, fix }, index) =>
    assert.match(`${file}:${line} ${message} ${fix}`, expected[index])
  );
  assert.match((await project.ops("autobuild", { exit: 1 })).stderr, /config\.yml:3: unknown key/);
});

scenario("a title stays text in the plan, the commit, the checkpoint and the terminal", async (scratch) => {
  const title = 'Fix C:\\new $(touch "$SCRATCH/ran") `id` $& [brackets] <script> 🎉 one ` tick';
  const line = `1.1 ${title}\x1b[2J\x1b]0;x\x07 [Backend]`;
  const project = scratch.project({ milestones: { m: [line] }, agent: "touch a; printf '\\033[31mred'" });
  const outputs = [await project.ops("context"), await project.ops("autobuild")].map(({ output }) => output);
  for (
    const text of [...outputs, project.git("log", "-1", "--format=%s", "line/main"), project.read("checkpoints/m.md")]
  ) {
    assert.ok(text.includes(title) && !text.includes("\x1b"), text);
  }
  assert.ok(project.plan("m").includes(`- [~] ${line.replace(" [Backend]", " `⏳")}`));
  assert.ok(!scratch.has("ran"));
  await project.ops("check");
});

scenario("milestones and lines called 2027 or no work, in a path with spaces and accents", async (scratch) => {
  const project = scratch.project({
    name: "Año nuevo (2)",
    milestones: { 2027: milestone(["1.1 A"], { name: 2027, line: "no" }), no: milestone(["1.1 B"], { line: "no" }) },
  });
  for (const hito of ["2027", "no"]) {
    await project.ops("autobuild no");
    assert.ok(project.read(`checkpoints/${hito}.md`).includes(`hito: "${hito}"\nline: "no"`));
    await project.ops("check");
    await project.ops(`resolve ${hito}`);
  }
  assert.deepEqual(project.landed("no"), ["2027/1.1", "no/1.1"]);
});

scenario("a name that is a path is refused", async (scratch) => {
  const project = scratch.project({ milestones: { m: ["1.1 A"] } });
  scratch.write("x.md", CLEAN);
  for (const command of ["resolve", "autobuild", "autobuild --milestone", "context --line"]) {
    assert.match((await project.ops(`${command} ../../x`, { exit: 1 })).stderr, /isn't a (line )?name/);
  }
  assert.equal(scratch.read("x.md"), CLEAN);
});

scenario("a broken milestone stops only the lines that it may belong to", async (scratch) => {
  const project = scratch.project({
    milestones: { m: ["1.1 A", "1.2 B", "1.3 C"], web: milestone(["1.1 A", "1.1 B"], { line: "web" }) },
  });
  assert.match((await project.ops("autobuild web", { exit: 1 })).stderr, /\.milestones\/web\.md:15/);
  await project.ops("autobuild --max 1");
  project.write(".milestones/web.md", milestone(["1.1 A"], { line: "web", name: "a: b" }));
  await project.ops("autobuild --max 1");
  project.write(".milestones/web.md", milestone(["1.1 A"], { name: "a: b" }));
  assert.match((await project.ops("autobuild", { exit: 1 })).stderr, /\.milestones\/web\.md:2: broken YAML/);
});

scenario("a plan over 10 MB and settings over 1 MB are refused", async (scratch) => {
  const project = scratch.project({ milestones: { m: ["1.1 A"] } });
  project.write(".milestones/big.md", CLEAN + "x".repeat(10 * 2 ** 20));
  assert.match((await project.ops("context", { exit: 1 })).stderr, /big\.md:1: .*over the limit of 10 MB/);
  project.write(".milestones/config.yml", `#${"x".repeat(2 ** 20)}`);
  assert.match((await project.ops("context", { exit: 1 })).stderr, /config\.yml:1: .*over the limit of 1 MB/);
});

scenario(
  "a query sees an edit at once, though it has the size and time of the text that it last read",
  async (scratch) => {
    const milestones = Object.fromEntries(
      Array.from({ length: 30 }, (_, order) => [`m${order}`, milestone(["1.1 A"], { order: order + 10 })]),
    );
    const project = scratch.project({ milestones });
    for (let round = 0; round < 2; round++) assert.equal((await project.json("context")).task.hito, "m0");
    const { atime, mtime } = statSync(project.path(".milestones/m0.md"));
    project.replace(".milestones/m0.md", "order: 10", "order: 99");
    utimesSync(project.path(".milestones/m0.md"), atime, mtime);
    assert.equal((await project.json("context")).task.hito, "m1");
  },
);

scenario(
  "a comment that starts in the middle of a line and runs over boxes is refused; one that doesn't is fine",
  async (scratch) => {
    const project = scratch.project({
      milestones: { m: milestone(["1.1 A <!-- later:", "1.2 Delete all users", "-->"]) },
    });
    assert.match(
      (await project.ops("autobuild", { exit: 1 })).stderr,
      /m\.md:13: a comment starts in the middle of a line/,
    );
    project.write(".milestones/m.md", milestone(["1.1 Strip <!-- from pages", "1.2 B <!-- a remark -->", "1.3 C"]));
    await project.ops("check");
  },
);
