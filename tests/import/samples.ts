// A small plan of each tool, as its files.
const json = (value) => JSON.stringify(value, null, 2);
const jsonLines = (...records) => records.map((record) => `${JSON.stringify(record)}\n`).join("");
const link = (type, id) => ({ type, depends_on_id: id });
const backlogTask = (id, title, fields, body = "") =>
  `---\nid: ${id}\ntitle: ${title}\nassignee: [@gardener]\ncreated_date: '2026-11-02'\n${fields}\n---\n\n${body}`;

export const TASK_MASTER = {
  ".taskmaster/docs/prd.txt": "Seeds are counted in grams.\n",
  ".taskmaster/tasks/tasks.json": json({
    master: {
      tasks: [
        { id: 1, title: "Dig beds", status: "done", dependencies: [] },
        {
          id: 2,
          title: "Sow beans",
          description: "Two rows.",
          details: "Use a dibber.\n```sh\nsow --deep\n```",
          testStrategy: "Count the shoots",
          status: "in-progress",
          dependencies: [1, "3.1"],
          subtasks: [{ id: 1, title: "Soak", status: "done" }, { id: 2, title: "Cover", dependencies: [1] }],
        },
        { id: 3, title: "Buy seeds", status: "pending", priority: "high", dependencies: [] },
        { id: 4, title: "Build a pond", status: "deferred" },
        { id: 5, title: "Keep bees", status: "cancelled" },
        { id: 6, title: "Fell the oak", status: "blocked" },
      ],
      metadata: { description: "Tasks for master context" },
    },
    winter: { tasks: [{ id: 1, title: "Mulch", status: "review" }] },
  }),
};

export const BEADS = {
  ".beads/issues.jsonl": jsonLines(
    {
      id: "g-1",
      title: "Water",
      status: "open",
      issue_type: "epic",
      priority: 1,
      acceptance_criteria: "No bed is dry",
    },
    { id: "g-2", title: "Lay pipe", status: "in_progress", priority: 2, dependencies: [link("parent-child", "g-1")] },
    {
      id: "g-3",
      title: "Fit the tap",
      design: "Brass\u2028only",
      status: "open",
      priority: 1,
      dependencies: [link("parent-child", "g-1"), link("blocks", "g-2"), link("related", "g-4")],
    },
    { id: "g-4", title: "Plant", status: "open", priority: 3, dependencies: [link("blocks", "g-1")] },
    { id: "g-5", title: "Weed", status: "closed", priority: 3, updated_at: "2026-11-03T10:00:00Z" },
    { id: "g-5", title: "Weed", status: "open", priority: 3, updated_at: "2026-11-02T10:00:00Z" },
    { id: "g-6", title: "A mistake", status: "tombstone" },
  ),
};

export const RALPH = {
  "ralph/prd.json": json({
    project: "Garden",
    branchName: "ralph/harvest-log",
    description: "Record each harvest",
    constraints: ["No new packages"],
    userStories: [
      { id: "US-002", title: "Chart it", acceptanceCriteria: ["One bar a week"], priority: 2, passes: false },
      { id: "US-001", title: "Weigh it", priority: 1, passes: true, notes: "" },
      { id: "US-003", title: "Export it", priority: 10, passes: false, dependsOn: ["US-001"] },
    ],
  }),
};

export const RALPHY = {
  ".ralphy/config.yaml": 'commands:\n  test: touch ran\nrules:\n  - "Keep paths gravel"\n',
  "paths.yaml": `tasks:
  - title: Mark out
    completed: true
  - title: Level
    completed: false
  - title: North path
    parallel_group: 1
  - title: "South path (verify: \`touch ran\`)"
    parallel_group: 1
    description: |
      Past the shed.
  - title: Rake
    parallel_group: 2
`,
};

export const CURSOR = {
  "shed_roof_0a1b2c3d.plan.md": `---
name: Shed roof
overview: Keep the rain out.
todos:
  - id: strip
    content: Strip the felt
    status: completed
  - id: board
    content: "Board it: use ply"
    status: in_progress
  - id: felt
    content: Felt it
    status: pending
    dependencies:
      - board
  - id: paint
    content: Paint it
    status: cancelled
isProject: false
---

# Shed roof

It leaks at the ridge.

### Step 1: Ladders

Tie the ladder on.

- [ ] It doesn't wobble

## Acceptance criteria

Try these in the rain.

- The floor stays dry
`,
};

