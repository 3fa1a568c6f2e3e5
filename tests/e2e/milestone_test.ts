import assert from "node:assert/strict";
import { independent, milestone, scenario, until } from "../support/scratch.ts";

const ME = "Test User (test)";
const lock = (holder, time = "2020-01-01 09:00") => `\`🔒 ${holder} · ${time}\``;
const words = async (project, args, exit = 0) => (await project.ops(`milestone ${args}`, { exit })).stdout;

scenario("init writes the role presets first, and refuses a duplicate, a path and an unknown type", async (scratch) => {
  const project = scratch.folderAt("plain folder");
  await project.ops("milestone init ../../x", { exit: 1 });
  await project.ops("milestone init x --type cobol", { exit: 1 });
  assert.equal(project.has(".milestones"), false);
  await project.ops(["milestone", "init", "Alta de Pedidos: ñ", "--type", "nextjs", "--line", "no", "--order", "20"]);
  assert.match(project.read(".milestones/config.yml"), /project_type: nextjs[^]*- name: DevOps/);
  assert.match(project.plan("alta-de-pedidos-n"), /^---\nname: "Alta de Pedidos: ñ"\n[^]*line: "no"\norder: 20\n---/);
  assert.match((await project.ops("milestone init ALTA_depedidos-n", { exit: 1 })).stderr, /already exists/);
});

scenario("inserting renumbers siblings, references, plans and human actions in one step", async (scratch) => {
  const project = scratch.project({
    milestones: {
      orders: milestone(["1.1 A [QA]", "1.2 [complejo] B [QA]", "1.3 [complejo] C (after: 1.2) [QA]"]).replaceAll(
        "\n",
        "\r\n",
      ),
      billing: ["1.1 Z (after: orders/1.3, orders/1.1)", "1.2 Y (after: 1.1)"],
    },
    files: {
      ".milestones/plans/orders-1.2.md": "plan B",
      ".milestones/plans/orders-1.3.md": "plan C",
      "planning/human/orders-1.2.md":
        "---\ntask: orders/1.2\nstatus: pendiente\n---\nops resolve orders-1.2, not 1.2\n",
    },
  });
  await project.ops([
    "milestone",
    "add",
    "ord",
    "New $(x) `y",
    "--position",
    "1.2",
    "--after",
    "1.1",
    "--verify",
    "true",
  ]);
  assert.ok(
    project.plan("orders").includes(
      "1.1 A [QA]\r\n- [ ] 1.2 (after: 1.1) (verify: `true`) New $(x) `y [Backend]\r\n" +
        "- [ ] 1.3 [complejo] B [QA]\r\n- [ ] 1.4 [complejo] C (after: 1.3) [QA]\r\n",
    ),
  );
  assert.match(project.plan("billing"), /Z \(after: orders\/1\.4, orders\/1\.1\)\n.*Y \(after: 1\.1\)/);
  assert.deepEqual(["1.3", "1.4"].map((id) => project.read(`.milestones/plans/orders-${id}.md`)), ["plan B", "plan C"]);
  assert.match(project.read("planning/human/orders-1.3.md"), /task: orders\/1\.3[^]*resolve orders-1\.3, not 1\.2/);
  assert.ok(!project.has(".milestones/plans/orders-1.2.md") && !project.has("planning/human/orders-1.2.md"));

  const before = project.plan("orders");
  for (const flags of ["--after 9.9", "--position 9", "--phase 7", "--position 1 --after 1.3"]) {
    await project.ops(`milestone add orders Bad ${flags}`, { exit: 1 });
  }
  assert.equal(project.plan("orders"), before);
  assert.equal((await project.json("milestone add orders Screen --phase UI")).id, "2.1");
  assert.equal((await project.json("milestone add orders Last --phase 1")).id, "1.5");
  assert.deepEqual((await project.json("check")).warnings, []);
});

scenario("claim, release, stamp, claims and stale answer in result words", async (scratch) => {
  const project = scratch.project({
    milestones: {
      m: [
        "1.1 A [QA]",
        `- [>] 1.2 B ${lock(`${ME} via ops abc123`)} [QA]`,
        "- [~] 1.3 C [QA]",
        "- [x] 1.4 D",
        "- [>] 1.5 E",
      ],
    },
  });
  assert.equal(await words(project, "release m 1.1", 1), "not-claimed\n");
  assert.equal(await words(project, "claim m 1.1"), "claimed\n");
  assert.equal(await words(project, "claim m 1.1", 1), `already-claimed:${ME}\n`);
  assert.equal(await words(project, "claim m 1.4", 1), "not-claimable:[x]\n");
  assert.equal(await words(project, "claim m 1.5", 1), "already-claimed:unknown\n");
  assert.equal(await words(project, "claim m 1.10", 1), "not-claimable:not-found\n");
  assert.match(
    await words(project, "claims m"),
    /^1\.1\tTest User \(test\)\t\d{4}-\d\d-\d\d \d\d:\d\d\n1\.2\t.*\t2020-01-01 09:00\n$/,
  );
  assert.match(await words(project, "stale m"), /^1\.2\t.*\t\d+\n$/);
  assert.equal(await words(project, "release m 1.2", 1), `not-claimer:${ME} via ops abc123\n`);
  assert.equal(await words(project, "release m 1.2 --force --reason away"), "released\n");
  assert.match(project.plan("m"), /- \[ \] 1\.2 B \[QA\]\n[^]*— 1\.2 B\n[^]*Motivo: away/);
  assert.equal(await words(project, "release m 1.1"), "released\n");
  assert.equal(await words(project, "stamp m 1.1 8", 1), "noop:subtask-not-tilde\n");
  assert.equal(await words(project, "stamp m 1.3 8"), "stamped\n");
  assert.equal(await words(project, "stamp m 1.3 8", 1), "noop:already-stamped\n");
  assert.match(project.plan("m"), /1\.3 C \[QA\] `⏳ PR #8`\n/);
  await project.ops("milestone claim m 1.1", { env: { OPS_TASK: "m/1.2" }, exit: 1 });
  assert.equal(project.boxes("m"), "  ~x>");
});

