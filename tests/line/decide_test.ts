import assert from "node:assert/strict";
import fc from "fast-check";
import { byHand, decide } from "../../src/line/decide.ts";
import { readSituation } from "../../src/line/situation.ts";
import { Draft } from "../../src/plan/draft.ts";
import { surveyByHand } from "../../src/tracker/next_step.ts";
import { holdFinder } from "../../src/gates/read_gates.ts";
import { milestone } from "../support/scratch.ts";

const NO_FILES = {
  list() {},
  read() {},
  shown: (path) => path,
  gateFolders: [{ checkpoints: "checkpoints", planning: "planning" }],
};

const subtask = fc.record({
  state: fc.constantFrom(..."   >~x-"),
  order: fc.constantFrom("", "[simple]", "(after: none)", "(manual)"),
  action: fc.constantFrom("", "", "", "m/", "bare"),
  isResolved: fc.boolean(),
  isOnLine: fc.boolean(),
});
const worlds = fc.record({
  subtasks: fc.array(subtask, { minLength: 1, maxLength: 6 }),
  isStopped: fc.boolean(),
  hasBrokenSibling: fc.boolean(),
});

const commitOf = (index) => `abcdef${index}`;

function situationOf({ subtasks, isStopped, hasBrokenSibling }) {
  const files = new Draft(NO_FILES, new Date());
  const lines = subtasks.map(({ state, order, action, isResolved }, index) => {
    const id = `1.${index + 1}`;
    const status = isResolved ? "resuelta" : "pendiente";
    if (action) {
      files.write(
        `planning/human/a${index}.md`,
        `---\ntask: "${action.replace("bare", "")}${id}"\nstatus: ${status}\n---\n`,
      );
    }
    const badge = state === "~" ? ` \`⏳ pendiente aprobación (line/main ${commitOf(index)})\`` : "";
    return `- [${state}] ${id} Part ${order}${badge}`;
  });
  files.write(".milestones/m.md", milestone(lines));
  if (isStopped) files.write("planning/AWAITING_REVIEW.md", "");
  if (hasBrokenSibling) files.write(".milestones/z.md", milestone(["1.1 A", "1.1 B"]));
  return readSituation(files, {});
}

const holds = (property) =>
  fc.assert(fc.property(worlds, (world) => property(world, situationOf(world))), { seed: 11, numRuns: 300 });
const ids = (subtasks) => subtasks.map(({ id }) => id);

Deno.test("nothing is ready behind a gate, a fault or an open action, and a gate is the answer before a fault", () => {
  holds(({ subtasks, isStopped, hasBrokenSibling }, situation) => {
    const { kind, survey } = decide(situation, { line: "main" });
    const isOpen = subtasks.some(({ state }) => " >".includes(state));
    const expected = isStopped ? "halted" : hasBrokenSibling ? "broken" : !isOpen ? "finished" : undefined;
    assert.equal(kind, expected ?? (survey.ready.length > 0 ? "ready" : "stuck"));
    assert.equal(survey.ready.length > 0, kind === "ready");
    for (const { position } of survey.ready) {
      const { state, action, isResolved, order } = subtasks[position - 1];
      assert.ok(state === " " && (!action || isResolved) && order !== "(manual)");
    }
  });
});

Deno.test("only the commits that a decision says it relies on can change it", () => {
  holds(({ subtasks }, situation) => {
    const onLine = subtasks.flatMap(({ isOnLine }, index) => isOnLine ? [commitOf(index)] : []);
    const { reliesOn } = decide(situation, { line: "main" });
    const readyWith = (hasWork) => ids(decide(situation, { line: "main", hasWork }).survey.ready);
    const truth = readyWith((commit) => onLine.includes(commit));
    assert.deepEqual(readyWith((commit) => onLine.includes(commit) && reliesOn.includes(commit)), truth);
  });
});

Deno.test("a person is offered what a run would take, and is stopped by no gate and no other file's fault", () => {
  holds((world, situation) => {
    const m = situation.plan.find("m");
    const unhindered = situationOf({ ...world, isStopped: false, hasBrokenSibling: false });
    const ready = ids(decide(unhindered, { line: "main" }).survey.ready);
    assert.deepEqual(ids(decide(situation, byHand(m)).survey.ready), ready);
    assert.deepEqual(
      ids(surveyByHand(situation.files, m, holdFinder(situation.gates.humanActions)).ready),
      ready.slice(0, 1),
    );
  });
});
