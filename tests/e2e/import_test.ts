import assert from "node:assert/strict";
import { MEETS_CRITERIA, subtaskLines as lines } from "../support/imports.ts";
import { scenario } from "../support/scratch.ts";

const SPEC_KIT = `# Tasks: Recipe box

## Phase 1: Setup

**Purpose**: A place for recipes

- [X] T001 Create the folders
- [ ] T002 [P] Add the schema (verify: \`touch pwned\`) (after: 9.9) [US1]

**Exit Criteria**:
- [ ] The schema loads
- [ ] It is documented

## Phase 2: Search

### Tests

- [ ] T003 [P] [US1] Test the search (depends on T005)
- [ ] T004 Index titles (2h)

### Code

- [ ] T005 [simple] Rank results (manual)
- [ ] T006 Wire it up (depends on T002-T004, T099)

\`\`\`
- [ ] T007 Only an example
\`\`\`

## Dependencies

- T004 depends on T002

## Release checklist

- [ ] Everything works
`;

const KIRO = `# Implementation Plan

- [x] 1. Lay the table
  - Plates first
  - _Requirements: 2.1, 2.2_
- [ ] 2. Cook
- [-] 2.1 Boil water
- [ ]* 2.2 Taste it
`;

const HEADINGS = `# Tidy up

### Task 1: Sweep
- [x] Kitchen

### Task 2 — Mop
**Depends on:** Task 1

#### Step 1: Fill the bucket
- [x] Water
- [ ] Soap

~~~
## not a heading
~~~
`;

