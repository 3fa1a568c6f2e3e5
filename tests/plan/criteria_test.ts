import assert from "node:assert/strict";
import fc from "fast-check";
import { acceptanceCriteria } from "../../src/plan/criteria.ts";
import { details } from "../../src/plan/details.ts";
import { parseMilestone } from "../../src/plan/parse_milestone.ts";
import { subtaskBody, titleFrom } from "../../src/plan/subtask_body.ts";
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
  assert.deepEqual(acceptanceCriteria(parsed(`${milestone(["1.1 One"])}\n## Acceptance\n(none yet)\n`)), []);
});

Deno.test("no text of an agent's brings an annotation into a subtask, or hides one of the person's", () => {
  const piece = fc.constantFrom(
    "(verify: x)",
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
