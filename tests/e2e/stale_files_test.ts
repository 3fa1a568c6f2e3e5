// An old copy of a shared file, however it came back, is no edit.
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { preloading } from "../support/races.ts";
import { independent, milestone, scenario } from "../support/scratch.ts";
import { team } from "../support/team.ts";

const FILE = ".milestones/m.md";
const STOP = "planning/AWAITING_REVIEW.md";
const THREE = { m: independent(3) };

scenario("switching between branches with older plans undoes no claim", async (scratch) => {
  const { clones: [ana, bo], plan } = await team(scratch, { branch: "main", milestones: THREE });
  ana.git("switch", "-qc", "first");
  await ana.ops("milestone claim m 1.1");
  ana.commit();
  await bo.ops("milestone claim m 1.2");
  ana.git("switch", "-qc", "second", "main");
  await ana.ops("milestone claim m 1.3");
  ana.commit();
  ana.git("switch", "-q", "first");
  await ana.ops("milestone update m --note hello");
  ana.git("switch", "-qf", "main");
  ana.replace(FILE, "Ship it.", "Ship it soon.");
  assert.match((await ana.ops("milestone claim m 1.2", { exit: 1 })).stdout, /already-claimed:Bo/);
  await ana.ops("team push");
  assert.match(plan("m"), /Ship it soon[^]*🔒 Ana[^]*🔒 Bo[^]*🔒 Ana/);
});

scenario("an editor's old buffer, saved with an edit, undoes no claim", async (scratch) => {
  const { clones: [ana, bo], plan } = await team(scratch, { milestones: THREE });
  await ana.ops("team pull");
  const buffer = ana.read(FILE);
  await bo.ops("milestone claim m 1.1");
  await ana.ops("team pull");
  ana.write(FILE, buffer.replace("Part 3", "Part three"));
  await ana.ops("team push");
  assert.match(plan("m"), /🔒 Bo[^]*Part three/);
});

scenario("a buffer is known by its `updated`, though it is older than one's own last push", async (scratch) => {
  const { clones: [ana, bo], plan } = await team(scratch, { milestones: THREE });
  await bo.ops("milestone claim m 1.1");
  const buffer = bo.git("show", `origin/planning~:${FILE}`) + "\n";
  await ana.ops("team pull");
  ana.replace(FILE, "Part 2", "Part two");
  await ana.ops("team push");
  ana.write(FILE, buffer.replace("Part 3", "Part three"));
  await ana.ops("team push");
  assert.match(plan("m"), /🔒 Bo[^]*Part two[^]*Part three/);
});

scenario("a merged file doesn't look old for a teammate's clock being behind", async (scratch) => {
  const milestones = { m: milestone(independent(3)).replace(/^updated: \d+/m, "updated: 2999") };
  const { clones: [ana, bo], plan } = await team(scratch, { milestones });
  await ana.ops("team pull");
  ana.replace(FILE, "Part 3", "Part three");
  await bo.ops("milestone claim m 1.1");
  await ana.ops("team pull");
  await bo.ops("milestone release m 1.1");
  await ana.ops("team push");
  assert.match(plan("m"), /\[ \] 1\.1[^]*Part three/);
});

scenario("a copy that may be old or may undo a change on purpose is asked about", async (scratch) => {
  const { clones: [ana, bo], plan } = await team(scratch, { milestones: THREE });
  /** Bo publishes by hand, which leaves `updated` alone. Ana pulls, and saves what she had before with an edit. */
  async function saveOver([from, to], edit) {
    for (const clone of [ana, bo]) await clone.ops("team pull");
    const saved = ana.read(FILE).replace(...edit);
    bo.replace(FILE, from, to);
    await bo.ops("team push");
    await ana.ops("team pull");
    ana.write(FILE, saved);
    const before = plan("m");
    const { stderr } = await ana.ops("team push", { exit: 1 });
    assert.deepEqual([plan("m"), ana.read(FILE)], [before, saved]);
    return stderr;
  }
  const told = await saveOver(["Part 1", "Part one"], ["Part 3", "Part three"]);
  assert.match(told, /old editor buffer[^]*mine: .*Part 1.*\n.*theirs: .*Part one[^]*if it is old.*--keep theirs/);
  assert.match((await ana.ops("context")).stderr, /m\.md may be an old copy/);
  await ana.ops("team push --keep theirs");
  assert.match(plan("m"), /Part one[^]*Part three/);

  assert.match(await saveOver([/\[ \]( 1\.1[^]*)Part 2/, "[>]$1Part two"], ["Ship it.", "Ship soon."]), /state stays/);
  await ana.ops("team pull --keep mine");
  await ana.ops("team push");
  assert.match(plan("m"), /Ship soon[^]*\[>\] 1\.1[^]*Part 2/);

  // One line of a change shows that the rest of it was seen too.
  await bo.ops("team pull");
  bo.replace(FILE, /Part 2([^]*)Part three/, "Second$1Third");
  await bo.ops("team push");
  await ana.ops("team pull");
  ana.replace(FILE, "Third", "Part three");
  await ana.ops("team push");
  assert.match(plan("m"), /Second[^]*Part three/);
});