export const BACKLOG = {
  "backlog/config.yml": 'project_name: "Orchard"\nstatuses: ["Seed", "In Progress", "Picked"]\n',
  "backlog/completed/task-1 - Survey.md": backlogTask("task-1", "Survey", "status: Picked"),
  "backlog/drafts/draft-1 - Cider.md": backlogTask("draft-1", "Cider", "status: Draft"),
  "backlog/tasks/task-10 - Prune.md": backlogTask("TASK-10", "Prune", "status: Seed\ndependencies:\n  - task-02"),
  "backlog/tasks/task-2 - Plant.md": backlogTask(
    "task-2",
    "Plant the trees",
    "status: In Progress\ndependencies: [task-1]",
    "## Description\n\nSix apples.\n\n## Acceptance Criteria\n<!-- AC:BEGIN -->\n- [ ] #1 Each has a stake\n<!-- AC:END -->\n",
  ),
  "backlog/tasks/task-2.1 - Holes.md": backlogTask("task-2.1", "Dig holes", "status: Seed\nparent_task_id: task-2"),
  "backlog/tasks/task-3 - Fence.md": backlogTask("task-3", "Fence", "status: Picked"),
};

const story = (number, status) =>
  `# Story ${number}: Compost

Status: ${status}

## Story

As a gardener,
I want a heap.

## Acceptance Criteria

**Given** peelings
**When** a month passes

**Then** they are brown

**Given** rain
**Then** the lid holds

## Tasks / Subtasks

- [x] Task 1: Build the bin (AC: 1)
  - [x] 1.1 Cut the slats
- [ ] Task 2: Fit a lid (AC: 2)
  - [x] 2.1 Buy hinges
  - [ ] 2.2 Screw them on

### Review Follow-ups (AI)

- [ ] [AI-Review] Sand the edges

## Dev Notes

### Technical Constraints

Untreated wood only.

## Dev Agent Record

- [ ] Logged by the last agent
`;

export const BMAD = {
  "stories/1-10-turn.md": story("1.10", "ready-for-dev"),
  "stories/1-2-bin.md": story("1.2", "in-progress"),
  "stories/1-1-site.md": story("1.1", "done"),
  "stories/epic-1-retro.md": "# Retrospective\n- [ ] Talk more\n",
};

const GSD_PLAN = `---
phase: 02-glazing
plan: 02
depends_on: ["02-01"]
must_haves:
  truths:
    - "No pane rattles"
---

<objective>
Glaze the roof.
</objective>

<execution_context>
@~/.claude/workflow.md
</execution_context>

<context>
Panes are 4 mm, and a < b && c.
</context>

<tasks>
<task type="auto">
  <name>Task 1: Cut the panes</name>
  <action>Score, then <b>snap</b>.</action>
  <verify>touch ran</verify>
</task>
<task type="checkpoint:human-verify" gate="blocking">
  <what-built>The roof</what-built>
</task>
</tasks>

<success_criteria>
- It sheds water
</success_criteria>
`;

export const GSD = {
  ".planning/PROJECT.md": "# Greenhouse\n\n## Constraints\n\nNo plastic.\n",
  ".planning/phases/02-glazing/02-01-PLAN.md": GSD_PLAN,
  ".planning/phases/02-glazing/02-01-SUMMARY.md": "Done.\n",
  ".planning/phases/02-glazing/02-02-PLAN.md": GSD_PLAN,
  ".planning/ROADMAP.md": `# Roadmap: Greenhouse

## Phases

- [x] **Phase 1: Frame** - It stands
- [ ] **Phase 2: Glazing** - It is closed
- [ ] **Phase 3: Heating** - It is warm

## Phase Details

### Phase 1: Frame
**Goal**: It stands
**Success Criteria** (what must be TRUE):
  1. It is square
**Plans**: 1 plan

Plans:
- [ ] 01-01: Bolt it together

### Phase 2: Glazing
**Goal**: It is closed
**Success Criteria** (what must be TRUE):
  1. The door shuts
**Plans**: 2 plans

Plans:
- [ ] 02-01-PLAN.md — Walls
- [ ] 02-02-PLAN.md — Roof

### Phase 3: Heating
**Goal**: It is warm
**Plans**: TBD

Plans:
- [ ] 03-01: TBD

### Phase 999.1: A vine (BACKLOG)
## Siting
Face south.
`,
};

export const TABLE = {
  "pond.md": `# Pond

## Legend

| Status | Meaning |
| --- | --- |
| Done | Finished |

## Tasks

| ID | Task | Status | Depends on | Notes |
| --- | :--- | --- | --- | --- |
| T1 | Dig | ✅ Done | — | |
| T2 | Line it | 🔄 In progress | T1 | Use \`a|b\` \\| sand |
| T3 | Fill it | To do | T1–T2 | |
| T4 | ~~Fountain~~ | | | |
| T5 | Add fish | [ ] | all of the above | |

## Risks

| Item | Status |
| --- | --- |
| Herons | Likely |

## Definition of done

- [ ] Frogs move in
`,
};

export const CHECKLIST = {
  "lawn.md": `# Lawn

## Future-proof the mower

- [ ] Oil it
- [→] Sharpen it

## Future work

- [ ] Buy a robot

### Phase 9: Stripes

- [ ] Roll them

## Constraints

Never on Sundays.
`,
};
