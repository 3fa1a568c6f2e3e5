import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { linkTasks } from "../../src/import/link_tasks.ts";
import { readSourcePlan } from "../../src/import/read_source.ts";
import { readStatus } from "../../src/import/statuses.ts";
import { dependencyFaults } from "../../src/plan/dependency_faults.ts";
import { details } from "../../src/plan/details.ts";
import { Draft } from "../../src/plan/draft.ts";
import { OpsError } from "../../src/text/errors.ts";
import { createMilestone } from "../../src/tracker/new_milestone.ts";
import * as samples from "./samples.ts";

const RUNS = { seed: 19, numRuns: 300 };
const SOURCES = [
  [samples.TASK_MASTER, ".taskmaster"],
  [samples.BEADS, ".beads"],
  [samples.RALPH, "ralph"],
  [samples.RALPHY, "paths.yaml"],
  [samples.CURSOR, "."],
  [samples.BACKLOG, "backlog"],
  [samples.BMAD, "stories"],
  [samples.GSD, ".planning"],
  [samples.GSD, ".planning/phases/02-glazing"],
  [samples.TABLE, "pond.md"],
  [samples.CHECKLIST, "lawn.md"],
];

/** The milestones that these files give, none of which may have a fault or a command. */
function milestonesOf(files, source) {
  const folder = mkdtempSync(join(tmpdir(), "ops-test-"));
  try {
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), text);
    }
    const plan = readSourcePlan(join(folder, source), (path) => path.slice(folder.length + 1));
    const none = { list: () => undefined, read: () => undefined, shown: (path) => path, gateFolders: [] };
    const draft = new Draft(none, new Date(0));
    return linkTasks(plan).outlines.map((outline) => {
      let milestone;
      assert.doesNotThrow(() => milestone = createMilestone(draft, outline, {}));
      assert.equal(milestone.subtasks.length, outline.phases.flatMap(({ subtasks }) => subtasks).length);
      assert.deepEqual(dependencyFaults([milestone], () => milestone), []);
      assert.deepEqual(milestone.subtasks.map(details).flatMap(({ checks, allowed }) => [...checks, ...allowed]), []);
      return milestone;
    });
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const PIECES = ["\n", "\n\n", " ", "`", "```", "~~~", "<!--", "-->", "(verify: `x`)", "(allow: **)", "(after: 9.9)"];
const MORE = ["- [ ] 1.1 a", "## Subtareas", "<<<<<<< a", "|", "word", "\r", "\u2028", "[QA]", "---"];
const hostile = fc.array(fc.constantFrom(...PIECES, ...MORE), { maxLength: 8 }).map((pieces) => pieces.join(""));

Deno.test("each tool's plan reads the same however it was saved", () => {
  const savings = [
    (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`,
    (text) => text.trimEnd(),
    (text) => text.replace(/(?<=\w) (?=\w)/g, "\u00a0"),
    (text) => `${text}\n\n`,
    (text) => text.replaceAll("\n", " \n"),
  ];
  for (const [files, source] of SOURCES) {
    const clean = milestonesOf(files, source).map(({ text }) => text);
    for (const save of savings) {
      const saved = Object.fromEntries(Object.entries(files).map(([path, text]) => [path, save(text)]));
      assert.deepEqual(milestonesOf(saved, source).map(({ text }) => text), clean, `${source}: ${save}`);
    }
  }
});

Deno.test("a damaged plan is refused with a message, or gives sound milestones", () => {
  const damage = fc.record({ file: fc.nat(), at: fc.nat(), cut: fc.nat(30), text: hostile });
  fc.assert(
    fc.property(fc.constantFrom(...SOURCES), damage, ([files, source], { file, at, cut, text }) => {
      const [path, whole] = Object.entries(files)[file % Object.keys(files).length];
      const start = at % whole.length;
      try {
        milestonesOf({ ...files, [path]: whole.slice(0, start) + text + whole.slice(start + cut) }, source);
      } catch (error) {
        if (!(error instanceof OpsError)) throw error;
      }
    }),
    RUNS,
  );
});

Deno.test("whatever its text and dependencies, each task is one subtask in its own state", () => {
  const boxes = { done: "x", pending: " ", "in-progress": " ", blocked: " ", cancelled: "-" };
  const task = fc.record({
    title: hostile.map((text) => `Do ${text}`),
    details: hostile,
    status: fc.constantFrom(...Object.keys(boxes)),
    dependencies: fc.array(fc.nat(7), { maxLength: 3 }),
  });
  fc.assert(
    fc.property(fc.array(task, { minLength: 1, maxLength: 6 }), hostile, (drawn, context) => {
      const tasks = drawn.map((fields, id) => ({ id, ...fields }));
      for (const data of [{ tasks }, { userStories: tasks, context, description: context }]) {
        const [{ subtasks }] = milestonesOf({ "plan.json": JSON.stringify(data) }, "plan.json");
        assert.deepEqual(subtasks.map(({ state }) => state), tasks.map(({ status }) => boxes[status]));
      }
    }),
    RUNS,
  );
});

Deno.test("a status is read by its words, then by its sign, and never guessed", () => {
  const expected = {
    done: ["✅", "**DONE** (May)", "[x]", "ｄｏｎｅ", "✔️ Complete"],
    open: ["", "—", "To Do", "not_started", "⬜", "Not done", "ready-for-dev"],
    started: ["Ready for Review", "✅ In review", "🚧", "InProgress"],
    dropped: ["Won't do", "❌ Cancelled"],
    undefined: ["❌", "Muddy", "Donework", "80%", "Notable"],
  };
  for (const [status, words] of Object.entries(expected)) {
    for (const word of words) assert.equal(String(readStatus(word)), status, word);
  }
});
