import assert from "node:assert/strict";
import fc from "fast-check";
import { dependencyFaults } from "../../src/plan/dependency_faults.ts";
import { details } from "../../src/plan/details.ts";
import { styleFaults } from "../../src/plan/style_faults.ts";
import { Draft } from "../../src/plan/draft.ts";
import { linkTasks } from "../../src/import/link_tasks.ts";
import { createMilestone } from "../../src/tracker/new_milestone.ts";
import { renumber } from "../../src/tracker/renumber.ts";

const RUNS = { seed: 4, numRuns: 400 };
const emptyDraft = () =>
  new Draft({ list: () => undefined, read: () => undefined, shown: (path) => path, gateFolders: [] }, new Date());

const PIECES = [
  ...[
    "`",
    "``",
    "```",
    "~~~",
    "(verify: `x`)",
    "(verify:",
    "(after: 1.1)",
    "(AFTER :",
    "(manual)",
    ")",
    "[simple]",
    "[P]",
  ],
  ...[
    "`🔒 a · 2020-01-01 09:00`",
    "`⏳ PR #1`",
    "`⏳ pendiente (a abcdef1)`",
    "— W1/2 code-complete",
    "<!--",
    "-->",
    "(2h)",
  ],
  ...["\n", "\r", "\u2028", " ", "## Contexto", "- [ ] 1.1 x", "<<<<<<< a", "word", "**", "\x1b[31m", "- Fase 3"],
];
const hostile = fc.array(fc.constantFrom(...PIECES), { maxLength: 8 }).map((pieces) => pieces.join(""));

Deno.test("no text in an outline becomes an annotation, a subtask or a section", () => {
  fc.assert(
    fc.property(hostile, hostile, hostile, (text, notes, prose) => {
      const subtasks = [{ text: "first" }, { text: `x ${text}`, notes, after: ["1.1"], roles: ["QA"] }, {
        text: "last",
      }];
      const phases = [{ name: prose, description: prose, subtasks }];
      const milestone = createMilestone(emptyDraft(), { slug: "m", name: prose, objective: prose, phases }, {});
      assert.deepEqual(milestone.subtasks.map(({ id }) => id), ["1.1", "1.2", "1.3"]);
      const { annotations, roles, after } = details(milestone.subtasks[1]);
      assert.deepEqual([annotations.map(({ kind }) => kind), roles, after.length], [["after", "roles"], ["QA"], 1]);
      assert.deepEqual(styleFaults([milestone], ["QA", "Backend"]), []);
    }),
    RUNS,
  );
});

const graphs = fc.array(fc.option(fc.array(fc.nat(7), { maxLength: 2 }), { nil: undefined }), {
  minLength: 8,
  maxLength: 8,
});

function linked(graph) {
  const tasks = graph.map((_, index) => ({ label: `T${index}`, text: `T${index}` }));
  graph.forEach((needs, index) => tasks[index].needs = needs?.map((other) => tasks[other]));
  const { outlines: [outline], leftOut } = linkTasks({
    milestones: [{ slug: "m", name: "m", phases: [{ tasks }] }],
    leftOut: [],
  });
  const draft = emptyDraft();
  return { draft, milestone: createMilestone(draft, outline, {}), leftOut };
}

Deno.test("stated dependencies are kept or reported, and never make a cycle", () => {
  fc.assert(
    fc.property(graphs, (graph) => {
      const { milestone, leftOut } = linked(graph);
      assert.deepEqual(dependencyFaults([milestone], () => milestone), []);
      graph.forEach((needs = [], index) => {
        const written = details(milestone.subtasks[index]).after?.map(({ id }) => id) ?? [];
        const isKept = needs.every((other) => other === index || written.includes(`1.${other + 1}`));
        assert.ok(isKept || leftOut.some((what) => what.startsWith(`that T${index} `)));
      });
    }),
    RUNS,
  );
});

Deno.test("after any renumbering each subtask waits for the same ones", () => {
  const waits = (milestone) =>
    milestone.subtasks.map((subtask) => details(subtask).after?.map(({ id }) => details(milestone.byId.get(id)).text));
  fc.assert(
    fc.property(
      graphs,
      fc.uniqueArray(fc.integer({ min: 1, max: 12 }), { minLength: 8, maxLength: 8 }),
      (graph, positions) => {
        const { draft, milestone } = linked(graph);
        const renumbered = renumber(
          draft,
          milestone,
          new Map(positions.map((to, index) => [`1.${index + 1}`, `1.${to}`])),
        );
        assert.deepEqual(renumbered.subtasks.map(({ position }) => position), positions);
        assert.deepEqual(waits(renumbered), waits(milestone));
      },
    ),
    RUNS,
  );
});
