import assert from "node:assert/strict";
import fc from "fast-check";
import { parseMilestone } from "../../src/plan/parse_milestone.ts";
import { surveyMilestone } from "../../src/plan/pick.ts";
import { SEEDED } from "../support/arbitraries.ts";
import { milestone } from "../support/scratch.ts";

const row = fc.record({
  state: fc.constantFrom(" ", " ", " ", ">", "~", "x", "-"),
  startsPhase: fc.boolean(),
  waits: fc.oneof(fc.constantFrom("simple", "above"), fc.array(fc.nat(), { maxLength: 2 })),
  isMerged: fc.boolean(),
});

Deno.test("a subtask is ready exactly when all that it waits for is met", () => {
  fc.assert(
    fc.property(fc.array(row, { minLength: 1, maxLength: 12 }), (rows) => {
      let phase = 1;
      rows.forEach((one, index) =>
        Object.assign(one, { phase: phase += one.startsPhase, id: `${phase}.${index + 1}` })
      );
      const waitsFor = rows.map(({ waits, phase }, index) => {
        const above = rows.slice(0, index);
        if (waits === "simple") return above.filter((other) => other.phase < phase);
        return waits === "above" ? above : waits.flatMap((pick) => above[pick % index] ?? []);
      });
      const lines = rows.map(({ state, id, waits, isMerged }, index) => {
        const after = Array.isArray(waits)
          ? `(after: ${waitsFor[index].map(({ id }) => id).join(", ") || "none"})`
          : "";
        const badge = state === "~"
          ? `\`⏳ pendiente aprobación (line/main ${isMerged ? "aaaaaaa" : "bbbbbbb"})\``
          : "";
        return `- [${state}] ${id} ${waits === "simple" ? "[simple]" : ""} Work ${after} ${badge}`;
      });
      const parsed = parseMilestone(".milestones/m.md", milestone(lines));
      const { ready } = surveyMilestone(parsed, {
        find: () => parsed,
        hasWork: (commit) => commit === "aaaaaaa",
        holdOf: () => false,
      });
      const isMet = ({ state, isMerged }) => "x-".includes(state) || (state === "~" && isMerged);
      const expected = rows.filter(({ state }, index) => state === " " && waitsFor[index].every(isMet));
      assert.deepEqual(ready.map(({ id }) => id), expected.map(({ id }) => id));
    }),
    SEEDED,
  );
});
