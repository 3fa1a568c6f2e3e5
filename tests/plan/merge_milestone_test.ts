import assert from "node:assert/strict";
import fc from "fast-check";
import { markSubtask, reread } from "../../src/plan/edit_milestone.ts";
import { mergeMilestone } from "../../src/plan/merge_milestone.ts";
import { parseMilestone } from "../../src/plan/parse_milestone.ts";
import { withLineFeeds } from "../../src/text/lines.ts";
import { milestoneFile, SEEDED } from "../support/arbitraries.ts";
import { independent, milestone } from "../support/scratch.ts";

const FILE = ".milestones/m.md";
const withoutStatus = (text) => text.replace(/^status:.*/m, "");

function claim(text, indexes, handle) {
  const parsed = parseMilestone(FILE, text);
  const open = indexes.map((index) => parsed.subtasks[index]).filter(({ state }) => state === " ");
  return reread(
    parsed,
    open.flatMap((subtask) =>
      markSubtask(parsed, subtask, { state: ">", claim: { handle, time: "2027-01-02 10:00" } })
    ),
  ).text;
}

Deno.test("edits to different subtasks merge into the file that making both in turn gives; the same one conflicts", () => {
  const sides = fc.array(fc.constantFrom("neither", "mine", "theirs", "mine", "theirs", "both"), {
    minLength: 8,
    maxLength: 8,
  });
  fc.assert(
    fc.property(milestoneFile, sides, ({ text, expected }, who) => {
      const base = withLineFeeds(text);
      const of = (...names) => expected.flatMap((_, index) => names.includes(who[index]) ? [index] : []);
      const [mine, theirs] = [claim(base, of("mine", "both"), "Ana"), claim(base, of("theirs", "both"), "Bo")];
      const merged = mergeMilestone(FILE, { base, mine, theirs });
      assert.deepEqual(
        merged.conflicts,
        of("both").filter((index) => expected[index].state === " ").map((index) => expected[index].id),
      );
      assert.equal(withoutStatus(merged.text), withoutStatus(claim(theirs, of("mine"), "Ana")));
    }),
    SEEDED,
  );
});

const base = milestone(independent(2)) + "\n### 2027-01-01 — Start\n- a\n";

Deno.test("a subtask renumbered on one side and claimed on the other has both", () => {
  const mine = base.replace("1.2", "1.3").replace("- [ ] 1.1", "- [ ] 1.1 New\n- [ ] 1.2");
  const { text, conflicts } = mergeMilestone(FILE, { base, mine, theirs: claim(base, [1], "Bo") });
  assert.deepEqual([conflicts, withoutStatus(text)], [[], withoutStatus(claim(mine, [2], "Bo"))]);
});

Deno.test("one number added on both sides, a reopened [x] and a deleted claim all conflict", () => {
  const adding = (title) => base.replace("\n\n## Decisiones", `\n- [ ] 1.3 ${title}\n\n## Decisiones`);
  const approved = base.replace("[ ] 1.1", "[x] 1.1");
  const both = mergeMilestone(FILE, { base, mine: adding("A"), theirs: adding("B") }, "mine");
  assert.deepEqual(both.conflicts, ["1.3, which is used twice"]);
  assert.deepEqual(both.text.match(/1\.\d [AB]$/gm).sort(), ["1.3 B", "1.4 A"]);
  assert.deepEqual(
    mergeMilestone(FILE, { base: approved, mine: base.replace(/.*1\.1.*\n/, ""), theirs: approved }).conflicts,
    ["1.1"],
  );
  assert.deepEqual(mergeMilestone(FILE, { base: approved, mine: base, theirs: approved }).conflicts, ["1.1"]);
  assert.deepEqual(
    mergeMilestone(FILE, { base, mine: base.replace(/.*1\.2.*\n/, ""), theirs: claim(base, [1], "Bo") }).conflicts,
    ["1.2"],
  );
});

Deno.test("an entry that one side dropped stays, unless it was corrected or moved to the archive", () => {
  assert.equal(mergeMilestone(FILE, { base, mine: base.replace(/\n### [^]*/, ""), theirs: base }).text, base);
  const corrected = base.replace("- a", "- b");
  assert.equal(mergeMilestone(FILE, { base, mine: corrected, theirs: base }).text, corrected);
  const archived = base.replace("\n### ", "\n## Contexto archivado\n\n### ");
  assert.equal(mergeMilestone(FILE, { base, mine: archived, theirs: base }).text, archived);
});

Deno.test("whichever side is kept, no edit of mine takes back a state that they published", () => {
  const line = /- \[ \] 1\.1.*/;
  const states = [
    "- [>] 1.1 [simple] Part 1 — W1/2 code-complete `🔒 Bo · 2027-01-02 10:00` [Backend]",
    "- [~] 1.1 [simple] Part 1 `⏳ pendiente aprobación (main abcdef1)` [Backend] `⏳ PR #4`",
    "- [x] 1.1 [simple] Part 1 [Backend]",
    "- [-] 1.1 [simple] Part 1 [Backend]",
  ];
  for (const state of states) {
    const theirs = base.replace(line, state);
    const merged = (mine) => mergeMilestone(FILE, { base, mine, theirs }, "mine");
    const retitled = merged(base.replace("Part 1", "Part one"));
    assert.deepEqual([retitled.conflicts, /- .*1\.1.*/.exec(retitled.text)[0]], [
      [],
      state.replace("Part 1", "Part one"),
    ]);
    assert.ok(merged(claim(base, [0], "Ana")).text.includes(state));
    assert.ok(merged(base.replace("[ ] 1.1", "[-] 1.1")).text.includes(state));
  }
});

Deno.test("a claim stays with a subtask that was reworded and moved down by a new one", () => {
  const mine = base.replace("1.2 [simple] Part 2", "1.2 Something new\n- [ ] 1.3 [simple] Part 2 at last");
  const { text } = mergeMilestone(FILE, { base, mine, theirs: claim(base, [1], "Bo") });
  assert.match(text, /\[ \] 1\.2 Something new\n- \[>\] 1\.3 .*at last `🔒 Bo/);
});