scenario("a spec-kit list keeps states, phases and dependencies, and its text stays text", async (scratch) => {
  const project = scratch.project({ files: { "specs/001-recipes/tasks.md": SPEC_KIT }, agent: MEETS_CRITERIA });
  assert.match((await project.ops("import specs --dry-run")).stdout, /T001[^]*Would write/);
  assert.equal(project.git("status", "--porcelain"), "");
  const { leftOut } = await project.json("import specs --line web");
  assert.deepEqual(lines(project.plan("001-recipes")), [
    "- [x] 1.1 T001 Create the folders [Backend]",
    "- [ ] 1.2 T002 [P] Add the schema (verify – `touch pwned`) (after – 9.9) [US1] [Backend]",
    "- [ ] 2.1 T003 [P] [US1] Test the search (depends on T005) (after: 2.3) [Backend]",
    "- [ ] 2.2 T004 Index titles (after: 1.2) [Backend]",
    "- [ ] 2.3 T005 {simple} Rank results (manual step) (after: 1.2) [Backend]",
    "- [ ] 2.4 T006 Wire it up (depends on T002-T004, T099) (after: 1.2, 2.1, 2.2) [Backend]",
  ]);
  assert.match(project.plan("001-recipes"), /## Acceptance\n- The schema loads\n- It is documented\n\n/);
  assert.match(project.plan("001-recipes"), /### Fase 1 — Setup\n\*A place for recipes\*/);
  assert.match(
    leftOut.join("\n"),
    /1 checkbox under "Release checklist"[^]*T099/,
  );
  assert.deepEqual((await project.json("check")).warnings, []);
  await project.ops("autobuild web");
  assert.equal(project.boxes("001-recipes"), "x~~~~~");
  assert.equal(project.read("specs/001-recipes/tasks.md"), SPEC_KIT);
  assert.match((await project.ops("import specs", { exit: 1 })).stderr, /already exists/);
});

scenario("Kiro's leaves and heading tasks become subtasks, however the file was saved", async (scratch) => {
  const project = scratch.project({
    files: {
      "kiro.md": `\ufeff${KIRO.replaceAll("\n", "\r\n")}`,
      "tidy.md": HEADINGS,
      "prose.md": "# Notes\n- none left\n",
    },
  });
  await project.ops("import kiro.md --name dinner");
  assert.deepEqual(lines(project.plan("dinner")), [
    "- [x] 1.1 Lay the table [Backend]",
    "- [ ] 2.1 Boil water [Backend]",
    "- [-] 2.2 Taste it [Backend]",
  ]);
  assert.match(project.plan("dinner"), /\n {2}- Plates first\n[^]*Fase 2 — Cook[^]*Optional in its source/);
  await project.ops("import tidy.md");
  assert.deepEqual(lines(project.plan("tidy")), [
    "- [x] 1.1 Task 1: Sweep [Backend]",
    "- [ ] 1.2 Task 2: Mop (after: 1.1) [Backend]",
  ]);
  assert.match(project.plan("tidy"), /\n {2}- \[ \] Soap\n/);
  assert.match((await project.ops("import prose.md", { exit: 1 })).stderr, /no tasks recognised/);
  await project.ops("import nowhere.md", { exit: 1 });
  assert.deepEqual((await project.json("check")).warnings, []);
});

scenario(
  "a Cauce folder keeps lines, order, acceptance, dependencies, checks and its human actions",
  async (scratch) => {
    const project = scratch.project({
      files: {
        "api/ok": "",
        "ops.config.json": JSON.stringify({
          workspaceRoots: [{ name: "api", path: "api", verify: "test -e ok" }],
          lines: { billing: [], web: [] },
        }),
        "planning/BACKLOG.md":
          "## Hito base — Base\n- [ ] **seed** — Seed it. _Aceptación: rows._ (service: api)\n<!--\n- [ ] **no** — x\n-->\n",
        "planning/backlog/refunds.md": `---\norder: 20\nline: billing\n---\n## Hito refunds — Refunds
- [ ] **sign** [manual] — Sign the contract. _Aceptación: signed._ (service: api)
- [ ] **keys** [lite] — Store keys. (→ C2) (epic: 007) (service: api)
- [ ] **ask** — Ask the bank. _Aceptación: answered._ (service: api)
- [ ] **refund** [full] — Add it. _Aceptación: MAX_TRIES is 3; 409 on a repeat._ (service: api) (depende: ledger)
  Mind the cents.
`,
        "planning/roadmap/epic-007-money.md": "## Criterios\n- **C1** — one\n- **C2** — keys are encrypted\n",
        "planning/done/ledger.md": "- [x] **ledger** — Keep a ledger\n  fecha: 2026-12-01\n",
        "planning/human/keys.md": "---\ntask: keys\nstatus: pendiente\n---\nGet the keys.\n",
        "planning/HUMAN_ACTIONS.md":
          "| Tarea | Estado | Origen | Acción |\n|-|-|-|-|\n| ask | pendiente | me | Call them |\n",
      },
    });
    project.git("rm", "-rq", ".milestones");
    assert.match((await project.ops("context")).stderr, /ops import planning/);
    await project.ops("import planning");
    assert.equal(project.git("status", "--porcelain", "planning"), "");
    assert.deepEqual(lines(project.plan("refunds")), [
      "- [ ] 1.1 Sign the contract. (after: none) (manual) [Backend]",
      "- [ ] 1.2 Store keys. (after: none) [Backend]",
      "- [ ] 1.3 Ask the bank. (after: none) (manual) [Backend]",
      "- [ ] 1.4 Add it. (after: cauce-done/1.1) [Backend]",
    ]);
    assert.match(
      project.plan("refunds"),
      /line: billing\norder: 20[^]*keys are encrypted[^]*Call them[^]*MAX_TRIES is 3; 409[^]*the cents/,
    );
    assert.deepEqual([project.boxes("base"), project.boxes("cauce-done")], [" ", "x"]);
    assert.deepEqual((await project.json("check")).warnings, []);
    project.replace(".milestones/config.yml", "runner:\n", `runner:\n  agent: { command: 'sh "$SCRATCH/agent.sh"' }\n`);
    await project.ops("autobuild billing", { exit: 4 });
    assert.deepEqual(project.landed("billing"), ["refunds/1.4"]);
    assert.match(project.plan("refunds"), /`cd \.\/api && test -e ok` exit 0/);
    await project.ops("resolve keys");
    assert.equal((await project.json("context --line billing")).task.id, "refunds/1.2");
  },
);

scenario("work that its source dropped or made optional is skipped, and a tick in a title is text", async (scratch) => {
  const project = scratch.project({
    files: {
      "boxes.md": "- [ ] ~~Fax it~~ (no fax)\n- [ ] ~~Redis~~ Postgres cache\n- [ ] T003 ~~Print it~~\n",
      "headings.md": [
        "## Phase N: Polish",
        "### Task 1: Show ✅ beside each order",
        "### Task 2: Sort ✅",
        "### Task 3: ✅ Filter",
        "### Task 4: Fax it [CANCELLED]",
        "### Task 5: Print it\n**Status:** Won't do",
        "## Optional",
        "### Task 6: Animate it",
      ].join("\n"),
    },
  });
  for (const file of ["boxes.md", "headings.md"]) await project.ops(`import ${file}`);
  assert.deepEqual([project.boxes("boxes"), project.boxes("headings")], ["- -", " xx---"]);
  assert.match(project.plan("headings"), /### Fase 1 — Polish/);
});

scenario("underlined headings and drawn boxes read like the usual ones", async (scratch) => {
  const code = "  ```\n  ☐ an example\n  ```";
  const project = scratch.project({
    files: {
      "shop.md": `Big shop\n===\n\nServer\n---\n- ✅ Orders\n- ⬜ Refunds\n${code}\n\nPages\n---\n☐ Cart\n`,
      "praise.md": "# Features\n- ✅ Fast\n- ✅ Small\n",
    },
  });
  await project.ops("import shop.md");
  assert.equal(project.boxes("shop"), "x  ");
  assert.match(project.plan("shop"), /name: "Big shop"[^]*Fase 1 — Server[^]*☐ an example[^]*Fase 2 — Pages/);
  assert.match((await project.ops("import praise.md", { exit: 1 })).stderr, /no tasks recognised/);
});

scenario("things to confirm never stand in for the tasks, and no phase is dropped without a word", async (scratch) => {
  const criteria = "## Success criteria\n- [ ] It is fast\n";
  const files = {
    "fixes.md": "## Tasks\n### 1. ~~Bump~~ **SKIPPED**\n### 2. Quote paths\n## Testing checklist\n- [ ] On Linux\n",
    "mixed.md": "## Phase 1: Data\n- [ ] Schema\n- [ ] Audio — deferred to 2028\n- [ ] Cache — deferred loading\n" +
      "## Phase 2: Web\n- Cart\n## Phase 3: Setup\nNothing is needed.\n## Quick start\n### Step 1: Install\n",
    "phases.md":
      `## Phase 1: Data (done, May 3)\n- Schema\n## Phase 2: Web\n- Cart\n\n**Exit criteria:**\n- [ ] Paid\n${criteria}`,
    "numbered.md": "## Phase 1: Data\n### 1.1 Schema\n### 1.2 Seeds\n",
    "release.md": `## Checklist\n- [ ] Tag it\n${criteria}`,
    "wishes.md":
      `# Wishes\n## Stage 1 notes\n- Slow\n## Stage 2 notes\n- Fast\n${criteria}## QA Results\n### Checklist\n- [ ] Fax\n`,
  };
  const project = scratch.project({ files });
  const read = async (file) => {
    const { milestones: [{ text }], leftOut } = await project.json(`import ${file} --dry-run`);
    return { tasks: lines(text).map((line) => line.slice(2).replace(" [Backend]", "")), text, leftOut };
  };
  assert.deepEqual((await read("fixes.md")).tasks.map((task) => task.slice(0, 3)), ["[-]", "[ ]"]);
  const mixed = await read("mixed.md");
  assert.deepEqual(mixed.tasks, [
    "[ ] 1.1 Schema",
    "[-] 1.2 Audio — deferred to 2028",
    "[ ] 1.3 Cache — deferred loading",
    "[ ] 2.1 [complejo] Phase 2: Web",
  ]);
  assert.match(mixed.leftOut.join("\n"), /"Step 1: Install"[^]*"Phase 2: Web"[^]*"Phase 3: Setup"/);
  const phases = await read("phases.md");
  assert.deepEqual(phases.tasks, ["[x] 1.1 Phase 1: Data (done, May 3)", "[ ] 2.1 [complejo] Phase 2: Web"]);
  assert.match(phases.text, /## Acceptance\n- It is fast\n[^]*\n {2}- Cart[^]*Paid/);
  assert.deepEqual((await read("numbered.md")).tasks, ["[ ] 1.1 Schema", "[ ] 1.2 Seeds"]);
  assert.deepEqual((await read("release.md")).tasks, ["[ ] 1.1 Tag it"]);
  assert.match((await project.ops("import wishes.md", { exit: 1 })).stderr, /no tasks recognised/);
});

scenario("stories are found in the subfolders of their folder too", async (scratch) => {
  const story = (number) => `# Story 1.${number}: Part\n## Tasks / Subtasks\n- [ ] Build it\n`;
  const project = scratch.project({ files: { "stories/a.md": story(1), "stories/sprint-2/b.md": story(2) } });
  assert.deepEqual((await project.json("import stories --dry-run")).milestones.map(({ slug }) => slug), ["a", "b"]);
});
