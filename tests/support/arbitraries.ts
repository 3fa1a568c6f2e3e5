import fc from "fast-check";

/** The same cases on every run, and few enough to be quick. */
export const SEEDED = { seed: 20270102, numRuns: 200 };

const WORDS = [
  "Add",
  "the",
  "café",
  "C:\\new",
  "$(x)",
  "`code`",
  "`",
  "[0]",
  "<b>",
  "🎉",
  "(soon)",
  "a/b",
  "*",
  "#1",
  "—",
  "x:",
];

export const title = fc.array(fc.constantFrom(...WORDS), { maxLength: 5 }).map((words) =>
  ["Do", ...words, "it"].join(" ")
);

const subtask = fc.record({
  state: fc.constantFrom(" ", " ", ">", "~", "x", "X", "-"),
  title,
  tag: fc.constantFrom("", "[simple] ", "[complejo] "),
  roles: fc.constantFrom("", " [Backend]", " [UX/UI, QA]"),
  trailing: fc.constantFrom("", " ", "\t"),
  after: fc.constantFrom([], [], [""], ["  A note."], ["\t- [ ] a step"], ["```", "- [ ] 9.9 no", "```"], [
    "<!-- - [ ] no -->",
  ], ["Prose."]),
});

/** A milestone's text as people save it, with the subtasks that it should read as. */
export const milestoneFile = fc.record({
  subtasks: fc.array(subtask, { minLength: 1, maxLength: 8 }),
  bom: fc.constantFrom("", "\ufeff", "\n"),
  lineEnd: fc.constantFrom("\n", "\r\n"),
  bullet: fc.constantFrom("- ", "* ", "+\t", "-"),
  number: fc.constantFrom("1.# ", "**1.#** "),
  ending: fc.constantFrom([], [""], ["", "## Contexto", "", "### 2026-01-01 — Start", "- [ ] not one", ""]),
}).map(({ subtasks, bom, lineEnd, bullet, number, ending }) => {
  const lines = subtasks.flatMap(({ state, title, tag, roles, trailing, after }, index) => [
    `${bullet}[${state}] ${number.replace("#", index + 1)}${tag}${title} ${index}${roles}${trailing}`,
    ...after,
  ]);
  const top = ["---", "name: M # kept", "status: in-progress", "updated: 2026-01-01", "---", "## Subtareas"];
  const expected = subtasks.map(({ state, title }, index) => ({
    id: `1.${index + 1}`,
    state: state.toLowerCase(),
    text: `${title} ${index}`,
  }));
  return { text: bom + [...top, ...lines, ...ending].join(lineEnd), expected, lineEnd };
});
