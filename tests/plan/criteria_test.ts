import assert from "node:assert/strict";
import fc from "fast-check";
import { readLastMessage } from "../../src/agents/last_message.ts";
import { acceptanceCriteria } from "../../src/plan/criteria.ts";
import { details } from "../../src/plan/details.ts";
import { parseMilestone } from "../../src/plan/parse_milestone.ts";
import { readBody, subtaskBody, titleFrom } from "../../src/plan/subtask_body.ts";
import { SEEDED } from "../support/arbitraries.ts";
import { milestone } from "../support/scratch.ts";

const parsed = (text) => parseMilestone(".milestones/m.md", text);

Deno.test("criteria are read however the section is titled and listed", () => {
  for (
    const title of [
      "Acceptance",
      "Acceptance criteria:",
      "Aceptación",
      "Aceptación".normalize("NFD"),
      "3. ACCEPTANCE ✅",
    ]
  ) {
    for (
      const list of [
        "- A b\n- C",
        "All of:\n\n* [x] A\n  b\n* [ ] C\n<!-- - no -->",
        "  1. A b\r\n  2) C",
        "A\nb\n\nC",
        "-\u00a0A b\n### More\n+ C",
      ]
    ) {
      assert.deepEqual(
        acceptanceCriteria(parsed(`${milestone(["1.1 One"])}\n## ${title}\n${list}\n`)),
        ["A b", "C"],
        `${title} ${list}`,
      );
    }
  }
  for (const [text, read] of [["(none yet)", []], ["- (It is in brackets)", ["(It is in brackets)"]]]) {
    assert.deepEqual(acceptanceCriteria(parsed(`${milestone(["1.1 One"])}\n## Acceptance\n${text}\n`)), read);
  }
});

Deno.test("no text of an agent's brings an annotation into a subtask, or hides one of the person's", () => {
  const piece = fc.constantFrom(
    "(verify: x)",
    "(ver",
    "ify: `x`)",
    "(al`low: *)",
    "[Frontend]",
    "(Verify\u00a0:",
    "( allow: *)",
    "(allow:*)",
    "(after: 9.9)",
    "(manual)",
    "[complejo]",
    "`",
    "``",
    "(",
    ")",
    "verify: y)",
    "<!--",
    "\n- [ ] 2.1",
    "word",
    " ",
    "\u200b",
  );
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 8 }), (pieces) => {
      assert.deepEqual(readBody(`Do ${titleFrom(pieces.join(""))}`).annotations, []);
      const body = subtaskBody(`Do ${titleFrom(pieces.join(""))}`, { after: [], checks: ["mine"], roles: ["Backend"] });
      const { subtasks: [only, more] } = parsed(milestone([`1.1 ${body}`]));
      const { checks, allowed, after, isManual, complexity } = details(only);
      assert.deepEqual([checks, allowed, after, isManual, complexity, more], [
        ["mine"],
        [],
        [],
        false,
        undefined,
        undefined,
      ]);
    }),
    { ...SEEDED, numRuns: 3000 },
  );
});

Deno.test("a criterion is met only when its line says just that, however it is dressed", () => {
  for (
    const [line, met, evidence] of [
      ["OPS_CRITERION 1: ✅ met: ok", true, "ok"],
      ["- **OPS_CRITERION 1** — Met — ok", true, "ok"],
      ["OPS_CRITERION 1: met only in part: commas break", false, "met only in part: commas break"],
      ["OPS_CRITERION 1: not met:\n$ run\nwrong", false, "$ run\nwrong"],
    ]
  ) {
    const { criteria, followUps } =
      readLastMessage(`${line}\nOPS_FOLLOW_UP: None.\nOPS_STATUS: done`, "validate").report;
    assert.deepEqual([criteria, followUps], [[{ n: 1, met, evidence }], []]);
  }
});