scenario(
  "a doubt only about a state needs no answer, and a version that was never here raises none",
  async (scratch) => {
    const { clones: [ana, bo], plan } = await team(scratch, { milestones: THREE });
    for (const clone of [ana, bo]) await clone.ops("team pull");
    const buffer = ana.read(FILE);
    const publish = (...edit) => (bo.replace(FILE, ...edit), bo.ops("team push"));
    await publish("[ ] 1.1", "[>] 1.1");
    await ana.ops("team pull");
    ana.write(FILE, buffer.replace("Part 3", "Part three"));
    assert.match((await ana.ops("team push")).stderr, /m\.md lacks a subtask's published state.*ops milestone release/);
    assert.match(plan("m"), /\[>\] 1\.1[^]*Part three/);

    await publish("Part 1", "Part one");
    await publish("Part 2", "Part two");
    await ana.ops("team pull");
    ana.replace(FILE, "Part two", "Second");
    await ana.ops("team push");
    assert.match(plan("m"), /Part one[^]*Second/);
  },
);

scenario("an edit back to what HEAD has doesn't pass for `git restore`", async (scratch) => {
  const { clones: [ana], plan } = await team(scratch, { branch: "main", milestones: THREE });
  ana.git("switch", "-qc", "work");
  const committed = ana.read(FILE);
  ana.replace(FILE, "Part 1", "Part one");
  ana.git("add", FILE);
  await ana.ops("team push");
  rmSync(ana.path(FILE));
  ana.write(FILE, committed);
  assert.equal((await ana.json("team check")).result, "local-only");
  ana.git("add", FILE);
  assert.match((await ana.ops("team push", { exit: 1 })).stderr, /git restore[^]*if you meant that.*--keep mine/);
  await ana.ops("team push --keep mine");
  assert.equal(plan("m"), committed.trimEnd());

  ana.replace(FILE, "Part 1", "Part one");
  await ana.ops("team push");
  ana.git("restore", FILE);
  ana.git("read-tree", "--reset", "HEAD");
  await ana.ops("team push --keep theirs");
  assert.deepEqual([(await ana.json("team check")).result, /Part one/.test(plan("m"))], ["remote-newer", true]);
});

scenario("only versions that a checkout had, and didn't commit over, may be in its editor", async (scratch) => {
  const { clones: [ana, bo], remote, plan } = await team(scratch, { branch: "main", milestones: THREE });
  ana.replace(FILE, "Part 1", "Part one");
  ana.commit();
  ana.git("push", "-q");
  ana.git("clone", "-q", remote.root, scratch.path("Cy"));
  bo.git("pull", "-q");
  const words = [];
  for (const clone of [ana, bo, scratch.folderAt("Cy")]) {
    clone.replace(FILE, "Part one", "Part 1");
    words.push((await clone.json("team check")).result);
  }
  assert.deepEqual(words, ["local-only", "diverged", "local-only"]);
  assert.match(plan("m"), /Part one/);
});

scenario(
  "an old buffer of a checkpoint takes no approval back, and halts its own clone until settled",
  async (scratch) => {
    const { clones: [ana, bo], published } = await team(scratch, { milestones: { m: ["1.1 One"] } });
    await ana.ops("autobuild");
    const buffer = ana.read("checkpoints/m.md");
    await bo.ops("resolve m");
    await ana.ops("team pull");
    ana.write("checkpoints/m.md", buffer);
    await ana.ops("milestone update m --note hello");
    assert.equal((await ana.json("context")).blocked, "awaiting-review");
    await ana.ops("team push --keep theirs");
    for (const text of [published("checkpoints/m.md"), ana.read("checkpoints/m.md")]) {
      assert.match(
        text,
        /^status: resuelta/m,
      );
    }
  },
);

scenario("a pull of the code steals no claim when the plan is shared under another path", async (scratch) => {
  const { clones: [ana, bo] } = await team(scratch, { branch: "main", milestones: THREE });
  for (const clone of [ana, bo]) {
    clone.configure({}, { milestone_sync: { enabled: true, branch: "main", path: "plan/ms" } });
  }
  await ana.ops("milestone claim m 1.1");
  bo.git("pull", "-q");
  assert.match((await bo.ops("milestone claim m 1.1", { exit: 1 })).stdout, /already-claimed:Ana/);
});

scenario("a branch with an old resolved stop file lifts no new stop", async (scratch) => {
  const { clones: [ana, bo], published } = await team(scratch, { branch: "main", milestones: THREE });
  ana.git("switch", "-qc", "first");
  for (const command of ["stop one", "resolve AWAITING_REVIEW"]) await ana.ops(command);
  ana.commit();
  ana.git("switch", "-qc", "second", "main");
  await bo.ops("stop two");
  await ana.ops("team pull");
  ana.commit();
  ana.git("switch", "-q", "first");
  await ana.ops("milestone claim m 1.1");
  assert.match(published(STOP), /^---\nstatus: pendiente/);
  assert.equal((await ana.json("context")).blocked, "awaiting-review");
});

scenario(
  "a stop file written by hand counts every time, however it is written; a broken checkpoint isn't pushed in silence",
  async (scratch) => {
    const { clones: [ana, bo] } = await team(scratch, { milestones: THREE });
    for (const text of ["", "", "---\nreason: prod: is down\n---\n"]) {
      rmSync(ana.path(STOP), { force: true });
      ana.write(STOP, text);
      assert.equal((await ana.json("team push")).result, "pushed");
      assert.equal((await bo.json("context")).blocked, "awaiting-review");
      if (!text) await bo.ops("resolve AWAITING_REVIEW");
    }
    ana.write("checkpoints/m.md", "---\nstatus: [\n---\n");
    assert.match((await ana.ops("team push", { exit: 1 })).stderr, /checkpoints\/m\.md:\d+: broken YAML/);
  },
);

scenario("keeping theirs settles a divergence where the shared branch is checked out", async (scratch) => {
  const { clones: [ana, bo] } = await team(scratch, { branch: "main", milestones: THREE });
  ana.replace(FILE, "Part 1", "Part one");
  bo.replace(FILE, "Part 1", "First part");
  await bo.ops("team push");
  await ana.ops("team push", { exit: 1 });
  await ana.ops("team push --keep theirs");
  assert.equal((await ana.json("team check")).result, "remote-newer");
});

scenario(
  "a subtask whose record the shell helper erased is reported, and restored rather than built again",
  async (scratch) => {
    const { clones: [ana, bo], remote, plan } = await team(scratch, {
      branch: "main",
      milestones: THREE,
      runner: { allowPush: true },
    });
    const stale = bo.read(FILE);
    await ana.ops("autobuild --max 1");
    bo.git("pull", "-q");
    bo.write(FILE, stale);
    bo.commit("chore(milestone): sync m [skip ci]");
    bo.git("push", "-q");
    assert.match((await bo.ops("check", { exit: 1 })).stdout, /1\.1: its \[~\] was erased/);
    await bo.ops("autobuild");
    assert.deepEqual([remote.landed(), plan("m").match(/^- \[~\]/gm).length], [["m/1.1", "m/1.2", "m/1.3"], 3]);
  },
);

scenario("allowPush publishes neither unpushed code nor a commit that was taken off the line", async (scratch) => {
  const { clones: [ana], remote } = await team(scratch, { milestones: THREE, runner: { allowPush: true } });
  ana.write("private.txt", "");
  ana.commit();
  assert.match((await ana.ops("autobuild --max 2")).stderr, /main has commits that aren't pushed/);
  assert.equal(remote.git("diff", "--name-only", "main", "line/main"), "m-1.1.txt\nm-1.2.txt");
  remote.git("branch", "-f", "line/main", "line/main~1");
  assert.match((await ana.ops("autobuild", { exit: 1 })).stderr, /commits were taken off origin\/line\/main/);
});

scenario(
  "the next milestone isn't built without an earlier one's work that only another clone has",
  async (scratch) => {
    const { clones: [ana, bo] } = await team(scratch, { milestones: { a: ["1.1 A"], b: ["1.1 B"] } });
    for (const command of ["autobuild", "resolve a"]) await ana.ops(command);
    assert.match(
      (await bo.ops("autobuild", { exit: 1 })).stderr,
      /a\/1\.1 landed as \w+, which is only in the clone of Ana/,
    );
  },
);

scenario("rewording what a teammate has just written is an edit, unless it keeps the old words", async (scratch) => {
  const { clones: [ana, bo], plan } = await team(scratch, { milestones: THREE });
  for (const clone of [ana, bo]) await clone.ops("team pull");
  async function afterBo(published, edit) {
    await bo.ops("team pull");
    bo.replace(FILE, ...published);
    await bo.ops("team push");
    await ana.ops("team pull");
    ana.replace(FILE, ...edit);
    const { result } = await ana.json("team push", { exit: "any" });
    if (result === "diverged") await ana.ops("team push --keep theirs");
    return result;
  }
  const added = (title) => [/(.*1\.3.*\n)/, `$1- [ ] ${title} [Backend]\n`];
  assert.equal(await afterBo(["Part 1", "Part one"], ["Part one", "Part uno"]), "pushed");
  assert.equal(await afterBo(added("1.4 Export tables"), ["Export tables", "Export all tables"]), "pushed");
  assert.match(plan("m"), /Part uno[^]*Export all tables/);
  // Each of these is what an edit of an old buffer would leave.
  assert.equal(await afterBo(["Part 2", "Part two"], ["Part two", "Part 2 soon"]), "diverged");
  assert.equal(await afterBo(added("1.5 Import rows"), ["Import rows", "Write docs"]), "diverged");
  assert.equal(await afterBo(["Ship it.", "Ship it today."], [/ today\.([^]*)uno/, ".$1uno today"]), "diverged");
  const unclaimed = [/in-progress([^]*)\[>\](.*)Third/, "not-started$1[ ]$2Last"];
  assert.equal(await afterBo([/\[ \](.*)Part 3/, "[>]$1Third"], unclaimed), "diverged");
});

scenario("an edit back to what one published before a `git pull` isn't dropped in silence", async (scratch) => {
  const { clones: [ana, bo], plan } = await team(scratch, { branch: "main", milestones: THREE });
  for (const [clone, ...edit] of [[ana, "Part 1", "Part one"], [bo, "Part 2", "Part two"]]) {
    clone.git("pull", "-q");
    clone.replace(FILE, ...edit);
    await clone.ops("team push");
  }
  ana.git("stash", "-u");
  ana.git("pull", "-q");
  ana.replace(FILE, "Part two", "Part 2");
  assert.equal((await ana.json("team check")).result, "diverged");
  await ana.ops("team push --keep mine");
  assert.match(plan("m"), /Part one[^]*Part 2/);

  // This pull ends on the very text that HEAD had.
  bo.git("stash", "-u");
  bo.git("pull", "-q");
  bo.replace(FILE, "Part 2", "Part two");
  await bo.ops("team push --keep mine");
  ana.git("stash", "-u");
  ana.git("pull", "-q");
  ana.replace(FILE, "Part two", "Part 2");
  assert.equal((await ana.json("team check")).result, "diverged");
});

scenario("a subtask that one has just added can be deleted by hand, under the same `updated`", async (scratch) => {
  const { clones: [ana], plan } = await team(scratch, { size: 1, milestones: { m: ["1.1 One"] } });
  const env = preloading(
    scratch,
    "globalThis.Date = class extends Date { constructor(...given) { super(...given.length ? given : [1.8e12]); } };",
  );
  for (const text of ["Two", "Three"]) await ana.ops(`milestone add m ${text}`, { env });
  ana.replace(".milestones/m.md", /^.* Three.*\n/m, "");
  assert.match((await ana.ops("team push", { env })).stdout, /^pushed/);
  assert.deepEqual(plan("m").match(/One|Two|Three/g), ["One", "Two"]);
});
