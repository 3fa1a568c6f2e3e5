import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { independent, milestone, scenario, until, waitFor, WRITES_A_FILE } from "../support/scratch.ts";

/** Shell that waits until `count` agents have started. */
const together = (count) => `until [ "$(grep -c . "$SCRATCH/calls")" -ge ${count} ]; do sleep 0.02; done`;
const afterLanding = (id) => `until grep -q '\\[~\\] ${id}' "$SCRATCH/project/.milestones/m.md"; do sleep 0.02; done`;

scenario(
  "a free worker starts at once, while a slow subtask goes on; checks run once, on the tree that lands",
  async (scratch) => {
    const project = scratch.project({
      milestones: { m: independent(6), next: ["1.1 Later"] },
      runner: { verify: ['git rev-parse HEAD >> "$SCRATCH/checked"; test -z "$(git status --porcelain)"'] },
      agent: `[ $OPS_TASK != m/1.1 ] || ${afterLanding("1.6")}; ${WRITES_A_FILE}`,
    });
    await project.ops("autobuild --jobs 2");
    assert.deepEqual(project.landed().join(" "), "m/1.2 m/1.3 m/1.4 m/1.5 m/1.6 m/1.1");
    assert.deepEqual(scratch.lines("checked"), project.git("rev-list", "--reverse", "line/main").split("\n"));
    const [worktrees] = readdirSync(scratch.path("home/.local/state/ops"));
    for (const name of readdirSync(scratch.path(`home/.local/state/ops/${worktrees}`))) {
      assert.match(name, /^(build-[1-4]|check-main)$/);
    }
  },
);

scenario("the head of the longest chain starts first", async (scratch) => {
  const project = scratch.project({
    milestones: { m: [...independent(3), "1.4 Head (after: none)", "1.5 Body (after: 1.4)", "1.6 Tail (after: 1.5)"] },
  });
  const events = (await project.ops("autobuild --jobs 2 --json")).stdout.trim().split("\n").map((line) =>
    JSON.parse(line)
  );
  assert.deepEqual(events.filter(({ type }) => type === "claimed").slice(0, 2).map(({ task }) => task), [
    "m/1.4",
    "m/1.1",
  ]);
});

scenario("the second of two edits to the same lines is redone with both sides", async (scratch) => {
  const project = scratch.project({
    files: { list: "start\n" },
    milestones: { m: independent(2) },
    agent: `case "$OPS_TASK $OPS_ATTEMPT" in
      "m/1.1 1") ${together(2)}; echo one >> list;;
      "m/1.2 1") ${afterLanding("1.1")}; grep -q two list || echo two >> list;;
      *) grep -v '^[<=>]' list > merged; mv merged list;; esac`,
  });
  const { stderr } = await project.ops("autobuild --jobs 2");
  assert.match(stderr, /conflicts with work that landed[^]*conflict markers are left in list/);
  assert.match(scratch.read("prompt-3"), /both sides[^]*\+one/);
  assert.equal(project.git("show", "line/main:list"), "start\none\ntwo");
  assert.deepEqual(project.keptRefs(), []);
});

scenario("a change that is green alone and red on the new tip is redone there", async (scratch) => {
  const project = scratch.project({
    files: { old: "" },
    milestones: { m: independent(2) },
    runner: { verify: ['[ ! -f caller ] || test -f "$(cat caller)"'] },
    agent: `if [ $OPS_TASK = m/1.1 ]; then ${together(2)}; mv old new; else ${
      afterLanding("1.1")
    }; ls | grep -E '^(old|new)$' > caller; fi`,
  });
  await project.ops("autobuild --jobs 2");
  assert.deepEqual([project.git("show", "line/main:caller"), scratch.calls().at(-1)], ["new", "m/1.2 2 build"]);
});

scenario("three runners on one line build each subtask once, with one check at a time", async (scratch) => {
  const project = scratch.project({
    milestones: { m: independent(12) },
    runner: { verify: ['mkdir "$SCRATCH/checking" && sleep 0.01 && rmdir "$SCRATCH/checking"'] },
    agent: `${together(6)}; ${WRITES_A_FILE}`,
  });
  const results = await Promise.all([1, 2, 3].map(() => project.ops("autobuild --jobs 2", { exit: "any" })));
  assert.equal(results.filter(({ code }) => code === 0).length, 1, results.map(({ output }) => output).join("\n"));
  assert.deepEqual([project.boxes("m"), scratch.calls().length, new Set(project.landed()).size], [
    "~".repeat(12),
    12,
    12,
  ]);
});

scenario("a person's edits, saved while runners write the same file, are all there", async (scratch) => {
  const project = scratch.project({
    milestones: { m: independent(10) },
    agent: `${WRITES_A_FILE}; ${waitFor("go-${OPS_TASK#m/}")}`,
  });
  const runs = [project.start("autobuild --jobs 5"), project.start("autobuild --jobs 5")];
  await until(() => scratch.calls().length === 10);
  for (let part = 1; part <= 10; part++) {
    project.replace(".milestones/m.md", "Ship it.", `Ship it.\nThought ${part}.`);
    scratch.write(`go-1.${part}`, "");
    await until(() => project.plan("m").includes(`[~] 1.${part} `));
  }
  await Promise.all(runs.map(({ finished }) => finished));
  assert.deepEqual([project.boxes("m"), project.plan("m").match(/Thought/g).length], ["~".repeat(10), 10]);
});

scenario("--all works every line from one pool, and exits with the most urgent code", async (scratch) => {
  const lines = ["a", "b", "halted", "stuck", "broken"];
  const project = scratch.project({
    files: { "checkpoints/x.md": "---\nline: halted\n---\n" },
    milestones: Object.fromEntries(
      lines.map((line) => [line, milestone(line === "stuck" ? ["1.1 Mine (manual)"] : independent(3), { line })]),
    ),
    settings: { lines: { broken: { verify: ["false"] } } },
    agent: `mkdir "$SCRATCH/busy" || exit 1; ${WRITES_A_FILE}; rmdir "$SCRATCH/busy"`,
  });
  await project.ops("autobuild --all", { exit: 1 });
  assert.deepEqual([project.landed("a").length, project.landed("b").length, scratch.calls().length], [3, 3, 6]);
  project.configure();
  await project.ops("autobuild --all --jobs 1", { exit: 4 });
  project.replace(".milestones/stuck.md", "[ ]", "[x]");
  await project.ops("autobuild --all", { exit: 3 });
});

scenario("a retry's prompt names only the conflicts that are left", async (scratch) => {
  const resolve = (file) => `grep -v '^[<=>]' ${file} > merged; mv merged ${file}`;
  const project = scratch.project({
    files: { a: "start\n", b: "start\n" },
    milestones: { m: independent(2) },
    runner: { verify: ["test ! -e broken"] },
    agent: `case "$OPS_TASK $OPS_ATTEMPT" in
      "m/1.1 1") ${together(2)}; echo one | tee -a a >> b;;
      "m/1.2 1") ${afterLanding("1.1")}; if grep -q two a; then ${resolve("a")}; exit 1; fi; echo two | tee -a a >> b;;
      "m/1.2 2") ${resolve("b")}; touch broken;;
      *) rm broken;; esac`,
  });
  await project.ops("autobuild --jobs 2");
  const named = [3, 4, 5].map((call) => /keep both: (.*)/.exec(scratch.read(`prompt-${call}`))?.[1]);
  assert.deepEqual(named, ["a, b", "b", undefined]);
});
