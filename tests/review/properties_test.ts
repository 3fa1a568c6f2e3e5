import assert from "node:assert/strict";
import fc from "fast-check";
import { parseMilestone } from "../../src/plan/parse_milestone.ts";
import { choosePrefix } from "../../src/review/prefix.ts";
import { reducedEdges } from "../../tools/board/graph_edges.ts";
import { milestone } from "../support/scratch.ts";

const SEEDED = { seed: 7, numRuns: 300 };

Deno.test("a prefix takes each of a milestone's unmerged commits once, and none of an unapproved other's", () => {
  const commit = fc.record({ hito: fc.constantFrom("own", "other", undefined), isInBase: fc.boolean() });
  fc.assert(
    fc.property(fc.array(commit, { maxLength: 12 }), (drawn) => {
      const commits = drawn.map((commit, index) => ({ ...commit, id: `${index}`, parents: [`${index - 1}`] }));
      const own = new Set(commits.filter(({ hito }) => hito === "own").map(({ id }) => id));
      const wanted = { hitos: new Set(["own"]), own, checkedAt: new Set(), unapproved: new Set(["own", "other"]) };
      const { stretches, replayed, brought, end } = choosePrefix(commits, wanted);
      const taken = [...stretches.flatMap(({ from, to }) => commits.slice(+from + 1, +to + 1)), ...replayed];
      const unmerged = (list, owner) => list.filter(({ hito, isInBase }) => hito === owner && !isInBase);
      assert.deepEqual(unmerged(taken, "own"), unmerged(commits, "own"));
      assert.deepEqual(unmerged([...taken, ...commits.slice(0, Number(end ?? -1) + 1)], "other"), []);
      assert.deepEqual(brought, taken);
      assert.ok(taken.every(({ isInBase }) => !isInBase));
    }),
    SEEDED,
  );
});

Deno.test("the board's graph has exactly the dependencies that no longer path implies", () => {
  const kind = fc.oneof(fc.constantFrom("simple", "plain"), fc.array(fc.nat(), { maxLength: 3 }));
  const boxes = fc.array(fc.constantFrom(" ", " ", "-", "x"), { minLength: 12, maxLength: 12 });
  fc.assert(
    fc.property(fc.array(kind, { minLength: 1, maxLength: 12 }), boxes, (kinds, boxes) => {
      const idOf = (index) => `${Math.floor(index / 3) + 1}.${index % 3 + 1}`;
      const below = (count) => Array.from({ length: count }, (_, index) => index);
      const waits = kinds.map((kind, index) => {
        if (typeof kind === "string") return below(kind === "plain" ? index : index - index % 3);
        return below(index).filter((other) => kind.some((drawn) => drawn % index === other));
      });
      const lines = kinds.map((kind, index) => {
        const after = `(after: ${waits[index].map(idOf).join(", ") || "none"})`;
        return `- [${boxes[index]}] ${idOf(index)} Part ${{ simple: "[simple]", plain: "" }[kind] ?? after}`;
      });
      const parsed = parseMilestone(".milestones/m.md", milestone(lines));
      const edges = reducedEdges(parsed);
      // Nothing waits through a cancelled subtask, nor through a built one for what is open.
      const passes = (from, to) => boxes[from] === " " || (boxes[from] === "x" && boxes[to] !== " ");
      const reaches = (from, to) => passes(from, to) && waits[from].some((next) => next === to || reaches(next, to));
      assert.deepEqual(
        parsed.subtasks.map((subtask) => edges.after(subtask).map(({ id }) => id)),
        waits.map((all) => all.filter((one) => !all.some((other) => reaches(other, one))).map(idOf)),
      );
    }),
    SEEDED,
  );
});