scenario("of eight that claim one subtask one wins, and sixteen that claim their own all do", async (scratch) => {
  const project = scratch.project({ milestones: { m: independent(17) } });
  const claim = async (position) => (await project.ops(`milestone claim m 1.${position}`, { exit: "any" })).stdout;
  const rivals = await Promise.all(Array.from({ length: 8 }, () => claim(1)));
  assert.deepEqual(rivals.sort(), [...Array(7).fill(`already-claimed:${ME}\n`), "claimed\n"]);
  assert.deepEqual(
    await Promise.all(Array.from({ length: 16 }, (_, index) => claim(index + 2))),
    Array(16).fill("claimed\n"),
  );
  assert.equal(project.boxes("m"), ">".repeat(17));
});

scenario("the listing has a table, breakdowns, holders, warnings and one next step", async (scratch) => {
  const project = scratch.project({
    milestones: {
      orders: [
        "### Fase 1 — Data\n*What goes in.*",
        "- [x] 1.1 A",
        `- [>] 1.2 B ${lock("Mia Roy (mia)")}`,
        "1.3 [complejo] C \x1b[31mred (after: none)",
      ],
      broken: ["1.1 A", "1.1 B"],
    },
  });
  const { stdout } = await project.ops("milestone");
  assert.match(stdout, /orders +███░{7} 1\/3 \(1 in flight by @mia\) +2027-01-01 09:00 +ops milestone start orders/);
  assert.match(stdout, /broken\.md:\d+: 1\.1 is used twice/);
  assert.match(
    stdout,
    /Phase 1 — Data\n +What goes in\.[^]*not yours to claim +⚠️ stale >24h\n👉 \[ \] 1\.3 \[complejo\] C red/,
  );
  assert.match(stdout, /orders-1\.3\.md \(to be written\)/);
  assert.equal((await project.json("milestone list")).milestones[0].next.action, "plan");
  const damaged = project.plan("broken");
  assert.match((await project.ops("milestone update broken", { exit: 1 })).stderr, /used twice/);
  assert.equal(project.plan("broken"), damaged);
});

scenario("a milestone's context needs no git, and a tie lists the candidates", async (scratch) => {
  const project = scratch.project({
    milestones: { orders: ["- [x] 1.1 A", "1.2 B", "  - mind the BOM"], order2: ["1.1 A"] },
  });
  const { stdout } = await project.ops("milestone orders", { env: { PATH: "/nowhere" } });
  assert.match(stdout, /1\/2[^]*Ship it\.[^]*mind the BOM[^]*ops milestone start orders 1\.2/);
  assert.match((await project.ops("milestone ord", { exit: 1 })).stderr, /order2, orders/);
});

