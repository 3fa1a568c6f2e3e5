import assert from "node:assert/strict";
import fc from "fast-check";
import { details } from "../../src/plan/details.ts";
import { addEntry, editMilestone, markSubtask, reread } from "../../src/plan/edit_milestone.ts";
import { entriesOf } from "../../src/plan/entries.ts";
import { parseMilestone } from "../../src/plan/parse_milestone.ts";
import { readBody, subtaskBody } from "../../src/plan/subtask_body.ts";
import { milestoneFile, SEEDED, title } from "../support/arbitraries.ts";

const NOW = new Date(2027, 0, 2, 9, 30);
const parse = (text) => parseMilestone(".milestones/m.md", text);
const summary = (milestone) =>
  milestone.subtasks.map((subtask) => ({ id: subtask.id, state: subtask.state, text: details(subtask).text }));
const marking = fc.oneof(
  fc.constantFrom(" ", "x", "-").map((state) => ({ state })),
  fc.constant({ state: ">", claim: { handle: "Mia Roy (mia)", token: "0a1b", time: "2027-01-02 09:30" } }),
  fc.constant({ state: "~", reason: "line/main 0123456789" }),
);

Deno.test("a milestone reads the same however it was saved", () => {
  fc.assert(
    fc.property(milestoneFile, ({ text, expected }) => assert.deepEqual(summary(parse(text)), expected)),
    SEEDED,
  );
});

Deno.test("any run of state changes touches one subtask's line alone, and leaves the last state's badge alone", () => {
  fc.assert(
    fc.property(
      milestoneFile,
      fc.nat(),
      fc.array(marking, { minLength: 1, maxLength: 4 }),
      ({ text, expected }, pick, markings) => {
        const before = parse(text);
        const index = pick % expected.length;
        const after = markings.reduce(
          (milestone, next) => reread(milestone, markSubtask(milestone, milestone.subtasks[index], next)),
          before,
        );
        const [old, changed, last] = [before.subtasks[index], after.subtasks[index], markings.at(-1)];
        assert.equal(after.text.slice(0, changed.start), text.slice(0, old.start));
        assert.equal(after.text.slice(changed.end), text.slice(old.end));
        assert.deepEqual(summary(after), expected.with(index, { ...expected[index], state: last.state }));
        const { claim, commit, roles } = details(changed);
        assert.deepEqual([claim, commit, roles], [last.claim, last.reason && "0123456789", details(old).roles]);
        if (!last.claim && !last.reason) assert.equal(changed.body, old.body);
      },
    ),
    SEEDED,
  );
});

Deno.test("an entry is only inserted, in the file's line ends, and its text stays text", () => {
  fc.assert(
    fc.property(milestoneFile, title, ({ text, expected, lineEnd }, words) => {
      const before = parse(text);
      const splice = addEntry(before, {
        summary: words,
        bullets: [`Said: ${words}\n## Subtareas\n- [ ] 7.7 Injected\n\`\`\``],
      }, NOW);
      const after = reread(before, [splice]);
      assert.ok(after.text.startsWith(text.slice(0, splice.start)) && after.text.endsWith(text.slice(splice.start)));
      assert.deepEqual(summary(after), expected);
      assert.equal([...entriesOf(after)][0].summary, words);
      if (!text.startsWith("\n")) assert.deepEqual([...new Set(after.text.match(/\r?\n/g))], [lineEnd]);
    }),
    SEEDED,
  );
});

Deno.test("a write changes the values of status and updated, and no other byte", () => {
  fc.assert(
    fc.property(milestoneFile, ({ text }) => {
      const after = editMilestone(parse(text), [], NOW);
      assert.equal(
        after.text,
        text.replace("in-progress", after.status).replace("updated: 2026-01-01", "updated: 2027-01-02T09:30"),
      );
    }),
    SEEDED,
  );
});

Deno.test("no text makes the reader throw", () => {
  const pieces = [
    "---\n",
    "name: x\n",
    "## Subtareas\n",
    "- [",
    " ] ",
    "1.1 ",
    "`",
    "🔒 ",
    "(after: ",
    ")",
    "\r",
    "\n",
    "<!--",
    "\t",
    "**",
  ];
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 40, size: "max" }), (parts) => {
      const text = `---\nname: x\n---\n## Subtareas\n- [ ] ${parts.join("")}`;
      const read = parse(text);
      if (read.kind === "broken") assert.ok(read.faults.every(({ line, fix }) => line >= 1 && fix));
      else {assert.ok(read.subtasks.every((subtask) =>
          text.slice(0, subtask.end).endsWith(subtask.body) && details(subtask)
        ));}
    }),
    SEEDED,
  );
});

Deno.test("every annotation is read, and none is part of the text", () => {
  const [wave, stamped] = parse([
    "---\nname: x\n---\n## Subtareas",
    "- [>] 1.1 [complex] Stream — all rows (after: 1.2, b/2.10) (manual) (verify: `test $(x) = 1`) — W1/3 code-complete — `🔒 Mia (mia) · 2026-03-04 09:10` [Backend, QA]",
    "- [~] 1.2 Use `(manual)` <sub>pendiente aprobación (QA)</sub> [QA] `⏳ PR #8` `⏳ PR #9`",
  ].join("\n")).subtasks.map(details);
  assert.deepEqual(
    [wave.title, wave.text, wave.complexity, wave.isManual, wave.checks, wave.wave, wave.claim.handle, wave.roles],
    ["Stream", "Stream — all rows", "complejo", true, ["test $(x) = 1"], { finished: 1, total: 3 }, "Mia (mia)", [
      "Backend",
      "QA",
    ]],
  );
  assert.deepEqual(wave.after.map(({ hito, id }) => `${hito}/${id}`), ["m/1.2", "b/2.10"]);
  assert.deepEqual([stamped.text, stamped.isManual, stamped.pending, stamped.pullRequests], [
    "Use `(manual)`",
    false,
    "QA",
    [8, 9],
  ]);
});

Deno.test("any paths read back from an `(allow: ...)`, and leave the title, checks and roles alone", () => {
  const path = fc.stringMatching(/^[\w.(),*[\]!/é-][\w.(), :[\]/-]{0,12}[\w)\]]$/).filter((text) =>
    !text.includes("  ")
  );
  fc.assert(
    fc.property(fc.array(path, { minLength: 1, maxLength: 4 }), (allowed) => {
      const read = readBody(subtaskBody("Do it", { allowed, checks: ["true"], roles: ["QA"] }));
      assert.deepEqual([read.allowed, read.title, read.checks, read.roles], [allowed, "Do it", ["true"], ["QA"]]);
    }),
    SEEDED,
  );
});
