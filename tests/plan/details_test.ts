import assert from "node:assert/strict";
import fc from "fast-check";
import { afterOf, complexityOf, details, isManual } from "../../src/plan/details.ts";
import { parseMilestone } from "../../src/plan/parse_milestone.ts";
import { SEEDED } from "../support/arbitraries.ts";
import { milestone } from "../support/scratch.ts";

const PIECES = [
  " ",
  "Do",
  "[simple]",
  "[simple] ",
  "[Complex]",
  "(after: 1.2)",
  "(MANUAL)",
  "`",
  "<!--x",
  "-->",
  "[QA]",
  "(",
  "`🔒 a`",
];

Deno.test("the quick answers about a subtask are those of reading its whole line", () => {
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...PIECES), { maxLength: 6 }), (pieces) => {
      const fresh = () => parseMilestone("m.md", milestone([`1.1 ${pieces.join("")}`])).subtasks[0];
      const whole = details(fresh());
      assert.deepEqual([complexityOf(fresh()), isManual(fresh()), afterOf(fresh())], [
        whole.complexity,
        whole.isManual,
        whole.after,
      ]);
    }),
    { ...SEEDED, numRuns: 1000 },
  );
});

Deno.test("a subtask is found by its number and no other, in whatever order they are written", () => {
  const number = fc.tuple(fc.nat(11), fc.nat(11));
  fc.assert(
    fc.property(
      fc.uniqueArray(number, { selector: String, minLength: 1 }),
      fc.boolean(),
      number,
      (numbers, isSorted, other) => {
        if (isSorted) numbers.sort((a, b) => a[0] - b[0] || a[1] - b[1]);
        const { byId, subtasks } = parseMilestone(
          "m.md",
          milestone(numbers.map((pair) => `${pair.join(".")} Do`)),
        );
        for (const id of [...subtasks.map(({ id }) => id), other.join("."), `0${subtasks[0].id}`, "", "x"]) {
          assert.equal(byId.get(id), subtasks.find((subtask) => subtask.id === id), id);
        }
      },
    ),
    SEEDED,
  );
});