scenario("start needs the plan of a complex subtask, claims it, and opens a window on request", async (scratch) => {
  const project = scratch.project({ milestones: { m: ["1.1 [complejo] A $(touch x)", `- [>] 1.2 B ${lock("Mia")}`] } });
  assert.match((await project.ops("milestone start m", { exit: 1 })).stderr, /plans\/m-1\.1\.md/);
  assert.match((await project.ops("milestone start m 1.2", { exit: 1 })).stderr, /already-claimed:Mia/);
  assert.equal(project.boxes("m"), " >");
  project.write(".milestones/plans/m-1.1.md", "W1");
  const { command, isResumed } = await project.json("milestone start m");
  assert.deepEqual([isResumed, project.boxes("m")], [false, ">>"]);
  assert.match(command, /^cd \S+ && claude '[^$]*ops milestone end m 1\.1'$/);
  scratch.write("bin/tmux", '#!/bin/sh\necho "$@" > "$SCRATCH/opened"\n');
  const env = { TMUX: "1", PATH: `${scratch.path("bin")}:${scratch.env.PATH}` };
  assert.match((await project.ops("milestone start m --open", { env })).stderr, /`claude` isn't on PATH/);
  scratch.write("bin/codex", "#!/bin/sh\n");
  assert.equal((await project.json("milestone start m --open", { env })).isResumed, true);
  await until(() => scratch.lines("opened").length > 0);
  assert.deepEqual(scratch.lines("opened"), [`new-window sh -c ${command.replace("&& claude", "&& codex")}`]);
});

scenario(
  "check warns of gaps, unknown roles, hours and a nested number, and update repairs the form",
  async (scratch) => {
    const project = scratch.project({
      settings: { roles: ["Backend", "QA"] },
      milestones: {
        m: [
          "-[] **1.1** A (3h) [qa]",
          "  - [ ] 1.1.1 step",
          `- [X] 1.3 Expire after 24h ${lock("Mia")}`,
          "**1.4 C** (after: 1.3) [Cook]",
        ],
        old: ["First — done when it runs", "Second ~2h"],
      },
    });
    const warnings = async () => (await project.json("check")).warnings.map(({ message }) => message).join("\n");
    assert.match(
      await warnings(),
      /^1\.1 has hours.*\nthis numbered checkbox.*\na gap.*1\.3 where 1\.2.*\n.*role, Cook\n.*\(2h\)$/,
    );
    await project.ops([
      "milestone",
      "update",
      "m",
      "--decision",
      "CSV only: it is enough",
      "--reference",
      "src/a.ts — entry",
    ]);
    assert.ok(
      project.plan("m").includes(
        "- [ ] 1.1 A [QA]\n  - Estimate: 3h\n  - [ ] 1.1.1 step\n- [x] 1.2 Expire after 24h [Backend]\n- [ ] 1.3 C (after: 1.2) [Cook]\n",
      ),
    );
    assert.match(
      project.plan("m"),
      /## Decisiones\n- \*\*[\d-]+ — CSV only\*\*: it is enough\n\n[^]*## Referencias\n- `src\/a\.ts` — entry/,
    );
    await project.ops("milestone update old");
    assert.match(
      project.plan("old"),
      /1\.1 First — done when it runs \[Backend\]\n- \[ \] 1\.2 Second \[Backend\]\n {2}- Estimate: 2h/,
    );
    assert.equal((await warnings()).split("\n").length, 2);
    assert.equal(await words(project, "update old"), "old is up to date\n");
  },
);

scenario("cancel keeps what is approved, and a whole milestone needs confirmation", async (scratch) => {
  const project = scratch.project({ milestones: { m: ["- [x] 1.1 A", `- [>] 1.2 B ${lock("Mia")}`, "1.3 C"] } });
  assert.match((await project.ops("milestone cancel m 1.1", { exit: 1 })).stderr, /\[x\] is final/);
  assert.match(await words(project, "cancel m 1.2 --reason unneeded"), /in progress by Mia/);
  await project.ops("milestone cancel m", { exit: 1 });
  assert.equal(project.boxes("m"), "x- ");
  await project.ops("milestone cancel m --yes");
  await project.ops("milestone update m --note later");
  assert.equal(project.boxes("m"), "x--");
  assert.match(project.plan("m"), /status: cancelled[^]*Motivo: unneeded/);
});

scenario("start first records committed work and repairs the form, and changes no number", async (scratch) => {
  const project = scratch.project({ milestones: { m: ["1.1 A", "1.3 Write `b.js` (2h)", "1.4 C"] } });
  project.write("a.js", "1");
  project.commit("Build m/1.1");
  const before = project.plan("m");
  await project.ops("milestone start m 9.9", { exit: 1 });
  assert.equal(project.plan("m"), before);
  const { stdout } = await project.ops("milestone start m");
  assert.match(stdout, /applied +1\.1 \[ \] → \[~\][^]*hours moved to a note: 1\.3[^]*Claimed m\/1\.3/);

  project.write("b.js", "half of it");
  assert.match((await project.ops("milestone start m")).stdout, /proposed +1\.3[^]*Resuming m\/1\.3/);
  project.commit("Begin m/1.3");
  assert.match((await project.ops("milestone start m 1.3")).stdout, /Resuming m\/1\.3/);
  assert.equal(project.boxes("m"), "~> ");
});

scenario("start resumes a subtask whose commit fails the checks", async (scratch) => {
  const project = scratch.project({ milestones: { m: ["1.1 A", "1.2 B"] }, runner: { verify: ["false"] } });
  project.write("a.js", "1");
  project.commit("Build m/1.1");
  assert.match((await project.ops("milestone start m")).stdout, /failed +1\.1[^]*Resuming m\/1\.1/);
  assert.equal(project.boxes("m"), "> ");
});

scenario("the context command that start gives works for a milestone named like a command", async (scratch) => {
  const project = scratch.project({ milestones: { release: ["1.1 Tag it"] } });
  const { command } = await project.json("milestone start release");
  assert.match((await project.ops(/run: ops (.*?) ;/.exec(command)[1])).stdout, /to build +1\.1 Tag it/);
});

scenario("list refuses a line that is no name, and says when a line has no milestone", async (scratch) => {
  const project = scratch.project({ milestones: { m: ["1.1 A"] } });
  assert.match((await project.ops("milestone list --line ../../x", { exit: "any" })).stderr, /isn't a line name/);
  assert.match((await project.ops("milestone list --line web")).stdout, /No milestone is on line web/);
});
